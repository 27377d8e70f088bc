//! Why a message did not get through.

use hermes_redact::Redactor;

use crate::RpcError;

/// What became of the message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The address, a header or a certificate is wrong. Nothing was sent.
    Config,
    /// The server cannot be started or reached. Nothing was sent.
    Unreachable,
    /// The server turned the message away without acting on it.
    Refused,
    /// The server no longer knows the session, and did not act on the message.
    SessionExpired,
    /// The server wants other credentials, and did not act on the message.
    Unauthorized,
    /// The message was sent and no usable answer came. The server may have acted on it.
    Lost,
}

/// A cause to which a program may have its own way out.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The server's program is in no folder of PATH.
    NotOnPath,
    /// Signing in would go on if the user trusted this issuer.
    IssuerNotPinned(String),
    /// The authorization server has no device flow.
    NoDeviceFlow,
}

/// A failure of the wire. Its text is redacted, and it holds no source that is not.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    reason: Option<Reason>,
    refusal: Option<Box<Refusal>>,
}

/// An HTTP response that was no success.
#[derive(Debug, Clone, PartialEq)]
struct Refusal {
    status: u16,
    text: String,
    rpc: Option<RpcError>,
}

impl Error {
    /// An error without a hint.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None, reason: None, refusal: None }
    }

    /// Adds the way out.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Adds the cause, for programs.
    #[must_use]
    pub fn with_reason(mut self, reason: Reason) -> Self {
        self.reason = Some(reason);
        self
    }

    /// Appends `text`, which must be redacted already, to the message.
    #[must_use]
    pub fn with_addition(mut self, text: &str) -> Self {
        self.message.push_str(text);
        self
    }

    /// `text` must be redacted already.
    pub(crate) fn with_refusal(mut self, status: u16, text: String, rpc: Option<RpcError>) -> Self {
        self.refusal = Some(Box::new(Refusal { status, text, rpc }));
        self
    }

    /// The error without the credentials in it.
    #[must_use]
    pub fn redacted(mut self, redactor: &Redactor) -> Self {
        for text in [Some(&mut self.message), self.hint.as_mut()].into_iter().flatten() {
            *text = redactor.redact(text).into_owned();
        }
        if let Some(refusal) = &mut self.refusal {
            refusal.rpc = refusal.rpc.take().map(|rpc| rpc.redacted(redactor));
        }
        self
    }

    /// What became of the message.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The way out.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    /// The cause, where it is one that a program can act on.
    pub fn reason(&self) -> Option<&Reason> {
        self.reason.as_ref()
    }

    /// The HTTP status that caused this.
    pub fn status(&self) -> Option<u16> {
        Some(self.refusal.as_ref()?.status)
    }

    /// The server's own words in the body of an HTTP failure, redacted.
    pub fn server_text(&self) -> Option<&str> {
        Some(&self.refusal.as_ref()?.text)
    }

    /// The JSON-RPC error in the body of an HTTP failure.
    pub fn rpc(&self) -> Option<&RpcError> {
        self.refusal.as_ref()?.rpc.as_ref()
    }
}

/// The first `limit` characters of `text`, which must be redacted already.
pub(crate) fn shorten(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
