//! A server behind a URL.

mod authorizer;
mod body;
mod endpoint;
mod event_stream;
mod remote;
mod streamable;

pub use authorizer::{Authorizer, Challenge};
pub use remote::Remote;
