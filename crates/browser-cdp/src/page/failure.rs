//! The ways in which a step of a command ends early, and what the caller is told of each.

use serde::Deserialize;

use super::Page;
use crate::connection::CallError;
use crate::{Command, Error};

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
    Changed { what: String, before: String, after: String, successor: Option<u32> },
    NotReady(String),
    Unfit { cause: String, hint: Option<String> },
}

impl Failure {
    pub(super) fn unfit(cause: impl Into<String>, hint: Option<&str>) -> Self {
        Self::Refused(Refusal::Unfit { cause: cause.into(), hint: hint.map(String::from) }, None)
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

impl Page<'_> {
    pub(super) fn explain(&self, failure: Failure, command: &Command) -> Error {
        let (verb, reference) = match command {
            Command::Click(target) => ("click", target.reference),
            Command::Hover(target) => ("hover over", target.reference),
            Command::Type { target, .. } => ("type into", target.reference),
            Command::Select(target, _) => ("select in", target.reference),
            Command::Upload(target, _) => ("upload to", target.reference),
            Command::ScrollTo(target) => ("scroll to", target.reference),
            _ => ("", 0),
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
            Failure::Left if reference > 0 => Error::unknown_ref(reference),
            Failure::Left => Error::failed("the page keeps being replaced").with_hint("try again"),
            Failure::Protocol(cause) if has_acted => {
                Error::outcome_unknown(&format!("the browser said: {cause}"))
            }
            Failure::Protocol(cause) => Error::failed(format!("the browser said: {cause}")),
            Failure::Refused(Refusal::Gone, _) => {
                Error::stale(reference, "is no longer on the page")
            }
            Failure::Refused(Refusal::Changed { what, before, after, successor }, _) => {
                Error::changed(reference, &what, [&before, &after], successor)
            }
            Failure::Refused(Refusal::NotReady(cause), role) => {
                cannot(verb, reference, role, &cause)
            }
            Failure::Refused(Refusal::Unfit { cause, hint }, role) => {
                Error { hint, ..cannot(verb, reference, role, &cause) }
            }
        }
    }
}

fn cannot(verb: &str, reference: u32, role: Option<String>, cause: &str) -> Error {
    let role = role.map_or(String::new(), |role| role + " ");
    Error::failed(format!("cannot {verb} {role}@e{reference}: {cause}"))
}
