#![doc = include_str!("../README.md")]

mod blocklist;
mod browser;
mod config;
mod context;
mod dotenv;
mod draft;
mod edit;
mod emit;
mod error;
mod file;
mod format;
mod home;
mod import;
mod loader;
mod model;
mod node;
mod script;
mod section;
mod server;
mod toolsets;
mod vars;
mod watch;
mod yaml;

pub use browser::{BrowserConfig, BrowserDriver, BrowserSecret, Dialogs};
pub use config::Config;
pub use draft::Draft;
pub use edit::Change;
pub use error::Error;
pub use hermes_redact::{Redactor, Secret};
pub use import::{Import, Program};
pub use loader::Loader;
pub use model::{ModelConfig, ModelTask};
pub use script::ScriptConfig;
pub use section::Section;
pub use server::{
    Auth, ElicitationConfig, Endpoint, HttpTransport, Limits, OAuthConfig, Protocol, RemoteServer,
    SamplingConfig, ServerConfig, ServerEntry, SslVerify, StdioServer, ToolFilter,
};
pub use watch::Watch;
