//! What to start, where to find it, and what it may see.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use async_trait::async_trait;
use hermes_os::ProcessGroup;
use hermes_os::files::is_executable;

use super::child;
use crate::{Connector, Error, ErrorKind, Inbox, Reason, Redactor, Transport};

const INHERITED: [&str; 8] = ["PATH", "HOME", "USER", "LANG", "LC_ALL", "TERM", "SHELL", "TMPDIR"];
/// Without these a child reaches nothing behind a proxy that has its own authority.
const CERTIFICATE_PATHS: [&str; 5] = [
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
];
const NODE_PROGRAMS: [&str; 3] = ["npx", "npm", "node"];
const SCRIPT_ENDINGS: [&str; 9] = ["py", "js", "mjs", "cjs", "ts", "jar", "rb", "php", "sh"];
const FALLBACK_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// A server's program, with its arguments and its whole environment. No shell is involved.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Command {
    program: String,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    folder: Option<PathBuf>,
    node_folder: Option<PathBuf>,
    watchdog_delay: Duration,
    /// The variables that only say where the caller happens to run.
    incidental: BTreeSet<String>,
}

impl Command {
    /// `program` with an empty environment. A leading `~` stands for the child's `HOME`.
    pub fn new(program: impl Into<String>) -> Self {
        Self {
            program: program.into(),
            args: Vec::new(),
            env: BTreeMap::new(),
            folder: None,
            node_folder: None,
            watchdog_delay: Duration::ZERO,
            incidental: BTreeSet::new(),
        }
    }

    /// `program` with the harmless part of this process's environment; see [`inheriting`](Self::inheriting).
    pub fn from_env(program: impl Into<String>) -> Self {
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Self::new(program).inheriting(variables)
    }

    /// Takes PATH, HOME, USER, LANG, LC_ALL, TERM, SHELL, TMPDIR, XDG_* and the paths of certificate
    /// authorities from `variables`, and no other, since any other may be a credential.
    #[must_use]
    pub fn inheriting(
        mut self,
        variables: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Self {
        for (name, value) in variables {
            let name = name.as_ref();
            if INHERITED.contains(&name)
                || CERTIFICATE_PATHS.contains(&name)
                || name.starts_with("XDG_")
            {
                let is_incidental =
                    matches!(name, "PATH" | "TERM") || name.starts_with("XDG_SESSION_");
                if is_incidental && !self.env.contains_key(name) {
                    self.incidental.insert(name.to_owned());
                }
                self.env.entry(name.to_owned()).or_insert_with(|| value.as_ref().to_owned());
            }
        }
        self
    }

    /// Appends arguments.
    #[must_use]
    pub fn with_args(mut self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Sets a variable for the child.
    #[must_use]
    pub fn with_env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        let name = name.into();
        self.incidental.remove(&name);
        self.env.insert(name, value.into());
        self
    }

    /// Sets a variable that makes no [`difference`](Self::difference).
    #[must_use]
    pub fn with_incidental_env(self, name: &str, value: impl Into<String>) -> Self {
        let mut command = self.with_env(name, value);
        command.incidental.insert(name.into());
        command
    }

    /// Sets the child's current folder, against which a relative program is found too.
    #[must_use]
    pub fn with_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folder = Some(folder.into());
        self
    }

    /// Names a folder to try for `npx`, `npm` and `node` after PATH and before `~/.local/bin`.
    #[must_use]
    pub fn with_node_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.node_folder = Some(folder.into());
        self
    }

    /// Delays the small process that ends the child should this process be killed, so that a
    /// program which is done before then does not pay for it.
    #[must_use]
    pub fn with_watchdog_delay(mut self, delay: Duration) -> Self {
        self.watchdog_delay = delay;
        self
    }

    /// The program, as it was given.
    pub fn program(&self) -> &str {
        &self.program
    }

    /// The child's folder, if one was set.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// The arguments.
    pub fn args(&self) -> &[String] {
        &self.args
    }

    /// The files that hold the server's code: the program, and the arguments that name a script. The
    /// value of a flag is taken for data, unless it ends as a script does.
    pub fn code_files(&self) -> Vec<PathBuf> {
        let base = self.folder.as_deref().unwrap_or(Path::new("."));
        let words = std::iter::once(&self.program).chain(&self.args).zip(&self.args);
        let scripts = words.filter(|(before, word)| {
            let ending = word.rsplit_once('.').map_or("", |(_, ending)| ending);
            !before.starts_with('-') || SCRIPT_ENDINGS.contains(&ending)
        });
        let scripts = scripts.map(|(_, word)| base.join(word)).filter(|file| file.is_file());
        self.locate().into_iter().chain(scripts).collect()
    }

    /// Starts the child in a process group of its own. Needs a tokio runtime.
    ///
    /// Closing the transport closes stdin, then sends TERM to the group, then KILL. The group is
    /// ended as well when the transport is dropped, and when this process is killed.
    pub fn spawn(&self, inbox: Inbox) -> Result<Box<dyn Transport>, Error> {
        self.tell_secrets(&inbox.redactor);
        let child = self.start().map_err(|error| error.redacted(&inbox.redactor))?;
        child::attach(child, inbox, self.watchdog_delay)
    }

    /// A child may repeat its variables and arguments on stderr.
    fn tell_secrets(&self, redactor: &Redactor) {
        self.env.iter().for_each(|(name, value)| redactor.add_setting(name, value));
        for (before, word) in std::iter::once(&self.program).chain(&self.args).zip(&self.args) {
            let flag = if before.starts_with('-') && !before.contains('=') { before } else { "" };
            let joined = word.split_once('=').filter(|_| word.starts_with('-'));
            let (name, value) = joined.unwrap_or((flag, word));
            redactor.add_setting(name, value);
        }
    }

    fn start(&self) -> Result<ProcessGroup, Error> {
        let unreachable = |message: String| Error::new(ErrorKind::Unreachable, message);
        if let Some(folder) = self.folder.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(unreachable(format!(
                "its working folder '{}' does not exist",
                folder.display()
            )));
        }
        let executable = self.locate()?;
        // npx starts with `#!/usr/bin/env node`, and must find the node beside it.
        let own_folder = executable.parent().map(Path::to_owned);
        let others = self.path().filter(|folder| Some(folder) != own_folder.as_ref());
        let path = std::env::join_paths(own_folder.clone().into_iter().chain(others)).ok();

        let mut command = tokio::process::Command::new(&executable);
        command.args(&self.args).env_clear().envs(&self.env).envs(path.map(|path| ("PATH", path)));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        ProcessGroup::spawn(&mut command).map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => unreachable(format!(
                "the interpreter that '{}' names in its first line is missing",
                executable.display()
            )),
            _ => unreachable(format!("cannot run '{}': {error}", executable.display())),
        })
    }

    /// What would make `other` another server, such as `folder`. An inherited PATH does so only if it
    /// finds another program or interpreter, and an inherited TERM or XDG_SESSION_* never.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let variable = self.env.keys().chain(other.env.keys()).find(|name| {
            let counts = |it: &Self| it.env.contains_key(*name) && !it.incidental.contains(*name);
            self.env.get(*name) != other.env.get(*name) && (counts(self) || counts(other))
        });
        let search = |it: &Self| (it.env.get("PATH").cloned(), it.node_folder.clone());
        if (&self.program, &self.args) != (&other.program, &other.args) {
            Some("command".into())
        } else if self.folder != other.folder {
            Some("folder".into())
        } else if let Some(name) = variable {
            Some(format!("variable {name}"))
        } else {
            let differs = search(self) != search(other) && self.programs() != other.programs();
            differs.then(|| "program on PATH".into())
        }
    }

    /// The program, and the interpreter that its `#!/usr/bin/env NAME` would find.
    fn programs(&self) -> Option<(PathBuf, Option<PathBuf>)> {
        let (program, mut start) = (self.locate().ok()?, [0; 256]);
        let length = std::fs::File::open(&program).and_then(|mut it| it.read(&mut start));
        let start = String::from_utf8_lossy(&start[..length.unwrap_or(0)]);
        let line = start.lines().next().and_then(|line| line.strip_prefix("#!"));
        let mut words = line.unwrap_or_default().split_whitespace();
        let uses_env = words.next().is_some_and(|word| word.ends_with("/env"));
        let name = words.find(|word| uses_env && !word.starts_with('-') && !word.contains('='));
        let interpreter = name.and_then(|name| {
            let folders = program.parent().map(Path::to_owned).into_iter().chain(self.path());
            folders.map(|folder| folder.join(name)).find(|file| is_executable(file))
        });
        Some((program, interpreter))
    }

    fn path(&self) -> impl Iterator<Item = PathBuf> {
        let path = self.env.get("PATH").map_or(FALLBACK_PATH, String::as_str);
        std::env::split_paths(path).filter(|folder| !folder.as_os_str().is_empty())
    }

    fn locate(&self) -> Result<PathBuf, Error> {
        let home = self.env.get("HOME").map(Path::new);
        let program = match (self.program.strip_prefix("~/"), home) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => PathBuf::from(&self.program),
        };
        let base = self.folder.as_deref().unwrap_or(Path::new("."));
        let in_base = |path: PathBuf| std::path::absolute(base.join(path)).ok();
        if self.program.contains(std::path::is_separator) {
            // It is tried even without permission, so that the error says so.
            return in_base(program).filter(|file| file.is_file()).ok_or_else(|| self.missing());
        }
        let mut folders: Vec<_> = self.path().collect();
        if NODE_PROGRAMS.contains(&self.program.as_str()) {
            folders.extend(self.node_folder.clone());
            folders.extend(home.map(|home| home.join(".local/bin")));
        }
        let path = std::env::join_paths(folders.into_iter().filter_map(in_base)).ok();
        which::which_in(program, path, base).map_err(|_| self.missing())
    }

    fn missing(&self) -> Error {
        let error =
            Error::new(ErrorKind::Unreachable, format!("missing executable '{}'", self.program));
        let package = match self.program.as_str() {
            program if NODE_PROGRAMS.contains(&program) => "Node.js",
            "uv" | "uvx" => "uv",
            program if program.contains(' ') => {
                return error.with_hint("put the arguments in `args`, not in `command`");
            }
            program if program.contains(std::path::is_separator) => {
                return error.with_hint("check the path");
            }
            _ => "it",
        };
        error
            .with_hint(format!("install {package} and put it on PATH"))
            .with_reason(Reason::NotOnPath)
    }
}

#[async_trait]
impl Connector for Command {
    async fn connect(&self, inbox: Inbox) -> Result<Box<dyn Transport>, Error> {
        self.spawn(inbox)
    }
}

/// Arguments and variables are left out, since they often hold credentials.
impl fmt::Debug for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Command").field("program", &self.program).finish_non_exhaustive()
    }
}
