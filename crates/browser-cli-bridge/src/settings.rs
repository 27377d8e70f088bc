//! What a user can decide.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hermes_browser_providers::Backends;
use hermes_redact::Redactor;

use crate::{DialogPolicy, Error, Runner, SiteSecret, UrlPolicy};

/// What drives the browser.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DriverKind {
    /// Ours, over the DevTools protocol. It needs nothing but the browser.
    #[default]
    Cdp,
    /// The npm package agent-browser. It does less, and refuses the rest.
    AgentBrowser,
}

impl DriverKind {
    /// `cdp` or `agent-browser`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cdp => "cdp",
            Self::AgentBrowser => "agent-browser",
        }
    }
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
    /// What drives the browser.
    pub driver: DriverKind,
    /// A program and its first arguments, which calls [`hold_session`](crate::hold_session). Each
    /// session then outlives this process in one of its own. Without it, or with a `runner` or a
    /// resolver, a thread of this process holds the session.
    pub holder: Option<(PathBuf, Vec<String>)>,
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
    /// Fails every call but `close`: for a restriction that the user asked for and that cannot be
    /// applied, such as a blocklist that cannot be read.
    pub refusal: Option<Error>,
    /// Lets [`Session::evaluate`](crate::Session::evaluate) run scripts. On by default.
    pub allow_scripts: bool,
    /// By name, what [`Session::secret`](crate::Session::secret) gives. They also answer Basic
    /// challenges of their hosts.
    pub secrets: BTreeMap<String, SiteSecret>,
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
    /// How to see what was hidden in a page. It ends the note that says how much that was.
    pub unredacted_hint: String,
    /// Condenses long snapshots for a [task](crate::SnapshotOptions::task).
    #[cfg(feature = "model")]
    pub summary_model: Option<Arc<dyn crate::ChatModel>>,
    /// Answers [`Session::vision`](crate::Session::vision).
    #[cfg(feature = "model")]
    pub vision_model: Option<Arc<dyn crate::ChatModel>>,
    /// Selects agent-browser, and runs it in some other way than as a child process.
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
            driver: DriverKind::default(),
            holder: None,
            command: None,
            headed: false,
            idle_timeout: Duration::from_secs(300),
            command_timeout: Duration::from_secs(45),
            policy: UrlPolicy::default(),
            refusal: None,
            allow_scripts: true,
            secrets: BTreeMap::new(),
            dialogs: DialogPolicy::default(),
            fallback_to_local: false,
            auto_local_for_private_urls: true,
            upload_dirs: Vec::new(),
            redactor: Redactor::new(),
            redact_pages: true,
            unredacted_hint: "to see the page whole, turn off the redaction of pages".into(),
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

    pub(crate) fn driver(&self) -> DriverKind {
        if self.runner.is_some() { DriverKind::AgentBrowser } else { self.driver }
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings").field("state_dir", &self.state_dir).finish_non_exhaustive()
    }
}
