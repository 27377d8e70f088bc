#![doc = include_str!("../README.md")]

mod announcements;
mod caller;
mod calls;
mod connection;
mod host;
mod http;
mod lanes;
mod lazy;
mod line;
mod long_results;
mod methods;
mod nested_calls;
mod provided;
mod provider;
mod random;
mod read_only;
mod record;
mod replacement;
mod request;
mod requester;
mod roots;
mod rounds;
mod served_tools;
mod server;
mod sync;

pub use hermes_mcp_transport::{Connector, Error, Pipe, Redactor, RpcError, Secret};
pub use hermes_tool_registry::{
    CallContext, Cancellation, JsonText, Registry, ToolError, ToolOutput, async_trait,
};
pub use host::Host;
pub use http::Access;
pub use provider::{Announcer, List, Provider, Subscription, UpdateListener};
pub use record::{CallRecord, Recorder};
pub use requester::Requester;
pub use server::Server;
