#![doc = include_str!("../README.md")]

// Each module uses only those of its own group and the groups above, and never in a circle.

// Data, on the wire and on disk.
mod challenge;
mod errors;
mod messages;
mod record;
mod settings;
mod store;

// The steps that every flow shares.
mod assertion;
mod client;
mod discovery;
mod grants;
mod issuer;
mod providers;
mod registration;
mod scopes;

// The flows.
mod browser;
mod callback;
mod device;
mod unattended;

mod oauth;

pub use hermes_mcp_transport::{
    Authorizer, Challenge, Error, ErrorKind, Reason, Redactor, Remote, Secret,
};
pub use oauth::OAuth;
pub use settings::{AuthMethod, Settings};
pub use store::learn_stored_secrets;
