#![doc = include_str!("../README.md")]

mod caller;
mod connection;
mod host;
mod http;
mod lanes;
mod lazy;
mod methods;
mod random;
mod read_only;
mod record;
mod replacement;
mod request;
mod served_tools;
mod server;
mod sync;

pub use hermes_mcp_transport::{Connector, Error, Pipe, Redactor, Secret};
pub use hermes_tool_registry::{
    CallContext, Cancellation, Registry, ToolError, ToolOutput, async_trait,
};
pub use host::Host;
pub use http::Access;
pub use record::{CallRecord, Recorder};
pub use server::Server;
