//! The daemon's own process.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hermes_daemon::{Daemon, Request};
use hermes_mcp_client::{Client, Pool};
use hermes_tool_registry::Cancellation;
use serde_json::{Value, json};

use super::build;
use crate::app::{App, Invocation};
use crate::command;
use crate::console::Console;
use crate::flags::Flags;
use crate::output::text_of;

/// Set by `daemon start` for its child, which then leaves the terminal's session.
pub(super) const DETACH: &str = "HERMES_TOOLS_DETACH";
const CHORES_EVERY: Duration = Duration::from_secs(30);

struct Resident {
    pool: Arc<Pool>,
    stop: Cancellation,
    started: Instant,
}

pub(super) async fn run(
    daemon: &Daemon,
    idle: Duration,
    flags: &Flags,
    invocation: &Invocation,
    stop: &Cancellation,
) -> io::Result<()> {
    if invocation.env.contains_key(DETACH) {
        rustix::process::setsid()?;
        std::env::set_current_dir("/")?;
    }
    let Some(mut listener) = daemon.listen()? else {
        invocation.console.warn("a daemon is running already");
        return Ok(());
    };
    let pool = Arc::new(Pool::new());
    let resident =
        Arc::new(Resident { pool: pool.clone(), stop: stop.clone(), started: Instant::now() });
    let greeting = json!({"build": build(), "pid": std::process::id()}).to_string();
    let serving = listener.serve(greeting.as_bytes(), idle, stop.cancelled(), move |request| {
        resident.clone().handle(request)
    });
    let chores = async {
        loop {
            tokio::time::sleep(CHORES_EVERY.min(idle)).await;
            pool.stop_idle(idle).await;
            if let Ok(app) = App::new(flags.clone(), invocation.clone(), pool.clone(), stop.clone())
            {
                app.toolbox.browser_for_upkeep().release_idle().await;
            }
        }
    };
    tokio::select! {
        () = serving => {}
        never = chores => never,
    }
    pool.shutdown().await;
    Ok(())
}

impl Resident {
    async fn handle(self: Arc<Self>, request: Request) -> Vec<u8> {
        let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let reply = match body["order"].as_str() {
            Some("run") => json!({"code": self.run_command(&body, request).await}),
            Some("stop") => {
                self.stop.cancel();
                self.status()
            }
            _ => self.status(),
        };
        reply.to_string().into_bytes()
    }

    async fn run_command(&self, body: &Value, request: Request) -> Option<u8> {
        let env = body["env"]
            .as_object()?
            .iter()
            .map(|(name, value)| (name.clone(), text_of(value)))
            .collect();
        let invocation = Invocation {
            words: body["words"].as_array()?.iter().map(|word| text_of(word).into()).collect(),
            console: Arc::new(Console::new(request.streams, &env)),
            env,
            other_env: serde_json::from_value(body["other_env"].clone()).ok()?,
            folder: body["folder"].as_str()?.into(),
            remote_pid: body["pid"].as_u64(),
        };
        let (pool, cancellation, runtime) =
            (self.pool.clone(), Cancellation::new(), tokio::runtime::Handle::current());
        let signal = cancellation.clone();
        // On a thread of its own, since reading a caller's files and writing its help may block.
        let mut running = tokio::task::spawn_blocking(move || match command::parse(&invocation) {
            Ok(line) => runtime.block_on(command::run(line, invocation, pool, cancellation)),
            Err(code) => code,
        });
        tokio::select! {
            code = &mut running => return code.ok(),
            _ = request.cancelled => signal.cancel(),
            () = self.stop.cancelled() => signal.cancel(),
        }
        running.await.ok()
    }

    fn status(&self) -> Value {
        let describe = |client: &Client| {
            let status = client.status();
            json!({
                "name": client.name(),
                "folder": status.folder.as_deref().map(|folder| folder.to_string_lossy()),
                "state": status.state.name(),
                "restarts": status.restarts,
                "calls": status.calls,
                "sampling": status.sampling,
                "error": status.error.as_ref().map(ToString::to_string),
                "code": status.error.as_ref().map(|error| error.kind().code()),
                "hint": status.error.as_ref().and_then(|error| error.hint()),
            })
        };
        json!({
            "success": true,
            "running": true,
            "pid": std::process::id(),
            "version": env!("CARGO_PKG_VERSION"),
            "uptime_seconds": self.started.elapsed().as_secs(),
            "servers": self.pool.clients().iter().map(describe).collect::<Vec<_>>(),
        })
    }
}
