//! Everything that a command may know of the world.
//!
//! A command may run in the daemon on behalf of another process, so it takes its environment,
//! folder and streams from here and never from `std`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use hermes_config::{Config, Loader};
use hermes_mcp_client::Pool;
use hermes_tool_registry::{Attachments, CallContext, Cancellation, ErrorKind, ToolError};

use crate::console::Console;
use crate::flags::Flags;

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
    pub(crate) remote_pid: Option<u64>,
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
        let console = Arc::new(Console::new(crate::console::own_streams()?, &env));
        // The folder may have been deleted, which only matters to relative paths.
        let folder = std::env::current_dir().unwrap_or_else(|_| "/".into());
        Ok(Self {
            words: std::env::args_os().collect(),
            env,
            other_env,
            folder,
            console,
            remote_pid: None,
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
    pub(crate) config: Config,
    pub(crate) console: Arc<Console>,
    pub(crate) pool: Arc<Pool>,
    pub(crate) cancellation: Cancellation,
    pub(crate) attachments: Attachments,
    pub(crate) folder: PathBuf,
    /// The `serverInfo` of this process, once it is an MCP server itself.
    pub(crate) serving: OnceLock<serde_json::Value>,
    remote_pid: Option<u64>,
}

impl App {
    pub(crate) fn new(
        flags: Flags,
        invocation: Invocation,
        pool: Arc<Pool>,
        cancellation: Cancellation,
    ) -> Result<Self, ToolError> {
        let config = invocation.loader(&flags).load().map_err(|error| config_error(&error))?;
        let Invocation { console, folder, remote_pid, .. } = invocation;
        console.set_redactor(config.redactor().clone());
        config.warnings().iter().for_each(|warning| console.warn(warning));
        let attachments = Attachments::new(config.state_dir().join("files"));
        Ok(Self {
            flags,
            config,
            console,
            pool,
            cancellation,
            attachments,
            folder,
            serving: OnceLock::new(),
            remote_pid,
        })
    }

    /// The context of one call. `--timeout` runs from now.
    pub(crate) fn context(&self) -> CallContext {
        let console = self.console.clone();
        let mut context = CallContext::new()
            .with_cancellation(self.cancellation.clone())
            .with_listener(move |event| console.post(event));
        if self.flags.verbose > 0 {
            context = context.with_logs();
        }
        if self.flags.no_redact {
            context = context.with_markers_allowed();
        }
        match self.flags.timeout {
            Some(timeout) => context.with_timeout(timeout),
            None => context,
        }
    }

    /// The browser session to use, given the one that `--session` names.
    pub(crate) fn session<'a>(&'a self, named: Option<&'a str>) -> &'a str {
        let from_env = self.config.var("HERMES_TOOLS_SESSION").filter(|name| !name.is_empty());
        named.or(from_env).unwrap_or("default")
    }

    /// Whether servers outlive the call that started them.
    pub(crate) fn is_long_lived(&self) -> bool {
        self.remote_pid.is_some() || self.serving.get().is_some()
    }

    /// `path` as the user meant it.
    pub(crate) fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.join(callers_path(path.as_ref(), self.remote_pid))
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

/// The shell's `<(…)` names a descriptor of the caller, which the daemon reaches through `/proc`.
fn callers_path(path: &Path, remote_pid: Option<u64>) -> PathBuf {
    let descriptor = path.strip_prefix("/dev/fd").or(path.strip_prefix("/proc/self/fd")).ok();
    match remote_pid.zip(descriptor.or((path == "/dev/stdin").then_some(Path::new("0")))) {
        Some((pid, descriptor)) => Path::new(&format!("/proc/{pid}/fd")).join(descriptor),
        None => path.to_owned(),
    }
}

/// The largest argument, line of a batch, or text on stdin.
pub(crate) const MAX_INPUT: usize = 64 << 20;

/// Text as editors save it: UTF-8, or whatever its byte order mark says.
pub(crate) fn into_text(bytes: Vec<u8>) -> Result<String, String> {
    if bytes.len() > MAX_INPUT {
        return Err(format!("it is larger than {} MiB", MAX_INPUT >> 20));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err("it is not UTF-8 text".into()),
    }
}

pub(crate) fn usage(message: impl Into<String>) -> ToolError {
    ToolError::new(ErrorKind::Usage, message)
}

pub(crate) fn config_error(error: &hermes_config::Error) -> ToolError {
    ToolError::new(ErrorKind::Config, error.to_string()).with_hint(error.hint())
}
