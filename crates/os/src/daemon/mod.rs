//! A private socket, a start lock and an idle timer around a handler.
//!
//! The daemon sends a greeting. The caller sends its stdin, stdout and stderr, and a request. The
//! handler writes to the caller's own terminal or pipe, so nothing has to be relayed, and the daemon
//! sends its reply. A caller that closes its side before then asks for a cancellation. This order
//! never changes, so that any version can stop any other.

mod address;
mod connection;
mod listener;

pub use address::Daemon;
pub use connection::Connection;
pub use listener::{Listener, Request};
