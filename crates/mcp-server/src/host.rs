//! The hooks of the program that serves.

use hermes_tool_registry::{CallContext, ToolError, ToolOutput, async_trait};

/// The program around a [`Server`](crate::Server). Every method has a default that does nothing.
#[async_trait]
pub trait Host: Send + Sync {
    /// The context that each call starts from, with the program's deadline and listener.
    fn context(&self) -> CallContext {
        CallContext::new()
    }

    /// Called before the tools are listed, to wait briefly for those that are on their way.
    async fn before_list(&self) {}

    /// Called before the tool `name` is looked up, to register it. An error ends the call.
    async fn before_call(&self, _name: &str, _context: &CallContext) -> Result<(), ToolError> {
        Ok(())
    }

    /// May change a tool's output before it is sent.
    fn after_call(&self, _output: &mut ToolOutput) {}

    /// Called when a client that has called tools has left. Its calls had this [`CallContext::session`].
    async fn session_ended(&self, _session: &str) {}
}

pub(crate) struct NoHost;

impl Host for NoHost {}
