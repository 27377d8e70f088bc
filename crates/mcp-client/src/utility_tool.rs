//! Running the tools that give a model a server's resources and prompts.

use hermes_tool_registry::{Content, JsonSlice, JsonText, Tool, ToolSpec, async_trait};
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::secrets::Secrets;
use crate::utility::{GetPromptArguments, ReadResourceArguments, Utility};
use crate::{Arguments, CallContext, Client, ErrorKind, ToolError, ToolOutput};

pub(crate) struct UtilityTool {
    pub(crate) spec: ToolSpec,
    pub(crate) utility: Utility,
    pub(crate) client: Client,
    pub(crate) secrets: Secrets,
    /// What a gateway puts before a URI that collides.
    pub(crate) uri_prefix: String,
}

impl UtilityTool {
    fn parse<T: DeserializeOwned>(&self, arguments: Arguments) -> Result<T, ToolError> {
        T::deserialize(arguments).map_err(|cause| {
            let message = format!("wrong arguments for '{}': {cause}", self.utility.name());
            self.client.server().error(ErrorKind::Usage, &message)
        })
    }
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
                let ReadResourceArguments { uri } = self.parse(arguments)?;
                let uri = uri.strip_prefix(&self.uri_prefix).unwrap_or(&uri);
                let result = self.client.read_resource_unparsed(uri, context).await?;
                let output = ToolOutput::from_resource(result.as_slice());
                drop(result);
                return Ok(self.secrets.hide_in_output(output));
            }
            Utility::GetPrompt => {
                let GetPromptArguments { name, arguments } = self.parse(arguments)?;
                let result = self
                    .client
                    .get_prompt_unparsed(&name, arguments.unwrap_or_default(), context)
                    .await?;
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
