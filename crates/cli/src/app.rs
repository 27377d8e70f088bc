//! Everything that a command may know of the world.
//!
//! A command may run in the daemon on behalf of another process, so it takes its environment,
//! folder and streams from here and never from `std`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use hermes_config::{Config, Loader};
use hermes_mcp_client::Pool;
use hermes_os::stdio;
use hermes_tool_registry::{CallContext, Cancellation, Entry, ErrorKind, ToolError};
use hermes_toolbox::{Options, Redaction, Roster, Toolbox};

use crate::console::Console;
use crate::flags::Flags;
use crate::hints::{self, config_error};
use crate::text::{MAX_INPUT, into_text};

/// The hidden first argument with which this program holds a browser session.
pub(crate) const HOLDER: &str = "__browser-session";

/// The one with which it runs a script for another process.
pub(crate) const SCRIPT_ENGINE: &str = "__script-engine";

/// Most commands have ended by then, and so never start a server's watchdog.
const WATCHDOG_DELAY: Duration = Duration::from_millis(50);

/// One run of the command, as the shell set it up.
#[derive(Clone)]
pub(crate) struct Invocation {
    pub(crate) words: Vec<OsString>,
    pub(crate) env: BTreeMap<String, String>,
    /// The variables that are not UTF-8.
    pub(crate) other_env: Vec<(OsString, OsString)>,
    pub(crate) folder: PathBuf,
    pub(crate) console: Arc<Console>,
    /// The caller's process, if that is not this one.
    pub(crate) remote_pid: Option<u32>,
    /// The daemon's, if the command runs there.
    pub(crate) roster: Option<Arc<Roster>>,
    /// This process exits when its one script has ended, so that needs no process of its own.
    pub(crate) ends_with_script: bool,
}

impl Invocation {
    pub(crate) fn from_env() -> io::Result<Self> {
        let (mut env, mut other_env) = (BTreeMap::new(), Vec::new());
        for (name, value) in std::env::vars_os() {
            match name.to_str().zip(value.to_str()) {
                Some((name, value)) => drop(env.insert(name.to_owned(), value.to_owned())),
                None => other_env.push((name, value)),
            }
        }
        let console = Arc::new(Console::new(stdio::own()?, &env));
        // The folder may have been deleted, which only matters to relative paths.
        let folder = std::env::current_dir().unwrap_or_else(|_| "/".into());
        Ok(Self {
            words: std::env::args_os().collect(),
            env,
            other_env,
            folder,
            console,
            remote_pid: None,
            roster: None,
            ends_with_script: false,
        })
    }

    pub(crate) fn loader(&self, flags: &Flags) -> Loader {
        let mut loader = Loader::new(&self.env)
            .with_os_vars(self.other_env.clone())
            .with_current_dir(&self.folder);
        if let Some(profile) = &flags.profile {
            loader = loader.with_profile(profile);
        }
        match &flags.config {
            Some(file) => loader.with_file(callers_path(file, self.remote_pid)),
            None => loader,
        }
    }
}

pub(crate) struct App {
    pub(crate) flags: Flags,
    pub(crate) config: Arc<Config>,
    pub(crate) toolbox: Toolbox,
    pub(crate) console: Arc<Console>,
    pub(crate) cancellation: Cancellation,
    remote_pid: Option<u32>,
}

impl App {
    pub(crate) fn new(
        flags: Flags,
        invocation: Invocation,
        pool: Arc<Pool>,
        cancellation: Cancellation,
    ) -> Result<Self, ToolError> {
        let config = invocation.loader(&flags).load().map_err(|error| config_error(&error))?;
        Ok(Self::with_config(config, flags, invocation, pool, cancellation))
    }

    /// For closing browsers, which a broken configuration must not prevent. Run no tool with it.
    pub(crate) fn for_cleanup(
        flags: Flags,
        invocation: Invocation,
        pool: Arc<Pool>,
        cancellation: Cancellation,
    ) -> Result<Self, ToolError> {
        let loader = invocation.loader(&flags);
        let config = loader.clone().load().or_else(|_| loader.load_variables());
        let config = config.map_err(|error| config_error(&error))?;
        Ok(Self::with_config(config, flags, invocation, pool, cancellation))
    }

    pub(crate) fn with_config(
        config: Config,
        flags: Flags,
        invocation: Invocation,
        pool: Arc<Pool>,
        cancellation: Cancellation,
    ) -> Self {
        let config = Arc::new(config);
        invocation.console.set_redactor(config.redactor().clone());
        let mut options = toolbox_options(&flags, &invocation, &config);
        options.pool = Some(pool);
        options.cancellation = cancellation.clone();
        let toolbox = Toolbox::with_options(config.clone(), options);
        let Invocation { console, remote_pid, .. } = invocation;
        Self { flags, config, toolbox, console, cancellation, remote_pid }
    }

    pub(crate) fn is_in_daemon(&self) -> bool {
        self.remote_pid.is_some()
    }

    /// The context of one call. `--timeout` runs from now.
    pub(crate) fn context(&self) -> CallContext {
        self.toolbox.context()
    }

    /// The browser session to use, given the one that `--session` names.
    pub(crate) fn session<'a>(&'a self, named: Option<&'a str>) -> &'a str {
        named.unwrap_or(self.toolbox.default_session())
    }

    /// The tool called `name`, after starting its server.
    pub(crate) async fn find_tool(
        &self,
        name: &str,
        context: &CallContext,
    ) -> Result<Entry, ToolError> {
        let found = self.toolbox.find(name, context).await;
        found.map_err(|error| hints::for_unknown_tool(error, name, &self.toolbox))
    }

    /// `path` as the user meant it.
    pub(crate) fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.config.current_dir().join(callers_path(path.as_ref(), self.remote_pid))
    }

    /// All of stdin as text, up to [`MAX_INPUT`] bytes.
    pub(crate) async fn read_stdin(&self) -> Result<String, ToolError> {
        let mut input = self.console.input();
        let mut bytes = Vec::new();
        while let Some(chunk) = self.unless_cancelled(input.chunk()).await?? {
            bytes.extend(chunk);
            if bytes.len() > MAX_INPUT {
                break;
            }
        }
        into_text(bytes).map_err(|cause| usage(format!("cannot read stdin: {cause}")))
    }

    /// Waits until stdout has taken what was printed, so that output does not pile up.
    pub(crate) async fn flush(&self) -> Result<(), ToolError> {
        self.console.flush(self.flags.timeout, &self.cancellation).await
    }

    pub(crate) async fn unless_cancelled<T>(
        &self,
        work: impl Future<Output = T>,
    ) -> Result<T, ToolError> {
        tokio::select! {
            biased;
            () = self.cancellation.cancelled() => Err(ToolError::new(ErrorKind::Interrupted, "interrupted")),
            result = work => Ok(result),
        }
    }
}

/// What the flags ask of the toolbox.
fn toolbox_options(flags: &Flags, invocation: &Invocation, config: &Arc<Config>) -> Options {
    let mut options = Options::default();
    let console = invocation.console.clone();
    options.listener = Some(Arc::new(move |event| console.post(event)));
    options.roster.clone_from(&invocation.roster);
    options.logs = flags.verbose > 0;
    options.timeout = flags.timeout;
    if flags.redact {
        options.redaction = Redaction::Strict;
    } else if flags.no_redact {
        options.redaction = Redaction::Off;
    }
    options.unredacted_hint = Some(hints::UNREDACTED.into());
    let own_program = std::env::current_exe().ok();
    options.session_holder = own_program.clone().map(|own| (own, vec![HOLDER.into()]));
    options.script_engine = own_program
        .filter(|_| !invocation.ends_with_script)
        .map(|own| (own, vec![SCRIPT_ENGINE.into()]));
    // In the daemon, servers outlive the command.
    if invocation.remote_pid.is_none() {
        options.watchdog_delay = WATCHDOG_DELAY;
    }
    let (flags, config) = (flags.clone(), config.clone());
    options.login_hint = Some(Arc::new(move |server| {
        format!("run `{}`", hints::login_command(server, &flags, &config))
    }));
    options
}

/// In the daemon, a path such as `/dev/stdin` is the caller's.
fn callers_path(path: &Path, remote_pid: Option<u32>) -> PathBuf {
    remote_pid.map_or_else(|| path.to_owned(), |pid| stdio::path_as_seen_by(pid, path))
}

pub(crate) fn usage(message: impl Into<String>) -> ToolError {
    ToolError::new(ErrorKind::Usage, message)
}
