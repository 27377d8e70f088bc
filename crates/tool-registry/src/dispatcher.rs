//! The way to the tools for code that calls many of them, such as a script.

use async_trait::async_trait;
use serde_json::Value;

use crate::{Arguments, CallContext, Entry, ToolError, ToolOutput};

/// A registry with what stands around it: servers that start on demand, and rules of who may call what.
///
/// Whoever has such rules attaches an `Arc<dyn Dispatcher>` to each call's context, so that a tool
/// which calls others is bound by them too.
#[async_trait]
pub trait Dispatcher: Send + Sync {
    /// The tools that match `query`, best first; all of them if it is blank. Tools that could not
    /// be searched are a warning on `context`.
    async fn search(&self, query: &str, context: &CallContext) -> Result<Vec<Entry>, ToolError>;

    /// A tool's MCP definition.
    async fn describe(&self, name: &str, context: &CallContext) -> Result<Value, ToolError>;

    /// Checks the arguments, and calls the tool.
    async fn call(
        &self,
        name: &str,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<ToolOutput, ToolError>;
}

#[cfg(feature = "check")]
#[async_trait]
impl Dispatcher for crate::Registry {
    async fn search(&self, query: &str, _: &CallContext) -> Result<Vec<Entry>, ToolError> {
        Ok(if query.trim().is_empty() { self.list() } else { self.search(query) })
    }

    async fn describe(&self, name: &str, _: &CallContext) -> Result<Value, ToolError> {
        Ok(self.get(name)?.definition(crate::Dialect::Mcp))
    }

    async fn call(
        &self,
        name: &str,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<ToolOutput, ToolError> {
        self.call_checked(name, arguments, context).await
    }
}
