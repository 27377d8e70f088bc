//! The one process or thread that holds a session.
//!
//! It owns the driver, so it hears dialogs, requests and downloads between commands, and it keeps
//! refs, the last snapshot and typed secrets in memory. Callers reach it on a private socket.

mod protocol;
mod server;
mod start;

pub(crate) use protocol::{Answer, Order, PROTOCOL, Paging, Stored, ask};
pub use start::hold_session;
pub(crate) use start::{mark, start};
