#![doc = include_str!("../README.md")]

mod decode;
mod error;
mod headers;
mod http;
mod message;
mod stdio;
mod transport;

pub use async_trait::async_trait;
pub use decode::{Decoder, EventDecoder, Limits, StreamEvent};
pub use error::{Error, ErrorKind};
pub use headers::MirroredHeaders;
pub use hermes_redact::{Redactor, Secret};
pub use http::{Authorizer, Challenge, Fetched, Remote};
pub use message::{Message, Outgoing, RpcError};
pub use stdio::Command;
pub use transport::{Inbox, Incoming, Transport};
