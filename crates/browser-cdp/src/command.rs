//! What a driver is asked, and what it answers. The same types go over a session's socket.

use std::path::PathBuf;
use std::time::Duration;

use hermes_browser_snapshot::Tree;
use hermes_redact::Secret;
use serde::{Deserialize, Serialize};

use crate::{Chord, ConsoleLog, Image, Outcome, Tab, UrlPolicy};

/// A command, with the settings that hold from now on.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Request {
    /// What to do.
    pub command: Command,
    /// How long it may take. 45 seconds by default.
    pub timeout: Duration,
    /// New rules for addresses. `None` keeps those that are in force.
    pub policy: Option<UrlPolicy>,
    /// Who answers dialogs.
    pub dialogs: DialogPolicy,
}

impl Request {
    /// With the default settings.
    pub fn new(command: Command) -> Self {
        let timeout = Duration::from_secs(45);
        Self { command, timeout, policy: None, dialogs: DialogPolicy::default() }
    }
}

/// What a driver can do.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Command {
    /// Opens this address.
    Navigate(String),
    /// Goes back one page.
    Back,
    /// Reads the page, as [`Data::Page`].
    Read {
        /// Whether the caller will see the result. Refs then mean what they show in it.
        is_shown: bool,
    },
    /// Clicks an element.
    Click(Target),
    /// Moves the pointer over an element.
    Hover(Target),
    /// Replaces a field's content, and gives [`Data::Typed`].
    Type {
        /// The field.
        target: Target,
        /// The new content.
        #[serde(with = "exposed")]
        text: Secret,
        /// Whether to hide the text from now on, as is done for a password.
        is_secret: bool,
    },
    /// Chooses options of a `<select>`, by label or value.
    Select(Target, Vec<String>),
    /// Gives these files to a file input, or to the chooser that an element opens.
    Upload(Target, Vec<PathBuf>),
    /// Presses a key.
    Press(Chord),
    /// Scrolls down by this many pixels, or up if they are negative.
    ScrollBy(i32),
    /// Brings an element into view.
    ScrollTo(Target),
    /// Answers the open dialog.
    Answer(DialogAnswer),
    /// Gives [`Data::Tabs`], after switching to the one with this id.
    Tabs(Option<String>),
    /// Runs JavaScript in the top document, and gives [`Data::Value`].
    Evaluate(String),
    /// Gives [`Data::Log`].
    Console {
        /// Whether to empty the log afterwards.
        clear: bool,
    },
    /// Gives [`Data::Images`].
    Images,
    /// Gives [`Data::Picture`].
    Screenshot {
        /// The whole page, and not only the window.
        full: bool,
        /// Draws each control's number on it.
        annotate: bool,
    },
}

impl Command {
    /// Whether it may change the page, so that it must not be sent twice.
    pub fn is_action(&self) -> bool {
        !matches!(
            self,
            Self::Read { .. }
                | Self::Tabs(_)
                | Self::Console { .. }
                | Self::Images
                | Self::Screenshot { .. }
        )
    }
}

/// A `Secret` keeps typed text out of debug output, but it has to cross the socket.
mod exposed {
    use hermes_redact::Secret;
    use serde::{Deserialize, Deserializer, Serializer};

    pub(super) fn serialize<S: Serializer>(text: &Secret, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(text.expose())
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Secret, D::Error> {
        String::deserialize(from).map(Secret::new)
    }
}

/// The element that a command acts on.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Target {
    /// The number in `@e7`.
    pub reference: u32,
    /// Acts on the element whatever it says now, and replaces a value that is only partly shown.
    pub force: bool,
}

impl Target {
    /// The element with this number in its ref.
    pub fn new(reference: u32, force: bool) -> Self {
        Self { reference, force }
    }
}

/// Who answers a `confirm` or a `prompt`. Alerts are always accepted, and reported.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum DialogPolicy {
    /// It stays open until the caller answers it.
    #[default]
    Ask,
    /// It is accepted at once.
    Accept,
    /// It is dismissed at once.
    Dismiss,
}

impl DialogPolicy {
    /// The answer to a dialog of this kind, if it leaves the caller nothing to decide.
    pub fn answer(self, kind: &str) -> Option<DialogAnswer> {
        match (kind, self) {
            ("alert" | "beforeunload", _) | (_, Self::Accept) => Some(DialogAnswer::Accept),
            (_, Self::Dismiss) => Some(DialogAnswer::Dismiss),
            (_, Self::Ask) => None,
        }
    }
}

/// What to do with a dialog.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub enum DialogAnswer {
    /// Press OK, leaving a prompt's text as it is.
    Accept,
    /// Give a prompt this text, and press OK.
    Reply(String),
    /// Press Cancel.
    Dismiss,
}

/// The answer to a [`Request`].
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
