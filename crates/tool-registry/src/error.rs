//! Why a call gave no result.

use serde_json::{Map, Value};

/// The class of a failure, which tells a caller whether a retry is safe.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The tool ran and failed.
    Failed,
    /// Wrong arguments, or a request that policy refuses.
    Usage,
    /// Wrong configuration.
    Config,
    /// No such tool, toolset, server or element.
    NotFound,
    /// What does the work cannot be started, reached or understood. The call did not run.
    Connection,
    /// Sign-in is needed or was refused.
    Auth,
    /// The call needs the user's approval and did not get it. It did not run.
    Approval,
    /// The call was sent and no usable answer came. It may have run.
    OutcomeUnknown,
    /// A deadline passed. The call may have run.
    Timeout,
    /// The caller cancelled.
    Interrupted,
}

impl ErrorKind {
    /// The name used in JSON, such as `not_found`.
    pub fn code(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Usage => "usage",
            Self::Config => "config",
            Self::NotFound => "not_found",
            Self::Connection => "connection",
            Self::Auth => "auth",
            Self::Approval => "approval",
            Self::OutcomeUnknown => "outcome_unknown",
            Self::Timeout => "timeout",
            Self::Interrupted => "interrupted",
        }
    }
}

/// A cause to which a program may have a way out of its own, such as a flag.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The call needs approval, and there was nobody to ask.
    NoApprover,
    /// A server did not finish its handshake in time.
    HandshakeTimeout,
    /// A call had to wait for another that could answer a server's questions.
    BusyWithQuestions,
    /// The same call would go ahead with its `force` parameter set.
    NeedsForce,
}

/// A failure with its cause and, where there is one, the way out. Whoever makes it redacts it.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct ToolError {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    reason: Option<Reason>,
    details: Vec<(String, Value)>,
}

impl ToolError {
    /// An error without a hint.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None, reason: None, details: Vec::new() }
    }

    /// Says it in other words.
    #[must_use]
    pub fn with_message(mut self, message: impl Into<String>) -> Self {
        self.message = message.into();
        self
    }

    /// Adds the way out.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Makes the hint the name among `known` that a mistyped `name` most likely meant, if there is one.
    #[must_use]
    pub fn with_suggestion<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match crate::closest_name(name, known) {
            Some(closest) => self.with_hint(format!("did you mean '{closest}'?")),
            None => self,
        }
    }

    /// Adds the cause, for programs.
    #[must_use]
    pub fn with_reason(mut self, reason: Reason) -> Self {
        self.reason = Some(reason);
        self
    }

    /// Adds a field to the JSON form.
    #[must_use]
    pub fn with_detail(mut self, key: impl Into<String>, value: Value) -> Self {
        self.details.push((key.into(), value));
        self
    }

    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The cause, where it is one that a program can act on.
    pub fn reason(&self) -> Option<Reason> {
        self.reason
    }

    /// The way out.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    /// `{"success": false, "error", "code", "hint"}` and the details.
    pub fn to_json(&self) -> Value {
        let mut fields = Map::new();
        fields.insert("success".into(), false.into());
        fields.insert("error".into(), self.message.as_str().into());
        fields.insert("code".into(), self.kind.code().into());
        if let Some(hint) = self.hint() {
            fields.insert("hint".into(), hint.into());
        }
        fields.extend(self.details.iter().cloned());
        Value::Object(fields)
    }
}
