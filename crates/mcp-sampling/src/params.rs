//! From the params of `sampling/createMessage` to a chat request.

use std::collections::BTreeSet;

use hermes_chat_model::{Message, Part, Request, ToolCall, ToolChoice};
use serde_json::{Value, json};

use crate::tools::ToolNames;

/// The key in a tool use's `_meta` under which the provider's data travels to the server and back.
pub(crate) const PROVIDER_DATA: &str = "hermes-tools/providerData";

/// A failure says what is wrong with `params`.
pub(crate) fn request(params: &Value, names: &mut ToolNames) -> Result<Request, String> {
    let mut request = Request::default();
    request.tools = names.definitions(list(&params["tools"])).ok_or("a tool has no name")?;
    request.tool_choice = match params["toolChoice"]["mode"].as_str() {
        None => None,
        Some("auto") => Some(ToolChoice::Auto),
        Some("none") => Some(ToolChoice::None),
        Some("required") => Some(ToolChoice::Required),
        Some(_) => return Err("toolChoice.mode is not auto, none or required".into()),
    };
    request.max_tokens = match &params["maxTokens"] {
        Value::Null => None,
        limit => Some(
            number(limit)
                .filter(|limit| *limit >= 1.0)
                .ok_or("maxTokens is not a number above 0")? as u32,
        ),
    };
    request.temperature = number(&params["temperature"]);
    request.stop =
        list(&params["stopSequences"]).iter().filter_map(Value::as_str).map(String::from).collect();

    let turns = list(&params["messages"]);
    if turns.is_empty() {
        return Err("it has no messages".into());
    }
    let system = params["systemPrompt"].as_str().filter(|prompt| !prompt.is_empty());
    let mut conversation = Conversation {
        messages: Vec::from_iter(system.map(Message::system)),
        ..Default::default()
    };
    for (index, turn) in turns.iter().enumerate() {
        let blocks = list(&turn["content"]);
        match turn["role"].as_str() {
            _ if blocks.is_empty() => Err("has no content".into()),
            Some("user") => conversation.user(blocks),
            Some("assistant") => conversation.assistant(blocks, names),
            _ => Err("has a role other than user or assistant".into()),
        }
        .map_err(|problem| format!("message {} {problem}", index + 1))?;
    }
    if !conversation.unanswered.is_empty() {
        return Err("the last tool use has no result".into());
    }
    request.messages = conversation.messages;
    Ok(request)
}

pub(crate) fn hints(params: &Value) -> Vec<&str> {
    list(&params["modelPreferences"]["hints"])
        .iter()
        .filter_map(|hint| hint["name"].as_str())
        .collect()
}

/// One value stands for a list of one.
fn list(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

fn number(value: &Value) -> Option<f64> {
    value
        .as_f64()
        .or_else(|| value.as_str()?.trim().parse().ok())
        .filter(|number| number.is_finite())
}

fn field(block: &Value, name: &str) -> Result<String, String> {
    block[name].as_str().map(String::from).ok_or_else(|| format!("has a block without '{name}'"))
}

#[derive(Default)]
struct Conversation {
    messages: Vec<Message>,
    /// Providers want every call answered before anything else is said.
    unanswered: BTreeSet<String>,
    /// They take pictures and sound only from the user, so these wait for the user's next turn.
    waiting: Vec<Part>,
}

impl Conversation {
    fn user(&mut self, blocks: &[Value]) -> Result<(), String> {
        for block in blocks {
            if block["type"] == "tool_result" {
                self.tool_result(block)?;
            } else {
                self.waiting.push(part(block)?);
            }
        }
        self.show_waiting();
        Ok(())
    }

    fn show_waiting(&mut self) {
        if self.unanswered.is_empty() && !self.waiting.is_empty() {
            self.messages.push(Message::User(std::mem::take(&mut self.waiting)));
        }
    }

    fn tool_result(&mut self, block: &Value) -> Result<(), String> {
        let call_id = field(block, "toolUseId")?;
        if !self.unanswered.remove(&call_id) {
            return Err("has a tool result that answers no tool use".into());
        }
        let mut lines = Vec::new();
        for inner in list(&block["content"]) {
            match part(inner)? {
                Part::Text(text) => lines.push(text),
                media => {
                    lines.push("[attachment: see the next message]".into());
                    self.waiting.push(media);
                }
            }
        }
        let structured = &block["structuredContent"];
        let repeats = |line: &String| {
            serde_json::from_str::<Value>(line).is_ok_and(|value| value == *structured)
        };
        if !structured.is_null() && !lines.iter().any(repeats) {
            lines.push(structured.to_string());
        }
        let label = if block["isError"] == true { "Error: " } else { "" };
        self.messages.push(Message::tool_result(call_id, format!("{label}{}", lines.join("\n"))));
        Ok(())
    }

    fn assistant(&mut self, blocks: &[Value], names: &mut ToolNames) -> Result<(), String> {
        if !self.unanswered.is_empty() {
            return Err("follows a tool use that has no result".into());
        }
        let (mut lines, mut calls) = (Vec::new(), Vec::new());
        for block in blocks {
            if block["type"] == "tool_use" {
                let input = block
                    .get("input")
                    .filter(|input| input.is_object())
                    .cloned()
                    .unwrap_or(json!({}));
                let mut call = ToolCall::new(
                    field(block, "id")?,
                    names.for_model(&field(block, "name")?),
                    input,
                );
                call.provider_data = block["_meta"].get(PROVIDER_DATA).cloned();
                self.unanswered.insert(call.id.clone());
                calls.push(call);
                continue;
            }
            match part(block)? {
                Part::Text(text) => lines.push(text),
                media => self.waiting.push(media),
            }
        }
        if !lines.is_empty() || !calls.is_empty() {
            self.messages.push(Message::assistant(lines.join("\n"), calls));
        }
        self.show_waiting();
        Ok(())
    }
}

fn part(block: &Value) -> Result<Part, String> {
    let resource = &block["resource"];
    Ok(match (block.as_str(), block["type"].as_str()) {
        (Some(text), _) => Part::Text(text.to_owned()),
        (_, Some("text")) => Part::Text(field(block, "text")?),
        (_, Some("image")) => Part::image_base64(field(block, "mimeType")?, field(block, "data")?),
        (_, Some("audio")) => Part::audio_base64(field(block, "mimeType")?, field(block, "data")?),
        (_, Some("resource_link")) => Part::Text(format!("[resource {}]", field(block, "uri")?)),
        (_, Some("resource")) => match (resource["text"].as_str(), resource["mimeType"].as_str()) {
            (Some(text), _) => Part::Text(text.to_owned()),
            (_, Some(kind)) if kind.starts_with("image/") => {
                Part::image_base64(kind, field(resource, "blob")?)
            }
            _ => Part::Text(format!("[binary resource {}]", field(resource, "uri")?)),
        },
        _ => return Err("has a block of a type that cannot stand there".into()),
    })
}
