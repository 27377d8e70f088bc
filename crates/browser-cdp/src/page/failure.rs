//! The ways in which a step of a command ends early, and what the caller is told of each.

use serde::Deserialize;

use super::Page;
use crate::connection::CallError;
use crate::{Error, Locator, Target};

pub(super) type Step<T> = Result<T, Failure>;

pub(super) enum Failure {
    /// A dialog holds the page up.
    Dialog,
    /// The document or its tab went away.
    Left,
    Lost(&'static str),
    /// Our code in the page turned the target down. With the target's role.
    Refused(Refusal, Option<String>),
    /// The browser turned a command down, or our code threw.
    Protocol(String),
    Other(Error),
}

/// As in `js/isolated/refusal.js`.
#[derive(Deserialize)]
pub(super) enum Refusal {
    Gone,
    BadSelector,
    Changed { what: String, before: String, after: String, successor: Option<u32> },
    NotReady(String),
    Unfit { cause: String, hint: Option<String>, can_force: bool },
}

impl Failure {
    pub(super) fn unfit(cause: impl Into<String>, hint: Option<&str>) -> Self {
        Self::Refused(
            Refusal::Unfit { cause: cause.into(), hint: hint.map(String::from), can_force: false },
            None,
        )
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<CallError> for Failure {
    fn from(error: CallError) -> Self {
        // The protocol has one code for all its errors, so only the words tell these apart.
        const LEFT: [&str; 7] = [
            "navigated or closed",
            "context was destroyed",
            "Cannot find context",
            "uniqueContextId not found",
            "given id not found",
            "Not attached to an active page",
            "No frame",
        ];
        match error {
            CallError::Disconnected => Self::Lost("the browser crashed or was closed"),
            CallError::Rejected(cause) if !LEFT.iter().any(|words| cause.contains(words)) => {
                Self::Protocol(cause)
            }
            _ => Self::Left,
        }
    }
}

/// For a step that only follows up on an action: a page that has moved on is no failure.
pub(super) fn unless_left<T>(step: Step<T>) -> Step<Option<T>> {
    match step {
        Err(Failure::Left) => Ok(None),
        step => step.map(Some),
    }
}

/// What is being done, and to which element.
pub(super) struct Subject {
    pub(super) verb: &'static str,
    pub(super) target: Target,
}

impl Page<'_> {
    pub(super) fn explain(&self, failure: Failure) -> Error {
        let (verb, target) = match &self.subject {
            Some(Subject { verb, target }) => (*verb, target.to_string()),
            None => ("read", "the page".into()),
        };
        let reference = self.subject.as_ref().and_then(|own| match own.target.locator {
            Locator::Ref(reference) => Some(reference),
            _ => None,
        });
        let cannot = |role: Option<String>, cause: &str| {
            let role =
                role.filter(|_| reference.is_some()).map_or(String::new(), |role| role + " ");
            Error::failed(format!("cannot {verb} {role}{target}: {cause}"))
        };
        let has_acted = self.acted_at.is_some();
        match failure {
            Failure::Other(error) => error,
            Failure::Dialog => match self.browser.state().dialogs.front() {
                Some(open) => open.dialog.refusal(),
                None => Error::failed("a dialog was in the way").with_hint("try again"),
            },
            Failure::Lost(cause) if has_acted => {
                Error::outcome_unknown(&format!("the page was lost: {cause}"))
            }
            Failure::Lost(cause) => Error::lost(cause),
            Failure::Left if has_acted => Error::outcome_unknown("the page was left meanwhile"),
            Failure::Left if let Some(reference) = reference => Error::unknown_ref(reference),
            Failure::Left => Error::failed("the page keeps being replaced").with_hint("try again"),
            Failure::Protocol(cause) if has_acted => {
                Error::outcome_unknown(&format!("the browser said: {cause}"))
            }
            Failure::Protocol(cause) => Error::failed(format!("the browser said: {cause}")),
            Failure::Refused(refusal, role) => match (refusal, reference) {
                (Refusal::Gone, Some(reference)) => {
                    Error::stale(reference, "is no longer on the page")
                }
                (Refusal::Changed { what, before, after, successor }, Some(reference)) => {
                    Error::changed(reference, &what, [&before, &after], successor)
                }
                (Refusal::Gone | Refusal::Changed { .. }, None) => {
                    cannot(role, "it keeps changing")
                }
                (Refusal::BadSelector, _) => {
                    Error::usage(format!("{target} is not a valid CSS selector"))
                }
                (Refusal::NotReady(cause), _) => cannot(role, &cause),
                (Refusal::Unfit { cause, hint, can_force }, _) => {
                    Error { hint, can_force, ..cannot(role, &cause) }
                }
            },
        }
    }
}
