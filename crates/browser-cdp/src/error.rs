//! Why the browser did not do something.

use hermes_browser_snapshot::{excerpt, quote};
use serde::{Deserialize, Serialize};

/// The class of a failure, which tells whether a retry is safe.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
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

/// A failure with its cause and, where there is one, the way out. It may quote the page.
#[derive(Debug, Clone, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    /// The class of the failure.
    pub kind: ErrorKind,
    /// The cause.
    pub message: String,
    /// The way out.
    pub hint: Option<String>,
    /// Whether the same command would go ahead with `force`.
    pub can_force: bool,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error without a hint.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None, can_force: false }
    }

    /// Adds the way out.
    #[must_use]
    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// An action that failed, or does not suit the page.
    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    /// A wrong argument, or an address that is refused.
    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    /// The page is gone, and nothing was done.
    pub fn lost(cause: &str) -> Self {
        Self::new(ErrorKind::Lost, format!("the page was lost: {cause}"))
            .with_hint("open it again with `browser navigate URL`")
    }

    /// An action was sent, and then `cause` kept us from seeing what came of it.
    pub fn outcome_unknown(cause: &str) -> Self {
        Self::new(ErrorKind::OutcomeUnknown, format!("the action may have run, but {cause}"))
            .with_hint("check what it did before you repeat it")
    }

    /// The deadline passed.
    pub fn timeout() -> Self {
        Self::new(ErrorKind::Timeout, "the browser did not finish in time")
            .with_hint("allow more time; `browser navigate` leaves a page that is stuck")
    }

    /// A ref that this page never had, or whose document is gone.
    pub fn unknown_ref(reference: u32) -> Self {
        Self::stale(reference, "is not in the latest snapshot of this page")
    }

    /// A ref that cannot be used for the given reason, such as "is no longer on the page".
    pub fn stale(reference: u32, cause: &str) -> Self {
        Self::new(ErrorKind::NotFound, format!("@e{reference} {cause}"))
            .with_hint("take a new snapshot, and use a ref from it")
    }

    /// A ref whose element has come to mean something else. `what` is the part that changed.
    pub fn changed(reference: u32, what: &str, texts: [&str; 2], successor: Option<u32>) -> Self {
        let [before, after] = texts.map(|text| quote(&excerpt(text, 200)));
        let cause = match texts {
            [_, ""] => format!("means something else now: {what} no longer has {before}"),
            _ => format!("means something else now: {what} changed from {before} to {after}"),
        };
        let error = Self::stale(reference, &cause);
        match successor {
            Some(number) => Self { can_force: true, ..error }.with_hint(format!(
                "the element is now @e{number}; use that if it is still what you mean, take a new \
                 snapshot, or use `force` to act on it whatever it says"
            )),
            None => error,
        }
    }

    /// The tab went to an address that the policy refuses, and has been emptied.
    pub fn led_astray(refusal: Self) -> Self {
        Self { message: format!("the page led elsewhere and was left: {refusal}"), ..refusal }
    }
}
