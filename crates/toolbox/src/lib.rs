#![doc = include_str!("../README.md")]

mod blocking;
mod browser;
mod call_log;
mod catalog;
mod errors;
mod gateway;
mod lazy_server;
mod models;
mod options;
mod passing;
mod policy;
mod relay;
mod reload;
mod remote;
mod roster;
mod routes;
mod sampling;
mod scripts;
mod served;
mod servers;
mod sessions;
mod setup;
mod sign_in;
mod sync;
mod toolbox;

pub use blocking::BlockingToolbox;
pub use call_log::{CallLog, LoggedCall};
pub use errors::{config_error, sign_in_error};
pub use gateway::{Gateway, GatewayOptions};
pub use hermes_browser_cli_bridge::{Browser, Persist, hold_session};
pub use hermes_config::{Config, Loader, ServerConfig, ServerEntry};
pub use hermes_mcp_client::{Answers, Approve, Approver, Client, Elicitor, InputHandler, Pool};
pub use hermes_mcp_oauth::{OAuth, Reason as SignInReason};
pub use hermes_script::{
    Failure as ScriptFailure, Output as ScriptOutput, Script, run_engine as run_script_engine,
};
pub use hermes_tool_registry::{
    Arguments, Attachments, CallContext, Cancellation, Dialect, Entry, ErrorKind, Event, Registry,
    Tool, ToolError, ToolOutput, ToolSpec, async_trait,
};
pub use options::{Listener, LoginHint, Options, Redaction};
pub use roster::Roster;
pub use sampling::SamplingCounters;
pub use toolbox::{Listing, Toolbox};
