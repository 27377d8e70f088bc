//! `hermes-tools daemon …`, and running commands through the daemon.
//!
//! The daemon runs the very same command code on the caller's own streams, environment and folder.
//! All that it adds is one pool of servers that outlives the commands.

mod forward;
mod identity;
mod protocol;
mod server;

use std::ffi::OsString;
use std::io;
use std::process::Stdio;
use std::time::{Duration, Instant};

use hermes_os::daemon::Daemon;
use hermes_tool_registry::{Cancellation, ErrorKind, ToolError};
use serde::Serialize;

pub(crate) use forward::forward;
use identity::{build, locate};
use protocol::{Greeting, Request, ServerStatus, Status, encode};
use server::EntryPoint;

use crate::app::Invocation;
use crate::flags::{Flags, parse_time};
use crate::output::{Exit, Outcome, table};

const START_STOP_TIMEOUT: Duration = Duration::from_secs(30);
const POLL_EVERY: Duration = Duration::from_millis(5);
const NOT_RUNNING: &str = "the daemon is not running";

/// What `--json` prints.
#[derive(Serialize)]
struct Report {
    success: bool,
    running: bool,
    #[serde(flatten)]
    details: Details,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Details {
    Started { pid: u32 },
    Running(Status),
    Absent { servers: [ServerStatus; 0] },
    Stopped {},
}

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Start the daemon, unless it is running
    #[command(after_help = "Example:\n  hermes-tools daemon start --idle-timeout 8h")]
    Start {
        /// Exit, or stop a server, after this long without a call
        #[arg(long, value_name = "TIME", default_value = "1h", value_parser = parse_time)]
        idle_timeout: Duration,
        /// Stay in the foreground, for a service manager
        #[arg(long)]
        foreground: bool,
    },
    /// Show the daemon's servers, with their state and counters
    #[command(after_help = "Example:\n  hermes-tools daemon status --json")]
    Status,
    /// Start a server anew, to pick up its new code
    #[command(after_help = "Example:\n  hermes-tools daemon restart files")]
    Restart {
        /// The server's name, as `daemon status` shows it
        server: String,
    },
    /// Stop the daemon and its servers
    #[command(after_help = "Example:\n  hermes-tools daemon stop")]
    Stop,
}

impl Command {
    /// Needs no configuration, so that a broken one cannot keep a daemon from being stopped.
    pub(crate) async fn run(
        self,
        flags: &Flags,
        invocation: &Invocation,
        cancellation: &Cancellation,
        entry_point: EntryPoint,
    ) -> Outcome {
        let daemon = locate(flags, invocation)?;
        let (running, details, text) = match self {
            Self::Start { idle_timeout, foreground: true } => {
                let serving = server::run(
                    &daemon,
                    idle_timeout,
                    flags,
                    invocation,
                    cancellation,
                    entry_point,
                );
                return serving.await.map(|()| Exit::Success).map_err(failure("run"));
            }
            Self::Start { .. } => {
                let words: Vec<_> =
                    invocation.words.iter().skip(1).filter(|word| *word != "--").cloned().collect();
                let pid = start(&daemon, &words, invocation).await.map_err(failure("start"))?;
                (true, Details::Started { pid }, format!("the daemon is running (pid {pid})"))
            }
            Self::Status => {
                match ask(&daemon, &Request::Status, invocation).await.map_err(failure("reach"))? {
                    Some(status) => {
                        let text = describe(&status);
                        (true, Details::Running(status), text)
                    }
                    None => (false, Details::Absent { servers: [] }, NOT_RUNNING.into()),
                }
            }
            Self::Restart { server } => {
                let status = restart(&daemon, &server, invocation).await?;
                let runs = |copy: &ServerStatus| copy.name == server && copy.state == "connected";
                let text = match status.servers.iter().any(runs) {
                    true => format!("restarted '{server}'"),
                    false => format!("'{server}' is not running, and starts anew at its next call"),
                };
                (true, Details::Running(status), text)
            }
            Self::Stop => {
                let was_running = stop(&daemon, invocation).await.map_err(failure("stop"))?;
                let text = if was_running { "the daemon has stopped" } else { NOT_RUNNING };
                (false, Details::Stopped {}, text.into())
            }
        };
        if flags.json {
            invocation.console.print_json(&Report { success: true, running, details });
        } else {
            invocation.console.print(&text);
        }
        Ok(Exit::Success)
    }
}

/// Starts a daemon for a command that needs one. One of another build is left alone, since it may
/// be serving other hosts.
pub(crate) async fn start_if_absent(flags: &Flags, invocation: &Invocation) {
    // The command itself reports a home that cannot be found.
    let Ok(daemon) = locate(flags, invocation) else { return };
    let mut words = vec![OsString::from("daemon"), "start".into()];
    words.extend(flags.profile.iter().map(|name| format!("--profile={name}").into()));
    if matches!(greet(&daemon).await, Ok(None))
        && let Err(error) = start(&daemon, &words, invocation).await
    {
        invocation
            .console
            .warn(&format!("running without the daemon: {}", failure("start")(error)));
    }
}

/// Gives the daemon's status, once each copy of `server` that ran is up again.
async fn restart(
    daemon: &Daemon,
    server: &str,
    invocation: &Invocation,
) -> Result<Status, ToolError> {
    let refuse = |message| ToolError::new(ErrorKind::Connection, message);
    if greet(daemon).await.map_err(failure("reach"))?.is_some_and(|it| it.build != build()) {
        return Err(refuse("the daemon is another build of hermes-tools".into())
            .with_hint("`hermes-tools daemon start` replaces it"));
    }
    let request = Request::Restart { server: server.into() };
    let status = ask(daemon, &request, invocation).await.map_err(failure("reach"))?;
    let status = status.ok_or_else(|| {
        refuse(NOT_RUNNING.into()).with_hint("without it, each command starts its server anew")
    })?;
    let copies: Vec<_> = status.servers.iter().filter(|copy| copy.name == server).collect();
    if copies.is_empty() {
        return Err(ToolError::new(
            ErrorKind::NotFound,
            format!("the daemon has no server '{server}'"),
        )
        .with_hint("`hermes-tools daemon status` lists its servers")
        .with_suggestion(server, status.servers.iter().map(|other| &*other.name)));
    }
    if let Some(down) = copies.iter().find(|copy| !["connected", "idle"].contains(&&*copy.state)) {
        let cause = down.failure.error.as_deref().unwrap_or(&down.state);
        return Err(refuse(format!("'{server}' has not come up again: {cause}")));
    }
    Ok(status)
}

fn failure(verb: &str) -> impl Fn(io::Error) -> ToolError {
    move |error| ToolError::new(ErrorKind::Connection, format!("cannot {verb} the daemon: {error}"))
}

/// The daemon's answer to `request`, or `None` if none is running.
async fn ask(
    daemon: &Daemon,
    request: &Request,
    invocation: &Invocation,
) -> io::Result<Option<Status>> {
    let Some(connection) = daemon.connect().await? else { return Ok(None) };
    let reply = connection
        .call(
            invocation.console.streams(),
            &encode(request),
            tokio::time::sleep(START_STOP_TIMEOUT),
        )
        .await?;
    Ok(Some(serde_json::from_slice(&reply)?))
}

/// The greeting of the daemon that is running, if one is.
async fn greet(daemon: &Daemon) -> io::Result<Option<Greeting>> {
    daemon.connect().await?.as_ref().map(Greeting::of).transpose()
}

async fn stop(daemon: &Daemon, invocation: &Invocation) -> io::Result<bool> {
    let Some(leaving) = ask(daemon, &Request::Stop, invocation).await? else { return Ok(false) };
    // The socket's file goes last, after the servers.
    let begun = Instant::now();
    while daemon.socket().exists()
        && greet(daemon).await?.is_none_or(|next| next.pid == leaving.pid)
    {
        if begun.elapsed() > START_STOP_TIMEOUT {
            return Err(io::Error::other(format!("process {} does not end", leaving.pid)));
        }
        tokio::time::sleep(POLL_EVERY).await;
    }
    Ok(true)
}

/// Gives the daemon's process id. Of racing starts, the one whose child takes the lock wins.
/// `words` are the arguments of a `daemon start`.
async fn start(daemon: &Daemon, words: &[OsString], invocation: &Invocation) -> io::Result<u32> {
    daemon.prepare()?;
    let (begun, mut child) = (Instant::now(), None::<std::process::Child>);
    while begun.elapsed() < START_STOP_TIMEOUT {
        match greet(daemon).await? {
            Some(greeting) if greeting.build == build() => return Ok(greeting.pid),
            Some(_) => drop(stop(daemon, invocation).await?),
            None => match child.as_mut().map(std::process::Child::try_wait).transpose()? {
                Some(None) => {}
                Some(Some(status)) if !status.success() => {
                    return Err(io::Error::other(
                        "it exits at once; `daemon start --foreground` shows why",
                    ));
                }
                // Not started yet, or it met the lock of a daemon that was leaving.
                _ => {
                    let mut command = std::process::Command::new(std::env::current_exe()?);
                    command.args(words).arg("--foreground").env(server::DETACH, "1");
                    child = Some(
                        command
                            .stdin(Stdio::null())
                            .stdout(Stdio::null())
                            .stderr(Stdio::null())
                            .spawn()?,
                    );
                }
            },
        }
        tokio::time::sleep(POLL_EVERY).await;
    }
    Err(io::Error::other("it does not come up"))
}

fn describe(status: &Status) -> String {
    let row = |server: &ServerStatus| {
        let sampling = server.sampling.map(|used| {
            format!(
                "sampling: {} requests, {} errors, {} tokens",
                used.requests, used.errors, used.tokens
            )
        });
        let notes: Vec<_> = sampling.into_iter().chain(server.failure.error.clone()).collect();
        [
            server.name.clone(),
            server.state.clone(),
            format!("{} calls, {} restarts", server.calls, server.restarts),
            server.folder.clone().unwrap_or_default(),
            notes.join(" "),
        ]
    };
    let Status { pid, version, uptime_seconds, servers } = status;
    let uptime = humantime::format_duration(Duration::from_secs(*uptime_seconds));
    let servers = table(servers.iter().map(row));
    format!("the daemon is running (pid {pid}, version {version}, up {uptime})\n{servers}")
}
