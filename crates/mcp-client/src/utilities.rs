//! The four tools that give a model a server's resources and prompts.

use hermes_tool_registry::{Content, JsonSlice, JsonText, Tool, ToolSpec, async_trait};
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
                fields.into()
            }
            Utility::ListPrompts => json!({"prompts": self.client.prompts(context).await?}).into(),
            Utility::ReadResource => {
                let result = self.client.read_resource_unparsed(text("uri")?, context).await?;
                let output = ToolOutput::from_resource(result.as_slice());
                drop(result);
                return Ok(self.secrets.hide_in_output(output));
            }
            Utility::GetPrompt => {
                let given = arguments
                    .get("arguments")
                    .and_then(Value::as_object)
                    .cloned()
                    .unwrap_or_default();
                let result = self.client.get_prompt_unparsed(text("name")?, given, context).await?;
                flatten_prompt(result.as_slice())
            }
        };
        Ok(self.secrets.hide_in_output(ToolOutput::from_fields(fields)))
    }

    fn availability(&self) -> Result<(), ToolError> {
        self.client.availability()
    }
}

/// Hermes Agent's shape, in which each message's content is a string.
fn flatten_prompt(result: JsonSlice<'_>) -> JsonText {
    let flatten = |message: JsonSlice<'_>| {
        let [role, content] = message.pick(["role", "content"]);
        let block = content.is_object().then(|| Content::from_json(content.to_value()));
        let text = block.as_ref().and_then(Content::as_text).map(Into::into).or(content.text());
        let text = JsonText::string(text.as_deref().unwrap_or(content.as_str()));
        JsonText::object([("role", role), ("content", text.as_slice())])
    };
    let [messages, description] = result.pick(["messages", "description"]);
    let messages = JsonText::array(messages.items().map(flatten));
    let description = description.text().map(|_| ("description", description));
    JsonText::object([("messages", messages.as_slice())].into_iter().chain(description))
}
