/// Why a model gave no reply.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
}

/// The sort of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The model's settings cannot be used.
    Config,
    /// The endpoint cannot be reached, or hung up.
    Connection,
    /// The key is missing or was refused.
    Auth,
    /// The request exceeds the model's context or size limit. A smaller one may work.
    TooLarge,
    /// The provider is busy, or the account is over its limit.
    RateLimited,
    /// No reply came in time.
    Timeout,
    /// The provider answered with another error.
    Failed,
    /// The answer is not a usable completion.
    Malformed,
}

impl Error {
    /// An error whose `message` holds no secret.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None }
    }

    /// Adds the way out.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// The sort of error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The way out, if one is known.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }
}
