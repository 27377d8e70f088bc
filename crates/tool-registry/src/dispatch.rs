//! Running a tool so that nothing it does can take the caller down.

use std::panic::AssertUnwindSafe;
use std::pin::pin;

use futures_util::FutureExt;

use crate::{Arguments, CallContext, Entry, ErrorKind, Registry, ToolError, ToolOutput, markers};

impl Registry {
    /// Calls a tool with `arguments` as they are. A panic, a passed deadline and a cancellation all
    /// come back as errors, and so do arguments that hold a `[REDACTED:NAME]`.
    pub async fn call(
        &self,
        name: &str,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<ToolOutput, ToolError> {
        run(&self.get(name)?, arguments, context).await
    }

    /// Like [`call`](Self::call), but first repairs what models get wrong ([`Schema::coerce`]), adds
    /// required defaults ([`Schema::fill_defaults`]), and refuses arguments that are still invalid
    /// ([`Schema::check`]).
    ///
    /// [`Schema::fill_defaults`]: crate::Schema::fill_defaults
    /// [`Schema::coerce`]: crate::Schema::coerce
    /// [`Schema::check`]: crate::Schema::check
    #[cfg(feature = "check")]
    pub async fn call_checked(
        &self,
        name: &str,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<ToolOutput, ToolError> {
        let entry = self.get(name)?;
        let schema = entry.spec().parameters();
        let arguments = schema.fill_defaults(schema.coerce(arguments));
        for warning in schema.check(entry.name(), &arguments)? {
            context.warn(warning);
        }
        run(&entry, arguments, context).await
    }
}

async fn run(
    entry: &Entry,
    arguments: Arguments,
    context: &CallContext,
) -> Result<ToolOutput, ToolError> {
    let name = entry.name();
    let interrupted =
        || ToolError::new(ErrorKind::Interrupted, format!("the call to '{name}' was cancelled"));
    if context.cancellation().is_cancelled() {
        return Err(interrupted());
    }
    if !context.allows_markers() {
        markers::refuse(name, &arguments)?;
    }
    let call =
        AssertUnwindSafe(async { entry.tool().call(arguments, context).await }).catch_unwind();
    // The panic's text is left out: nobody has redacted it.
    let mut call = pin!(call.map(|outcome| outcome.unwrap_or_else(|_| {
        Err(ToolError::new(ErrorKind::Failed, format!("the tool '{name}' crashed")))
    })));
    let deadline = async {
        match context.deadline() {
            Some(deadline) => tokio::time::sleep_until(deadline.into()).await,
            None => std::future::pending().await,
        }
    };
    let reason = tokio::select! {
        biased;
        outcome = &mut call => return outcome,
        () = context.cancellation().cancelled() => interrupted(),
        () = deadline => ToolError::new(ErrorKind::Timeout, format!("the tool '{name}' did not finish in time")),
    };
    tokio::time::timeout(entry.tool().cleanup_time(), call).await.unwrap_or(Err(reason))
}
