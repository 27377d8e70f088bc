//! What a call knows about its caller.

use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

/// Who calls, until when, and where news of the call should go. Cheap to clone.
#[derive(Clone, Default)]
pub struct CallContext {
    session: Option<Arc<str>>,
    task: Option<Arc<str>>,
    deadline: Option<Instant>,
    remote: bool,
    logs: bool,
    allows_markers: bool,
    cancellation: Cancellation,
    listener: Option<Arc<dyn Fn(Event) + Send + Sync>>,
    extensions: Vec<Arc<dyn Any + Send + Sync>>,
}

impl CallContext {
    /// A local caller that sets no deadline, so each tool's own applies.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the session, for tools that keep state between calls, such as the browser's.
    #[must_use]
    pub fn with_session(mut self, session: &str) -> Self {
        self.session = Some(session.into());
        self
    }

    /// Says what the caller is trying to do, so that a tool can leave out what does not matter.
    #[must_use]
    pub fn with_task(mut self, task: &str) -> Self {
        self.task = Some(task.into());
        self
    }

    /// Sets the deadline to `timeout` from now.
    #[must_use]
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.deadline = tokio::time::Instant::now().into_std().checked_add(timeout);
        self
    }

    /// Takes the deadline away, so that each tool's own applies.
    #[must_use]
    pub fn without_deadline(mut self) -> Self {
        self.deadline = None;
        self
    }

    /// Marks the caller as a model or client that must not name files on this machine.
    #[must_use]
    pub fn with_remote_caller(mut self) -> Self {
        self.remote = true;
        self
    }

    /// Asks for [`Event::Log`], which tools need not produce otherwise.
    #[must_use]
    pub fn with_logs(mut self) -> Self {
        self.logs = true;
        self
    }

    /// Lets the arguments hold `[REDACTED:NAME]`. Otherwise a registry refuses such a call, which
    /// would put the marker where the secret was.
    #[must_use]
    pub fn with_markers_allowed(mut self) -> Self {
        self.allows_markers = true;
        self
    }

    /// Lets `cancellation` end the call.
    #[must_use]
    pub fn with_cancellation(mut self, cancellation: Cancellation) -> Self {
        self.cancellation = cancellation;
        self
    }

    /// Sends progress to `listener`, and all other events where they went before.
    #[must_use]
    pub fn with_progress(self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        let others = self.listener.clone();
        self.with_listener(move |event| match (event, &others) {
            (Event::Progress(progress), _) => listener(progress),
            (event, Some(others)) => others(event),
            (_, None) => {}
        })
    }

    /// Sends progress and warnings to `listener`, which must not block.
    #[must_use]
    pub fn with_listener(mut self, listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        self.listener = Some(Arc::new(listener));
        self
    }

    /// Attaches a value that only some tools look for, by its type.
    #[must_use]
    pub fn with_extension(mut self, value: impl Any + Send + Sync) -> Self {
        self.extensions.push(Arc::new(value));
        self
    }

    /// The session that the caller named.
    pub fn session(&self) -> Option<&str> {
        self.session.as_deref()
    }

    /// What the caller is trying to do.
    pub fn task(&self) -> Option<&str> {
        self.task.as_deref()
    }

    /// When the caller stops waiting.
    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    /// Whether the caller must not name files on this machine.
    pub fn is_remote(&self) -> bool {
        self.remote
    }

    /// Whether the listener wants [`Event::Log`].
    pub fn wants_logs(&self) -> bool {
        self.logs
    }

    /// Whether arguments may hold what stands for a hidden secret.
    pub fn allows_markers(&self) -> bool {
        self.allows_markers
    }

    /// The signal that the caller has given up.
    pub fn cancellation(&self) -> &Cancellation {
        &self.cancellation
    }

    /// The value of type `T` that was attached last.
    pub fn extension<T: Any>(&self) -> Option<&T> {
        self.extensions.iter().rev().find_map(|value| value.downcast_ref())
    }

    /// Tells the listener, if there is one.
    pub fn emit(&self, event: Event) {
        if let Some(listener) = &self.listener {
            listener(event);
        }
    }

    /// Emits [`Event::Warning`].
    pub fn warn(&self, message: impl Into<String>) {
        self.emit(Event::Warning(message.into()));
    }

    /// Emits [`Event::Question`].
    pub fn show_question(&self, text: impl Into<String>, accepted: bool) {
        self.emit(Event::Question { text: text.into(), accepted });
    }
}

impl fmt::Debug for CallContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CallContext")
            .field("session", &self.session)
            .field("deadline", &self.deadline)
            .finish_non_exhaustive()
    }
}

/// News from a call that is still running. Its text is already redacted.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// The work has advanced.
    Progress(Progress),
    /// Something went wrong that did not fail the call.
    Warning(String),
    /// Something that the user should see, such as the use of their model.
    Notice(String),
    /// A question that was answered without asking the user, who must see it in any case.
    #[non_exhaustive]
    Question {
        /// Who asked what, and what became of it.
        text: String,
        /// Whether the answer was yes.
        accepted: bool,
    },
    /// Detail for debugging.
    Log(String),
}

/// How far a call has come.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// Units done so far.
    pub done: f64,
    /// Units in all, if known.
    pub total: Option<f64>,
    /// What is being done.
    pub message: Option<String>,
}

impl Progress {
    /// `done` units out of `total`.
    pub fn new(done: f64, total: Option<f64>, message: Option<String>) -> Self {
        Self { done, total, message }
    }
}

/// A signal that stays set once any clone has set it.
#[derive(Debug, Clone, Default)]
pub struct Cancellation(CancellationToken);

impl Cancellation {
    /// A signal that is not set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the signal.
    pub fn cancel(&self) {
        self.0.cancel();
    }

    /// Whether the signal is set.
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }

    /// Waits until the signal is set.
    pub async fn cancelled(&self) {
        self.0.cancelled().await;
    }
}
