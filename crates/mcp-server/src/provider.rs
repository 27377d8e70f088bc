//! What is served besides tools.

use std::any::Any;

use hermes_tool_registry::{Arguments, CallContext, JsonText, ToolError, async_trait};
use serde_json::Value;
use tokio::sync::watch;

/// One of a [`Provider`]'s lists.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum List {
    /// `resources/list`
    Resources,
    /// `resources/templates/list`
    Templates,
    /// `prompts/list`
    Prompts,
}

/// Is given the URI of a resource that has changed. It does not block.
pub type UpdateListener = Box<dyn Fn(&str) + Send + Sync>;

/// Anything whose dropping ends a subscription.
pub type Subscription = Box<dyn Any + Send + Sync>;

/// The resources and prompts of a [`Server`](crate::Server). Items and results are in MCP's form.
/// An error with the [detail](ToolError::with_detail) `rpc_error` keeps its `code` and `data`.
#[async_trait]
pub trait Provider: Send + Sync {
    /// How to use the server, for a model. The handshake does not wait.
    fn instructions(&self) -> Option<String>;

    /// All items of `list`, and a sentence for each part of it that is missing.
    async fn list(&self, list: List, context: &CallContext) -> (Vec<Value>, Vec<String>);

    /// A `ReadResourceResult`.
    async fn read(&self, uri: &str, context: &CallContext) -> Result<JsonText, ToolError>;

    /// A `GetPromptResult`.
    async fn prompt(
        &self,
        name: &str,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<JsonText, ToolError>;

    /// The `CompleteResult` for the `params` of `completion/complete`.
    async fn complete(&self, params: Value, context: &CallContext) -> Result<Value, ToolError>;

    /// Tells `listener` of changes to `uri`, until the result is dropped.
    async fn subscribe(
        &self,
        uri: &str,
        listener: UpdateListener,
        context: &CallContext,
    ) -> Result<Subscription, ToolError>;

    /// The `CallToolResult` of a tool in `toolset`, with URIs that [`read`](Self::read) takes.
    fn link(&self, toolset: &str, result: JsonText) -> JsonText;
}

/// Tells a server's clients that a [`Provider`]'s lists have changed.
#[derive(Debug, Clone, Default)]
pub struct Announcer {
    pub(crate) resources: watch::Sender<()>,
    pub(crate) prompts: watch::Sender<()>,
}

impl Announcer {
    /// Changes that come in a burst are announced once.
    pub fn announce(&self, list: List) {
        match list {
            List::Prompts => self.prompts.send_replace(()),
            List::Resources | List::Templates => self.resources.send_replace(()),
        }
    }
}
