//! Other crates' errors as tool errors.

use hermes_tool_registry::{ErrorKind, ToolError};

/// A fault in the configuration, with its hint.
pub fn config_error(error: &hermes_config::Error) -> ToolError {
    ToolError::new(ErrorKind::Config, error.to_string()).with_hint(error.hint())
}

/// A failed sign-in or sign-out. `what` opens the message, as in `cannot sign in to 'docs'`.
pub fn sign_in_error(what: &str, error: &hermes_mcp_oauth::Error) -> ToolError {
    let kind = match error.kind() {
        hermes_mcp_oauth::ErrorKind::Config => ErrorKind::Config,
        hermes_mcp_oauth::ErrorKind::Unauthorized => ErrorKind::Auth,
        _ => ErrorKind::Connection,
    };
    let converted = ToolError::new(kind, format!("{what}: {error}"));
    match error.hint() {
        Some(hint) => converted.with_hint(hint),
        None => converted,
    }
}

/// `key` is the setting that switches `what` off.
pub(crate) fn disabled(what: &str, key: &str) -> ToolError {
    ToolError::new(ErrorKind::Config, format!("{what} is disabled"))
        .with_hint(format!("{key} switches it off"))
}
