//! Why the browser did not do something.

use std::path::Path;

use hermes_browser_providers as providers;
use hermes_redact::Redactor;

/// The class of a failure, which tells whether a retry is safe.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The action failed, or does not suit the element or the page.
    Failed,
    /// A wrong argument, or a URL that the policy refuses.
    Usage,
    /// A wrong setting.
    Config,
    /// An unknown or stale ref, or an unknown tab.
    NotFound,
    /// The browser cannot be started or reached. The action did not run.
    Connection,
    /// The browser crashed or expired, and its page is gone. The action did not run.
    Lost,
    /// A cloud provider refused the key.
    Auth,
    /// The action was sent and no usable answer came. It may have run.
    OutcomeUnknown,
    /// The deadline passed. The action may have run.
    Timeout,
    /// The caller gave up.
    Interrupted,
}

/// A failure with its cause and, where there is one, the way out. It is redacted.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error without a hint.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None }
    }

    /// Adds the way out.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The way out.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    pub(crate) fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub(crate) fn lost(cause: &str) -> Self {
        Self::new(ErrorKind::Lost, format!("the page was lost: {cause}"))
            .with_hint("open it again with `browser navigate URL`")
    }

    pub(crate) fn stale(reference: u32, cause: &str) -> Self {
        Self::new(ErrorKind::NotFound, format!("@e{reference} {cause}"))
            .with_hint("take a new snapshot, and use a ref from it")
    }

    pub(crate) fn file(verb: &str, path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::failed(format!("cannot {verb} {}: {cause}", path.display()))
    }

    pub(crate) fn redacted(mut self, redactor: &Redactor) -> Self {
        self.message = redactor.redact(&self.message).into_owned();
        self.hint = self.hint.map(|hint| redactor.redact(&hint).into_owned());
        self
    }
}

impl From<providers::Error> for Error {
    fn from(error: providers::Error) -> Self {
        // Whatever became of the cloud session, the action itself did not run.
        let kind = match error.kind() {
            providers::ErrorKind::Config => ErrorKind::Config,
            providers::ErrorKind::Auth => ErrorKind::Auth,
            _ => ErrorKind::Connection,
        };
        Self { kind, message: error.to_string(), hint: error.hint().map(str::to_owned) }
    }
}
