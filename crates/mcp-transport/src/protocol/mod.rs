//! What MCP's client and server both know: the revisions, and the shapes of the messages.
//!
//! A type names only the members that one of them acts on, and gains more as they do. What is passed
//! on keeps all its members: a [`Tool`] holds its whole JSON, and results stay text.

mod messages;
mod revisions;
mod tolerant;
mod tool;

pub use messages::{
    Cancelled, DiscoverResult, ElicitParams, InitializeParams, InitializeResult, InputRequest,
    InputRequired, ListenParams, LogMessage, Page, Progress, RequestMeta, ResultMeta,
    Subscriptions, Task, TaskStatus, UnsupportedVersion,
};
pub use revisions::{LEGACY, MODERN, NEWEST_LEGACY, OLDEST_LEGACY, newest_of, revisions};
pub use tolerant::{good_items, read};
pub use tool::Tool;

/// The HTTP header with the id of a legacy session.
pub const SESSION_HEADER: &str = "mcp-session-id";
/// The HTTP header with the revision.
pub const VERSION_HEADER: &str = "mcp-protocol-version";
