//! The browser as tools, with Hermes Agent's names, parameters and result keys.

mod acting;
mod moving;
mod reading;
mod report;
mod verb;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use hermes_tool_registry::{
    self as registry, Arguments, CallContext, Content, Registry, Tool, ToolError, ToolOutput,
    ToolSpec,
};

use self::verb::{AnyVerb, erased};
use crate::{Browser, DriverKind, Error, ErrorKind, Session, program};

/// Attach this to a call's context to have a session that the call opens keep its logins.
#[derive(Debug, Clone, Copy)]
pub struct Persist;

/// Attach this to a call's context to have a session that the call opens end with this process,
/// even if that is killed.
#[derive(Debug, Clone, Copy)]
pub struct Private;

impl Browser {
    /// The session that a call's context names, or else `default`, with that call's deadline,
    /// cancellation and warnings.
    pub fn session_for(&self, context: &CallContext) -> Session {
        let (caller, cancellation) = (context.clone(), context.cancellation().clone());
        let mut session = (self.session(context.session().unwrap_or("default")))
            .with_persist(context.extension::<Persist>().is_some())
            .with_interrupt(async move { cancellation.cancelled().await })
            .with_warnings(move |warning| caller.warn(warning));
        session.caller.is_private = context.extension::<Private>().is_some();
        match context.deadline() {
            Some(deadline) => session.with_deadline(deadline),
            None => session,
        }
    }

    /// Adds the toolsets `browser` (Hermes Agent's ten tools) and `browser-extra`. Starts nothing.
    pub fn register(&self, registry: &Registry) {
        let basic = vec![
            erased::<moving::Navigate>(),
            erased::<reading::Snapshot>(),
            erased::<acting::Click>(),
            erased::<acting::Type>(),
            erased::<acting::Scroll>(),
            erased::<moving::Back>(),
            erased::<acting::Press>(),
            erased::<reading::Images>(),
            erased::<reading::Vision>(),
            erased::<reading::Console>(),
        ];
        let extra = vec![
            erased::<reading::Find>(),
            erased::<reading::Read>(),
            erased::<acting::Fill>(),
            erased::<acting::Select>(),
            erased::<acting::Hover>(),
            erased::<acting::Drag>(),
            erased::<acting::Upload>(),
            erased::<moving::Wait>(),
            erased::<moving::Dialog>(),
            erased::<moving::Tabs>(),
            erased::<reading::Requests>(),
            erased::<reading::Screenshot>(),
        ];
        let secrets: Vec<_> = self.settings.secrets.keys().map(String::as_str).collect();
        for (toolset, verbs) in [("browser", basic), ("browser-extra", extra)] {
            let tool = |verb: Arc<dyn AnyVerb>| -> Arc<dyn Tool> {
                Arc::new(BrowserTool { browser: self.clone(), spec: verb.spec(&secrets), verb })
            };
            registry.replace_toolset(toolset, verbs.into_iter().map(tool));
        }
    }
}

struct BrowserTool {
    browser: Browser,
    verb: Arc<dyn AnyVerb>,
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
        let (heard, caller) = (warnings.clone(), context.clone());
        let session = self.browser.session_for(context).with_warnings(move |warning| {
            caller.warn(&*warning);
            heard.lock().unwrap_or_else(PoisonError::into_inner).push(warning);
        });
        let report = self.verb.run(arguments, &session, context).await;
        let mut report = report.map_err(|error| error.redacted(&self.browser.settings.redactor))?;

        std::mem::take(&mut report.warnings).into_iter().for_each(|news| session.caller.warn(news));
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
        let mut converted = Self::new(kind, error.to_string());
        if let Some(hint) = error.hint() {
            converted = converted.with_hint(hint);
        }
        if error.can_force() {
            converted.with_reason(registry::Reason::NeedsForce)
        } else {
            converted
        }
    }
}
