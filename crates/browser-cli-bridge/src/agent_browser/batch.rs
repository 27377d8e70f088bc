//! agent-browser's batch protocol: commands as JSON on stdin, one reply each on stdout.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use hermes_browser_cdp::{Error, ErrorKind, Trace};
use serde_json::Value;

use crate::runner::{self, Invocation, Runner};

type Result<T> = std::result::Result<T, Error>;

pub(super) const CONFIG_FILE: &str = "config.json";

/// One of agent-browser's commands.
pub(super) type Command = Vec<String>;

pub(super) fn command(words: &[&str]) -> Command {
    words.iter().map(|&word| word.into()).collect()
}

/// In base64, because a script that looks like a flag is taken for one even in a batch.
pub(super) fn eval(script: &str) -> Command {
    command(&["eval", "-b", &base64::engine::general_purpose::STANDARD.encode(script)])
}

/// Speaks to one session's daemon.
#[derive(Clone)]
pub(super) struct Batches {
    program: PathBuf,
    runner: Option<Arc<dyn Runner>>,
    invocation: Invocation,
    pub(super) trace: Trace,
}

impl Batches {
    pub(super) fn new(
        (program, runner): (PathBuf, Option<Arc<dyn Runner>>),
        runtime: &Path,
        idle: Duration,
        mut env: Vec<(String, String)>,
    ) -> Self {
        // We close an idle session ourselves; the daemon's timer is for when we have been killed.
        let idle = idle.saturating_add(Duration::from_secs(10)).as_millis().to_string();
        let (config, runtime) = (runtime.join(CONFIG_FILE), runtime.to_string_lossy());
        let fixed = [
            ("TMPDIR", &*runtime),
            ("AGENT_BROWSER_SOCKET_DIR", &runtime),
            // Without a file of our own, it reads one from the current folder.
            ("AGENT_BROWSER_CONFIG", &config.to_string_lossy()),
            ("AGENT_BROWSER_IDLE_TIMEOUT_MS", &idle),
            ("AGENT_BROWSER_NO_VERSION_CHECK", "1"),
        ];
        env.extend(fixed.map(|(name, value)| (name.into(), value.into())));
        let args = command(&["--session", "main", "--json", "batch", "--bail", "--omit-command"]);
        Self {
            program,
            runner,
            invocation: Invocation { args, env, stdin: String::new() },
            trace: Trace::default(),
        }
    }

    /// Only for the first command: with launch options, any later one may start a new browser.
    pub(super) fn with_launch_options(mut self, options: Vec<(String, String)>) -> Self {
        self.invocation.env.extend(options);
        self
    }

    /// For a flag that a command in a batch would take for a selector.
    pub(super) fn with_flag(mut self, flag: &'static str) -> Self {
        self.invocation.args.insert(0, flag.into());
        self
    }

    /// The result of each command. It stops at the first that fails.
    pub(super) async fn run<const N: usize>(&self, commands: [Command; N]) -> Result<[Value; N]> {
        self.run_all(&commands).await?.try_into().map_err(|_| garbled())
    }

    pub(super) async fn run_all(&self, commands: &[Command]) -> Result<Vec<Value>> {
        let invocation =
            Invocation { stdin: Value::from(commands).to_string(), ..self.invocation.clone() };
        self.trace.record(true, "a batch", Some(&invocation.stdin));
        let printed =
            runner::run_agent_browser(self.runner.as_deref(), &self.program, &invocation).await;
        let printed = printed.map_err(|error| error.0)?;
        // A CDP address may hold a token.
        let has_address =
            commands.iter().any(|words| words.last().is_some_and(|word| word == "cdp-url"));
        self.trace.record(false, "a reply", Some(&*printed).filter(|_| !has_address));
        let results = parse(&printed)?;
        if results.len() == commands.len() { Ok(results) } else { Err(garbled()) }
    }
}

fn garbled() -> Error {
    Error::new(ErrorKind::OutcomeUnknown, "agent-browser's answer cannot be understood")
        .with_hint(crate::program::SETUP_HINT)
}

fn parse(stdout: &str) -> Result<Vec<Value>> {
    let error_of = |reply: &Value| reply["error"].as_str().unwrap_or("no reason given").to_owned();
    let result = |mut row: Value| match row["success"] == true {
        true => Ok(row["result"].take()),
        false => Err(failure(row["code"].as_str(), error_of(&row))),
    };
    match serde_json::from_str(stdout).map_err(|_| garbled())? {
        Value::Array(rows) => rows.into_iter().map(result).collect(),
        // No command was reached: the daemon or the browser did not start.
        reply if reply["success"] == false => {
            Err(Error::new(ErrorKind::Connection, error_of(&reply)))
        }
        _ => Err(garbled()),
    }
}

fn failure(code: Option<&str>, text: String) -> Error {
    match code {
        Some("page_wedged") => Error::lost("it crashed or stopped responding"),
        Some("tab_gone") => {
            Error::failed("the session's tab was closed").with_hint("run `browser close`")
        }
        Some("outcome_unknown") => Error::new(ErrorKind::OutcomeUnknown, "the page did not answer")
            .with_hint("take a snapshot to see where it is"),
        _ if text.starts_with("CDP command timed out") => {
            Error::new(ErrorKind::Timeout, "the page did not answer in time")
        }
        _ => Error::failed(text),
    }
}
