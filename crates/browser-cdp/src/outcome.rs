//! What the browser reports back about a page.

use std::fmt;
use std::path::PathBuf;

use hermes_browser_snapshot::{Changes, quote};
use serde::{Deserialize, Serialize};

use crate::Error;

/// Where the page is after a call, and what happened on the way.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Outcome {
    /// The address of the active tab.
    pub url: String,
    /// Its title.
    pub title: String,
    /// The HTTP status with which it came.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// A dialog that blocks the page until it is answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dialog: Option<Dialog>,
    /// Dialogs that opened and have been answered, such as alerts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub closed_dialogs: Vec<Dialog>,
    /// The id of a tab that opened and is now the active one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_tab: Option<String>,
    /// Files that have finished downloading.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub downloads: Vec<PathBuf>,
    /// Anything else that the caller should know, such as that the page is still loading.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// What an action changed on the page, if the page stayed.
    #[serde(skip_serializing_if = "Option::is_none", skip_deserializing)]
    pub changes: Option<Changes>,
}

impl Outcome {
    /// Adds what happened during an earlier call, which the caller has not been told.
    pub fn prepend(&mut self, earlier: Self) {
        self.closed_dialogs.splice(0..0, earlier.closed_dialogs);
        self.downloads.splice(0..0, earlier.downloads);
        self.notes.retain(|note| !earlier.notes.contains(note));
        self.notes.splice(0..0, earlier.notes);
    }
}

/// One line for each thing to know, each starting with `--`, as no line of page text does. Then
/// the changes.
impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.new_tab {
            Some(id) => write!(f, "-- in new tab {id}: {}", self.url)?,
            None => write!(f, "-- {}", self.url)?,
        }
        if !self.title.is_empty() {
            write!(f, " {}", quote(&self.title))?;
        }
        if let Some(status) = self.status.filter(|status| *status >= 300) {
            write!(f, " (HTTP {status})")?;
        }
        // A page that nags repeats itself.
        for dialog in
            self.closed_dialogs.chunk_by(|a, b| a.message == b.message).map(|same| &same[0])
        {
            let verb = if dialog.accepted == Some(true) { "accepted" } else { "dismissed" };
            write!(f, "\n-- {verb} {dialog}")?;
        }
        if let Some(dialog) = &self.dialog {
            write!(f, "\n-- {dialog} is open; {}", Dialog::ADVICE)?;
        }
        for path in &self.downloads {
            write!(f, "\n-- downloaded {}", path.display())?;
        }
        self.notes.iter().try_for_each(|note| write!(f, "\n-- {note}"))?;
        self.changes.iter().try_for_each(|changes| write!(f, "\n{changes}"))
    }
}

/// A JavaScript dialog.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Dialog {
    /// `alert`, `confirm`, `prompt` or `beforeunload`.
    #[serde(rename = "type")]
    pub kind: String,
    /// Its text.
    pub message: String,
    /// How it was answered; `None` while it is open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepted: Option<bool>,
}

impl Dialog {
    const ADVICE: &str = "answer it with `browser dialog accept` or `browser dialog dismiss`";

    /// The failure of a command that this dialog is in the way of.
    pub fn refusal(&self) -> Error {
        Error::failed(format!("{self} is open")).with_hint(Self::ADVICE)
    }
}

impl fmt::Display for Dialog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind.as_str() {
            "beforeunload" => f.write_str("the page's warning about leaving"),
            kind => write!(f, "the {kind} dialog {}", quote(&self.message)),
        }
    }
}

/// An image on the page.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Image {
    /// Its address.
    pub src: String,
    /// Its alternative text.
    pub alt: String,
    /// Its natural width in pixels; 0 if it has not loaded.
    pub width: u64,
    /// Its natural height.
    pub height: u64,
}

/// A tab.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tab {
    /// Such as `t2`.
    pub id: String,
    /// Its address.
    pub url: String,
    /// Its title.
    pub title: String,
    /// Whether commands go to it.
    pub active: bool,
}
