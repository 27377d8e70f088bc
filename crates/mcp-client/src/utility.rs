//! The four tools that give a model a server's resources and prompts: their names and arguments.

use hermes_tool_registry::Arguments;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::status::Feature;

#[derive(Clone, Copy)]
pub(crate) enum Utility {
    ListResources,
    ReadResource,
    ListPrompts,
    GetPrompt,
}

impl Utility {
    pub(crate) const ALL: [Self; 4] =
        [Self::ListResources, Self::ReadResource, Self::ListPrompts, Self::GetPrompt];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::ListResources => "list_resources",
            Self::ReadResource => "read_resource",
            Self::ListPrompts => "list_prompts",
            Self::GetPrompt => "get_prompt",
        }
    }

    pub(crate) fn feature(self) -> Feature {
        match self {
            Self::ListResources | Self::ReadResource => Feature::Resources,
            Self::ListPrompts | Self::GetPrompt => Feature::Prompts,
        }
    }

    pub(crate) fn description(self, server: &str) -> String {
        let action = match self {
            Self::ListResources => "List the resources and resource templates",
            Self::ReadResource => "Read one resource",
            Self::ListPrompts => "List the prompts",
            Self::GetPrompt => "Fill in one prompt",
        };
        format!("{action} of the MCP server {server}")
    }

    pub(crate) fn parameters(self) -> Value {
        match self {
            Self::ListResources | Self::ListPrompts => json!({"type": "object", "properties": {}}),
            Self::ReadResource => json!({
                "type": "object",
                "properties": {"uri": {"type": "string", "description": "The resource's URI"}},
                "required": ["uri"],
            }),
            Self::GetPrompt => json!({
                "type": "object",
                "properties": {
                    "name": {"type": "string", "description": "The prompt's name"},
                    "arguments": {"type": "object", "description": "The prompt's arguments, by name"},
                },
                "required": ["name"],
            }),
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct ReadResourceArguments {
    pub(crate) uri: String,
}

#[derive(Deserialize)]
pub(crate) struct GetPromptArguments {
    pub(crate) name: String,
    pub(crate) arguments: Option<Arguments>,
}
