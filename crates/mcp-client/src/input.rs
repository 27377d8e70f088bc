//! The hook for what a server asks of us.

use hermes_mcp_transport::RpcError;
use hermes_tool_registry::async_trait;
use serde_json::Value;

use crate::CallContext;

/// Answers one kind of request from a server: sampling, or elicitation. One handler serves both eras.
#[async_trait]
pub trait InputHandler: Send + Sync {
    /// Takes the request's `params` and gives its `result`, both in MCP's form. Events sent to
    /// `context` reach a caller who is waiting for `server`. The future is dropped on cancellation.
    async fn answer(
        &self,
        server: &str,
        params: Value,
        context: &CallContext,
    ) -> Result<Value, RpcError>;

    /// What the handler has counted, for [`Status`](crate::Status).
    fn counters(&self) -> Value {
        Value::Null
    }
}
