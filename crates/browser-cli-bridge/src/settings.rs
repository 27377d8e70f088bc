//! What a user can decide.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hermes_browser_providers::Backends;
use hermes_redact::Redactor;

use crate::snapshot::Printer;
use crate::{Runner, UrlPolicy};

/// Who answers a `confirm` or a `prompt`. Alerts are always accepted, and reported.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DialogPolicy {
    /// It stays open until [`Session::answer_dialog`](crate::Session::answer_dialog).
    #[default]
    Ask,
    /// It is accepted at once.
    Accept,
    /// It is dismissed at once.
    Dismiss,
}

/// The settings of a [`Browser`](crate::Browser). Start from a constructor and change fields.
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    /// Holds sessions, downloads, screenshots and saved logins. Made on first use.
    pub state_dir: PathBuf,
    /// Where relative paths of uploads start. By default, this process's current folder.
    pub current_dir: PathBuf,
    /// The environment. Only what a browser needs is passed on to it, such as `PATH` and `DISPLAY`.
    pub vars: BTreeMap<String, String>,
    /// Where browsers run.
    pub backends: Backends,
    /// agent-browser's name or path. Without it: the installed copy, then the one on `PATH`.
    pub command: Option<PathBuf>,
    /// Shows the window of a local browser.
    pub headed: bool,
    /// A session that is not used for this long is closed. Five minutes by default.
    pub idle_timeout: Duration,
    /// The deadline of a call that is given none. 45 seconds by default.
    pub command_timeout: Duration,
    /// Which addresses may be opened.
    pub policy: UrlPolicy,
    /// Who answers dialogs.
    pub dialogs: DialogPolicy,
    /// Uses a local browser when a cloud session cannot be opened.
    pub fallback_to_local: bool,
    /// Opens a session locally if its first URL is private and the user named no provider.
    /// On by default.
    pub auto_local_for_private_urls: bool,
    /// The only folders from which a remote caller of the tools may upload.
    pub upload_dirs: Vec<PathBuf>,
    /// Redacts errors and page text.
    pub redactor: Redactor,
    /// Whether page text is redacted; errors always are. On by default.
    pub redact_pages: bool,
    /// Condenses long snapshots for a [task](crate::SnapshotOptions::task).
    #[cfg(feature = "model")]
    pub summary_model: Option<Arc<dyn crate::ChatModel>>,
    /// Answers [`Session::vision`](crate::Session::vision).
    #[cfg(feature = "model")]
    pub vision_model: Option<Arc<dyn crate::ChatModel>>,
    /// Runs agent-browser in some other way than as a child process.
    pub runner: Option<Arc<dyn Runner>>,
}

impl Settings {
    /// The defaults, with a local browser and an empty environment.
    pub fn new(state_dir: impl Into<PathBuf>) -> Self {
        Self {
            state_dir: state_dir.into(),
            current_dir: PathBuf::new(),
            vars: BTreeMap::new(),
            backends: Backends::default(),
            command: None,
            headed: false,
            idle_timeout: Duration::from_secs(300),
            command_timeout: Duration::from_secs(45),
            policy: UrlPolicy::default(),
            dialogs: DialogPolicy::default(),
            fallback_to_local: false,
            auto_local_for_private_urls: true,
            upload_dirs: Vec::new(),
            redactor: Redactor::new(),
            redact_pages: true,
            #[cfg(feature = "model")]
            summary_model: None,
            #[cfg(feature = "model")]
            vision_model: None,
            runner: None,
        }
    }

    /// The defaults, with this process's environment and the backends that it sets up.
    pub fn from_env(state_dir: impl Into<PathBuf>) -> Self {
        let vars: BTreeMap<_, _> = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect();
        Self { backends: Backends::from_vars(&vars), vars, ..Self::new(state_dir) }
    }

    pub(crate) fn var(&self, name: &str) -> Option<&str> {
        self.vars.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub(crate) fn printer(&self) -> Printer<'_> {
        Printer(self.redact_pages.then_some(&self.redactor))
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings").field("state_dir", &self.state_dir).finish_non_exhaustive()
    }
}
