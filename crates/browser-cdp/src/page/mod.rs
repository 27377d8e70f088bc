//! One command on the active tab: the checks before it, and the report after it.

mod discovery;
mod documents;
mod drag;
mod evaluate;
mod extract;
mod failure;
mod fill;
mod forms;
mod input;
mod locate;
mod navigate;
mod pointer;
mod read;
mod requests;
mod screenshot;
mod settle;
mod storage;
mod tabs;
mod typing;

use std::sync::Arc;
use std::time::{Duration, Instant};

use hermes_browser_snapshot::excerpt;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use self::documents::Documents;
use self::failure::{Failure, Step, Subject};
pub(crate) use self::tabs::open_tab;
use crate::browser::Browser;
use crate::connection::Pending;
use crate::error::Result;
use crate::state::{State, TabState};
use crate::{Command, Data, Error, ErrorKind, Outcome, Reply};

/// How long a target may take to become visible, enabled and still.
const TIME_TO_BE_READY: Duration = Duration::from_secs(2);

// The target of these two may be hidden: a file input, or a list that a widget stands in for.
const UPLOAD: &str = "upload to";
const SELECT: &str = "select in";

struct Page<'a> {
    browser: &'a Arc<Browser>,
    documents: &'a mut Documents,
    started: Instant,
    deadline: Instant,
    /// The tab that is being acted on or read.
    tab: u32,
    /// When input first went to the page. From then on, a failure cannot say that nothing ran.
    acted_at: Option<Instant>,
    /// How many downloads had begun before this command.
    downloads: usize,
    outcome: Outcome,
    /// What a failure would be about.
    subject: Option<Subject>,
    /// The targets that `fill` has set so far.
    filled: Vec<String>,
    /// Set while a command takes several steps, whose changes are reported together.
    defers_changes: bool,
}

pub(crate) async fn run(
    browser: &Arc<Browser>,
    documents: &mut Documents,
    command: Command,
    timeout: Duration,
) -> Result<Reply> {
    let (started, timeout) = (Instant::now(), timeout.min(Duration::from_secs(365 * 24 * 3600)));
    let (tab, downloads) = {
        let state = browser.state();
        documents.drop_those_gone(&state);
        documents.command += 1;
        (state.active.unwrap_or_default(), state.downloads.count)
    };
    let (deadline, outcome) = (started + timeout, Outcome::default());
    let mut page = Page {
        browser,
        documents,
        started,
        deadline,
        tab,
        acted_at: None,
        downloads,
        outcome,
        subject: None,
        filled: Vec::new(),
        defers_changes: false,
    };
    let work = async {
        let data = match page.perform(&command).await {
            // An action that opens a dialog has done all that it can until that is answered.
            Err(Failure::Dialog) if page.acted_at.is_some() => Data::None,
            performed => performed?,
        };
        page.check_guarded()?;
        // These are shown without an outcome, so the news waits for a command that has one.
        let is_bare = matches!(
            data,
            Data::Tabs(_)
                | Data::Log(_)
                | Data::Images(_)
                | Data::Requests { .. }
                | Data::Storage(_)
        );
        Ok(Reply { outcome: if is_bare { Outcome::default() } else { page.report().await? }, data })
    };
    let mut error = match tokio::time::timeout(timeout, Box::pin(work)).await {
        Ok(Ok(reply)) => return Ok(reply),
        Ok(Err(failure)) => page.explain(failure),
        Err(_) => page.give_up(&command).await,
    };
    if let Command::Fill(_) = command {
        let filled = if page.filled.is_empty() { "none".into() } else { page.filled.join(", ") };
        error.message += &format!("\nfields that were set: {filled}");
    }
    Err(error)
}

impl Page<'_> {
    fn check_guarded(&self) -> Step<()> {
        self.browser.state().unguarded.clone().map_or(Ok(()), |error| Err(error.into()))
    }

    async fn perform(&mut self, command: &Command) -> Step<Data> {
        self.check_guarded()?;
        match command {
            Command::Navigate(url) => return self.navigate(url).await.map(|()| Data::None),
            Command::Tabs(change) => return self.tabs(change.as_ref()).await.map(Data::Tabs),
            Command::Answer(answer) => return self.answer(answer).await,
            _ => self.check_tab(command.is_action()).await?,
        }
        match command {
            Command::Back => self.go(-1).await,
            Command::Forward => self.go(1).await,
            Command::Reload { force } => self.reload(*force).await,
            Command::Read(reading) => self.read(reading).await,
            Command::Extract(target, extraction) => {
                self.extract(target.as_ref(), *extraction).await
            }
            Command::Has(target) => self.has(target, false).await.map(Data::Found),
            Command::HasEnabled(target) => self.has(target, true).await.map(Data::Found),
            Command::Idle => self.await_idle().await,
            Command::Click(target, click) => {
                self.on("click", target, async |page, at| page.click(at, click).await).await
            }
            Command::Hover(target) => self.on("hover over", target, Self::hover).await,
            Command::Drag(from, to) => self.drag(from, to).await,
            Command::Type(target, typing) => {
                self.on("type into", target, async |page, at| page.type_text(at, typing).await)
                    .await
            }
            Command::Fill(fields) => self.fill(fields).await,
            Command::Select(target, options) => {
                self.on(SELECT, target, async |page, at| page.select(at, options).await).await
            }
            Command::Upload(target, files) => {
                self.on(UPLOAD, target, async |page, at| page.upload(at, files).await).await
            }
            Command::Press(chord) => self.press(chord).await,
            Command::PressOn(target, chord) => {
                self.on("press a key on", target, async |page, at| {
                    page.press_on_element(at, chord).await
                })
                .await
            }
            Command::ScrollBy(None, distance) => self.scroll_page(*distance).await,
            Command::ScrollBy(Some(target), distance) => {
                self.on("scroll in", target, async |page, at| page.scroll_in(at, *distance).await)
                    .await
            }
            Command::ScrollTo(target) => self.on("scroll to", target, Self::scroll_to).await,
            Command::Resize(width, height) => self.resize((*width, *height)).await,
            Command::Evaluate(source, within) => self.evaluate(source, within.as_ref()).await,
            Command::Console { clear } => self.console(*clear),
            Command::Requests(id) => self.requests(*id).await,
            Command::Images => self.images().await,
            Command::Screenshot { full, annotate, within } => {
                self.screenshot(*full, *annotate, within.as_ref()).await
            }
            Command::Pdf => self.pdf().await,
            Command::SaveStorage => self.save_storage().await,
            Command::LoadStorage(state) => self.load_storage(state).await,
            Command::Status | Command::Navigate(_) | Command::Tabs(_) | Command::Answer(_) => {
                Ok(Data::None)
            }
        }
    }

    /// Makes sure that the tab is alive, allowed, and for an action, the one that the caller means.
    async fn check_tab(&mut self, is_action: bool) -> Step<()> {
        {
            let state = &mut *self.browser.state();
            if let Some(failure) = self.obstacle(state) {
                return Err(failure);
            }
            if state.active.is_none() {
                state.told = None;
                let error = Error::failed("the session's tab was closed");
                return Err(error.with_hint("open a page with `browser navigate URL`").into());
            }
            if let Some(news) = is_action.then(|| state.take_tab_news()).flatten() {
                let hint = "take a snapshot, and repeat the command if it suits that tab";
                return Err(Error::failed(format!("nothing was done, since {news}"))
                    .with_hint(hint)
                    .into());
            }
        }
        self.leave_if_refused().await
    }

    /// What keeps the page from answering.
    fn obstacle(&self, state: &mut State) -> Option<Failure> {
        if state.is_disconnected {
            Some(Failure::Lost("the browser crashed or was closed"))
        } else if state.tab(self.tab).is_some_and(|tab| tab.is_crashed) {
            Some(Failure::Lost("it crashed"))
        } else {
            state.dialogs.front().map(|_| Failure::Dialog)
        }
    }

    /// Waits for `work`, unless a dialog or a crash means that it will not finish.
    async fn wait<T>(&self, work: impl Future<Output = T>) -> Step<T> {
        tokio::select! {
            biased;
            failure = self.browser.until(|state| self.obstacle(state)) => Err(failure),
            done = work => Ok(done),
        }
    }

    async fn pause(&self, time: Duration) -> Step<()> {
        self.wait(tokio::time::sleep(time)).await
    }

    async fn reply<T: DeserializeOwned>(&self, pending: Pending) -> Step<T> {
        Ok(self.wait(pending.reply()).await??)
    }

    async fn done(&self, pending: Pending) -> Step<()> {
        Ok(self.wait(pending.done()).await??)
    }

    fn look<T>(&self, look: impl FnOnce(&mut TabState) -> T) -> Step<T> {
        self.browser.state().tab(self.tab).map(look).ok_or(Failure::Left)
    }

    /// Sends a command to the tab.
    fn send(&self, method: &str, params: Value) -> Step<Pending> {
        let session = self.look(|tab| tab.session.clone())?.ok_or(Failure::Left)?;
        Ok(self.browser.send(&session, method, params))
    }

    fn remaining(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    fn begin_action(&mut self) {
        self.acted_at.get_or_insert_with(Instant::now);
    }

    fn note(&mut self, note: impl Into<String>) {
        self.outcome.notes.push(note.into());
    }

    /// Brings the tab's title up to date, if the page answers.
    async fn ask_for_facts(&mut self) -> Step<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Facts {
            title: String,
            is_pdf: bool,
        }
        // While another document is on its way, the browser holds back all calls to the page.
        if self.look(|tab| tab.navigation.is_none()).unwrap_or(false) {
            let asked = async {
                let top = self.top().await?;
                self.call::<Facts>(&top, "facts", ()).await
            };
            match tokio::time::timeout(Duration::from_secs(1), asked).await {
                Ok(Ok(facts)) => {
                    self.look(|tab| tab.title = facts.title)?;
                    if facts.is_pdf {
                        self.note("this is a PDF in that browser's viewer; the local browser saves one as a file");
                    }
                }
                Ok(Err(lost @ Failure::Lost(_))) => return Err(lost),
                _ => {}
            }
        }
        Ok(())
    }

    /// Where the page is, with all that has happened since the caller last heard.
    async fn report(&mut self) -> Step<Outcome> {
        self.ask_for_facts().await?;
        let state = &mut *self.browser.state();
        let mut outcome = std::mem::take(&mut self.outcome);
        outcome.prepend(std::mem::take(&mut state.news));
        outcome.notes.extend(state.take_tab_news());
        outcome.dialog = state.dialogs.front().map(|open| open.dialog.clone());
        let Some(tab) = state.active_tab() else { return Ok(outcome) };
        (outcome.url, outcome.status) = (tab.url.clone(), tab.status);
        outcome.title = excerpt(&tab.title, 300).into();
        let (target, cause) = (tab.target.clone(), tab.load_error.clone());
        if state.frames.get(&target).is_some_and(|frame| frame.has_failed) {
            // A status says why already.
            let cause = cause.filter(|cause| !cause.is_empty() && outcome.status.is_none());
            outcome.notes.push(format!(
                "the page failed to load{}",
                cause.map_or(String::new(), |c| format!(": {c}"))
            ));
        }
        Ok(outcome)
    }

    /// Leaves the tab usable after the deadline has passed.
    async fn give_up(&mut self, command: &Command) -> Error {
        match command {
            Command::Navigate(_) => drop(self.send("Page.stopLoading", serde_json::json!({}))),
            Command::Drag(..) => {
                // Or the button would stay down.
                drop(self.send("Input.cancelDragging", serde_json::json!({})));
                drop(self.mouse(
                    pointer::Mouse::Release(1),
                    Default::default(),
                    &Default::default(),
                ));
            }
            Command::Evaluate(..) => {
                self.free_main_thread(Duration::from_millis(300)).await;
                return Error::new(ErrorKind::Timeout, "the script did not finish in time");
            }
            _ => {}
        }
        Error::timeout()
    }
}
