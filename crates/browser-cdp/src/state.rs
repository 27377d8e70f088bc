//! What the browser has told us. Events write it, and commands read it and wait on it.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::time::Instant;

use hermes_browser_snapshot::Secrets;

use crate::console::Console;
use crate::downloads::Downloads;
use crate::requests::RequestLog;
use crate::{Dialog, DialogPolicy, Error, Outcome, SiteSecret};

/// A page that is left alone may cause news without end.
const MAX_NOTES: usize = 20;

#[derive(Default)]
pub(crate) struct State {
    pub(crate) tabs: Vec<TabState>,
    pub(crate) last_tab_number: u32,
    /// The number of the tab that commands go to.
    pub(crate) active: Option<u32>,
    /// The tab that the caller last heard of as the active one.
    pub(crate) told: Option<u32>,
    /// When a page last asked for a new tab that has not come yet.
    pub(crate) expects_tab: Option<Instant>,
    /// What we are attached to, by session.
    pub(crate) sessions: HashMap<String, Attached>,
    pub(crate) frames: HashMap<String, Frame>,
    pub(crate) last_page_number: u64,
    /// Dialogs that wait for the caller. Any of them may hold up every tab of its site.
    pub(crate) dialogs: VecDeque<OpenDialog>,
    pub(crate) dialog_policy: DialogPolicy,
    pub(crate) chooser: Option<Chooser>,
    pub(crate) downloads: Downloads,
    pub(crate) console: Console,
    pub(crate) secrets: Secrets,
    /// What the caller has not been told yet.
    pub(crate) news: Outcome,
    /// Why requests cannot be guarded, if they cannot.
    pub(crate) unguarded: Option<Error>,
    pub(crate) requests: RequestLog,
    pub(crate) logins: Vec<SiteSecret>,
    /// The latest requests that were asked for a password, once for each time.
    pub(crate) challenges: VecDeque<String>,
    /// What a native drag that has just begun carries.
    pub(crate) drag: Option<serde_json::Value>,
    /// The width and the height that the caller has asked for.
    pub(crate) window: Option<(u32, u32)>,
    /// Those of the documents so far.
    pub(crate) origins: BTreeSet<String>,
    /// The addresses of WebSockets that have neither connected nor failed, by their id.
    pub(crate) opening_sockets: HashMap<String, String>,
    pub(crate) is_disconnected: bool,
}

#[derive(Default)]
pub(crate) struct TabState {
    pub(crate) number: u32,
    /// Its id in the protocol, which is also that of its main frame.
    pub(crate) target: String,
    /// `None` for a tab of the user's, which we only list.
    pub(crate) session: Option<String>,
    pub(crate) is_ours: bool,
    pub(crate) opener: Option<u32>,
    pub(crate) url: String,
    pub(crate) title: String,
    pub(crate) status: Option<u16>,
    /// Differs for each document that a tab has loaded.
    pub(crate) page: u64,
    pub(crate) loaded_at: Option<Instant>,
    /// How often its address has been set, also within a document.
    pub(crate) moves: u64,
    /// When it said that it was about to leave.
    pub(crate) leaving_since: Option<Instant>,
    /// The request for the next document, and the status that it has had.
    pub(crate) navigation: Option<(String, Option<u16>)>,
    /// Whether the last such request sent a form.
    pub(crate) is_posted: bool,
    /// When such a request last came to nothing.
    pub(crate) aborted_at: Option<Instant>,
    /// Why the last request for a document failed.
    pub(crate) load_error: Option<String>,
    /// The policy's refusal of where it was led.
    pub(crate) refusal: Option<Error>,
    pub(crate) requests: HashMap<String, NetworkRequest>,
    pub(crate) has_socket: bool,
    pub(crate) is_crashed: bool,
}

pub(crate) struct NetworkRequest {
    /// Such as `GET https://example.com/`.
    pub(crate) line: String,
    pub(crate) is_awaited: bool,
    pub(crate) started: Instant,
    /// When the last of its answer came.
    pub(crate) answered: Option<Instant>,
}

pub(crate) struct Attached {
    pub(crate) target: String,
    /// `None` for a worker that belongs to no one tab.
    pub(crate) tab: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Frame {
    pub(crate) url: String,
    pub(crate) has_failed: bool,
    /// Our world in its current document.
    pub(crate) context: Option<Context>,
    /// The page's own world there.
    pub(crate) main_context: Option<Context>,
}

#[derive(Debug, Clone)]
pub(crate) struct Context {
    pub(crate) session: String,
    /// Unique only within a process.
    pub(crate) id: i64,
    pub(crate) unique_id: String,
}

pub(crate) struct OpenDialog {
    pub(crate) session: String,
    pub(crate) dialog: Dialog,
    pub(crate) default_text: String,
}

pub(crate) struct Chooser {
    pub(crate) frame: String,
    pub(crate) input: Option<i64>,
}

impl State {
    pub(crate) fn tab(&mut self, number: u32) -> Option<&mut TabState> {
        self.tabs.iter_mut().find(|tab| tab.number == number)
    }

    pub(crate) fn tab_with_target(&mut self, target: &str) -> Option<&mut TabState> {
        self.tabs.iter_mut().find(|tab| tab.target == target)
    }

    /// The tab that a session's page, frame or worker is in.
    pub(crate) fn tab_of(&mut self, session: &str) -> Option<&mut TabState> {
        self.tab(self.sessions.get(session)?.tab?)
    }

    pub(crate) fn active_tab(&mut self) -> Option<&mut TabState> {
        self.tab(self.active?)
    }

    pub(crate) fn note(&mut self, note: String) {
        let notes = &mut self.news.notes;
        if notes.len() < MAX_NOTES && !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// Says why the active tab is not the one that the caller last heard of, once.
    pub(crate) fn take_tab_news(&mut self) -> Option<String> {
        let before = std::mem::replace(&mut self.told, self.active)?;
        match self.active {
            Some(now) if now == before => None,
            Some(now) if self.tabs.iter().any(|tab| tab.number == before) => {
                Some(format!("the page made tab t{now} the active one, in place of t{before}"))
            }
            Some(now) => Some(format!("tab t{before} closed, and t{now} is the active one")),
            None => Some(format!("tab t{before} closed, and no other is open")),
        }
    }
}
