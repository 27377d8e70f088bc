//! The browser as tools, with Hermes Agent's names, parameters and result keys.

mod args;
mod calls;
mod report;
mod specs;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use hermes_tool_registry::{
    self as registry, Arguments, CallContext, Content, Registry, Tool, ToolError, ToolOutput,
    ToolSpec,
};

use self::specs::Action;
use crate::{Browser, DriverKind, Error, ErrorKind, program};

/// Attach this to a call's context to have a session that the call opens keep its logins.
#[derive(Debug, Clone, Copy)]
pub struct Persist;

impl Browser {
    /// Adds the toolsets `browser` (Hermes Agent's ten tools) and `browser-extra`. Starts nothing.
    ///
    /// A call uses the session that its context names, or else `default`.
    pub fn register(&self, registry: &Registry) {
        for (toolset, specs) in [("browser", specs::basic()), ("browser-extra", specs::extra())] {
            let tool = |(action, spec)| -> Arc<dyn Tool> {
                Arc::new(BrowserTool { browser: self.clone(), action, spec })
            };
            registry.replace_toolset(toolset, specs.into_iter().map(tool));
        }
    }
}

struct BrowserTool {
    browser: Browser,
    action: Action,
    spec: ToolSpec,
}

#[async_trait]
impl Tool for BrowserTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(
        &self,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<ToolOutput, ToolError> {
        let warnings = Arc::new(Mutex::new(Vec::new()));
        let (heard, caller, cancellation) =
            (warnings.clone(), context.clone(), context.cancellation().clone());
        let mut session = (self.browser.session(context.session().unwrap_or("default")))
            .with_persist(context.extension::<Persist>().is_some())
            .with_interrupt(async move { cancellation.cancelled().await })
            .with_warnings(move |warning| {
                caller.warn(&*warning);
                heard.lock().unwrap_or_else(PoisonError::into_inner).push(warning);
            });
        if let Some(deadline) = context.deadline() {
            session = session.with_deadline(deadline);
        }
        let args = args::Args(arguments);
        let call =
            calls::Call { session: session.with_force(args.is_set("force")?), context, args };
        let mut report = call
            .run(self.action)
            .await
            .map_err(|error| error.redacted(&self.browser.settings.redactor))?;

        std::mem::take(&mut report.warnings).into_iter().for_each(|news| call.session.warn(news));
        // A model sees only the result, so that has the warnings too.
        let warnings =
            std::mem::take(&mut *warnings.lock().unwrap_or_else(PoisonError::into_inner));
        if !warnings.is_empty() {
            report.fields["warnings"] = warnings.into();
        }
        let output = ToolOutput::report(report.text, report.fields);
        Ok(report
            .png
            .into_iter()
            .fold(output, |output, png| output.with_content(Content::image(&png, "image/png"))))
    }

    fn availability(&self) -> Result<(), ToolError> {
        self.browser.backend()?;
        if self.browser.driver() == DriverKind::AgentBrowser {
            program::agent_browser(&self.browser.settings)?;
        }
        Ok(())
    }

    /// Calls end by themselves at the deadline, unless they have a browser to close or give back.
    fn cleanup_time(&self) -> Duration {
        crate::cloud::GRACE * 3
    }
}

impl From<Error> for ToolError {
    fn from(error: Error) -> Self {
        let kind = match error.kind() {
            ErrorKind::Usage => registry::ErrorKind::Usage,
            ErrorKind::Config => registry::ErrorKind::Config,
            ErrorKind::NotFound => registry::ErrorKind::NotFound,
            ErrorKind::Connection | ErrorKind::Lost => registry::ErrorKind::Connection,
            ErrorKind::Auth => registry::ErrorKind::Auth,
            ErrorKind::OutcomeUnknown => registry::ErrorKind::OutcomeUnknown,
            ErrorKind::Timeout => registry::ErrorKind::Timeout,
            ErrorKind::Interrupted => registry::ErrorKind::Interrupted,
            _ => registry::ErrorKind::Failed,
        };
        error.hint().into_iter().fold(Self::new(kind, error.to_string()), Self::with_hint)
    }
}
