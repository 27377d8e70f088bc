//! From a model's reply to the result of `sampling/createMessage`.

use hermes_chat_model::{Finish, Reply, ToolCall};
use hermes_redact::Redactor;
use serde_json::{Value, json};

use crate::params::PROVIDER_DATA;
use crate::tools::ToolNames;

pub(crate) fn result(reply: &Reply, names: &ToolNames, redactor: &Redactor) -> Value {
    let text = json!({"type": "text", "text": redactor.redact(&reply.text)});
    let tool_use = |call: &ToolCall| {
        let mut block = json!({"type": "tool_use", "id": call.id, "name": names.for_server(&call.name), "input": call.arguments});
        redactor.redact_json(&mut block["input"]);
        if let Some(data) = &call.provider_data {
            block["_meta"] = json!({PROVIDER_DATA: data});
        }
        block
    };
    let stop_reason = match reply.finish {
        _ if !reply.tool_calls.is_empty() => "toolUse",
        Finish::Length => "maxTokens",
        Finish::StopSequence => "stopSequence",
        Finish::Refusal => "refusal",
        _ => "endTurn",
    };
    // Revisions without tools know only a single block.
    let content = if reply.tool_calls.is_empty() {
        text
    } else {
        let text = Some(text).filter(|_| !reply.text.trim().is_empty());
        text.into_iter().chain(reply.tool_calls.iter().map(tool_use)).collect()
    };
    json!({"role": "assistant", "content": content, "model": redactor.redact(&reply.model), "stopReason": stop_reason})
}
