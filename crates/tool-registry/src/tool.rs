//! What a tool is.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Map, Value};

use crate::{CallContext, Schema, ToolError, ToolOutput};

/// The arguments of one call.
pub type Arguments = Map<String, Value>;

/// Something that a model or a script can call.
#[async_trait]
pub trait Tool: Send + Sync {
    /// The name, description and parameters.
    fn spec(&self) -> &ToolSpec;

    /// Does the work. The future is dropped when the caller cancels or the deadline passes, after
    /// [`cleanup_time`](Self::cleanup_time).
    async fn call(
        &self,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<ToolOutput, ToolError>;

    /// Why a call would fail right now, if that can be told without waiting.
    ///
    /// This is advice for listings. Dispatch ignores it, since a call may be what revives the tool.
    fn availability(&self) -> Result<(), ToolError> {
        Ok(())
    }

    /// How long a call may go on after its cancellation or deadline, to release what it holds.
    fn cleanup_time(&self) -> Duration {
        Duration::ZERO
    }
}

/// A tool's name, description and parameters.
#[derive(Debug, Clone)]
pub struct ToolSpec {
    name: String,
    description: String,
    parameters: Schema,
    aliases: Vec<String>,
    metadata: Map<String, Value>,
}

impl ToolSpec {
    /// `parameters` is a JSON Schema. The registry may list the tool under a variant of `name`; see
    /// [`Entry::name`](crate::Entry::name).
    pub fn new(
        name: impl Into<String>,
        description: impl Into<String>,
        parameters: impl Into<Schema>,
    ) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            parameters: parameters.into(),
            aliases: Vec::new(),
            metadata: Map::new(),
        }
    }

    /// Adds a name that is accepted in calls but not listed.
    #[must_use]
    pub fn with_alias(mut self, alias: impl Into<String>) -> Self {
        self.aliases.push(alias.into());
        self
    }

    /// Adds a further field of the MCP definition, such as `annotations` or `outputSchema`.
    #[must_use]
    pub fn with_metadata(mut self, key: impl Into<String>, value: Value) -> Self {
        self.metadata.insert(key.into(), value);
        self
    }

    /// The name that the tool asks for.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the tool does, for a model to read.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The schema of the arguments.
    pub fn parameters(&self) -> &Schema {
        &self.parameters
    }

    /// The further fields of the MCP definition.
    pub fn metadata(&self) -> &Map<String, Value> {
        &self.metadata
    }

    pub(crate) fn aliases(&self) -> &[String] {
        &self.aliases
    }
}
