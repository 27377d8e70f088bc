#![doc = include_str!("../README.md")]

mod backends;
mod browser_use;
mod browserbase;
mod cdp;
mod error;
mod http;
mod nous;
mod provider;
mod vars;

pub use async_trait::async_trait;
pub use backends::{Backend, Backends, Choice};
pub use cdp::{is_loopback_cdp_url, resolve_cdp_url};
pub use error::{Error, ErrorKind};
pub use hermes_redact::Secret;
pub use provider::{BrowserProvider, CloudSession, SessionRequest};
