//! What a driver answers.

use hermes_browser_snapshot::{Content, Tree};
use serde::{Deserialize, Serialize};

use crate::{ConsoleLog, Exchange, Image, Outcome, StorageState, Tab};

/// The answer to a [`Request`](crate::Request).
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reply {
    /// Where the page is, and what has happened since the last reply.
    pub outcome: Outcome,
    /// What was asked for.
    pub data: Data,
}

impl Reply {
    /// A reply with these parts.
    pub fn new(outcome: Outcome, data: Data) -> Self {
        Self { outcome, data }
    }
}

/// What a command gives, besides the outcome.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Data {
    /// Nothing.
    #[default]
    None,
    /// The whole page.
    Page {
        /// What it shows.
        tree: Tree,
        /// Differs for every document that is loaded.
        document: String,
    },
    /// An element's bare content.
    Content(Content),
    /// Whether anything visible matches the target.
    Found(bool),
    /// What an action changed, if the page stayed.
    Acted(Difference),
    /// The same for typing.
    Typed {
        /// Whether the field is for a password.
        is_password: bool,
        /// What changed, if the page stayed.
        difference: Option<Difference>,
    },
    /// The result of a script.
    Value {
        /// As JSON text. `None` for `undefined`, and while a dialog holds the script up.
        json: Option<String>,
        /// Whether the script took the tab to another address.
        navigated: bool,
    },
    /// The tabs.
    Tabs(Vec<Tab>),
    /// The console.
    Log(ConsoleLog),
    /// The log of requests.
    Requests {
        /// Those that it still has, oldest first.
        latest: Vec<Exchange>,
        /// How many there have been.
        total: u32,
    },
    /// The page as it would be printed, in base64.
    Pdf(String),
    /// Cookies and local storage.
    Storage(StorageState),
    /// The images.
    Images(Vec<Image>),
    /// A screenshot.
    Picture {
        /// The PNG, in base64.
        png: String,
        /// How far down the page was scrolled, in the picture's pixels.
        scrolled: u32,
        /// The page, if numbers were drawn.
        tree: Tree,
        /// The refs whose numbers were drawn.
        numbers: Vec<u32>,
    },
}

/// The parts of a page that were read again after an action.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Difference {
    /// As the caller last saw them, and as they are. `None` if too much changed to compare.
    pub trees: Option<[Tree; 2]>,
    /// The ref that was acted on.
    pub target: Option<u32>,
}
