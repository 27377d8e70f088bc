//! A script, and what runs it.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use hermes_tool_registry::{Arguments, Attachments, CallContext, Dispatcher, JsonText};
use tokio::sync::Semaphore;

use crate::run::Run;
use crate::{Failure, Limits};

/// Each may take its limit of memory.
pub(crate) const MAX_SCRIPTS: usize = 16;

pub(crate) type LogListener = Arc<dyn Fn(&str) + Send + Sync>;

/// JavaScript, with top-level `await` and `return`.
#[derive(Clone)]
pub struct Script {
    pub(crate) source: String,
    pub(crate) args: Arguments,
    pub(crate) on_log: Option<LogListener>,
}

impl Script {
    /// A script without arguments. It may start with `#!`.
    pub fn new(source: impl Into<String>) -> Self {
        Self { source: source.into(), args: Arguments::new(), on_log: None }
    }

    /// Sets what the script finds in `args`.
    #[must_use]
    pub fn with_args(mut self, args: Arguments) -> Self {
        self.args = args;
        self
    }

    /// Tells `listener` of each `console.log` as it happens. It must not block.
    #[must_use]
    pub fn with_log(mut self, listener: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.on_log = Some(Arc::new(listener));
        self
    }
}

impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Script").finish_non_exhaustive()
    }
}

/// What a script gave.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Output {
    /// What it returned, unless that was `undefined`.
    pub value: Option<JsonText>,
    /// One entry for each `console.log`.
    pub logs: Vec<String>,
    /// The first warnings of its calls.
    pub warnings: Vec<String>,
}

impl Output {
    /// The value: text as it is, and anything else as JSON.
    pub fn to_text(&self) -> String {
        let text = |value: &JsonText| {
            value.as_slice().text().unwrap_or(value.as_str().into()).into_owned()
        };
        self.value.as_ref().map(text).unwrap_or_default()
    }
}

/// Runs scripts within limits, up to 16 at once. Clones share that count.
#[derive(Debug, Clone)]
pub struct Runner {
    pub(crate) limits: Limits,
    pub(crate) attachments: Attachments,
    pub(crate) program: Option<(PathBuf, Vec<String>)>,
    pub(crate) slots: Arc<Semaphore>,
}

impl Runner {
    /// A script is given the images in a result as paths in `attachments`.
    pub fn new(limits: Limits, attachments: Attachments) -> Self {
        Self { limits, attachments, program: None, slots: Arc::new(Semaphore::new(MAX_SCRIPTS)) }
    }

    /// Runs each script in a process of its own, which calls [`run_engine`](crate::run_engine).
    ///
    /// Without this a script has a thread. Its caller gets the error on time in either case, but only
    /// a process can be ended in the middle of a built-in function, such as the `join` of a huge array.
    #[must_use]
    pub fn with_engine_program(mut self, program: PathBuf, arguments: Vec<String>) -> Self {
        self.program = Some((program, arguments));
        self
    }

    /// Runs `script` on `tools`, which may be a [`Registry`](hermes_tool_registry::Registry). The
    /// deadline of `context` is for the whole script, and each call keeps its tool's own.
    pub async fn run(
        &self,
        script: Script,
        tools: &dyn Dispatcher,
        context: &CallContext,
    ) -> Result<Output, Box<Failure>> {
        Run::new(self, tools, context).perform(script).await
    }
}
