//! Going to another page, and keeping to the policy wherever a page leads.

use std::time::Duration;

use url::Url;

use super::dialog::QUICK;
use super::settle::Pause;
use super::{
    DialogAnswer, Page, Start, collect_downloads, downloads, forget_snapshots, list_tabs, scripts,
};
use crate::driver::{Command, command, eval};
use crate::error::Result;
use crate::{Error, ErrorKind, Outcome, Session, policy, store};

/// How the second half of [`go`] fails, which shows that the first half worked.
const ARRIVED: &str = "Cannot navigate to invalid URL";

/// `open` waits 25 s for every image, whatever it is told. Comparing two pages navigates without
/// waiting, and stays on the first when the second cannot be opened.
fn go(url: &str) -> Command {
    command(&["diff", "url", url, "http://[", "--wait-until", "none"])
}

pub(crate) async fn navigate(session: &Session, url: &str) -> Result<Outcome> {
    let url = policy::parse(url)?;
    let attempt = || async { Page::attach(session, Start::For(&url)).await?.open(&url).await };
    match attempt().await {
        Err(error) if error.kind() == ErrorKind::Lost => attempt().await,
        outcome => outcome,
    }
}

impl Page<'_> {
    async fn open(&mut self, url: &Url) -> Result<Outcome> {
        self.limit.bound(self.settings.policy.check(url, self.record.is_remote)).await??;
        self.record.approved = self.approval(url);
        self.make_way().await?;
        forget_snapshots(&self.slot);
        let failure = self.run(&[go(url.as_str())]).await?.failure;
        let cause = failure.as_ref().map(Error::to_string).unwrap_or_default();
        let cause = cause.trim_start_matches("Navigation failed: ");
        let failed = || Error::failed(format!("cannot open {url}: {cause}"));
        match failure {
            Some(failure) if failure.kind() != ErrorKind::Failed => return Err(failure),
            Some(_) if cause.contains("ERR_ABORTED") => {
                let hint = "it may be a download, or a reply with no content";
                self.await_download()
                    .await?
                    .then_some(())
                    .ok_or_else(|| failed().with_hint(hint))?;
            }
            // An HTTP error without a body is reported like one with.
            Some(_) if !cause.contains(ARRIVED) && !cause.contains("ERR_HTTP_RESPONSE_CODE") => {
                return Err(failed());
            }
            _ => {}
        }
        self.settle(None).await?;
        Ok(self.finish())
    }

    /// Frees the main daemon of whatever the old page keeps it busy with.
    async fn make_way(&mut self) -> Result<()> {
        if self.record.blocked {
            self.answer_if_open(&DialogAnswer::Dismiss).await?;
        }
        let commands = [command(&["get", "cdp-url"]), list_tabs(), command(&["dialog", "status"])];
        let mut answered = self.limit.at_most(QUICK).bound(self.main.run(&commands)).await;
        if answered.is_err() && self.record.watching.is_some() {
            // A navigation to a server that never answers ends only when another one starts.
            self.limit.bound(self.watcher.attempt(command(&["dialog", "dismiss"]), QUICK)).await?;
            self.limit.bound(self.watcher.attempt(go("about:blank"), QUICK)).await?;
            answered = self.limit.at_most(QUICK * 3).bound(self.main.run(&commands)).await;
        }
        self.limit.sleep(Duration::ZERO).await?;
        let Ok(replies) = answered else { return Err(self.lose("it stopped responding").await) };
        let values = replies.map(|replies| replies.values).unwrap_or_default();
        self.check_identity(values.first()).await?;
        if let [_, tabs, dialog] = &values[..] {
            self.take_tabs(tabs).await;
            if dialog["hasDialog"] == true {
                self.answer_if_open(&DialogAnswer::Dismiss).await?;
            }
        }
        if !self.outcome.closed_dialogs.is_empty() {
            self.run(&[eval("0")]).await?;
        }
        match self.outcome.dialog {
            Some(_) => Err(self.lose("it kept opening dialogs").await),
            None => Ok(()),
        }
    }

    async fn await_download(&mut self) -> Result<bool> {
        for tick in 0..100 {
            self.outcome.downloads.extend(collect_downloads(&self.slot));
            if !self.outcome.downloads.is_empty() {
                return Ok(true);
            }
            if tick >= 20 && !downloads::is_under_way(&self.slot) {
                return Ok(false);
            }
            self.limit.sleep(Duration::from_millis(50)).await?;
        }
        self.outcome.notes.push(downloads::UNDER_WAY.into());
        Ok(true)
    }

    pub(crate) async fn back(&mut self) -> Result<Outcome> {
        self.look(Vec::new()).await?;
        let before = self.state.clone();
        // agent-browser's own `back` always takes half a second, and succeeds with nowhere to go.
        self.act(vec![eval(scripts::BACK)], Pause::Short).await?;
        for _ in 0..10 {
            let has_moved = self.state.document != before.document || self.state.url != before.url;
            if has_moved || self.state.traversed || self.outcome.dialog.is_some() {
                return Ok(self.finish());
            }
            self.limit.sleep(Duration::from_millis(50)).await?;
            self.settle(None).await?;
        }
        Err(Error::failed("this tab has no earlier page")
            .with_hint("if a link opened it, return with `browser tabs ID`"))
    }

    pub(super) async fn check_policy(&self, url: &str) -> Result<()> {
        // Pages make these themselves, and they reach no host.
        let is_inert =
            ["about:", "blob:", "data:", "chrome-error:"].iter().any(|s| url.starts_with(s));
        match Url::parse(url) {
            Ok(url) if !is_inert && self.record.approved != self.approval(&url) => {
                self.limit.bound(self.settings.policy.check(&url, self.record.is_remote)).await?
            }
            _ => Ok(()),
        }
    }

    /// Leaves a page that the policy refuses, before anything is read from it.
    pub(super) async fn approve(&mut self, url: &str) -> Result<()> {
        match self.check_policy(url).await {
            Err(refusal) if refusal.kind() == ErrorKind::Usage => {
                forget_snapshots(&self.slot);
                let clear = [command(&["console", "--clear"]), command(&["errors", "--clear"])];
                self.run(&[go("about:blank")]).await?;
                self.run(&clear).await?;
                let led = Error::usage(format!("the page led elsewhere and was left: {refusal}"));
                Err(refusal.hint().into_iter().fold(led, Error::with_hint))
            }
            checked => checked.map(|()| {
                if let Ok(url) = Url::parse(url) {
                    self.record.approved = self.approval(&url);
                }
            }),
        }
    }

    /// Spares a look-up on every command while the host and the policy stay the same.
    fn approval(&self, url: &Url) -> String {
        let policy = &self.settings.policy;
        let rules = (policy.allow_file_urls, policy.allow_private_urls, &policy.blocklist);
        store::digest(&format!("{} {:?} {rules:?}", url.scheme(), url.host_str()))
    }
}
