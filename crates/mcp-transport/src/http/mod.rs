//! A server behind a URL.

mod authorizer;
mod body;
mod cookies;
mod endpoint;
mod event_stream;
mod exchange;
mod fetch;
mod refusal;
mod remote;
mod streamable;

pub use authorizer::{Authorizer, Challenge};
pub use fetch::Fetched;
pub use remote::Remote;
