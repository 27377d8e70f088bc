//! What a driver is asked. The same types go over a session's socket.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[cfg(doc)]
use crate::Data;
use crate::options::{Click, Distance, Extraction, Reading, TabChange, Typing};
use crate::{Chord, SiteSecret, StorageState, Target, UrlPolicy};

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
    /// The secrets that may answer a Basic challenge.
    pub logins: Vec<SiteSecret>,
    /// Whether the caller wants the messages on the driver's wire.
    pub trace: bool,
}

impl Request {
    /// With the default settings.
    pub fn new(command: Command) -> Self {
        let timeout = Duration::from_secs(45);
        Self {
            command,
            timeout,
            policy: None,
            dialogs: DialogPolicy::default(),
            logins: Vec::new(),
            trace: false,
        }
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
    /// Goes forward one page.
    Forward,
    /// Loads the page again.
    Reload {
        /// Also if that sends a form again.
        force: bool,
    },
    /// Reads the page, as [`Data::Page`].
    Read(Reading),
    /// Gives [`Data::Content`], of an element or else of the page.
    Extract(Option<Target>, Extraction),
    /// Gives [`Data::Found`], without waiting.
    Has(Target),
    /// The same, passing over what is disabled.
    HasEnabled(Target),
    /// Only says where the page is.
    Status,
    /// Waits until no request has been under way for half a second.
    Idle,
    /// Clicks an element.
    Click(Target, Click),
    /// Moves the pointer over an element.
    Hover(Target),
    /// Drags the first to the second.
    Drag(Target, Target),
    /// Types into a field, and gives [`Data::Typed`].
    Type(Target, Typing),
    /// Gives each field its value, whatever its kind, and stops at the first that fails.
    Fill(Vec<(Target, Typing)>),
    /// Chooses options of a `<select>`, by label or value.
    Select(Target, Vec<String>),
    /// Gives these files to a file input, or to the chooser that an element opens.
    Upload(Target, Vec<PathBuf>),
    /// Presses a key.
    Press(Chord),
    /// Gives an element the focus, and presses a key.
    PressOn(Target, Chord),
    /// Scrolls an element, or else what a wheel would, by this many pixels.
    ScrollBy(Option<Target>, Distance),
    /// Brings an element into view.
    ScrollTo(Target),
    /// Answers the open dialog.
    Answer(DialogAnswer),
    /// Gives [`Data::Tabs`], after the change if there is one.
    Tabs(Option<TabChange>),
    /// Sets the width and the height of every tab's window.
    Resize(u32, u32),
    /// Runs JavaScript in an element's frame, or else in the top document, and gives [`Data::Value`].
    Evaluate(String, Option<Target>),
    /// Gives [`Data::Log`].
    Console {
        /// Whether to empty the log afterwards.
        clear: bool,
    },
    /// Gives [`Data::Requests`]: all in short, or the one with this number in full.
    Requests(Option<u32>),
    /// Gives [`Data::Images`].
    Images,
    /// Gives [`Data::Picture`].
    Screenshot {
        /// The whole page, and not only the window.
        full: bool,
        /// Draws each control's number on it.
        annotate: bool,
        /// Only this element.
        within: Option<Target>,
    },
    /// Gives [`Data::Pdf`].
    Pdf,
    /// Gives [`Data::Storage`]: all cookies, and the local storage of the origins visited so far.
    SaveStorage,
    /// Adds these cookies and this local storage.
    LoadStorage(StorageState),
}

impl Command {
    /// Whether it may change the page, so that it must not be sent twice.
    pub fn is_action(&self) -> bool {
        let gives_data = matches!(
            self,
            Self::Read(_) | Self::Extract(..) | Self::Has(_) | Self::HasEnabled(_) | Self::Images
        ) || matches!(
            self,
            Self::Screenshot { .. } | Self::Pdf | Self::SaveStorage
        );
        let asks_browser = matches!(self, Self::Status | Self::Idle | Self::Tabs(None))
            || matches!(self, Self::Console { .. } | Self::Requests(_));
        !gives_data && !asks_browser
    }

    /// Whether its messages may hold what no redactor would know for a secret.
    pub fn is_private(&self) -> bool {
        matches!(self, Self::Type(..) | Self::Fill(_) | Self::SaveStorage | Self::LoadStorage(_))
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
