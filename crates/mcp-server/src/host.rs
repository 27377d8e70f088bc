//! The hooks of the program that serves.

use hermes_tool_registry::{CallContext, ToolError, ToolOutput, async_trait};

use crate::Requester;

/// The program around a [`Server`](crate::Server). Every method has a default that does nothing.
#[async_trait]
pub trait Host: Send + Sync {
    /// The context that each call starts from, with the program's deadline and listener.
    fn context(&self) -> CallContext {
        CallContext::new()
    }

    /// Lets the work on a request reach the client that made it, by adding to its `context`.
    fn with_requester(&self, context: CallContext, _requester: &Requester) -> CallContext {
        context
    }

    /// Called before a request is answered, the handshake included. It must not block.
    fn before_request(&self, _requester: &Requester) {}

    /// Called before the tools are listed or searched, to wait for those that are on their way.
    async fn before_list(&self) {}

    /// A sentence for each part of the tools that is missing. Lists and searches pass them on.
    fn missing(&self) -> Vec<String> {
        Vec::new()
    }

    /// Where the tools come from, such as the names of servers. A lazy list tells a model.
    fn sources(&self) -> Vec<String> {
        Vec::new()
    }

    /// Called when a legacy client says that its roots have changed. It must not block.
    fn roots_changed(&self) {}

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
