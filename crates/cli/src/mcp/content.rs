//! `mcp resources`, `read`, `prompts` and `prompt`

use hermes_mcp_client::Client;
use hermes_tool_registry::{Content, ErrorKind, Schema, ToolError};
use serde_json::{Map, Value, json};

use super::as_data;
use crate::app::App;
use crate::arguments::ArgumentWords;
use crate::output::{Outcome, summary, table, text_of};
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
    let result = client.read_resource(uri, &answers.context(app)).await?;
    let render = |part: &Value| {
        Content::from_json(json!({"type": "resource", "resource": part}))
            .render(&app.attachments)
            .into_owned()
    };
    app.print(as_data(app, result), |result| {
        items(&result["contents"]).map(render).collect::<Vec<_>>().join("\n")
    })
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
    let result = client.get_prompt(name, arguments, &context).await?;
    let render = |message: &Value| {
        let blocks = message["content"]
            .as_array()
            .map_or(std::slice::from_ref(&message["content"]), Vec::as_slice);
        let texts = blocks
            .iter()
            .map(|block| Content::from_json(block.clone()).render(&app.attachments).into_owned());
        format!("{}: {}", text_of(&message["role"]), texts.collect::<Vec<_>>().join("\n"))
    };
    app.print(as_data(app, result), |result| {
        items(&result["messages"]).map(render).collect::<Vec<_>>().join("\n")
    })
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
