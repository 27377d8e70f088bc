//! The handle on a session, and what all its calls share.

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use futures_util::FutureExt;
use hermes_browser_cdp::{Command, Outcome, Reply, Target};

use crate::call::{Call, Start};
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::shutdown;
use crate::store::{LockedSession, Phase};

/// A handle on one browser with its own cookies and tabs. Calls on it take turns, also across
/// processes.
///
/// A target is written as a [`Target`] parses: `@e7`, `text=Sign Up`, `label=Email`,
/// `role=button:Save`, `css=SELECTOR`, `X,Y` or `@e7:X,Y`. A ref whose element is gone or has come to
/// mean something else is refused with [`NotFound`](crate::ErrorKind::NotFound), and so is a selector
/// that matches no element or several.
#[derive(Clone)]
pub struct Session {
    pub(crate) caller: Caller,
    pub(super) force: bool,
}

impl Session {
    pub(crate) fn new(settings: Arc<Settings>, name: &str) -> Self {
        Self { caller: Caller::new(settings, name), force: false }
    }

    /// Has the session load the logins saved under its name when it opens, and save them again.
    #[must_use]
    pub fn with_persist(mut self, persist: bool) -> Self {
        self.caller.persist = persist;
        self
    }

    /// Has calls on this handle act on a ref's element whatever that says now, replace or read
    /// content that is only partly shown, and reload the answer to a form.
    #[must_use]
    pub fn with_force(mut self, force: bool) -> Self {
        self.force = force;
        self
    }

    /// Ends calls on this handle at `deadline`, in place of [`Settings::command_timeout`].
    #[must_use]
    pub fn with_deadline(mut self, deadline: Instant) -> Self {
        self.caller.deadline = Some(deadline);
        self
    }

    /// Ends calls on this handle when `signal` completes. Unlike dropping a call, this lets it
    /// release a cloud browser that it was opening.
    #[must_use]
    pub fn with_interrupt(mut self, signal: impl Future<Output = ()> + Send + 'static) -> Self {
        self.caller.interrupt = Some(signal.boxed().shared());
        self
    }

    /// Tells `listener` of problems that do not fail a call, such as a fallback to the local browser.
    #[must_use]
    pub fn with_warnings(mut self, listener: impl Fn(String) + Send + Sync + 'static) -> Self {
        self.caller.on_warning = Some(Arc::new(listener));
        self
    }

    /// Ends the browser, and says whether one was open. Downloads and saved logins stay. A download
    /// that this cuts off is told to the listener of [`with_warnings`](Self::with_warnings).
    pub async fn close(&self) -> Result<bool, Error> {
        // First, so that the sweep does not end this session without a word.
        let closed = self.call(self.close_alone()).await;
        if closed.is_ok() {
            shutdown::sweep_for(&self.caller).await;
        }
        closed
    }

    pub(crate) async fn close_alone(&self) -> Result<bool> {
        let caller = &self.caller;
        let locked = LockedSession::take(&caller.settings, &caller.name, &caller.limit()).await?;
        let Some(mut record) = locked.load() else { return Ok(false) };
        let released = shutdown::shut_down(&locked, &mut record, |note| caller.warn(note)).await;
        locked.forget();
        released.map(|()| !matches!(record.phase, Phase::Lost(_)))
    }

    /// The caller's own text, to be shown in a result.
    #[cfg(feature = "tools")]
    pub(crate) fn echo(&self, text: &str) -> String {
        self.caller.settings.redactor.redact(&self.caller.secrets().hide_in_field(text)).into()
    }

    pub(super) fn target(&self, text: &str) -> Result<Target> {
        let mut target: Target = text.parse()?;
        target.force = self.force;
        Ok(target)
    }

    pub(super) fn optional(&self, target: Option<&str>) -> Result<Option<Target>> {
        target.map(|text| self.target(text)).transpose()
    }

    pub(super) async fn begin(&self) -> Result<Call<'_>> {
        Call::begin(&self.caller, Start::Never).await
    }

    pub(super) async fn run(&self, command: Result<Command>) -> Result<Reply> {
        self.call(async {
            let command = command?;
            self.begin().await?.run(command).await
        })
        .await
    }

    pub(super) async fn act(&self, command: Result<Command>) -> Result<Outcome> {
        Ok(self.run(command).await?.outcome)
    }

    pub(super) async fn call<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        // Boxed, or each caller's future would hold a copy of this large one.
        Box::pin(work).await.map_err(|error| {
            let secrets = self.caller.secrets();
            error
                .rewritten(|text| secrets.hide_in_text(text).into())
                .redacted(&self.caller.settings.redactor)
        })
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("name", &self.caller.name).finish_non_exhaustive()
    }
}
