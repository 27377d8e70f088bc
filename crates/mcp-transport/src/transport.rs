//! The boundary between a client and the wire.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use hermes_redact::Redactor;
use serde_json::Value;

use crate::{Error, Limits, Message, Outgoing};

/// One connection to a server. What the server says goes to the [`Inbox`] that it was opened with.
#[async_trait]
pub trait Transport: Send + Sync {
    /// Sends one message. On Streamable HTTP this lasts until the reply has reached the inbox, and
    /// dropping the future closes the reply's stream. A message is never sent twice unless the
    /// server refused it.
    async fn send(&self, message: Outgoing) -> Result<(), Error>;

    /// Ends the connection and waits, for a bounded time, until nothing of it is left.
    async fn close(&self);
}

/// Something that happened on a connection.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Incoming {
    /// A message, repaired if it needed that.
    Message(Message),
    /// A successful reply, under [`Limits::with_unparsed_results`].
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

/// Where a transport delivers, within which limits, and what it must keep secret.
#[derive(Clone)]
pub struct Inbox {
    receive: Arc<dyn Fn(Incoming) + Send + Sync>,
    pub(crate) limits: Limits,
    pub(crate) redactor: Redactor,
}

impl Inbox {
    /// Delivers to `receive`, which must not block. Noise and errors are redacted; messages are not.
    pub fn new(
        limits: Limits,
        redactor: Redactor,
        receive: impl Fn(Incoming) + Send + Sync + 'static,
    ) -> Self {
        Self { receive: Arc::new(receive), limits, redactor }
    }

    /// Hands on what a transport has received.
    pub fn deliver(&self, incoming: Incoming) {
        (self.receive)(match incoming {
            Incoming::Noise(text) => Incoming::Noise(self.redactor.redact(&text).into_owned()),
            Incoming::Closed(error) => Incoming::Closed(error.redacted(&self.redactor)),
            other => other,
        });
    }
}

impl fmt::Debug for Inbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inbox").field("limits", &self.limits).finish_non_exhaustive()
    }
}
