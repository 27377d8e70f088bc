//! agent-browser's batch protocol: commands as JSON on stdin, one reply each on stdout.

use std::path::Path;
use std::time::Duration;

use base64::Engine;
use serde_json::Value;

use crate::error::Result;
use crate::runner::{self, Invocation};
use crate::store::Record;
use crate::{Error, ErrorKind, Settings};

/// What the browser inherits from the user. agent-browser obeys dozens of variables of its own.
const INHERITED: [&str; 12] = [
    "PATH",
    "HOME",
    "USER",
    "LANG",
    "LC_ALL",
    "TZ",
    "CI",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_RUNTIME_DIR",
    "PLAYWRIGHT_BROWSERS_PATH",
];
pub(crate) const CONFIG_FILE: &str = "config.json";

/// One of agent-browser's commands.
pub(crate) type Command = Vec<String>;

pub(crate) fn command(words: &[&str]) -> Command {
    words.iter().map(|&word| word.into()).collect()
}

/// In base64, because a script that looks like a flag is taken for one even in a batch.
pub(crate) fn eval(script: &str) -> Command {
    command(&["eval", "-b", &base64::engine::general_purpose::STANDARD.encode(script)])
}

/// The two agent-browser daemons on one browser.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Channel {
    Main,
    /// A daemon runs one command at a time, and a dialog blocks the command that raised it. So
    /// reading and answering that dialog takes a second daemon.
    Watcher,
}

impl Channel {
    pub(crate) const ALL: [Self; 2] = [Self::Watcher, Self::Main];

    fn name(self) -> &'static str {
        match self {
            Self::Main => "main",
            Self::Watcher => "watcher",
        }
    }

    pub(crate) fn pid(self, runtime: &Path) -> Option<u32> {
        let file = runtime.join(self.name()).with_extension("pid");
        std::fs::read_to_string(file).ok()?.trim().parse().ok()
    }
}

/// The results of the commands up to the first that failed, and that one's error.
#[derive(Default)]
pub(crate) struct Replies {
    pub(crate) values: Vec<Value>,
    pub(crate) failure: Option<Error>,
}

impl Replies {
    pub(crate) fn into_values(self) -> Result<Vec<Value>> {
        self.failure.map_or(Ok(self.values), Err)
    }
}

/// Speaks to one daemon.
#[derive(Clone)]
pub(crate) struct Driver<'a> {
    settings: &'a Settings,
    invocation: Invocation,
}

impl<'a> Driver<'a> {
    pub(crate) fn new(settings: &'a Settings, record: &Record, channel: Channel) -> Self {
        // We close an idle session ourselves if we run; the daemon's timer is for when we do not.
        // The main one idles while the watcher starts, and the watcher is only called now and then.
        let slack = Duration::from_secs(10);
        let slack = if channel == Channel::Main { slack } else { record.idle.max(slack) };
        let idle = record.idle.saturating_add(slack).as_millis().to_string();
        let runtime = record.runtime.to_string_lossy();
        let config = record.runtime.join(CONFIG_FILE);
        let fixed = [
            ("TMPDIR", &*runtime),
            ("AGENT_BROWSER_SOCKET_DIR", &runtime),
            // Without a file of our own, it reads one from the current folder.
            ("AGENT_BROWSER_CONFIG", &config.to_string_lossy()),
            ("AGENT_BROWSER_IDLE_TIMEOUT_MS", &idle),
            ("AGENT_BROWSER_NO_VERSION_CHECK", "1"),
            // It would dismiss alerts without telling their text.
            ("AGENT_BROWSER_NO_AUTO_DIALOG", "1"),
        ];
        let inherited = INHERITED.into_iter().filter_map(|name| Some((name, settings.var(name)?)));
        let invocation = Invocation {
            args: command(&[
                "--session",
                channel.name(),
                "--json",
                "batch",
                "--bail",
                "--omit-command",
            ]),
            env: inherited.chain(fixed).map(|(name, value)| (name.into(), value.into())).collect(),
            stdin: String::new(),
        };
        Self { settings, invocation }
    }

    /// Only for a daemon's first command: with launch options, any later one may start a new browser.
    pub(crate) fn with_launch_option(mut self, name: &str, value: &str) -> Self {
        self.invocation.env.push((name.into(), value.into()));
        self
    }

    /// For a flag that a command in a batch would take for a selector.
    pub(crate) fn with_flag(mut self, flag: &'static str) -> Self {
        self.invocation.args.insert(0, flag.into());
        self
    }

    pub(crate) async fn run(&self, commands: &[Command]) -> Result<Replies> {
        let stdin = Value::from(commands).to_string();
        let invocation = Invocation { stdin, ..self.invocation.clone() };
        parse(&runner::run_agent_browser(self.settings, &invocation).await?, commands.len())
    }

    /// The result of one command, if it succeeds within `time`.
    pub(crate) async fn attempt(&self, command: Command, time: Duration) -> Option<Value> {
        tokio::time::timeout(time, self.run(&[command])).await.ok()?.ok()?.values.pop()
    }
}

fn parse(stdout: &str, expected: usize) -> Result<Replies> {
    let garbled = || {
        Error::new(ErrorKind::OutcomeUnknown, "agent-browser's answer cannot be understood")
            .with_hint(crate::program::SETUP_HINT)
    };
    let error_of = |reply: &Value| reply["error"].as_str().unwrap_or("no reason given").to_owned();
    let rows = match serde_json::from_str(stdout).map_err(|_| garbled())? {
        Value::Array(rows) => rows,
        // No command was reached: the daemon or the browser did not start.
        reply if reply["success"] == false => {
            return Err(Error::new(ErrorKind::Connection, error_of(&reply)));
        }
        _ => return Err(garbled()),
    };
    let mut replies = Replies::default();
    for mut row in rows {
        if row["success"] != true {
            replies.failure = Some(failure(row["code"].as_str(), error_of(&row)));
            break;
        }
        replies.values.push(row["result"].take());
    }
    let count = replies.values.len();
    let is_complete = if replies.failure.is_some() { count < expected } else { count == expected };
    if is_complete { Ok(replies) } else { Err(garbled()) }
}

fn failure(code: Option<&str>, text: String) -> Error {
    match code {
        Some("page_wedged") => Error::lost("it crashed or stopped responding"),
        Some("tab_gone") => Error::failed("the session's tab was closed")
            .with_hint("pick another with `browser tabs ID`, or run `browser close`"),
        Some("outcome_unknown") => Error::new(ErrorKind::OutcomeUnknown, "the page did not answer")
            .with_hint("take a snapshot to see where it is"),
        _ if text.starts_with("CDP command timed out") => {
            Error::new(ErrorKind::Timeout, "the page did not answer in time")
        }
        _ => Error::failed(text),
    }
}
