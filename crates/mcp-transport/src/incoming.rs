//! What a transport delivers.

use serde_json::Value;

use crate::{Error, Message};

/// Something that happened on a connection.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Incoming {
    /// A message, repaired if it needed that.
    Message(Message),
    /// A successful reply, under [`with_unparsed_results`](crate::Limits::with_unparsed_results).
    Result {
        /// The request's id, or null if the peer could not read that.
        id: Value,
        /// The result, as valid JSON.
        json: String,
    },
    /// A reply that cannot be used.
    Unreadable {
        /// The request that it answers, if that much could be read.
        id: Option<Value>,
        /// What is wrong with it.
        reason: String,
    },
    /// The request with this id provably never left, so it may be sent again.
    Unsent(Value),
    /// Text that is no message: a banner on stdout, or the child's stderr.
    Noise(String),
    /// The connection has ended.
    Closed(Error),
}
