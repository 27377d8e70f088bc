//! The JSON-RPC loop, for both roles.
//!
//! A [`Peer`] is our end of one connection. It numbers our requests, matches the replies to them,
//! and cancels those that nobody waits for. What the other side asks or tells goes to a [`Handler`],
//! and each of its requests is [`InFlight`] until it is answered or cancelled.

mod error;
mod in_flight;
mod peer;
mod pending;

pub use error::RequestError;
pub use in_flight::{CancelOnDrop, InFlight, Ticket};
pub use peer::{Handler, Options, Peer, Responder};

pub use crate::message::request_number;
