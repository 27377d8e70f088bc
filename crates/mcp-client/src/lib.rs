#![doc = include_str!("../README.md")]

mod approval;
mod call;
mod catalog;
mod client;
mod connection;
mod elicitation;
mod fault;
mod filter;
mod handshake;
mod input;
mod inquiries;
mod memory;
mod outcome;
mod peer;
mod pool;
mod protocol;
mod recycling;
mod registration;
mod secrets;
mod server;
mod shared;
mod status;
mod supervisor;
mod tasks;
mod utilities;

pub use approval::{Approve, Approver};
pub use catalog::ToolDefinition;
pub use client::Client;
pub use elicitation::{Answers, Elicitor, Field};
pub use hermes_mcp_transport::{Authorizer, Command, Limits, Redactor, Remote, RpcError};
pub use hermes_tool_registry::{
    Arguments, CallContext, ErrorKind, JsonText, Registry, ToolError, ToolOutput, async_trait,
};
pub use input::InputHandler;
pub use outcome::CallResult;
pub use pool::Pool;
pub use protocol::{Era, Protocol, Wire};
pub use registration::{Registration, Toolset};
pub use server::Server;
pub use status::{ServerInfo, State, Status};
