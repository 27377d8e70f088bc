//! What the browser reports back. Text from pages is redacted unless that is turned off.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use crate::{Exchange, Outcome};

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

/// The requests of a session.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RequestLog {
    /// Those that are still known, oldest first. Of at most 300, failed ones and data stay longest.
    pub latest: Vec<Exchange>,
    /// How many there have been.
    pub total: u32,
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
