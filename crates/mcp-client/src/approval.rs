//! The user's consent to a call on a server that is not trusted.

use std::fmt;
use std::sync::Arc;

use hermes_tool_registry::async_trait;

use crate::{Arguments, CallContext, Client, ErrorKind, ToolError};

/// Decides whether a call may run.
#[async_trait]
pub trait Approve: Send + Sync {
    /// Whether `tool` of `server` may run with these arguments.
    async fn approve(&self, server: &str, tool: &str, arguments: &Arguments) -> bool;
}

/// Who approves calls on an [untrusted](crate::Server::untrusted) server. Attach it with
/// [`CallContext::with_extension`]; without one they are refused.
#[derive(Clone)]
pub struct Approver(Option<Arc<dyn Approve>>);

impl Approver {
    /// Asks `judge` about each call.
    pub fn new(judge: impl Approve + 'static) -> Self {
        Self(Some(Arc::new(judge)))
    }

    /// The user has approved in advance.
    pub fn always() -> Self {
        Self(None)
    }
}

impl fmt::Debug for Approver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Approver").finish_non_exhaustive()
    }
}

impl Client {
    pub(crate) async fn check_approved(
        &self,
        tool: &str,
        arguments: &Arguments,
        context: &CallContext,
    ) -> Result<(), ToolError> {
        let definition = match self.tool(tool, context).await {
            // A tool that is not listed is not marked read-only either.
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            outcome => outcome?,
        };
        if definition.is_some_and(|it| it.as_json()["annotations"]["readOnlyHint"] == true) {
            return Ok(());
        }
        let (shared, server) = (self.shared(), self.name());
        let judge = match context.extension::<Approver>() {
            Some(Approver(None)) => return Ok(()),
            Some(Approver(Some(judge))) => judge,
            None => {
                let message = format!(
                    "'{tool}' needs approval, since MCP server '{server}' is untrusted and the tool is not marked read-only"
                );
                return Err(shared.error(ErrorKind::Approval, &message).with_hint(
                    "ask the user, who can run it on a terminal or allow it with --approve",
                ));
            }
        };
        let deadline = context.deadline().map(Into::into);
        let subject = || format!("waiting for approval of '{tool}'");
        match self.within(deadline, context, &subject, judge.approve(server, tool, arguments)).await
        {
            Ok(true) => Ok(()),
            Err(error) if error.kind() == ErrorKind::Interrupted => Err(error),
            _ => {
                let message =
                    format!("the call to '{tool}' on MCP server '{server}' was not approved");
                Err(shared.error(ErrorKind::Approval, &message))
            }
        }
    }
}
