//! The boundary between JSON-RPC and the wire.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use hermes_redact::Redactor;

use crate::{Audit, Decoder, Error, Incoming, Limits, Outgoing, Tracer};

/// One connection. What the other side says goes to the [`Inbox`] that it was opened with.
#[async_trait]
pub trait Transport: Send + Sync {
    /// Sends one message. On Streamable HTTP this lasts until the reply has reached the inbox, and
    /// dropping the future closes the reply's stream. A message is never sent twice unless the
    /// server refused it.
    async fn send(&self, message: Outgoing) -> Result<(), Error>;

    /// Ends the connection and waits, for a bounded time, until nothing of it is left.
    async fn close(&self);

    /// Whether each reply comes as the response to its own message, as on Streamable HTTP, and not
    /// on a stream that all share.
    fn pairs_replies(&self) -> bool {
        false
    }
}

/// Opens a [`Transport`]. A client asks for a new one whenever it has lost the last.
#[async_trait]
pub trait Connector: Send + Sync {
    /// Opens a transport that delivers to `inbox`. The caller bounds the wait.
    async fn connect(&self, inbox: Inbox) -> Result<Box<dyn Transport>, Error>;
}

/// Where a transport delivers, within which limits, and what it must keep secret.
#[derive(Clone)]
pub struct Inbox {
    receive: Arc<dyn Fn(Incoming) + Send + Sync>,
    pub(crate) limits: Limits,
    pub(crate) redactor: Redactor,
    tracer: Tracer,
}

impl Inbox {
    /// Delivers to `receive`, which must not block. Noise and errors are redacted; messages are not.
    pub fn new(
        limits: Limits,
        redactor: Redactor,
        receive: impl Fn(Incoming) + Send + Sync + 'static,
    ) -> Self {
        let tracer = Tracer::new("server", redactor.clone());
        Self { receive: Arc::new(receive), limits, redactor, tracer }
    }

    /// Names the other side in traces.
    #[must_use]
    pub fn with_peer_name(mut self, name: &str) -> Self {
        self.tracer = Tracer::new(name, self.redactor.clone());
        self
    }

    /// Tells `audit` what had to be repaired. Call this after naming the other side.
    #[must_use]
    pub fn with_audit(mut self, audit: Audit) -> Self {
        self.tracer.audit = Some(audit);
        self
    }

    pub(crate) fn audit(&self) -> Option<&Audit> {
        self.tracer.audit.as_ref()
    }

    /// A decoder for one body or event, in which a message may span lines.
    pub(crate) fn document_decoder(&self) -> Decoder {
        let mut tracer = self.tracer.clone();
        tracer.audit = None;
        Decoder::new(self.limits).with_tracer(tracer)
    }

    /// A decoder that keeps to the limits, and traces what it is given.
    pub fn decoder(&self) -> Decoder {
        Decoder::new(self.limits).with_tracer(self.tracer.clone())
    }

    /// For a transport to report what it sends.
    pub fn tracer(&self) -> &Tracer {
        &self.tracer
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
