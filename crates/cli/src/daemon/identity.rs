//! Which daemon a command belongs to.

use hermes_os::daemon::Daemon;
use hermes_tool_registry::{ToolError, hashed_name};

use crate::app::Invocation;
use crate::flags::Flags;
use crate::hints::config_error;

/// One daemon for each home.
pub(super) fn locate(flags: &Flags, invocation: &Invocation) -> Result<Daemon, ToolError> {
    let home = invocation.loader(flags).home().map_err(|error| config_error(&error))?;
    // The home may not exist yet, and must have the same name once it does.
    let resolved = home
        .ancestors()
        .find_map(|above| Some(above.canonicalize().ok()?.join(home.strip_prefix(above).ok()?)));
    let path: std::path::PathBuf = resolved.as_ref().unwrap_or(&home).components().collect();
    Ok(Daemon::named(&hashed_name("daemon", &path.to_string_lossy())))
}

/// Tells builds apart, since a daemon runs the commands with its own code.
pub(super) fn build() -> String {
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
