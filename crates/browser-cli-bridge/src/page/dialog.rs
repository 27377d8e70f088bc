//! Dialogs: noticing them while a command is blocked, and answering them.

use std::pin::pin;
use std::time::Duration;

use serde_json::Value;

use super::{Page, list_tabs};
use crate::driver::{Channel, Command, Driver, command};
use crate::error::Result;
use crate::{Dialog, DialogPolicy, Error, ErrorKind, Outcome};

/// How long a command runs before each look for a dialog that may be holding it up.
const WATCH_INTERVAL: Duration = Duration::from_millis(250);
pub(super) const QUICK: Duration = Duration::from_secs(3);
/// Past this many in one call, dialogs are left open, so that a loop of alerts ends the call.
const MAX_ANSWERED: usize = 20;

/// What to do with a dialog.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum DialogAnswer {
    /// Press OK, leaving a prompt's text as it is.
    Accept,
    /// Give a prompt this text, and press OK.
    Reply(String),
    /// Press Cancel.
    Dismiss,
}

pub(super) fn is_in_the_way(failure: &Error) -> bool {
    let text = failure.to_string();
    text.starts_with("A JavaScript ") && text.contains(" dialog is blocking the page")
}

fn status() -> Command {
    command(&["dialog", "status"])
}

impl<'a> Page<'a> {
    fn driver(&self, channel: Channel) -> &Driver<'a> {
        if channel == Channel::Main { &self.main } else { &self.watcher }
    }

    /// agent-browser's account of the open dialog.
    async fn open_dialog(&self, channel: Channel) -> Option<Value> {
        if channel == Channel::Watcher && self.record.watching.is_none() {
            return None;
        }
        self.driver(channel)
            .attempt(status(), QUICK)
            .await
            .filter(|found| found["hasDialog"] == true)
    }

    /// Waits for `work` on the main daemon. `None` if it is held up by a dialog that stays open.
    pub(super) async fn watch<T>(&mut self, work: impl Future<Output = T>) -> Result<Option<T>> {
        let limit = self.limit.clone();
        let mut work = pin!(limit.bound(work));
        loop {
            let look = async {
                tokio::time::sleep(WATCH_INTERVAL).await;
                self.open_dialog(Channel::Watcher).await
            };
            let found = tokio::select! {
                biased;
                done = &mut work => return done.map(Some),
                found = look => found,
            };
            if let Some(found) = found
                && !self.handle_dialog(Channel::Watcher, &found).await?
            {
                return Ok(None);
            }
        }
    }

    /// Deals with the dialog for which a command was refused. False if it stays open.
    pub(super) async fn clear_dialog(&mut self) -> Result<bool> {
        match self.limit.bound(self.open_dialog(Channel::Main)).await? {
            Some(found) => self.handle_dialog(Channel::Main, &found).await,
            None => Ok(true),
        }
    }

    /// If an earlier call left the main daemon blocked, finds out whether it still is.
    pub(super) async fn check_blocking_dialog(&mut self) -> Result<()> {
        if std::mem::take(&mut self.record.blocked)
            && let Some(found) = self.open_dialog(Channel::Watcher).await
        {
            self.handle_dialog(Channel::Watcher, &found).await?;
        }
        Ok(())
    }

    pub(super) fn refuse_under_dialog(&self) -> Result<()> {
        match &self.outcome.dialog {
            Some(dialog) => {
                Err(Error::failed(format!("{dialog} is open")).with_hint(Dialog::ADVICE))
            }
            None => Ok(()),
        }
    }

    /// Answers a dialog that leaves the caller nothing to decide. False if it stays open.
    async fn handle_dialog(&mut self, channel: Channel, found: &Value) -> Result<bool> {
        let answer = match (found["type"].as_str(), self.settings.dialogs) {
            _ if self.outcome.closed_dialogs.len() >= MAX_ANSWERED => None,
            (Some("alert" | "beforeunload"), _) | (_, DialogPolicy::Accept) => {
                Some(DialogAnswer::Accept)
            }
            (_, DialogPolicy::Dismiss) => Some(DialogAnswer::Dismiss),
            _ => None,
        };
        if let Some(answer) = answer {
            match self.send_answer(channel, found, &answer).await {
                // A dialog goes away with its page, answered or not.
                Err(error) if error.kind() == ErrorKind::Failed => {
                    if self.open_dialog(channel).await.is_none() {
                        return Ok(true);
                    }
                }
                sent => return sent.map(|()| true),
            }
        }
        self.outcome.dialog = Some(self.describe_dialog(found, None));
        self.record.blocked = channel == Channel::Watcher;
        // No script runs under a dialog, but the browser still knows where the tab is.
        let tabs = self.driver(channel).attempt(list_tabs(), QUICK).await.unwrap_or_default();
        let active = super::parse_tabs(&tabs).into_iter().find(|tab| tab.active);
        if let Some(tab) = active.filter(|tab| tab.url != self.state.url) {
            self.state = super::State { url: tab.url, ..super::State::default() };
        }
        Ok(false)
    }

    fn describe_dialog(&self, found: &Value, accepted: Option<bool>) -> Dialog {
        let message = self.redact(found["message"].as_str().unwrap_or_default());
        let kind = found["type"].as_str().unwrap_or("alert").into();
        Dialog { kind, message: message.chars().take(2000).collect(), accepted }
    }

    async fn send_answer(
        &mut self,
        channel: Channel,
        found: &Value,
        answer: &DialogAnswer,
    ) -> Result<()> {
        let words = match (answer, found["defaultPrompt"].as_str()) {
            (DialogAnswer::Dismiss, _) => vec!["dialog", "dismiss"],
            (DialogAnswer::Reply(text), _) => vec!["dialog", "accept", text],
            // Without text, a prompt would return an empty string in place of its default.
            (DialogAnswer::Accept, Some(default)) if !default.is_empty() => {
                vec!["dialog", "accept", default]
            }
            (DialogAnswer::Accept, _) => vec!["dialog", "accept"],
        };
        let commands = [command(&words)];
        self.limit.bound(self.driver(channel).run(&commands)).await??.into_values()?;
        let accepted = !matches!(answer, DialogAnswer::Dismiss);
        self.outcome.closed_dialogs.push(self.describe_dialog(found, Some(accepted)));
        self.outcome.dialog = None;
        self.record.blocked = false;
        Ok(())
    }

    /// Answers the dialog that is open, and says whether there was one.
    pub(super) async fn answer_if_open(&mut self, answer: &DialogAnswer) -> Result<bool> {
        // The main daemon finishes a click that a dialog cut short, so it answers if it is free.
        let channel = if self.record.blocked { Channel::Watcher } else { Channel::Main };
        for channel in [channel, Channel::Watcher] {
            if let Some(found) = self.limit.bound(self.open_dialog(channel)).await? {
                if matches!(answer, DialogAnswer::Reply(_)) && found["type"] != "prompt" {
                    let dialog = self.describe_dialog(&found, None);
                    return Err(Error::usage(format!("{dialog} takes no text")));
                }
                return self.send_answer(channel, &found, answer).await.map(|()| true);
            }
        }
        Ok(false)
    }

    pub(crate) async fn answer_dialog(&mut self, answer: &DialogAnswer) -> Result<Outcome> {
        if !self.answer_if_open(answer).await? {
            self.look(Vec::new()).await?;
            return Err(Error::failed("no dialog is open"));
        }
        self.limit.sleep(Duration::from_millis(50)).await?;
        self.settle(None).await?;
        Ok(self.finish())
    }
}
