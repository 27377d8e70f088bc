//! One call's hold on a session: attaching to it, and running commands past dialogs.

mod act;
mod console;
mod date;
mod dialog;
mod downloads;
mod forms;
mod keys;
mod navigate;
mod read;
mod screenshot;
mod scripts;
mod settle;
mod tabs;
mod target;
mod typing;

use std::time::{Duration, SystemTime};

use serde::Deserialize;
use serde_json::Value;
use url::Url;

pub use act::Scroll;
pub use dialog::DialogAnswer;
pub(crate) use downloads::collect_downloads;
pub(crate) use keys::parse_key;
pub(crate) use navigate::navigate;
pub use read::SnapshotOptions;
pub use screenshot::ScreenshotOptions;
pub(crate) use tabs::{list_tabs, parse_tabs};
pub(crate) use target::{forget_snapshots, parse_ref};

use crate::driver::{Channel, Command, Driver, Replies, command, eval};
use crate::error::Result;
use crate::limit::Limit;
use crate::store::{self, Phase, Record, Slot};
use crate::{Backend, Error, ErrorKind, Outcome, Session, Settings, Tab, lifecycle};

const CRASHED: &str = "it crashed or stopped responding";

/// When a call may start the session's browser.
#[derive(Clone, Copy)]
pub(crate) enum Start<'a> {
    /// It needs a page. Only a browser that the user runs has one already.
    Never,
    /// A blank page will do, if that costs no money and hides no loss.
    IfFree,
    /// It is about to open this address.
    For(&'a Url),
}

/// What [`scripts::STATE`] reports.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct State {
    /// Differs for every document that is loaded.
    document: String,
    url: String,
    /// The address that was asked for, which Chrome's error page does not have as its own.
    requested: String,
    title: String,
    status: u16,
    ready: String,
    has_text: bool,
    focus_in_frame: bool,
    /// The rest tell what the last action started.
    busy: bool,
    leaving: bool,
    opening: bool,
    downloading: bool,
    traversed: bool,
    closing: bool,
    typed: Option<String>,
}

pub(crate) struct Page<'a> {
    settings: &'a Settings,
    limit: Limit,
    slot: Slot<'a>,
    record: Record,
    main: Driver<'a>,
    watcher: Driver<'a>,
    state: State,
    tabs: Vec<Tab>,
    outcome: Outcome,
}

impl<'a> Page<'a> {
    pub(crate) async fn attach(session: &'a Session, start: Start<'_>) -> Result<Self> {
        let (settings, limit) = (&*session.settings, session.limit());
        let slot = Slot::take(settings, &session.name, &limit).await?;
        session.sweep().await;
        let mut record = slot.load();
        if let Some(dead) = &mut record
            && let Some(cause) = lifecycle::cause_of_death(dead)
        {
            if let Err(unreleased) = lifecycle::bury(&slot, dead, cause.clone()).await {
                session.warn(unreleased.to_string());
            }
            if !matches!(start, Start::For(_)) {
                return Err(Error::lost(&cause));
            }
            session.warn(format!("starting a new browser: {cause}"));
            record = None;
        }
        let record = match record {
            Some(record) => {
                check_options(session, &record, start)?;
                record
            }
            None => {
                let url = match (start, settings.backends.choose()?.backend) {
                    (Start::For(url), _) => Some(url),
                    (_, Backend::Cdp(_)) | (Start::IfFree, Backend::Local) => None,
                    _ => return Err(no_page(&session.name)),
                };
                lifecycle::open((session, &limit), &slot, url).await?
            }
        };
        Ok(Self {
            main: Driver::new(settings, &record, Channel::Main),
            watcher: Driver::new(settings, &record, Channel::Watcher),
            settings,
            limit,
            slot,
            record,
            state: State::default(),
            tabs: Vec::new(),
            outcome: Outcome::default(),
        })
    }

    /// Makes sure that this is still the same browser and an allowed page, and runs `commands` in
    /// the same go. They must change nothing, since they run before the verdict.
    async fn look(&mut self, commands: Vec<Command>) -> Result<Replies> {
        self.look_with(eval(scripts::STATE), commands).await
    }

    /// Like `look`, with another script that ends as [`scripts::STATE`] does.
    async fn look_with(&mut self, state: Command, commands: Vec<Command>) -> Result<Replies> {
        self.check_blocking_dialog().await?;
        let first = [command(&["get", "cdp-url"]), list_tabs(), state];
        let commands = [&first, &commands[..]].concat();
        let mut tries = 0;
        loop {
            self.refuse_under_dialog()?;
            let crash = await_crash(self.record.watching.as_ref().map(|_| self.watcher.clone()));
            let replies = tokio::select! {
                biased;
                replies = self.run(&commands) => Some(replies?),
                () = crash => None,
            };
            let is_mute = |replies: &Replies| {
                let is_unanswered = |failure: &Error| failure.kind() == ErrorKind::OutcomeUnknown;
                replies.values.len() < first.len()
                    && replies.failure.as_ref().is_some_and(is_unanswered)
            };
            let Some(mut replies) = replies.filter(|replies| !is_mute(replies)) else {
                return Err(self.lose(CRASHED).await);
            };
            self.refuse_under_dialog()?;
            self.check_identity(replies.values.first()).await?;
            tries += 1;
            if tries < 4 && replies.failure.as_ref().is_some_and(settle::was_cut_by_navigation) {
                continue;
            }
            if let [_, tabs, state, ..] = &replies.values[..] {
                self.take_tabs(tabs).await;
                self.take_state(state).await?;
                replies.values.drain(..first.len());
                return Ok(replies);
            }
            return Err(replies.failure.unwrap_or(Error::failed("the page cannot be read")));
        }
    }

    /// agent-browser replaces a dead browser without a word. Its address gives that away.
    async fn check_identity(&mut self, reply: Option<&Value>) -> Result<()> {
        let address = reply.and_then(|reply| reply["cdpUrl"].as_str());
        if address.is_some_and(|address| self.record.phase == Phase::Open(store::digest(address))) {
            return Ok(());
        }
        Err(self.lose("the browser crashed or was closed").await)
    }

    async fn lose(&mut self, cause: &str) -> Error {
        // A release that fails is kept, and the next command reports it.
        let _ = lifecycle::bury(&self.slot, &mut self.record, cause.into()).await;
        Error::lost(cause)
    }

    /// Runs commands on the main daemon up to the first failure, or up to a dialog that is the
    /// caller's to answer, which is then in `self.outcome`.
    async fn run(&mut self, commands: &[Command]) -> Result<Replies> {
        let mut all = Replies::default();
        loop {
            let main = self.main.clone();
            let replies = match self.watch(main.run(&commands[all.values.len()..])).await? {
                None => return Ok(all),
                Some(Err(error)) if error.kind() == ErrorKind::Connection => {
                    return Err(self
                        .lose(&format!("the browser cannot be reached: {error}"))
                        .await);
                }
                Some(replies) => replies?,
            };
            all.values.extend(replies.values);
            match replies.failure {
                // The command was refused, not run, so it can be sent again.
                Some(failure) if dialog::is_in_the_way(&failure) => {
                    if !self.clear_dialog().await? {
                        return Ok(all);
                    }
                }
                Some(failure) if failure.kind() == ErrorKind::Lost => {
                    return Err(self.lose(CRASHED).await);
                }
                failure => return Ok(Replies { failure, ..all }),
            }
        }
    }

    /// The results of commands that must all succeed.
    async fn ask(&mut self, commands: &[Command]) -> Result<Vec<Value>> {
        let replies = self.run(commands).await?;
        self.refuse_under_dialog()?;
        replies.into_values()
    }

    async fn take_state(&mut self, reply: &Value) -> Result<()> {
        self.state = State::deserialize(&reply["result"]).unwrap_or_default();
        self.approve(&self.state.url.clone()).await
    }

    fn redact(&self, text: &str) -> String {
        self.settings.printer().redact(text).into_owned()
    }

    /// Where the page is, with all that has happened since the call began.
    fn finish(&mut self) -> Outcome {
        let mut outcome = std::mem::take(&mut self.outcome);
        outcome.notes.extend(self.take_tab_news());
        let mut url = &self.state.url;
        if url.starts_with("chrome-error:") {
            if !self.state.requested.is_empty() {
                url = &self.state.requested;
            }
            outcome.notes.push("the page failed to load".into());
        }
        outcome.url = self.redact(url).chars().take(2000).collect();
        outcome.title = self.redact(&self.state.title).chars().take(300).collect();
        outcome.status = Some(self.state.status).filter(|status| *status > 0);
        outcome.downloads.extend(collect_downloads(&self.slot));
        outcome
    }
}

impl Drop for Page<'_> {
    fn drop(&mut self) {
        self.record.last_used = SystemTime::now();
        // At worst the session expires early.
        let _ = self.slot.save(&self.record);
    }
}

/// Returns if the tab's renderer has died. Scripts and snapshots would wait half a minute for it,
/// but input is refused at once; and turning the wheel by nothing is input that changes nothing.
async fn await_crash(watcher: Option<Driver<'_>>) {
    let Some(watcher) = watcher else { return std::future::pending().await };
    // Twice, so that a change of renderer in a navigation does not count.
    for pause in [2000, 500] {
        tokio::time::sleep(Duration::from_millis(pause)).await;
        let failure = watcher
            .run(&[command(&["mouse", "wheel", "0"])])
            .await
            .ok()
            .and_then(|replies| replies.failure);
        if !failure.is_some_and(|failure| failure.to_string().contains("Internal error")) {
            return std::future::pending().await;
        }
    }
}

/// Options that apply when a session opens cannot be ignored in silence later.
fn check_options(session: &Session, record: &Record, start: Start<'_>) -> Result<()> {
    let name = &session.name;
    if session.persist && !record.persist {
        return Err(Error::usage(format!("session '{name}' is already open without --persist"))
            .with_hint("run `browser close` first"));
    }
    if let Start::For(_) = start {
        let chosen = session.settings.backends.choose()?.backend;
        if chosen.name() != record.chosen {
            session.warn(format!(
                "session '{name}' still runs on {}; close it to use {}",
                record.backend,
                chosen.name()
            ));
        }
    }
    Ok(())
}

fn no_page(name: &str) -> Error {
    Error::failed(format!("no page is open in browser session '{name}'"))
        .with_hint("open one with `browser navigate URL`")
}
