//! A view of the wire.

use std::fmt;
use std::sync::Arc;

use hermes_redact::Redactor;

use crate::Audit;

/// Reports messages as `tracing` events of level TRACE with the target `hermes_wire`. Their fields
/// are `peer`, `direction` (`sent` or `received`) and `message`. All is redacted, and nothing is
/// computed unless a subscriber wants the event.
#[derive(Clone)]
pub struct Tracer {
    peer: Arc<str>,
    redactor: Redactor,
    pub(crate) audit: Option<Audit>,
}

impl Tracer {
    /// `peer` names the other side.
    pub fn new(peer: &str, redactor: Redactor) -> Self {
        Self { peer: peer.into(), redactor, audit: None }
    }

    /// Reports what goes out.
    pub fn sent(&self, message: &[u8]) {
        self.audit.iter().for_each(|audit| audit.sent(message));
        self.report("sent", message);
    }

    /// Reports what has come in, as it was before any repair.
    pub fn received(&self, message: &[u8]) {
        self.report("received", message);
    }

    fn report(&self, direction: &str, message: &[u8]) {
        // The macro evaluates its fields only if the event is enabled.
        tracing::trace!(
            target: "hermes_wire",
            peer = &*self.redactor.redact(&self.peer),
            direction,
            message = &*self.redactor.redact(&String::from_utf8_lossy(message.trim_ascii_end())),
        );
    }
}

impl fmt::Debug for Tracer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tracer").finish_non_exhaustive()
    }
}
