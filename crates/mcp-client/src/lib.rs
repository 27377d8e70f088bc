#![doc = include_str!("../README.md")]

// Each module uses only those of its own group and the groups above, and never in a circle.

// What a server is, and what is known about it.
mod catalog;
mod elicitation;
mod era_cache;
mod filter;
mod input;
mod protocol;
mod server;
mod sharing;
mod status;
mod sync;
mod utility;

// One connection.
mod callers;
mod channel;
mod connection;
mod errors;
mod greeting;
mod handshake;
mod inbound;
mod server_requests;
mod shared;

// Operations on a connection.
mod call;
mod listing;
mod operations;
mod outcome;
mod tasks;

// A server over its whole life.
mod approval;
mod client;
mod pool;
mod recycling;
mod supervisor;

// Its tools in a registry.
mod registration;
mod secrets;
mod utility_tool;

pub use approval::{Approve, Approver};
pub use catalog::ToolDefinition;
pub use client::Client;
pub use elicitation::{Answers, Elicitor, Field};
pub use hermes_mcp_transport::{
    Authorizer, Command, Connector, Limits, Pipe, Redactor, Remote, RpcError,
};
pub use hermes_tool_registry::{
    Arguments, CallContext, ErrorKind, JsonText, Reason, Registry, ToolError, ToolOutput,
    async_trait,
};
pub use input::InputHandler;
pub use outcome::CallResult;
pub use pool::Pool;
pub use protocol::{Era, Protocol, Wire};
pub use registration::{Registration, Toolset};
pub use server::Server;
pub use status::{ServerInfo, State, Status};
