#![doc = include_str!("../README.md")]

mod client;
mod http;
mod lanes;
mod lazy;
mod methods;
mod offer;
mod server;
mod stdio;

pub use hermes_mcp_transport::Secret;
pub use hermes_tool_registry::{
    CallContext, Cancellation, Registry, ToolError, ToolOutput, async_trait,
};
pub use http::Access;
pub use server::{Host, Server};
