#![doc = include_str!("../README.md")]

// Each module uses only those of its own group and the groups above, and never in a circle.

// What a server is, and what is known about it.
mod catalog;
mod contents;
mod elicitation;
mod era_cache;
mod filter;
mod input;
mod protocol;
mod relay;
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
mod store;
mod watchers;

// Operations on a connection.
mod call;
mod listing;
mod operations;
mod outcome;
mod tasks;

// A server over its whole life.
mod approval;
mod check;
mod client;
mod lazy_start;
mod pool;
mod recycling;
mod subscriptions;
mod supervisor;
mod updates;

// Its tools in a registry.
mod registration;
mod secrets;
mod utility_tool;

pub use approval::{Approve, Approver};
pub use catalog::ToolDefinition;
pub use client::Client;
pub use contents::Contents;
pub use elicitation::{Answers, Elicitor, Field};
pub use hermes_mcp_transport::{
    Authorizer, Command, Connector, Limits, Pipe, Redactor, Remote, RpcError,
};
pub use hermes_tool_registry::{
    Arguments, CallContext, ErrorKind, JsonText, Reason, Registry, ToolError, ToolOutput,
    async_trait,
};
pub use input::InputHandler;
pub use lazy_start::Recalled;
pub use outcome::CallResult;
pub use pool::Pool;
pub use protocol::{Era, Protocol, Wire};
pub use registration::{Registration, Toolset};
pub use relay::{Relay, RelayTarget};
pub use server::Server;
pub use status::{ServerInfo, State, Status};
pub use subscriptions::Subscription;
