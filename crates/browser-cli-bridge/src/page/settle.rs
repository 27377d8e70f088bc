//! Acting, and then waiting briefly for what the action started.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::{Page, collect_downloads, downloads, forget_snapshots, list_tabs, scripts};
use crate::Error;
use crate::driver::{Command, command, eval};
use crate::error::Result;

const POLL_INTERVAL: Duration = Duration::from_millis(15);
const LONGEST: Duration = Duration::from_secs(15);

/// How long to let the page react before the first look at it.
#[derive(Clone, Copy)]
pub(super) enum Pause {
    None,
    /// Enough for the next frame; [`scripts::ARM`] tells of anything slower.
    Short,
    /// For an action in a frame, where no script of ours is listening.
    Long,
}

pub(super) fn was_cut_by_navigation(failure: &Error) -> bool {
    let text = failure.to_string();
    ["navigated or closed", "context was destroyed", "Cannot find context", "given id not found"]
        .iter()
        .any(|symptom| text.contains(symptom))
}

impl Page<'_> {
    /// Runs commands that change the page, once. Gives their results, or `None` if a dialog that
    /// they opened holds them up, or they closed the tab.
    pub(super) async fn act(
        &mut self,
        action: Vec<Command>,
        pause: Pause,
    ) -> Result<Option<Vec<Value>>> {
        self.refuse_in_another_tab()?;
        let count = action.len();
        let mut commands = vec![eval(scripts::ARM)];
        commands.extend(action);
        match pause {
            Pause::None => {}
            Pause::Short => commands.push(command(&["wait", "15"])),
            Pause::Long => commands.push(command(&["wait", "150"])),
        }
        commands.extend([eval(scripts::STATE), list_tabs()]);

        let mut replies = self.run(&commands).await?;
        if replies.values.len() <= count {
            if let Some(failure) = replies.failure {
                if !self.was_cut_by_closing(&failure).await? {
                    return Err(failure);
                }
                return self.settle(None).await.map(|()| None);
            }
            // Refused commands did not run; a blocked one did.
            return if self.record.blocked {
                Ok(None)
            } else {
                self.refuse_under_dialog().map(|()| None)
            };
        }
        let is_complete = replies.values.len() == commands.len();
        let first_look = is_complete.then(|| replies.values.split_off(commands.len() - 2));
        self.settle(first_look).await?;
        Ok(Some(replies.values.drain(1..=count).collect()))
    }

    /// `looked` holds the replies to [`scripts::STATE`] and the list of tabs, if they are at hand.
    pub(super) async fn settle(&mut self, mut looked: Option<Vec<Value>>) -> Result<()> {
        let first_document = self.state.document.clone();
        let (start, mut failures) = (Instant::now(), 0);
        let mut waiting = None;
        while self.outcome.dialog.is_none() {
            let values = match looked.take() {
                Some(values) => values,
                None => {
                    let replies = self.run(&[eval(scripts::STATE), list_tabs()]).await?;
                    if let Some(failure) = replies.failure {
                        failures += 1;
                        let has_moved = was_cut_by_navigation(&failure)
                            || self.was_cut_by_closing(&failure).await?;
                        if failures > 5 || !has_moved {
                            return Err(failure);
                        }
                    }
                    replies.values
                }
            };
            let [state, tabs] = &values[..] else { continue };
            if self.follow_tabs(tabs).await? {
                continue;
            }
            self.take_state(state).await?;
            if std::mem::take(&mut self.state.closing) && self.await_closing().await? {
                continue;
            }
            self.outcome.downloads.extend(collect_downloads(&self.slot));
            let Some(reason @ (patience, note)) =
                self.reason_to_wait(self.state.document != first_document)
            else {
                break;
            };
            let since = waiting
                .filter(|&(last, _)| last == reason)
                .map_or_else(Instant::now, |(_, since)| since);
            waiting = Some((reason, since));
            // A page that reloads itself would give ever new reasons.
            let is_out_of_time =
                start.elapsed() > LONGEST || self.limit.remaining() < Duration::from_millis(400);
            if since.elapsed() >= patience || is_out_of_time {
                self.outcome.notes.extend(note.map(String::from));
                break;
            }
            self.limit.sleep(POLL_INTERVAL.max(since.elapsed() / 10)).await?;
        }
        if !first_document.is_empty() && self.state.document != first_document {
            forget_snapshots(&self.slot);
        }
        Ok(())
    }

    /// For how long in all the page's state is worth waiting on, and what to say if it lasts.
    fn reason_to_wait(&self, is_new: bool) -> Option<(Duration, Option<&'static str>)> {
        let (state, outcome) = (&self.state, &self.outcome);
        let no_file_yet = outcome.downloads.is_empty();
        let (millis, note) =
            if downloads::is_under_way(&self.slot) && (state.downloading || state.leaving) {
                (5000, Some(downloads::UNDER_WAY))
            } else if is_new && !state.has_text {
                (10_000, Some("the page is still loading"))
            } else if is_new && state.ready != "complete" {
                (2000, Some("parts of the page are still loading"))
            } else if state.busy {
                (2000, Some("the page is still waiting for a request"))
            } else if state.downloading && self.record.backend != "local" {
                (0, Some("a download began; the file stays where that browser saves it"))
            } else if state.downloading && no_file_yet {
                (2000, Some("a download was asked for; a later command gives its path"))
            } else if state.opening || (outcome.new_tab.is_some() && state.url == "about:blank") {
                (1000, None)
            } else if state.leaving && no_file_yet {
                // Either the navigation is about to start, or it turns into a download.
                (500, None)
            } else {
                return None;
            };
        Some((Duration::from_millis(millis), note))
    }
}
