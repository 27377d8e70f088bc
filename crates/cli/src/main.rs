//! The `hermes-tools` command: it parses arguments, hands them to the toolbox, and prints.

mod app;
mod arguments;
mod browser;
mod check;
mod command;
mod completions;
mod console;
mod daemon;
mod doctor;
mod flags;
mod hints;
mod log;
mod manage;
mod mcp;
mod output;
mod questions;
mod redact;
mod run;
mod serve;
mod server_words;
mod sync;
mod text;
mod tools;
mod trace;

use std::process::ExitCode;
use std::sync::Arc;

use hermes_mcp_client::Pool;
use hermes_tool_registry::Cancellation;

use crate::app::Invocation;

fn main() -> ExitCode {
    let exit = |has_ended_well| if has_ended_well { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    match std::env::args_os().nth(1).unwrap_or_default().to_str() {
        Some(app::HOLDER) => return exit(hermes_toolbox::hold_session().is_ok()),
        Some(app::SCRIPT_ENGINE) => return exit(hermes_toolbox::run_script_engine().is_ok()),
        _ => {}
    }
    let Ok(invocation) = Invocation::from_env() else { return ExitCode::FAILURE };
    let line = match command::parse(&invocation) {
        Ok(line) => line,
        Err(code) => return code.into(),
    };
    // One thread: a command mostly waits, and more would only cost time at the start.
    let runtime = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => runtime,
        Err(error) => {
            invocation.console.error(&format!("cannot start: {error}"), None);
            return ExitCode::FAILURE;
        }
    };
    let code = runtime.block_on(async {
        let (pool, cancellation) = (Arc::new(Pool::new()), cancel_on_signals());
        invocation.console.set_quiet(line.flags.quiet);
        if line.needs_daemon() {
            daemon::start_if_absent(&line.flags, &invocation).await;
        }
        if line.suits_daemon()
            && let Some(code) = daemon::forward(&line.flags, &invocation, &cancellation).await
        {
            return code;
        }
        let code = command::run(line, invocation, pool.clone(), cancellation).await;
        pool.shutdown().await;
        code
    });
    // A name lookup may still hold a thread, which nothing waits for.
    runtime.shutdown_background();
    code.into()
}

/// Turns Ctrl-C, TERM and a hang-up into a cancellation, so that servers are stopped in order.
fn cancel_on_signals() -> Cancellation {
    let cancellation = Cancellation::new();
    let signalled = cancellation.clone();
    hermes_os::session::on_termination(move || signalled.cancel());
    cancellation
}
