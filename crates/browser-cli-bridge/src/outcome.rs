//! What the browser reports back. Text from pages is redacted unless that is turned off.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use crate::snapshot::quote;

/// Where the page is after a call, and what happened on the way.
#[derive(Debug, Clone, Default, Serialize)]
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
}

/// One line for each thing to know, each starting with `--`, as no line of page text does.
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
        self.notes.iter().try_for_each(|note| write!(f, "\n-- {note}"))
    }
}

/// A JavaScript dialog.
#[derive(Debug, Clone, Serialize)]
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
    pub(crate) const ADVICE: &str =
        "answer it with `browser dialog accept` or `browser dialog dismiss`";
}

impl fmt::Display for Dialog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind.as_str() {
            "beforeunload" => f.write_str("the page's warning about leaving"),
            kind => write!(f, "the {kind} dialog {}", quote(&self.message)),
        }
    }
}

/// A snapshot, or one page of it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct View {
    /// The lines. Where more pages follow, the last one says how to get them.
    pub text: String,
    /// The number of refs in the whole page.
    pub element_count: usize,
    /// Which page this is, from 1.
    pub page: usize,
    /// How many there are.
    pub pages: usize,
    /// For a search, the number of lines that match.
    pub matches: Option<usize>,
    /// Whether `text` is a model's summary of all the pages.
    pub is_summary: bool,
    /// Where the page is.
    pub outcome: Outcome,
}

/// The result of typing.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Typed {
    /// Whether the field is for a password, so that the text must not be shown.
    pub is_password: bool,
    /// Where the page is.
    pub outcome: Outcome,
}

/// The result of a script.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Evaluated {
    /// The script's value; `None` for `undefined`, and while a dialog holds the script up.
    pub value: Option<Value>,
    /// Whether the script took the tab to another address.
    pub navigated: bool,
    /// Where the page is.
    pub outcome: Outcome,
}

/// What pages have written to the console since it was last cleared.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ConsoleLog {
    /// The latest messages, oldest first.
    pub messages: Vec<ConsoleMessage>,
    /// The latest uncaught errors and rejections.
    pub errors: Vec<String>,
    /// How many messages there were in all.
    pub total_messages: usize,
    /// How many errors there were in all.
    pub total_errors: usize,
}

/// One call of `console.log` or its like.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ConsoleMessage {
    /// `log`, `warning`, `error` and so on.
    pub level: String,
    /// The arguments, as text.
    pub text: String,
}

/// An image on the page.
#[derive(Debug, Clone, Serialize)]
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
#[derive(Debug, Clone, Serialize)]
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
    #[serde(skip)]
    pub(crate) target: String,
}

/// A picture of the page.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Screenshot {
    /// The PNG file.
    pub path: PathBuf,
    /// What the numbers in an annotated picture stand for.
    pub annotations: Vec<Annotation>,
    /// Where the page is.
    pub outcome: Outcome,
    /// How far down the page was scrolled, in the picture's pixels.
    #[cfg_attr(not(feature = "model"), expect(dead_code))]
    pub(crate) scrolled: u32,
}

/// A numbered element in a [`Screenshot`].
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Annotation {
    /// The number in the picture.
    pub number: u64,
    /// Its ref, such as `@e7`.
    #[serde(rename = "ref")]
    pub reference: String,
    /// Its role.
    pub role: String,
    /// Its name.
    pub name: String,
}
