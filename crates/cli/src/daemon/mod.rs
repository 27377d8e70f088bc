//! `hermes-tools daemon …`, and running commands through the daemon.
//!
//! The daemon runs the very same command code on the caller's own streams, environment and folder.
//! All that it adds is one pool of servers that outlives the commands.

mod forward;
mod resident;

use std::io;
use std::process::Stdio;
use std::time::{Duration, Instant};

use hermes_daemon::{Connection, Daemon};
use hermes_tool_registry::{Cancellation, ErrorKind, ToolError, hashed_name};
use serde_json::{Value, json};

pub(crate) use forward::forward;

use crate::app::Invocation;
use crate::flags::{Flags, parse_time};
use crate::hints::config_error;
use crate::output::{Done, Outcome, table, text_of};

const TIME_TO_CHANGE: Duration = Duration::from_secs(30);
const POLL_EVERY: Duration = Duration::from_millis(5);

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
    ) -> Outcome {
        let daemon = locate(flags, invocation)?;
        let (status, text) = match self {
            Self::Start { idle_timeout, foreground: true } => {
                resident::run(&daemon, idle_timeout, flags, invocation, cancellation)
                    .await
                    .map_err(failure("run"))?;
                return Ok(Done::Well);
            }
            Self::Start { .. } => {
                let pid = start(&daemon, invocation).await.map_err(failure("start"))?;
                (
                    json!({"success": true, "running": true, "pid": pid}),
                    format!("the daemon is running (pid {pid})"),
                )
            }
            Self::Status => {
                let status = ask(&daemon, "status", invocation).await.map_err(failure("reach"))?;
                let text =
                    status.as_ref().map_or_else(|| "the daemon is not running".into(), describe);
                (status.unwrap_or(json!({"success": true, "running": false, "servers": []})), text)
            }
            Self::Stop => {
                let was_running = stop(&daemon, invocation).await.map_err(failure("stop"))?;
                (
                    json!({"success": true, "running": false}),
                    if was_running {
                        "the daemon has stopped"
                    } else {
                        "the daemon is not running"
                    }
                    .into(),
                )
            }
        };
        if flags.json {
            invocation.console.print_json(&status)
        } else {
            invocation.console.print(&text)
        }
        Ok(Done::Well)
    }
}

fn failure(verb: &str) -> impl Fn(io::Error) -> ToolError {
    move |error| ToolError::new(ErrorKind::Connection, format!("cannot {verb} the daemon: {error}"))
}

/// One daemon for each home.
fn locate(flags: &Flags, invocation: &Invocation) -> Result<Daemon, ToolError> {
    let home = invocation.loader(flags).home().map_err(|error| config_error(&error))?;
    // The home may not exist yet, and must have the same name once it does.
    let resolved = home
        .ancestors()
        .find_map(|above| Some(above.canonicalize().ok()?.join(home.strip_prefix(above).ok()?)));
    let path: std::path::PathBuf = resolved.as_ref().unwrap_or(&home).components().collect();
    Ok(Daemon::named(&hashed_name("daemon", &path.to_string_lossy())))
}

/// Tells builds apart, since a daemon runs the commands with its own code.
fn build() -> String {
    let file = std::env::current_exe().and_then(std::fs::metadata).ok();
    let changed = file
        .as_ref()
        .and_then(|file| file.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok());
    format!(
        "{}+{}.{}",
        env!("CARGO_PKG_VERSION"),
        file.map_or(0, |file| file.len()),
        changed.unwrap_or_default().as_secs()
    )
}

fn greeting_of(connection: &Connection) -> Value {
    serde_json::from_slice(connection.greeting()).unwrap_or_default()
}

/// The answer to `order`, or `None` if no daemon is running.
async fn ask(daemon: &Daemon, order: &str, invocation: &Invocation) -> io::Result<Option<Value>> {
    let Some(connection) = daemon.connect().await? else { return Ok(None) };
    let request = json!({"order": order}).to_string();
    let reply = connection
        .call(invocation.console.streams(), request.as_bytes(), tokio::time::sleep(TIME_TO_CHANGE))
        .await?;
    Ok(Some(serde_json::from_slice(&reply)?))
}

async fn stop(daemon: &Daemon, invocation: &Invocation) -> io::Result<bool> {
    let Some(leaving) = ask(daemon, "stop", invocation).await? else { return Ok(false) };
    // The socket's file goes last, after the servers.
    let begun = Instant::now();
    while daemon.socket().exists()
        && daemon.connect().await?.is_none_or(|next| greeting_of(&next)["pid"] == leaving["pid"])
    {
        if begun.elapsed() > TIME_TO_CHANGE {
            return Err(io::Error::other(format!("process {} does not end", leaving["pid"])));
        }
        tokio::time::sleep(POLL_EVERY).await;
    }
    Ok(true)
}

/// Gives the daemon's process id. Of racing starts, the one whose child takes the lock wins.
async fn start(daemon: &Daemon, invocation: &Invocation) -> io::Result<Value> {
    daemon.prepare()?;
    let (begun, mut child) = (Instant::now(), None::<std::process::Child>);
    while begun.elapsed() < TIME_TO_CHANGE {
        match daemon.connect().await?.as_ref().map(greeting_of) {
            Some(mut greeting) if greeting["build"] == build() => return Ok(greeting["pid"].take()),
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
                    command
                        .args(invocation.words.iter().skip(1).filter(|word| *word != "--"))
                        .arg("--foreground")
                        .env(resident::DETACH, "1");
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

fn describe(status: &Value) -> String {
    let uptime = humantime::format_duration(Duration::from_secs(
        status["uptime_seconds"].as_u64().unwrap_or_default(),
    ));
    let row = |server: &Value| {
        let counters = server["sampling"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, count)| format!("{count} {name}"));
        let sampling = counters.collect::<Vec<_>>().join(", ");
        let notes = [
            if sampling.is_empty() { sampling } else { format!("sampling: {sampling}") },
            text_of(&server["error"]),
        ];
        let counts = format!("{} calls, {} restarts", server["calls"], server["restarts"]);
        [
            text_of(&server["name"]),
            text_of(&server["state"]),
            counts,
            text_of(&server["folder"]),
            notes.join(" ").trim().to_owned(),
        ]
    };
    let servers = table(status["servers"].as_array().into_iter().flatten().map(row));
    format!(
        "the daemon is running (pid {}, version {}, up {uptime})\n{servers}",
        status["pid"],
        text_of(&status["version"])
    )
}
