//! From a request to its JSON.

use serde_json::{Map, Value, json};
use url::Url;

use crate::{Message, Part, Request, ToolCall, ToolChoice};

/// OpenAI takes no more. The others are applied to the reply.
const MAX_STOP_SEQUENCES: usize = 4;

/// The fields of a reply that DeepSeek and OpenRouter want back when its calls are answered.
pub(super) const REASONING: [&str; 2] = ["reasoning_content", "reasoning_details"];
/// The key in a call's provider data under which they are kept.
pub(super) const TURN_FIELDS: &str = "turn";

/// The parameters on which models differ.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    new_limit_name: bool,
    limit_swapped: bool,
    temperature: bool,
    stop: bool,
    reasoning_effort: bool,
    reasons_with_tools: bool,
}

impl Dialect {
    pub(super) fn guess(url: &Url, model: &str) -> Self {
        let id = model.rsplit('/').next().unwrap_or_default();
        let families = ["gpt-4o", "gpt-4.1", "gpt-5", "gpt-6", "o1", "o3", "o4"];
        let new_limit_name = url.host_str() == Some("api.openai.com")
            || families.iter().any(|family| id.starts_with(family));
        Self {
            new_limit_name,
            limit_swapped: false,
            temperature: true,
            stop: true,
            reasoning_effort: true,
            reasons_with_tools: true,
        }
    }

    pub(super) fn settled(self) -> Self {
        Self { limit_swapped: false, ..self }
    }

    /// Gives up what `complaint` says is not supported. Each change is made once, so this ends.
    pub(super) fn adapt(&mut self, complaint: &str, sent: &Value) -> bool {
        let complaint = complaint.to_ascii_lowercase();
        let refusals = [
            "support",
            "unknown",
            "unrecognized",
            "not permitted",
            "not allowed",
            "deprecated",
            "extra",
            "only",
        ];
        let is_refusal = refusals.iter().any(|word| complaint.contains(word));
        let refuses =
            |name: &str| is_refusal && sent.get(name).is_some() && complaint.contains(name);
        if !self.limit_swapped && refuses(self.limit_name()) {
            (self.new_limit_name, self.limit_swapped) = (!self.new_limit_name, true);
        } else if self.temperature && refuses("temperature") {
            self.temperature = false;
        } else if self.stop && refuses("stop") {
            self.stop = false;
        } else if self.reasons_with_tools
            && sent.get("tools").is_some()
            && complaint.contains("tools")
            && complaint.contains("reasoning_effort")
        {
            // Some of OpenAI's models reason by default, and then take tools only on another endpoint.
            self.reasons_with_tools = false;
        } else if self.reasoning_effort && refuses("reasoning_effort") {
            self.reasoning_effort = false;
        } else {
            return false;
        }
        true
    }

    fn limit_name(self) -> &'static str {
        if self.new_limit_name { "max_completion_tokens" } else { "max_tokens" }
    }
}

pub(super) fn body(
    request: &Request,
    model: &str,
    dialect: Dialect,
    extra: &Map<String, Value>,
) -> Value {
    let mut body = extra.clone();
    body.remove("stream");
    body.insert("model".into(), model.into());
    body.insert("messages".into(), request.messages.iter().map(message).collect());
    if let Some(limit) = request.max_tokens {
        body.retain(|name, _| name != "max_tokens" && name != "max_completion_tokens");
        body.insert(dialect.limit_name().into(), limit.into());
    }
    if !dialect.temperature {
        body.remove("temperature");
    } else if let Some(temperature) = request.temperature {
        body.entry("temperature").or_insert(temperature.into());
    }
    if dialect.stop && !request.stop.is_empty() {
        body.insert("stop".into(), request.stop.iter().take(MAX_STOP_SEQUENCES).cloned().collect());
    }
    if !dialect.reasoning_effort {
        body.remove("reasoning_effort");
    } else if !dialect.reasons_with_tools && !request.tools.is_empty() {
        body.insert("reasoning_effort".into(), "none".into());
    }
    if !request.tools.is_empty() {
        let tools = request.tools.iter().map(|tool| {
            let function = json!({"name": tool.name, "description": tool.description, "parameters": tool.parameters});
            json!({"type": "function", "function": function})
        });
        body.insert("tools".into(), tools.collect());
        body.extend(request.tool_choice.map(|choice| {
            let word = match choice {
                ToolChoice::Auto => "auto",
                ToolChoice::None => "none",
                ToolChoice::Required => "required",
            };
            ("tool_choice".to_owned(), word.into())
        }));
    }
    body.into()
}

fn message(message: &Message) -> Value {
    match message {
        Message::System(text) => json!({"role": "system", "content": text}),
        Message::User(parts) => match parts.as_slice() {
            // Text-only servers may not take a list.
            [Part::Text(text)] => json!({"role": "user", "content": text}),
            _ => json!({"role": "user", "content": parts.iter().map(part).collect::<Value>()}),
        },
        Message::Assistant { text, tool_calls: calls } if calls.is_empty() => {
            json!({"role": "assistant", "content": text})
        }
        Message::Assistant { text, tool_calls: calls } => {
            let mut turn = json!({
                "role": "assistant",
                "content": Some(text).filter(|text| !text.is_empty()),
                "tool_calls": calls.iter().map(tool_call).collect::<Value>(),
            });
            let kept = calls.iter().find_map(|call| call.provider_data.as_ref()?.get(TURN_FIELDS));
            for key in REASONING {
                if let Some(value) = kept.and_then(|fields| fields.get(key)) {
                    turn[key] = value.clone();
                }
            }
            turn
        }
        Message::ToolResult { call_id, text } => {
            json!({"role": "tool", "tool_call_id": call_id, "content": text})
        }
    }
}

fn part(part: &Part) -> Value {
    match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
        Part::Image { media_type, base64 } => {
            json!({"type": "image_url", "image_url": {"url": format!("data:{media_type};base64,{base64}")}})
        }
        Part::Audio { media_type, base64 } => {
            let subtype =
                media_type.split(['/', ';']).nth(1).unwrap_or(media_type).to_ascii_lowercase();
            let format = match subtype.trim_start_matches("x-") {
                "mpeg" | "mpeg3" => "mp3",
                "wave" | "vnd.wave" => "wav",
                other => other,
            };
            json!({"type": "input_audio", "input_audio": {"data": base64, "format": format}})
        }
    }
}

fn tool_call(call: &ToolCall) -> Value {
    let function = json!({"name": call.name, "arguments": call.arguments.to_string()});
    let mut encoded = json!({"id": call.id, "type": "function", "function": function});
    let own = call
        .provider_data
        .as_ref()
        .map(|data| if data.get(TURN_FIELDS).is_some() { &data["extra_content"] } else { data });
    if let Some(data) = own.filter(|data| !data.is_null()) {
        encoded["extra_content"] = data.clone();
    }
    encoded
}
