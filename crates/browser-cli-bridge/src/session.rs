//! What a caller can do with one session.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use futures_util::FutureExt;

use crate::error::Result;
use crate::limit::{Interrupt, Limit};
use crate::page::{self, Page, Start};
use crate::store::{Phase, Slot};
use crate::{
    ConsoleLog, DialogAnswer, Error, Evaluated, Image, Outcome, Screenshot, ScreenshotOptions,
    Scroll, Settings, SnapshotOptions, Tab, Typed, View, lifecycle,
};

/// A handle on one browser with its own cookies and tabs.
///
/// Calls on a session take turns, also across processes. A ref is written `@e7` or `e7`, and is
/// refused with [`ErrorKind::NotFound`](crate::ErrorKind::NotFound) once its element is gone or has
/// come to mean something else.
#[derive(Clone)]
pub struct Session {
    pub(crate) settings: Arc<Settings>,
    pub(crate) name: String,
    pub(crate) persist: bool,
    pub(crate) deadline: Option<Instant>,
    interrupt: Option<Interrupt>,
    on_warning: Option<Arc<dyn Fn(String) + Send + Sync>>,
}

impl Session {
    pub(crate) fn new(settings: Arc<Settings>, name: &str) -> Self {
        let name = name.into();
        Self { settings, name, persist: false, deadline: None, interrupt: None, on_warning: None }
    }

    /// Has the session load the logins saved under its name when it opens, and save them again.
    #[must_use]
    pub fn with_persist(mut self, persist: bool) -> Self {
        self.persist = persist;
        self
    }

    /// Ends calls on this handle at `deadline`, in place of [`Settings::command_timeout`].
    #[must_use]
    pub fn with_deadline(mut self, deadline: Instant) -> Self {
        self.deadline = Some(deadline);
        self
    }

    /// Ends calls on this handle when `signal` completes. Unlike dropping a call, this lets it
    /// release a cloud browser that it was opening.
    #[must_use]
    pub fn with_interrupt(mut self, signal: impl Future<Output = ()> + Send + 'static) -> Self {
        self.interrupt = Some(signal.boxed().shared());
        self
    }

    /// Tells `listener` of problems that do not fail a call, such as a fallback to the local browser.
    #[must_use]
    pub fn with_warnings(mut self, listener: impl Fn(String) + Send + Sync + 'static) -> Self {
        self.on_warning = Some(Arc::new(listener));
        self
    }

    /// Opens `url`, and starts the browser if need be. An HTTP error is no failure: see
    /// [`Outcome::status`].
    pub async fn navigate(&self, url: &str) -> Result<Outcome, Error> {
        self.call(page::navigate(self, url)).await
    }

    /// Goes back one page.
    pub async fn back(&self) -> Result<Outcome, Error> {
        self.call(async { self.page().await?.back().await }).await
    }

    /// Reads the page.
    pub async fn snapshot(&self, options: &SnapshotOptions) -> Result<View, Error> {
        // The session is free again while a model reads.
        let (view, _tree) = self.call(async { self.page().await?.snapshot(options).await }).await?;
        #[cfg(feature = "model")]
        if let Some(task) = &options.task
            && view.pages > 1
            && options.page.is_none()
            && !options.diff
        {
            return self.condense(view, &_tree, task).await;
        }
        Ok(view)
    }

    /// The lines of the page that hold `text`, in any case, with their refs and their place.
    pub async fn find(&self, text: &str) -> Result<View, Error> {
        self.call(async { self.page().await?.find(text).await }).await
    }

    /// Waits until the page shows `text`, at most until the deadline.
    pub async fn wait_for(&self, text: &str) -> Result<Outcome, Error> {
        self.call(async { self.page().await?.wait_for(text).await }).await
    }

    /// Clicks an element.
    pub async fn click(&self, reference: &str) -> Result<Outcome, Error> {
        self.call(async {
            let reference = page::parse_ref(reference)?;
            self.page().await?.click(reference).await
        })
        .await
    }

    /// Moves the pointer over an element.
    pub async fn hover(&self, reference: &str) -> Result<Outcome, Error> {
        self.call(async {
            let reference = page::parse_ref(reference)?;
            self.page().await?.hover(reference).await
        })
        .await
    }

    /// Replaces the content of an editable element. Dates and times are given as in ISO 8601.
    pub async fn type_text(&self, reference: &str, text: &str) -> Result<Typed, Error> {
        self.call(async {
            let reference = page::parse_ref(reference)?;
            self.page().await?.type_text(reference, text).await
        })
        .await
    }

    /// Chooses options of a `<select>`, by label or value.
    pub async fn select(&self, reference: &str, options: &[String]) -> Result<Outcome, Error> {
        self.call(async {
            let reference = page::parse_ref(reference)?;
            self.page().await?.select(reference, options).await
        })
        .await
    }

    /// Puts files into a file input.
    pub async fn upload(&self, reference: &str, files: &[PathBuf]) -> Result<Outcome, Error> {
        self.call(async {
            let reference = page::parse_ref(reference)?;
            self.page().await?.upload(reference, files).await
        })
        .await
    }

    /// Presses a key, such as `Enter`, `a` or `Control+a`.
    pub async fn press(&self, key: &str) -> Result<Outcome, Error> {
        self.call(async {
            let key = page::parse_key(key)?;
            self.page().await?.press(&key).await
        })
        .await
    }

    /// Scrolls the page.
    pub async fn scroll(&self, to: Scroll) -> Result<Outcome, Error> {
        self.call(async { self.page().await?.scroll(to).await }).await
    }

    /// Answers the open dialog.
    pub async fn answer_dialog(&self, answer: &DialogAnswer) -> Result<Outcome, Error> {
        self.call(async { self.page().await?.answer_dialog(answer).await }).await
    }

    /// Lists the tabs, after making `switch_to` the active one.
    pub async fn tabs(&self, switch_to: Option<&str>) -> Result<Vec<Tab>, Error> {
        self.call(async { self.page().await?.tabs(switch_to).await }).await
    }

    /// Runs JavaScript in the top document and gives its last value. Top-level `await`, `return` and
    /// `const` work; names declared with `const` and `let` end with the script.
    pub async fn evaluate(&self, script: &str) -> Result<Evaluated, Error> {
        self.call(async { Page::attach(self, Start::IfFree).await?.evaluate(script).await }).await
    }

    /// Reads the console, and then empties it if `clear` is set.
    pub async fn console(&self, clear: bool) -> Result<ConsoleLog, Error> {
        self.call(async { self.page().await?.console(clear).await }).await
    }

    /// The images of the top document, except those given as `data:` URLs.
    pub async fn images(&self) -> Result<Vec<Image>, Error> {
        self.call(async { self.page().await?.images().await }).await
    }

    /// Saves a picture of the page in the state folder, where it is kept for a day.
    pub async fn screenshot(&self, options: &ScreenshotOptions) -> Result<Screenshot, Error> {
        self.call(async { self.page().await?.screenshot(options).await }).await
    }

    /// Ends the browser, and says whether one was open. Downloads and saved logins stay.
    pub async fn close(&self) -> Result<bool, Error> {
        self.sweep().await;
        self.call(self.close_alone()).await
    }

    pub(crate) async fn close_alone(&self) -> Result<bool> {
        let slot = Slot::take(&self.settings, &self.name, &self.limit()).await?;
        let Some(mut record) = slot.load() else { return Ok(false) };
        let released = lifecycle::shut_down(&slot, &mut record).await;
        slot.forget();
        released.map(|()| !matches!(record.phase, Phase::Lost(_)))
    }

    pub(crate) async fn sweep(&self) {
        for failure in lifecycle::sweep(&self.settings).await {
            self.warn(failure.to_string());
        }
    }

    pub(crate) fn limit(&self) -> Limit {
        let usual = || Limit::after(self.settings.command_timeout).deadline;
        let deadline = self.deadline.map_or_else(usual, Into::into);
        Limit { deadline, interrupt: self.interrupt.clone() }
    }

    pub(crate) fn warn(&self, message: String) {
        if let Some(listener) = &self.on_warning {
            listener(self.settings.redactor.redact(&message).into_owned());
        }
    }

    async fn page(&self) -> Result<Page<'_>> {
        Page::attach(self, Start::Never).await
    }

    async fn call<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        // Boxed, or each caller's future would hold a copy of this large one.
        Box::pin(work).await.map_err(|error| error.redacted(&self.settings.redactor))
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("name", &self.name).finish_non_exhaustive()
    }
}
