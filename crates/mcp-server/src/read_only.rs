//! Which tools, and which calls of them, only read.

use std::sync::Arc;

use hermes_tool_registry::{Arguments, Entry, ErrorKind};
use serde_json::Value;

use crate::{Server, ToolError};

/// The tools that count as read-only although they are not marked so, each with its harmless parameters.
#[derive(Clone, Default)]
pub(crate) struct Reading(Arc<Vec<(String, Vec<String>)>>);

impl Server {
    /// Offers and runs only the tools that are marked `readOnlyHint`, and those of
    /// [`with_reading_tool`](Self::with_reading_tool).
    #[must_use]
    pub fn read_only(mut self) -> Self {
        self.tools.is_read_only = true;
        self
    }

    /// Counts the tool `name` as read-only, so long as a call uses no other `parameters`.
    #[must_use]
    pub fn with_reading_tool(mut self, name: &str, parameters: &[&str]) -> Self {
        let parameters = parameters.iter().map(ToString::to_string).collect();
        Arc::make_mut(&mut self.tools.reading.0).push((name.into(), parameters));
        self
    }
}

impl Reading {
    pub(crate) fn includes(&self, entry: &Entry) -> bool {
        let annotations = entry.spec().metadata().get("annotations");
        annotations.is_some_and(|it| it["readOnlyHint"] == true) || self.harmless(entry).is_some()
    }

    /// Refuses a call that may do more than read.
    pub(crate) fn check(&self, entry: &Entry, arguments: &Arguments) -> Result<(), ToolError> {
        let name = entry.name();
        let refuse = |what: String| {
            let message = format!("{what}, and only reading is allowed here; nothing ran");
            Err(ToolError::new(ErrorKind::Usage, message))
        };
        if !self.includes(entry) {
            return refuse(format!("'{name}' is not marked read-only"));
        }
        let Some(harmless) = self.harmless(entry) else { return Ok(()) };
        // Models fill in the parameters that they do not need.
        let is_unused = |value: &Value| value.is_null() || value == false || value == "";
        match arguments.iter().find(|(key, value)| !harmless.contains(key) && !is_unused(value)) {
            Some((key, _)) => refuse(format!("'{name}' with '{key}' may do more than read")),
            None => Ok(()),
        }
    }

    /// Takes the parameters that would be refused out of `entry`'s MCP definition.
    pub(crate) fn narrow(&self, entry: &Entry, definition: &mut Value) {
        if let Some(harmless) = self.harmless(entry)
            && let Some(Value::Object(all)) = definition.pointer_mut("/inputSchema/properties")
        {
            all.retain(|key, _| harmless.contains(key));
        }
    }

    fn harmless(&self, entry: &Entry) -> Option<&[String]> {
        self.0.iter().find(|(name, _)| name == entry.name()).map(|(_, keys)| &keys[..])
    }
}
