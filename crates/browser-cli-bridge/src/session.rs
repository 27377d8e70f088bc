//! What a caller can do with one session.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use futures_util::FutureExt;
use hermes_browser_cdp::{Command, Data, Reply, Target, parse_url};
use hermes_browser_snapshot::{Printer, Secrets};
use serde_json::Value;

use crate::call::{Call, Start, unexpected};
use crate::error::Result;
use crate::limit::{Interrupt, Limit};
use crate::store::{self, LockedSession, Phase};
use crate::{
    ConsoleLog, DialogAnswer, Error, ErrorKind, Evaluated, Image, Outcome, Screenshot,
    ScreenshotOptions, Secret, Settings, SnapshotOptions, Tab, Typed, View, shutdown,
};

const SCROLL_PIXELS: i32 = 500;

/// Where to scroll. It parses from `up`, `down` or a ref.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scroll {
    /// Most of a screen up.
    Up,
    /// Most of a screen down.
    Down,
    /// To the element with this number in its ref.
    To(u32),
}

impl std::str::FromStr for Scroll {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "up" => Ok(Self::Up),
            "down" => Ok(Self::Down),
            other => parse_ref(other).map(Self::To).map_err(|_| {
                Error::usage("cannot scroll that way")
                    .with_hint("give up, down, or a ref such as @e4")
            }),
        }
    }
}

pub(crate) fn parse_ref(text: &str) -> Result<u32> {
    let number = text.trim().trim_start_matches('@').strip_prefix('e');
    let digits = number.filter(|number| number.bytes().all(|byte| byte.is_ascii_digit()));
    digits.and_then(|digits| digits.parse().ok()).ok_or_else(|| {
        Error::usage(format!("{text:?} is not a ref"))
            .with_hint("a ref looks like @e4; a snapshot shows them")
    })
}

/// A handle on one browser with its own cookies and tabs.
///
/// Calls on a session take turns, also across processes. A ref is written `@e7` or `e7`, and is
/// refused with [`ErrorKind::NotFound`] once its element is gone or has
/// come to mean something else.
#[derive(Clone)]
pub struct Session {
    pub(crate) settings: Arc<Settings>,
    pub(crate) name: String,
    pub(crate) persist: bool,
    pub(crate) deadline: Option<Instant>,
    force: bool,
    /// As the holder last told them, to hide in errors and in what is echoed.
    secrets: Arc<Mutex<Secrets>>,
    interrupt: Option<Interrupt>,
    on_warning: Option<Arc<dyn Fn(String) + Send + Sync>>,
}

impl Session {
    pub(crate) fn new(settings: Arc<Settings>, name: &str) -> Self {
        let name = name.into();
        Self {
            settings,
            name,
            persist: false,
            deadline: None,
            force: false,
            secrets: Arc::default(),
            interrupt: None,
            on_warning: None,
        }
    }

    /// Has the session load the logins saved under its name when it opens, and save them again.
    #[must_use]
    pub fn with_persist(mut self, persist: bool) -> Self {
        self.persist = persist;
        self
    }

    /// Has calls on this handle act on a ref's element whatever that says now, and replace a value
    /// that is only partly shown.
    #[must_use]
    pub fn with_force(mut self, force: bool) -> Self {
        self.force = force;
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
        self.call(async {
            let url = parse_url(url)?;
            let attempt = async || {
                Call::begin(self, Start::For(&url))
                    .await?
                    .run(Command::Navigate(url.to_string()))
                    .await
            };
            match attempt().await {
                Err(error) if error.kind() == ErrorKind::Lost => attempt().await,
                reply => reply,
            }
        })
        .await
        .map(|reply| reply.outcome)
    }

    /// Goes back one page.
    pub async fn back(&self) -> Result<Outcome, Error> {
        self.act(Ok(Command::Back)).await
    }

    /// Reads the page.
    pub async fn snapshot(&self, options: &SnapshotOptions) -> Result<View, Error> {
        // The session is free again while a model reads.
        let (view, _tree) = self.call(async { self.begin().await?.view(options).await }).await?;
        #[cfg(feature = "model")]
        if let Some(task) = &options.task
            && view.pages > 1
            && options.page.is_none()
            && !options.diff
        {
            return self.condense(view, (&_tree, &self.secrets()), task).await;
        }
        Ok(view)
    }

    /// The lines of the page that hold `text`, in any case, with their refs and their place.
    pub async fn find(&self, text: &str) -> Result<View, Error> {
        self.call(async { self.begin().await?.find(text).await }).await
    }

    /// Waits until [`find`](Self::find) would find `text`, at most until the deadline.
    pub async fn wait_for(&self, text: &str) -> Result<Outcome, Error> {
        self.call(async { self.begin().await?.wait_for(text).await }).await
    }

    /// Clicks an element.
    pub async fn click(&self, reference: &str) -> Result<Outcome, Error> {
        self.act(self.target(reference).map(Command::Click)).await
    }

    /// Moves the pointer over an element.
    pub async fn hover(&self, reference: &str) -> Result<Outcome, Error> {
        self.act(self.target(reference).map(Command::Hover)).await
    }

    /// Replaces the content of an editable element. Dates and times are given as in ISO 8601.
    pub async fn type_text(&self, reference: &str, text: &str) -> Result<Typed, Error> {
        self.enter(reference, text, false).await
    }

    /// Like [`type_text`](Self::type_text). If `text` is one line, no later call on this session
    /// gives it back, as is the case for what is typed into a password field.
    pub async fn type_secret(&self, reference: &str, text: &str) -> Result<Typed, Error> {
        self.enter(reference, text, true).await
    }

    async fn enter(&self, reference: &str, text: &str, is_secret: bool) -> Result<Typed> {
        let command = self.target(reference).map(|target| Command::Type {
            target,
            text: Secret::new(text),
            is_secret,
        });
        let Reply { outcome, data, .. } = self.run(command).await?;
        Ok(Typed { is_password: matches!(data, Data::Typed { is_password: true, .. }), outcome })
    }

    /// Chooses options of a `<select>`, by label or value.
    pub async fn select(&self, reference: &str, options: &[String]) -> Result<Outcome, Error> {
        if options.is_empty() {
            return Err(Error::usage("name at least one option to select"));
        }
        self.act(self.target(reference).map(|target| Command::Select(target, options.into()))).await
    }

    /// Puts files into a file input, or into the chooser that the element opens.
    pub async fn upload(&self, reference: &str, files: &[PathBuf]) -> Result<Outcome, Error> {
        if files.is_empty() {
            return Err(Error::usage("name at least one file to upload"));
        }
        let files = files.iter().map(|path| readable(&self.settings.current_dir.join(path)));
        self.act(
            self.target(reference)
                .and_then(|target| Ok(Command::Upload(target, files.collect::<Result<_>>()?))),
        )
        .await
    }

    /// Presses a key, such as `Enter`, `a` or `Control+a`.
    pub async fn press(&self, key: &str) -> Result<Outcome, Error> {
        self.act(key.parse().map(Command::Press).map_err(Error)).await
    }

    /// Scrolls what a wheel would, or to an element.
    pub async fn scroll(&self, to: Scroll) -> Result<Outcome, Error> {
        self.act(Ok(match to {
            Scroll::Up => Command::ScrollBy(-SCROLL_PIXELS),
            Scroll::Down => Command::ScrollBy(SCROLL_PIXELS),
            Scroll::To(reference) => Command::ScrollTo(Target::new(reference, self.force)),
        }))
        .await
    }

    /// Answers the open dialog.
    pub async fn answer_dialog(&self, answer: &DialogAnswer) -> Result<Outcome, Error> {
        self.act(Ok(Command::Answer(answer.clone()))).await
    }

    /// Lists the tabs, after making `switch_to` the active one.
    pub async fn tabs(&self, switch_to: Option<&str>) -> Result<Vec<Tab>, Error> {
        let Data::Tabs(mut tabs) =
            self.run(Ok(Command::Tabs(switch_to.map(String::from)))).await?.data
        else {
            return Err(unexpected());
        };
        self.with_printer(|printer| {
            for tab in &mut tabs {
                (tab.url, tab.title) =
                    (printer.redact_address(&tab.url).into(), printer.redact(&tab.title).into());
            }
        });
        Ok(tabs)
    }

    /// Runs JavaScript in the top document and gives its last value. Top-level `await`, `return` and
    /// `const` work; names declared with `const` and `let` end with the script.
    pub async fn evaluate(&self, script: &str) -> Result<Evaluated, Error> {
        if !self.settings.allow_scripts {
            return Err(Error::usage(
                "scripts are not allowed in the page, since browser.restrict_evaluate is set",
            )
            .with_hint(
                "read the page with `browser snapshot`, or set browser.allow_unsafe_evaluate",
            ));
        }
        let command = Command::Evaluate(script.into());
        let reply =
            self.call(async { Call::begin(self, Start::IfFree).await?.run(command).await }).await?;
        let Data::Value { json, navigated } = reply.data else { return Err(unexpected()) };
        let mut value = json.map(|text| serde_json::from_str(&text).unwrap_or(Value::String(text)));
        if let Some(value) = &mut value {
            self.secrets().hide_in_json(value);
            if self.settings.redact_pages {
                self.settings.redactor.redact_json(value);
            }
        }
        Ok(Evaluated { value, navigated, outcome: reply.outcome })
    }

    /// Reads the console, and then empties it if `clear` is set.
    pub async fn console(&self, clear: bool) -> Result<ConsoleLog, Error> {
        let Data::Log(mut log) = self.run(Ok(Command::Console { clear })).await?.data else {
            return Err(unexpected());
        };
        self.with_printer(|printer| {
            for text in
                log.messages.iter_mut().map(|message| &mut message.text).chain(&mut log.errors)
            {
                *text = printer.redact(text).into();
            }
        });
        Ok(log)
    }

    /// The images of the page, except those given as `data:` URLs.
    pub async fn images(&self) -> Result<Vec<Image>, Error> {
        let Data::Images(mut images) = self.run(Ok(Command::Images)).await?.data else {
            return Err(unexpected());
        };
        self.with_printer(|printer| {
            for image in &mut images {
                (image.src, image.alt) =
                    (printer.redact_address(&image.src).into(), printer.redact(&image.alt).into());
            }
        });
        Ok(images)
    }

    /// Saves a picture of the page in the state folder, where it is kept for a day.
    pub async fn screenshot(&self, options: &ScreenshotOptions) -> Result<Screenshot, Error> {
        let folder = store::folder(&self.settings, "screenshots");
        self.call(async { self.begin().await?.screenshot(options, &folder).await }).await
    }

    /// Ends the browser, and says whether one was open. Downloads and saved logins stay. A download
    /// that this cuts off is told to the listener of [`with_warnings`](Self::with_warnings).
    pub async fn close(&self) -> Result<bool, Error> {
        // First, so that the sweep does not end this session without a word.
        let closed = self.call(self.close_alone()).await;
        if closed.is_ok() {
            self.sweep().await;
        }
        closed
    }

    pub(crate) async fn close_alone(&self) -> Result<bool> {
        let locked = LockedSession::take(&self.settings, &self.name, &self.limit()).await?;
        let Some(mut record) = locked.load() else { return Ok(false) };
        let released = shutdown::shut_down(&locked, &mut record, |note| self.warn(note)).await;
        locked.forget();
        released.map(|()| !matches!(record.phase, Phase::Lost(_)))
    }

    pub(crate) async fn sweep(&self) {
        for failure in shutdown::sweep(&self.settings).await {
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

    pub(crate) fn remember(&self, secrets: &Secrets) {
        self.secrets.lock().unwrap_or_else(PoisonError::into_inner).clone_from(secrets);
    }

    fn secrets(&self) -> Secrets {
        self.secrets.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The caller's own text, to be shown in a result.
    #[cfg(feature = "tools")]
    pub(crate) fn echo(&self, text: &str) -> String {
        self.settings.redactor.redact(&self.secrets().hide_in_field(text)).into()
    }

    fn with_printer(&self, print: impl FnOnce(Printer<'_>)) {
        let redactor = self.settings.redact_pages.then_some(&self.settings.redactor);
        print(Printer::default().with_redactor(redactor).with_secrets(&self.secrets()));
    }

    fn target(&self, reference: &str) -> Result<Target> {
        Ok(Target::new(parse_ref(reference)?, self.force))
    }

    async fn begin(&self) -> Result<Call<'_>> {
        Call::begin(self, Start::Never).await
    }

    async fn run(&self, command: Result<Command>) -> Result<Reply> {
        self.call(async {
            let command = command?;
            self.begin().await?.run(command).await
        })
        .await
    }

    async fn act(&self, command: Result<Command>) -> Result<Outcome> {
        Ok(self.run(command).await?.outcome)
    }

    async fn call<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        // Boxed, or each caller's future would hold a copy of this large one.
        Box::pin(work).await.map_err(|error| {
            let secrets = self.secrets();
            error
                .rewritten(|text| secrets.hide_in_text(text).into())
                .redacted(&self.settings.redactor)
        })
    }
}

/// The browser takes a path that leads nowhere, and sends an empty file.
fn readable(path: &Path) -> Result<PathBuf> {
    let unusable = |cause: &dyn fmt::Display| {
        Error::usage(format!("cannot upload {}: {cause}", path.display()))
    };
    if !path.metadata().map_err(|cause| unusable(&cause))?.is_file() {
        return Err(unusable(&"it is not a file"));
    }
    std::fs::File::open(path)
        .and_then(|_| std::path::absolute(path))
        .map_err(|cause| unusable(&cause))
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("name", &self.name).finish_non_exhaustive()
    }
}
