//! Waiting briefly for what an action or a new page has started.
//!
//! Each round looks at the browser's events and asks the page, and names the weightiest reason to
//! wait. A reason has a time of its own, after which it is given up, with a note if the caller
//! should know. The wait ends when no reason is left.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json;

use super::Page;
use super::documents::{Document, Handle};
use super::failure::{Failure, Step, unless_left};
use crate::state::TabState;
use crate::{Data, Difference};

/// A page that reloads itself would give ever new reasons.
const LONGEST: Duration = Duration::from_secs(15);
/// The time that a page needs to do something with an answer.
const AFTER_ANSWER: Duration = Duration::from_millis(40);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Reason {
    Navigating,
    Leaving,
    TabOpening,
    TabClosing,
    DownloadAskedFor,
    Downloading,
    Empty,
    AlmostEmpty,
    Loading,
    Request,
    Timer,
    Animation,
    Changing,
}

impl Reason {
    /// How long it is worth waiting on, and what to say if it lasts.
    fn timeout(self) -> (Duration, Option<&'static str>) {
        let (milliseconds, note) = match self {
            Self::Navigating => (15_000, Some("the next page has not answered yet")),
            Self::Leaving => (500, None),
            Self::TabOpening | Self::TabClosing => (2000, None),
            Self::DownloadAskedFor => {
                (2000, Some("a download was asked for; a later command gives its path"))
            }
            Self::Downloading => {
                (5000, Some("a download is under way; a later command gives its path"))
            }
            Self::Empty => (10_000, Some("the page is still loading")),
            Self::AlmostEmpty => (3000, None),
            Self::Loading => (2000, Some("parts of the page are still loading")),
            Self::Request => (2000, Some("the page is still waiting for a request")),
            Self::Timer | Self::Animation => (700, None),
            Self::Changing => (500, None),
        };
        (Duration::from_millis(milliseconds), note)
    }
}

/// As in `js/isolated/activity.js`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Activity {
    is_downloading: bool,
    is_loaded: bool,
    content: Content,
    is_closing: bool,
    is_changing: bool,
    is_animating: bool,
    has_timers: bool,
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Content {
    None,
    Little,
    Some,
}

/// What an action was done in.
pub(super) struct Scene {
    pub(super) document: Arc<Document>,
    pub(super) target: Option<Handle>,
    /// Whether the page was still before. On one that never is, change says nothing.
    pub(super) was_calm: bool,
}

impl Scene {
    pub(super) fn top(&self) -> Arc<Document> {
        let outer = |inner: &Arc<Document>| inner.parent.as_ref().map(|(parent, _)| parent.clone());
        std::iter::successors(Some(self.document.clone()), outer)
            .last()
            .unwrap_or(self.document.clone())
    }
}

fn awaits_request(tab: &TabState, since: Instant) -> bool {
    let mut started = tab.requests.values().filter(|own| own.is_awaited && own.started >= since);
    started.any(|own| own.answered.is_none_or(|at| at.elapsed() < AFTER_ANSWER))
}

impl Page<'_> {
    /// Waits after an action, and gives what it changed.
    pub(super) async fn conclude(&mut self, scene: &Scene) -> Step<Data> {
        self.settle(Some(scene)).await?;
        Ok(self.changes_in(scene).await?.map_or(Data::None, Data::Acted))
    }

    /// `None` if the tab shows another document by now.
    pub(super) async fn changes_in(&mut self, scene: &Scene) -> Step<Option<Difference>> {
        let top = scene.top();
        if self.defers_changes || !self.shows(&top) {
            return Ok(None);
        }
        let time = self.remaining().saturating_sub(Duration::from_millis(100));
        let target = scene.target.map(|target| target.reference);
        match tokio::time::timeout(time, self.difference(top, target)).await {
            Ok(Err(Failure::Protocol(_))) | Err(_) => Ok(Some(Difference { trees: None, target })),
            Ok(difference) => unless_left(difference),
        }
    }

    /// Whether this is the tab's document, and no other is on its way.
    pub(super) fn shows(&self, top: &Document) -> bool {
        let state = &mut *self.browser.state();
        let context = state.frames.get(&top.frame).and_then(|frame| frame.context.as_ref());
        context.is_some_and(|own| own.unique_id == top.context.unique_id)
            && state
                .tab(self.tab)
                .is_some_and(|tab| tab.target == top.frame && tab.navigation.is_none())
    }

    /// Before a snapshot: waits for a page that has only just come and shows nothing yet.
    pub(super) async fn await_start(&mut self) -> Step<()> {
        let (timeout, note) = Reason::Empty.timeout();
        let mut is_first = true;
        while let Some(loaded_at) = self.look(|tab| tab.loaded_at)?
            && loaded_at.elapsed() < 2 * timeout
            && self
                .reasons_in_page(None, Some(loaded_at), &mut is_first)
                .await?
                .contains(&Reason::Empty)
        {
            if self.started.elapsed() > timeout || self.remaining() < Duration::from_secs(1) {
                self.outcome.notes.extend(note.map(String::from));
                break;
            }
            self.pause(Duration::from_millis(30)).await?;
        }
        Ok(())
    }

    pub(super) async fn settle(&mut self, scene: Option<&Scene>) -> Step<()> {
        let (start, first_tab) = (Instant::now(), self.tab);
        let since = self.acted_at.unwrap_or(start);
        let (mut waited, mut is_first, mut wants_download) = (Vec::new(), true, false);
        loop {
            if !self.follow_active_tab(first_tab) {
                return Ok(());
            }
            self.leave_if_refused().await?;
            let mut reasons = self.reasons_in_browser(since, wants_download);
            // While another document is on its way, the browser holds back all calls to the page.
            if !reasons.contains(&Reason::Navigating) {
                let loaded_at =
                    self.look(|tab| tab.loaded_at.filter(|at| *at >= since)).ok().flatten();
                let own = self.reasons_in_page(scene, loaded_at, &mut is_first).await?;
                wants_download |= own.contains(&Reason::DownloadAskedFor);
                reasons = self.reasons_in_browser(since, wants_download);
                reasons
                    .extend(own.into_iter().filter(|reason| *reason != Reason::DownloadAskedFor));
            }
            for reason in &reasons {
                if waited.iter().all(|(known, _)| known != reason) {
                    waited.push((*reason, Instant::now()));
                }
            }
            let is_worth_it = |reason: &Reason| {
                let is_restless = scene.is_some_and(|scene| !scene.was_calm);
                let timeout = match reason {
                    Reason::Changing if is_restless => Duration::from_millis(100),
                    _ => reason.timeout().0,
                };
                waited.iter().any(|(known, from)| known == reason && from.elapsed() < timeout)
            };
            let is_out_of_time =
                start.elapsed() > LONGEST || self.remaining() < Duration::from_millis(400);
            if is_out_of_time || !reasons.iter().any(is_worth_it) {
                let note = reasons.iter().find_map(|reason| reason.timeout().1);
                self.outcome.notes.extend(note.map(String::from));
                return self.leave_if_refused().await;
            }
            self.pause(
                (start.elapsed() / 10).clamp(Duration::from_millis(3), Duration::from_millis(50)),
            )
            .await?;
        }
    }

    /// Moves on to a tab that has opened, or back from one that has closed. False if none is left.
    fn follow_active_tab(&mut self, first_tab: u32) -> bool {
        let state = &mut *self.browser.state();
        let Some(active) = state.active else { return false };
        if active != self.tab {
            self.tab = active;
            // Numbers rise, so a higher one than any that the caller knew has just opened.
            let is_new = active > first_tab && state.tab(first_tab).is_some();
            self.outcome.new_tab = is_new.then(|| format!("t{active}"));
            if is_new || active == first_tab {
                state.told = Some(active);
            }
        }
        true
    }

    fn reasons_in_browser(&self, since: Instant, wants_download: bool) -> Vec<Reason> {
        let state = &mut *self.browser.state();
        let has_download = state.downloads.count > self.downloads;
        let (is_downloading, expects_tab) = (state.downloads.is_running(), state.expects_tab);
        let has_moved_on = state.active != Some(self.tab);
        let Some(tab) = state.tab(self.tab) else { return vec![Reason::TabClosing] };
        let is_blank_popup =
            self.outcome.new_tab.is_some() && tab.loaded_at.is_none() && !has_download;
        // A request for a document that came to nothing may be about to become a download.
        let was_aborted = tab.aborted_at.is_some_and(|at| at >= since) && !has_download;
        let reasons = [
            (Reason::Navigating, tab.navigation.is_some()),
            (Reason::TabOpening, has_moved_on || expects_tab.is_some_and(|at| at >= since)),
            (
                Reason::Leaving,
                is_blank_popup || was_aborted || tab.leaving_since.is_some_and(|at| at >= since),
            ),
            (Reason::DownloadAskedFor, wants_download && !has_download),
            (Reason::Downloading, has_download && is_downloading),
            (Reason::Request, awaits_request(tab, since)),
        ];
        reasons.into_iter().filter_map(|(reason, holds)| holds.then_some(reason)).collect()
    }

    /// `loaded_at` is given for a page that is new.
    async fn reasons_in_page(
        &mut self,
        scene: Option<&Scene>,
        loaded_at: Option<Instant>,
        is_first: &mut bool,
    ) -> Step<Vec<Reason>> {
        let request =
            json!({"isFirst": std::mem::take(is_first), "isNewPage": loaded_at.is_some()});
        let (browser, tab) = (self.browser, self.tab);
        let asking = async {
            let top = self.top().await?;
            let mut all = vec![self.call::<Activity>(&top, "activity", &request).await?];
            if let Some(frame) =
                scene.map(|scene| &scene.document).filter(|own| own.parent.is_some())
            {
                all.extend(unless_left(self.call(frame, "activity", &request).await)?);
            }
            Ok(all)
        };
        let navigation = browser.until(|state| state.tab(tab)?.navigation.as_ref().map(drop));
        let activities = tokio::select! {
            asked = asking => unless_left(asked)?,
            () = navigation => None,
        };
        let Some(activities) = activities else { return Ok(vec![Reason::Changing]) };
        let is_expecting =
            |since| self.look(|tab| tab.has_socket || awaits_request(tab, since)).unwrap_or(false);
        let reasons = activities.iter().flat_map(|own| {
            let is_starting =
                loaded_at.is_some_and(|at| !own.is_loaded || own.has_timers || is_expecting(at));
            [
                (Reason::TabClosing, own.is_closing),
                (Reason::DownloadAskedFor, own.is_downloading),
                (Reason::Empty, is_starting && own.content == Content::None),
                (Reason::Loading, loaded_at.is_some() && !own.is_loaded),
                (
                    Reason::AlmostEmpty,
                    is_starting && own.is_loaded && own.content == Content::Little,
                ),
                (Reason::Timer, own.has_timers),
                (Reason::Animation, own.is_animating),
                (Reason::Changing, own.is_changing),
            ]
        });
        Ok(reasons.filter_map(|(reason, holds)| holds.then_some(reason)).collect())
    }
}
