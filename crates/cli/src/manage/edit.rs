//! Changing the configuration file.

use hermes_config::{Change, Config};
use hermes_tool_registry::{ErrorKind, ToolError};

use crate::app::App;
use crate::hints::config_error;

/// Runs `edit` on a thread, since it may wait for another's lock and Ctrl-C must still be heard.
pub(super) async fn in_background<T: Send + 'static>(
    app: &App,
    edit: impl FnOnce(&Config) -> Result<T, hermes_config::Error> + Send + 'static,
) -> Result<T, ToolError> {
    let config = app.config.clone();
    match app.unless_cancelled(tokio::task::spawn_blocking(move || edit(&config))).await? {
        Ok(outcome) => outcome.map_err(|error| config_error(&error)),
        Err(_) => Err(ToolError::new(ErrorKind::Failed, "the edit crashed")),
    }
}

/// The `action` of a result.
pub(super) fn action(change: Change) -> &'static str {
    match change {
        Change::Added => "added",
        Change::Replaced => "replaced",
        Change::Unchanged => "unchanged",
        _ => "skipped",
    }
}
