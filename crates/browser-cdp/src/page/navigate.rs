//! Going to another page, and keeping to the policy wherever a page leads.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tokio::time::timeout;

use super::Page;
use super::failure::{Failure, Step};
use super::settle::Scene;
use super::tabs::open_tab;
use crate::connection::BROWSER;
use crate::{Data, DialogAnswer, Error, parse_url};

/// How long a page may be busy before it counts as stuck.
const TIME_TO_RESPOND: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Navigated {
    /// Missing for a move within the document.
    loader_id: Option<String>,
    error_text: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct History {
    current_index: usize,
    entries: Vec<HistoryEntry>,
}

#[derive(Deserialize)]
struct HistoryEntry {
    id: i64,
    url: String,
}

impl Page<'_> {
    pub(super) async fn navigate(&mut self, url: &str) -> Step<()> {
        let url = parse_url(url)?;
        self.browser.guard().check(&url).await?;
        self.make_way().await?;
        let moves = self.look(|tab| tab.moves)?;
        self.begin_action();
        let navigated: Navigated =
            self.reply(self.send("Page.navigate", json!({"url": url.as_str()}))?).await?;
        if let Some(refusal) = self.look(|tab| tab.refusal.take())? {
            self.empty_tab().await?;
            return Err(Error::led_astray(refusal).into());
        }
        let cause = navigated.error_text.unwrap_or_default();
        let is_aborted = cause == "net::ERR_ABORTED";
        if !is_aborted && (navigated.loader_id.is_some() || url.fragment().is_some()) {
            self.await_move(moves, TIME_TO_RESPOND).await?;
        }
        // An HTTP error without a body is reported like one with.
        if !cause.is_empty()
            && !is_aborted
            && self.look(|tab| tab.status.is_none_or(|status| status < 400))?
        {
            let error = Error::failed(format!("cannot open {url}: {cause}"));
            return Err(Error { hint: hint_for(&cause).map(String::from), ..error }.into());
        }
        self.settle(None).await?;
        if is_aborted && self.browser.state().downloads.count == self.downloads {
            let error = Error::failed(format!("cannot open {url}: {cause}"));
            return Err(error.with_hint("the server may have answered with no content").into());
        }
        Ok(())
    }

    /// Whether the tab's address has been set since it counted `moves`.
    pub(super) async fn await_move(&self, moves: u64, time: Duration) -> Step<bool> {
        let moved = self
            .browser
            .until(|state| state.tab(self.tab).is_none_or(|tab| tab.moves > moves).then_some(()));
        Ok(self.wait(timeout(time, moved)).await?.is_ok())
    }

    /// Frees the tab of whatever the old page keeps it busy with, or opens another.
    async fn make_way(&mut self) -> Step<()> {
        if self.look(|tab| tab.is_crashed).unwrap_or(true) {
            let crashed = self.look(|tab| tab.target.clone());
            self.tab = open_tab(self.browser).await?;
            if let Ok(target) = crashed {
                self.browser.send(BROWSER, "Target.closeTarget", json!({"targetId": target}));
            }
        }
        let had_dialog = {
            let state = &mut *self.browser.state();
            state.told = state.active;
            if let Some(refusal) = state.tab(self.tab).and_then(|tab| tab.refusal.take()) {
                state.note(format!("blocked a request: {refusal}"));
            }
            !state.dialogs.is_empty()
        };
        if self.look(|tab| tab.navigation.is_some())? {
            self.done(self.send("Page.stopLoading", json!({}))?).await.ok();
        }
        if had_dialog {
            // Or a page that asks again and again would do so at once.
            self.send("Runtime.terminateExecution", json!({}))?;
            let state = &mut *self.browser.state();
            while let Some(open) = state.dialogs.pop_front() {
                self.browser.answer_dialog(state, open, &DialogAnswer::Dismiss);
            }
        }
        if self.free_main_thread(TIME_TO_RESPOND).await {
            return Ok(());
        }
        // The tab is beyond help, but the browser and its cookies are not.
        let stuck = self.look(|tab| tab.target.clone())?;
        self.tab = open_tab(self.browser).await?;
        self.browser.send(BROWSER, "Target.closeTarget", json!({"targetId": stuck}));
        self.browser.state().dialogs.clear();
        self.note("the last page was stuck, so this one is in a new tab");
        Ok(())
    }

    /// Ends a script that keeps the page from answering for `time`. False if it still does not.
    pub(super) async fn free_main_thread(&self, time: Duration) -> bool {
        for _ in 0..2 {
            let Ok(probe) = self.send("Runtime.evaluate", json!({"expression": "0"})) else {
                return false;
            };
            match timeout(time, self.wait(probe.done())).await {
                Ok(answered) => return !matches!(answered, Err(Failure::Dialog)),
                Err(_) => drop(self.send("Runtime.terminateExecution", json!({}))),
            }
        }
        false
    }

    pub(super) async fn reload(&mut self, force: bool) -> Step<Data> {
        let (is_posted, moves) = self.look(|tab| (tab.is_posted, tab.moves))?;
        if is_posted && !force {
            let error =
                Error::failed("this page is the answer to a form, which a reload would send again");
            return Err(Error {
                can_force: true,
                ..error.with_hint("to send it again, use `force`")
            }
            .into());
        }
        self.begin_action();
        self.done(self.send("Page.reload", json!({}))?).await?;
        self.await_move(moves, Duration::from_millis(500)).await?;
        self.settle(None).await.map(|()| Data::None)
    }

    /// Goes this many pages forward in the tab's history.
    pub(super) async fn go(&mut self, step: isize) -> Step<Data> {
        let history: History =
            self.reply(self.send("Page.getNavigationHistory", json!({}))?).await?;
        let Some(entry) =
            history.current_index.checked_add_signed(step).and_then(|at| history.entries.get(at))
        else {
            if step > 0 {
                return Err(Error::failed("this tab has no later page").into());
            }
            let hint = "if a link opened it, return with `browser tabs ID`";
            return Err(Error::failed("this tab has no earlier page").with_hint(hint).into());
        };
        self.browser.guard().check_request(&entry.url).await?;
        let (document, moves) = (self.top().await?, self.look(|tab| tab.moves)?);
        let has_baseline = self.documents.notes(&document).is_shown;
        self.begin_action();
        self.done(self.send("Page.navigateToHistoryEntry", json!({"entryId": entry.id}))?).await?;
        // The step may be one within a frame, which leaves the tab's address alone.
        self.await_move(moves, Duration::from_millis(500)).await?;
        let data = self.conclude(&Scene { document, target: None, was_calm: true }).await?;
        Ok(if has_baseline { data } else { Data::None })
    }

    /// Empties a tab that has been led to, or is on, an address that the policy refuses.
    pub(super) async fn leave_if_refused(&mut self) -> Step<()> {
        let Ok((refusal, url)) = self.look(|tab| (tab.refusal.take(), tab.url.clone())) else {
            return Ok(());
        };
        let refusal = match refusal {
            Some(refusal) => refusal,
            None => match self.browser.guard().check_request(&url).await {
                Ok(()) => return Ok(()),
                Err(refusal) => {
                    self.browser.state().console = Default::default();
                    refusal
                }
            },
        };
        self.empty_tab().await?;
        Err(Error::led_astray(refusal).into())
    }

    async fn empty_tab(&mut self) -> Step<()> {
        let moves = self.look(|tab| tab.moves)?;
        self.send("Page.navigate", json!({"url": "about:blank"}))?;
        self.await_move(moves, TIME_TO_RESPOND).await?;
        let state = &mut *self.browser.state();
        state.told = state.active;
        Ok(())
    }
}

fn hint_for(cause: &str) -> Option<&'static str> {
    if cause.contains("ERR_CERT_") {
        Some(
            "the site's certificate is not trusted; add its authority to the browser's store, or for a test server set AGENT_BROWSER_ARGS=--ignore-certificate-errors",
        )
    } else if cause.contains("ERR_SSL_") {
        Some("the server may speak only http://")
    } else {
        cause.contains("PROXY").then_some("check HTTP_PROXY and HTTPS_PROXY")
    }
}
