//! What a gateway lets its hosts do, and what it records of that.

use std::sync::Arc;

use hermes_mcp_server::Server;

use crate::call_log::LogWriter;
use crate::setup::Setup;

/// The browser's tools that read or navigate without being marked read-only, and the parameters
/// with which they do no more. One that is added to a tool is thus refused until it is named here.
const BROWSER_READING: [(&str, &[&str]); 6] = [
    ("browser_navigate", &["url", "snapshot"]),
    (
        "browser_snapshot",
        &["url", "full", "interactive", "in", "urls", "boxes", "diff", "budget", "page", "task"],
    ),
    // `force` sends a form again.
    ("browser_back", &["action"]),
    ("browser_scroll", &["direction", "ref", "in", "by", "force"]),
    ("browser_tabs", &["id", "new", "size"]),
    ("browser_console", &[]),
];

pub(crate) fn apply(server: Server, setup: &Setup, is_read_only: bool) -> Server {
    let server = BROWSER_READING
        .iter()
        .fold(server, |server, (name, parameters)| server.with_reading_tool(name, parameters))
        .with_recorder(Arc::new(LogWriter::new(setup)));
    if is_read_only { server.read_only() } else { server }
}
