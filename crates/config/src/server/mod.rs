//! The entries of `mcp_servers`.

mod endpoint;
mod entry;
mod options;
mod read;
mod read_endpoint;
mod read_guards;

pub use endpoint::{
    Auth, Endpoint, HttpTransport, OAuthConfig, RemoteServer, SslVerify, StdioServer,
};
pub use entry::{ServerConfig, ServerEntry};
pub use options::{ElicitationConfig, Limits, Protocol, SamplingConfig, ToolFilter};
pub(crate) use read::{container, read_all, read_entry};
pub(crate) use read_guards::{asks_for_approval, is_restricting};
