//! The four tools that give a model a server's resources and prompts.

use hermes_tool_registry::{Content, Tool, ToolSpec, async_trait};
use serde_json::{Value, json};

use crate::secrets::Secrets;
use crate::{Arguments, CallContext, Client, ErrorKind, ToolError, ToolOutput};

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

    pub(crate) fn capability(self) -> &'static str {
        match self {
            Self::ListResources | Self::ReadResource => "resources",
            Self::ListPrompts | Self::GetPrompt => "prompts",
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

pub(crate) struct UtilityTool {
    pub(crate) spec: ToolSpec,
    pub(crate) utility: Utility,
    pub(crate) client: Client,
    pub(crate) secrets: Secrets,
}

#[async_trait]
impl Tool for UtilityTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(
        &self,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<ToolOutput, ToolError> {
        let text = |key: &str| {
            let missing =
                || ToolError::new(ErrorKind::Usage, format!("'{key}' must be given as text"));
            arguments.get(key).and_then(Value::as_str).ok_or_else(missing)
        };
        let fields = match self.utility {
            Utility::ListResources => {
                let mut fields = json!({"resources": self.client.resources(context).await?});
                match self.client.resource_templates(context).await {
                    Ok(templates) if templates.is_empty() => {}
                    Ok(templates) => fields["resourceTemplates"] = templates.into(),
                    Err(error) => context.warn(error.to_string()),
                }
                fields
            }
            Utility::ListPrompts => json!({"prompts": self.client.prompts(context).await?}),
            Utility::ReadResource => {
                let result = self.client.read_resource(text("uri")?, context).await?;
                let parts = result["contents"].as_array().into_iter().flatten();
                let blocks = parts
                    .map(|part| Content::from_json(json!({"type": "resource", "resource": part})));
                let output = blocks.fold(ToolOutput::default(), ToolOutput::with_content);
                return Ok(self.secrets.hide_in_output(output));
            }
            Utility::GetPrompt => {
                let given = arguments
                    .get("arguments")
                    .and_then(Value::as_object)
                    .cloned()
                    .unwrap_or_default();
                flatten_prompt(self.client.get_prompt(text("name")?, given, context).await?)
            }
        };
        Ok(self.secrets.hide_in_output(ToolOutput::report(fields.to_string(), fields)))
    }

    fn availability(&self) -> Result<(), ToolError> {
        self.client.availability()
    }
}

/// Hermes Agent's shape, in which each message's content is a string.
fn flatten_prompt(result: Value) -> Value {
    let flatten = |message: &Value| {
        let block = Content::from_json(message["content"].clone());
        json!({"role": message["role"], "content": block.as_text().map_or_else(|| block.as_json().to_string(), str::to_owned)})
    };
    let mut fields = json!({"messages": result["messages"].as_array().into_iter().flatten().map(flatten).collect::<Vec<_>>()});
    if result["description"].is_string() {
        fields["description"] = result["description"].clone();
    }
    fields
}
