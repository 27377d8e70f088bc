//! The user's consent to a call on a server that is not trusted.

use std::fmt;
use std::sync::Arc;

use hermes_tool_registry::async_trait;

use crate::errors::within;
use crate::{Arguments, CallContext, ErrorKind, Reason, Server, ToolDefinition, ToolError};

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
    /// Asks `approver` about each call.
    pub fn new(approver: impl Approve + 'static) -> Self {
        Self(Some(Arc::new(approver)))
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

/// Refuses a call on an untrusted server, unless its tool is read-only or the user agrees. A tool
/// without a `definition` is not marked read-only either.
pub(crate) async fn check(
    server: &Server,
    tool: &str,
    definition: Option<ToolDefinition>,
    arguments: &Arguments,
    context: &CallContext,
) -> Result<(), ToolError> {
    if definition.is_some_and(|it| it.tool.is_read_only()) {
        return Ok(());
    }
    let name = server.name();
    let approver = match context.extension::<Approver>() {
        Some(Approver(None)) => return Ok(()),
        Some(Approver(Some(approver))) => approver,
        None => {
            let message = format!(
                "'{tool}' needs approval, since MCP server '{name}' is untrusted and the tool is not marked read-only"
            );
            return Err(server
                .error(ErrorKind::Approval, &message)
                .with_reason(Reason::NoApprover)
                .with_hint("ask the user, who can approve such calls or trust the server"));
        }
    };
    let deadline = context.deadline().map(Into::into);
    let subject = || format!("waiting for approval of '{tool}'");
    match within(server, deadline, context, &subject, approver.approve(name, tool, arguments)).await
    {
        Ok(true) => Ok(()),
        Err(error) if error.kind() == ErrorKind::Interrupted => Err(error),
        _ => {
            let message = format!("the call to '{tool}' on MCP server '{name}' was not approved");
            Err(server.error(ErrorKind::Approval, &message))
        }
    }
}
