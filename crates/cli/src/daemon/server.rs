//! The daemon's own process.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use hermes_mcp_client::{Client, Pool, State};
use hermes_os::daemon::{self, Daemon};
use hermes_tool_registry::{CallContext, Cancellation};
use hermes_toolbox::{Roster, SamplingCounters};

use super::identity::build;
use super::protocol::{Caller, Finished, Greeting, Request, ServerStatus, Status, encode};
use crate::app::{App, Invocation};
use crate::console::Console;
use crate::flags::Flags;
use crate::output::ErrorFields;

/// Set by `daemon start` for its child, which then leaves the terminal's session.
pub(super) const DETACH: &str = "HERMES_TOOLS_DETACH";
/// Less than a command waits for the daemon's answer.
const RESTART_TIME: Duration = Duration::from_secs(50);
const CLEANUP_EVERY: Duration = Duration::from_secs(30);

/// Parses and runs a command, blocking its thread, and gives the exit code.
pub(crate) type EntryPoint = fn(Invocation, Arc<Pool>, Cancellation) -> u8;

struct Handler {
    entry_point: EntryPoint,
    pool: Arc<Pool>,
    roster: Arc<Roster>,
    stop: Cancellation,
    started: Instant,
}

pub(super) async fn run(
    daemon: &Daemon,
    idle: Duration,
    flags: &Flags,
    invocation: &Invocation,
    stop: &Cancellation,
    entry_point: EntryPoint,
) -> io::Result<()> {
    if invocation.env.contains_key(DETACH) {
        hermes_os::session::leave()?;
    }
    let Some(mut listener) = daemon.listen()? else {
        invocation.console.warn("a daemon is running already");
        return Ok(());
    };
    let (pool, roster) = (Arc::new(Pool::new()), Arc::new(Roster::default()));
    let handler = Arc::new(Handler {
        entry_point,
        pool: pool.clone(),
        roster: roster.clone(),
        stop: stop.clone(),
        started: Instant::now(),
    });
    let greeting = encode(&Greeting { build: build(), pid: std::process::id() });
    let serving = listener
        .serve(&greeting, idle, stop.cancelled(), move |request| handler.clone().handle(request));
    let cleanup = async {
        loop {
            tokio::time::sleep(CLEANUP_EVERY.min(idle)).await;
            pool.stop_idle(idle).await;
            if let Ok(app) =
                App::for_cleanup(flags.clone(), invocation.clone(), pool.clone(), stop.clone())
            {
                app.toolbox.browser_for_upkeep().release_idle().await;
            }
        }
    };
    tokio::select! {
        () = serving => {}
        never = cleanup => never,
        never = roster.follow_edits(&pool) => match never {},
    }
    pool.shutdown().await;
    Ok(())
}

impl Handler {
    /// A request that cannot be read gets an empty reply.
    async fn handle(self: Arc<Self>, request: daemon::Request) -> Vec<u8> {
        match serde_json::from_slice(&request.body) {
            Ok(Request::Run(caller)) => {
                encode(&Finished { code: self.run_command(caller, request).await })
            }
            Ok(Request::Status) => encode(&self.status()),
            Ok(Request::Restart { server }) => {
                let mut copies = self.pool.clients();
                // One that is not running starts with the new code anyway.
                copies.retain(|copy| copy.name() == server && copy.status().state != State::Idle);
                let context = CallContext::new()
                    .with_cancellation(self.stop.clone())
                    .with_timeout(RESTART_TIME);
                // The status has each failure.
                join_all(copies.iter().map(|copy| copy.restart(&context))).await;
                encode(&self.status())
            }
            Ok(Request::Stop) => {
                self.stop.cancel();
                encode(&self.status())
            }
            Err(_) => Vec::new(),
        }
    }

    async fn run_command(&self, caller: Caller, request: daemon::Request) -> Option<u8> {
        let invocation = Invocation {
            words: caller.words.into_iter().map(Into::into).collect(),
            console: Arc::new(Console::new(request.streams, &caller.env)),
            env: caller.env,
            other_env: caller.other_env,
            folder: caller.folder.into(),
            remote_pid: Some(caller.pid),
            roster: Some(self.roster.clone()),
            ends_with_script: false,
        };
        let (entry_point, pool, cancellation) =
            (self.entry_point, self.pool.clone(), Cancellation::new());
        let signal = cancellation.clone();
        // On a thread of its own, since reading a caller's files and writing its help may block.
        let mut running =
            tokio::task::spawn_blocking(move || entry_point(invocation, pool, cancellation));
        tokio::select! {
            code = &mut running => return code.ok(),
            _ = request.cancelled => signal.cancel(),
            () = self.stop.cancelled() => signal.cancel(),
        }
        running.await.ok()
    }

    fn status(&self) -> Status {
        let describe = |client: &Client| {
            let status = client.status();
            ServerStatus {
                name: client.name().to_owned(),
                folder: status.folder.map(|folder| folder.to_string_lossy().into_owned()),
                state: status.state.name().to_owned(),
                restarts: status.restarts,
                calls: status.calls,
                sampling: SamplingCounters::of(client),
                failure: status.error.as_ref().map(ErrorFields::from).unwrap_or_default(),
            }
        };
        Status {
            pid: std::process::id(),
            version: env!("CARGO_PKG_VERSION").into(),
            uptime_seconds: self.started.elapsed().as_secs(),
            servers: self.pool.clients().iter().map(describe).collect(),
        }
    }
}
