//! Tabs: listing them, switching, and following one that an action opened.

use std::time::{Duration, Instant, SystemTime};

use serde_json::Value;

use super::Page;
use super::dialog::QUICK;
use super::settle::was_cut_by_navigation;
use crate::driver::{Command, command};
use crate::error::Result;
use crate::{Error, ErrorKind, Tab, store};

/// A page may ask in vain, since a script can close only some tabs.
const TIME_TO_CLOSE: Duration = Duration::from_secs(4);

pub(crate) fn list_tabs() -> Command {
    command(&["tab", "list"])
}

pub(crate) fn parse_tabs(reply: &Value) -> Vec<Tab> {
    let tab = |tab: &Value| {
        let text = |field: &str| tab[field].as_str().unwrap_or_default().to_owned();
        let (id, url, title, target) =
            (text("tabId"), text("url"), text("title"), text("targetId"));
        Tab { id, url, title, target, active: tab["active"] == true }
    };
    reply["tabs"].as_array().into_iter().flatten().map(tab).collect()
}

impl Page<'_> {
    pub(super) fn active_tab(&self) -> Option<&Tab> {
        self.tabs.iter().find(|tab| tab.active)
    }

    /// Also keeps the watcher alive, and on the active tab: it sees no other tab's dialogs.
    pub(super) async fn take_tabs(&mut self, reply: &Value) {
        self.tabs = parse_tabs(reply);
        let (Some(tab), Some((watched, called))) = (self.active_tab(), &self.record.watching)
        else {
            return;
        };
        if *watched != tab.target || store::since(*called) > self.record.idle / 2 {
            let target = tab.target.clone();
            if self.watcher.attempt(command(&["tab", &target]), QUICK).await.is_some() {
                self.record.watching = Some((target, SystemTime::now()));
            }
        }
    }

    /// Moves to a tab that has opened since the last list. True if the active tab is another now.
    pub(super) async fn follow_tabs(&mut self, reply: &Value) -> Result<bool> {
        let before = std::mem::take(&mut self.tabs);
        self.take_tabs(reply).await;
        let is_new = |tab: &&Tab| !before.is_empty() && before.iter().all(|old| old.id != tab.id);
        if let Some(opened) = self.tabs.iter().rfind(is_new).cloned() {
            if !opened.active {
                self.run(&[command(&["tab", &opened.id])]).await?;
            }
            self.record.tab = Some(opened.id.clone());
            self.outcome.new_tab = Some(opened.id);
            return Ok(true);
        }
        let was_active = before.iter().find(|tab| tab.active);
        let has_changed = was_active.zip(self.active_tab()).is_some_and(|(a, b)| a.id != b.id);
        if has_changed && let Some(news) = self.take_tab_news() {
            self.outcome.new_tab = None;
            self.outcome.notes.push(news);
        }
        Ok(has_changed)
    }

    /// Says why the active tab is not the one that the caller last heard of, once.
    pub(super) fn take_tab_news(&mut self) -> Option<String> {
        let now = self.active_tab()?.id.clone();
        let before = self.record.tab.replace(now.clone()).filter(|before| *before != now)?;
        Some(match self.tabs.iter().any(|tab| tab.id == before) {
            true => format!("the page made tab {now} the active one, in place of {before}"),
            false => format!("tab {before} closed, and {now} is the active one"),
        })
    }

    /// A key or a script that was meant for one tab must not reach another.
    pub(super) fn refuse_in_another_tab(&mut self) -> Result<()> {
        let Some(news) = self.take_tab_news() else { return Ok(()) };
        Err(Error::failed(format!("nothing was done, since {news}"))
            .with_hint("take a snapshot, and repeat the command if it suits that tab"))
    }

    /// Whether the active tab is gone. It asks only the browser, which always answers.
    async fn has_tab_closed(&mut self) -> Result<bool> {
        let replies = self.run(&[list_tabs()]).await?;
        let (Some(reply), Some(active)) = (replies.values.first(), self.active_tab()) else {
            return Ok(false);
        };
        Ok(parse_tabs(reply).iter().all(|tab| tab.target != active.target))
    }

    /// Waits for a tab that is about to close itself. False if it stays.
    pub(super) async fn await_closing(&mut self) -> Result<bool> {
        let start = Instant::now();
        while start.elapsed() < TIME_TO_CLOSE && self.outcome.dialog.is_none() {
            self.limit.sleep(Duration::from_millis(30)).await?;
            if self.has_tab_closed().await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether a command went unanswered because its tab closed meanwhile.
    pub(super) async fn was_cut_by_closing(&mut self, failure: &Error) -> Result<bool> {
        let is_unanswered = was_cut_by_navigation(failure)
            || matches!(failure.kind(), ErrorKind::OutcomeUnknown | ErrorKind::Timeout);
        Ok(is_unanswered && self.has_tab_closed().await?)
    }

    pub(crate) async fn tabs(&mut self, switch_to: Option<&str>) -> Result<Vec<Tab>> {
        // Not `look`, which needs an active tab that still exists.
        self.check_blocking_dialog().await?;
        self.refuse_under_dialog()?;
        let replies = self.run(&[command(&["get", "cdp-url"]), list_tabs()]).await?;
        self.refuse_under_dialog()?;
        self.check_identity(replies.values.first()).await?;
        self.tabs = parse_tabs(&replies.into_values()?[1]);
        if let Some(wanted) = switch_to.map(|id| id.trim().trim_start_matches(['t', 'T'])) {
            let Some(tab) = self.tabs.iter().find(|tab| tab.id.get(1..) == Some(wanted)).cloned()
            else {
                return Err(Error::new(ErrorKind::NotFound, format!("there is no tab t{wanted}"))
                    .with_hint("list them with `browser tabs`"));
            };
            self.check_policy(&tab.url).await?;
            self.ask(&[command(&["tab", &tab.id])]).await?;
            self.look(Vec::new()).await?;
            super::forget_snapshots(&self.slot);
        } else if self.active_tab().is_some() {
            // Only for the active tab's title, so the list is worth giving without it.
            let _ = self.look(Vec::new()).await;
        }
        self.take_tab_news();
        let shown = |tab: &Tab| {
            let is_known = tab.active && !self.state.document.is_empty();
            // agent-browser knows the title of a tab in the background only now and then.
            let is_address = tab.url.split_once("://").is_some_and(|(_, rest)| {
                rest.trim_end_matches('/') == tab.title.trim_end_matches('/')
            });
            let title = self.redact(match (is_known, is_address) {
                (true, _) => &self.state.title,
                (false, true) => "",
                (false, false) => &tab.title,
            });
            let has_failed = is_known && self.state.url.starts_with("chrome-error:");
            let url = if has_failed { &self.state.requested } else { &tab.url };
            Tab { url: self.redact(url), title, ..tab.clone() }
        };
        Ok(self.tabs.iter().map(shown).collect())
    }
}
