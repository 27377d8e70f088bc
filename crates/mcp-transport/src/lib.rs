#![doc = include_str!("../README.md")]

mod audit;
mod decode;
mod error;
mod headers;
mod http;
mod incoming;
mod lines;
mod message;
mod pipe;
pub mod protocol;
pub mod rpc;
mod stdio;
mod trace;
mod transport;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use async_trait::async_trait;
pub use audit::Audit;
pub use decode::{Decoder, EventDecoder, Limits, StreamEvent};
pub use error::{Error, ErrorKind, Reason};
pub use headers::MirroredHeaders;
pub use hermes_redact::{Redactor, Secret};
pub use http::{Authorizer, Challenge, Fetched, Remote};
pub use incoming::Incoming;
pub use message::{Message, Outgoing, RpcError};
pub use pipe::Pipe;
pub use stdio::Command;
pub use trace::Tracer;
pub use transport::{Connector, Inbox, Transport};

/// A poisoned lock is still usable: no update here spans a call that can panic.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
