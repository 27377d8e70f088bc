//! This process's ties to the terminal that started it.

use std::io;
use std::os::unix::process::CommandExt;

use tokio::signal::unix::{SignalKind, signal};

/// From now on Ctrl-C, TERM and a hang-up call `handler` instead of ending the process. Needs a
/// tokio runtime.
pub fn on_termination(handler: impl Fn() + Clone + Send + 'static) {
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        if let Ok(mut signals) = signal(kind) {
            let handler = handler.clone();
            tokio::spawn(async move {
                signals.recv().await;
                handler();
            });
        }
    }
}

/// Leaves the terminal's session and the current folder, as a daemon does.
pub fn leave() -> io::Result<()> {
    rustix::process::setsid()?;
    std::env::set_current_dir("/")
}

/// Starts a program that the terminal's Ctrl-C does not reach, and does not wait for it.
pub fn spawn_detached(command: &mut std::process::Command) -> io::Result<()> {
    command.process_group(0).spawn().map(drop)
}
