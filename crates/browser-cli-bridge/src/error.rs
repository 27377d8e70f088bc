//! Why the browser did not do something.

use std::path::Path;

use hermes_browser_cdp as cdp;
use hermes_browser_providers as providers;
use hermes_redact::Redactor;

pub(crate) use hermes_browser_cdp::ErrorKind;

/// A failure with its cause and, where there is one, the way out. It is redacted.
#[derive(Debug, Clone, thiserror::Error)]
#[error(transparent)]
pub struct Error(#[from] pub(crate) cdp::Error);

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error without a hint.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(cdp::Error::new(kind, message))
    }

    /// Adds the way out.
    #[must_use]
    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self(self.0.with_hint(hint))
    }

    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The way out.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// Whether the same call would go ahead [with force](crate::Session::with_force).
    pub fn can_force(&self) -> bool {
        self.0.can_force
    }

    pub(crate) fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub(crate) fn file(verb: &str, path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::failed(format!("cannot {verb} {}: {cause}", path.display()))
    }

    pub(crate) fn redacted(self, redactor: &Redactor) -> Self {
        self.rewritten(|text| redactor.redact(text).into_owned())
    }

    pub(crate) fn rewritten(mut self, rewrite: impl Fn(&str) -> String) -> Self {
        self.0.message = rewrite(&self.0.message);
        self.0.hint = self.0.hint.as_deref().map(rewrite);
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
        let mut converted = Self::new(kind, error.to_string());
        converted.0.hint = error.hint().map(str::to_owned);
        converted
    }
}
