#![doc = include_str!("../README.md")]

mod assertion;
mod callback;
mod challenge;
mod device;
mod discovery;
mod grants;
mod issuer;
mod login;
mod oauth;
mod providers;
mod registration;
mod settings;
mod store;
mod web;

pub use hermes_mcp_transport::{Authorizer, Challenge, Error, ErrorKind, Redactor, Remote, Secret};
pub use oauth::OAuth;
pub use settings::{AuthMethod, Settings};
pub use store::learn_stored_secrets;

fn refused(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unauthorized, message)
}

fn misconfigured(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Config, message)
}

/// Seconds since 1970.
fn now() -> u64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs())
}
