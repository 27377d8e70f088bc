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

/// A failure of the wire. Its text is redacted, and it holds no source that is not.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    status: Option<u16>,
    rpc: Option<Box<RpcError>>,
}

impl Error {
    /// An error without a hint.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None, status: None, rpc: None }
    }

    /// Adds the way out.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Appends `text`, which must be redacted already, to the message.
    #[must_use]
    pub fn with_addition(mut self, text: &str) -> Self {
        self.message.push_str(text);
        self
    }

    pub(crate) fn with_reply(mut self, status: u16, rpc: Option<RpcError>) -> Self {
        self.status = Some(status);
        self.rpc = rpc.map(Box::new);
        self
    }

    pub(crate) fn redacted(mut self, redactor: &Redactor) -> Self {
        for text in [Some(&mut self.message), self.hint.as_mut()].into_iter().flatten() {
            *text = redactor.redact(text).into_owned();
        }
        self.rpc = self.rpc.map(|rpc| Box::new(rpc.redacted(redactor)));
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

    /// The HTTP status that caused this.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    /// The JSON-RPC error in the body of an HTTP failure.
    pub fn rpc(&self) -> Option<&RpcError> {
        self.rpc.as_deref()
    }
}

/// The first `limit` characters of `text`, which must be redacted already.
pub(crate) fn shorten(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
