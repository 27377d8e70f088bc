//! `mcp resources`, `read`, `prompts` and `prompt`

use hermes_mcp_client::Client;
use hermes_tool_registry::{Content, ErrorKind, JsonSlice, Schema, ToolError, ToolOutput};
use serde_json::{Map, Value, json};

use super::results::{as_data, print_result};
use crate::app::App;
use crate::arguments::ArgumentWords;
use crate::output::{Exit, Outcome, summary, table, text_of};
use crate::questions::AnswerFlags;

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub(super) async fn resources(app: &App, client: &Client) -> Outcome {
    let context = app.context();
    let mut all = client.resources(&context).await?;
    match client.resource_templates(&context).await {
        Ok(templates) => all.extend(templates),
        Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
        Err(error) => app.console.warn(&error.to_string()),
    }
    let row = |item: &Value| {
        let about = item.get("description").unwrap_or(&item["name"]);
        [
            text_of(item.get("uri").unwrap_or(&item["uriTemplate"])),
            text_of(&item["mimeType"]),
            summary(&text_of(about)),
        ]
    };
    app.print(as_data(app, all.into()), |all| table(items(&all).map(row)))
}

pub(super) async fn read(app: &App, client: &Client, uri: &str, answers: &AnswerFlags) -> Outcome {
    let result = client.read_resource_unparsed(uri, &answers.context(app)).await?;
    print_result(app, result, |result| {
        ToolOutput::from_resource(result.as_slice()).to_text(app.toolbox.attachments())
    });
    Ok(Exit::Success)
}

pub(super) async fn prompts(app: &App, client: &Client) -> Outcome {
    let prompts = client.prompts(&app.context()).await?;
    let row = |prompt: &Value| {
        [
            schema_of(prompt).signature(&text_of(&prompt["name"])),
            summary(&text_of(&prompt["description"])),
        ]
    };
    app.print(as_data(app, prompts.into()), |prompts| table(items(&prompts).map(row)))
}

pub(super) async fn prompt(
    app: &App,
    client: &Client,
    name: &str,
    words: &ArgumentWords,
    answers: &AnswerFlags,
) -> Outcome {
    let arguments = words.read(app).await?.untyped();
    let context = answers.context(app);
    if !words.no_check {
        let prompts = client.prompts(&context).await?;
        let Some(prompt) = prompts.iter().find(|prompt| prompt["name"] == name) else {
            let message = format!("MCP server '{}' has no prompt '{name}'", client.name());
            let names = prompts.iter().filter_map(|prompt| prompt["name"].as_str());
            return Err(ToolError::new(ErrorKind::NotFound, message).with_suggestion(name, names));
        };
        // Values that are not text are sent as text, so only the names are checked.
        let names = arguments.keys().map(|key| (key.clone(), Value::from(""))).collect();
        schema_of(prompt).check(name, &names)?.iter().for_each(|warning| app.console.warn(warning));
    }
    let result = client.get_prompt_unparsed(name, arguments, &context).await?;
    let render = |message: JsonSlice<'_>| {
        let [role, content] = message.pick(["role", "content"]);
        let blocks = content.items().chain((!content.is_array()).then_some(content));
        let texts = blocks.map(|block| {
            Content::from_json(block.to_value()).render(app.toolbox.attachments()).into_owned()
        });
        format!("{}: {}", text_of(&role.to_value()), texts.collect::<Vec<_>>().join("\n"))
    };
    print_result(app, result, |result| {
        result.as_slice().get("messages").items().map(render).collect::<Vec<_>>().join("\n")
    });
    Ok(Exit::Success)
}

/// A prompt's list of arguments as a schema, to be shown and checked like a tool's.
fn schema_of(prompt: &Value) -> Schema {
    let arguments = || items(&prompt["arguments"]);
    let properties: Map<_, _> = arguments()
        .map(|argument| (text_of(&argument["name"]), json!({"type": "string"})))
        .collect();
    let required: Vec<_> = arguments()
        .filter(|argument| argument["required"] == true)
        .map(|argument| &argument["name"])
        .collect();
    Schema::new(json!({"type": "object", "properties": properties, "required": required}))
}
