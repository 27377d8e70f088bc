//! From the endpoint's answer to a reply, or to the reason why there is none.

use std::time::Duration;

use serde_json::{Map, Value, json};

use super::encode::{REASONING, TURN_FIELDS};
use crate::{ErrorKind, Finish, Reply, Request, ToolCall, Usage};

pub(super) struct Answer {
    pub(super) status: u16,
    pub(super) retry_after: Option<Duration>,
    pub(super) should_retry: Option<bool>,
    pub(super) body: String,
}

#[derive(Debug)]
pub(super) struct Failure {
    pub(super) kind: ErrorKind,
    /// What the model did, as the rest of a sentence. Not yet redacted.
    pub(super) message: String,
    /// Whether the same request may work later.
    pub(super) is_transient: bool,
    /// The provider's own words, if other parameters may work now.
    pub(super) complaint: Option<String>,
    pub(super) retry_after: Option<Duration>,
}

impl Failure {
    pub(super) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            is_transient: false,
            complaint: None,
            retry_after: None,
        }
    }
}

pub(super) fn reply(answer: &Answer, model: &str, request: &Request) -> Result<Reply, Failure> {
    let parsed: Value =
        serde_json::from_str(answer.body.trim_start_matches('\u{feff}')).unwrap_or_default();
    // Gemini wraps its errors in a list.
    let body = parsed.get(0).unwrap_or(&parsed);
    let choice = &body["choices"][0];
    let error = [&body["error"], &choice["error"]].into_iter().find(|error| is_filled(error));
    if error.is_some() || !(200..300).contains(&answer.status) {
        return Err(refusal(answer, error.unwrap_or(body)));
    }
    let (message, reason) = (&choice["message"], choice["finish_reason"].as_str());
    let malformed = |what: &str| Err(Failure::new(ErrorKind::Malformed, what));
    if !body.is_object() {
        return malformed(
            "sent something that is not a chat completion; its base_url often ends in /v1",
        );
    } else if reason == Some("error") {
        return Err(Failure::new(ErrorKind::Failed, "failed in the middle of its reply"));
    } else if !message.is_object() {
        return malformed("sent a reply with no choices");
    }

    let name = body["model"].as_str().filter(|name| !name.is_empty()).unwrap_or(model);
    let mut reply = Reply::new(name, text(&message["content"]));
    let tokens = |name: &str| body["usage"][name].as_u64();
    reply.usage = tokens("prompt_tokens")
        .map(|input| Usage::new(input, tokens("completion_tokens").unwrap_or(0)));
    reply.finish = match reason {
        Some("length") => Finish::Length,
        Some("content_filter") => Finish::Refusal,
        _ if choice["stop_reason"].is_string()
            || choice["native_finish_reason"] == "stop_sequence" =>
        {
            Finish::StopSequence
        }
        _ => Finish::End,
    };
    if reply.text.is_empty() && is_filled(&message["refusal"]) {
        (reply.text, reply.finish) = (text(&message["refusal"]), Finish::Refusal);
    }
    if let Some(end) = request
        .stop
        .iter()
        .filter(|stop| !stop.is_empty())
        .filter_map(|stop| reply.text.find(stop))
        .min()
    {
        reply.text.truncate(end);
        reply.finish = Finish::StopSequence;
    }
    for call in message["tool_calls"].as_array().into_iter().flatten() {
        match tool_call(call, &reply) {
            Some(call) => reply.tool_calls.push(call),
            None if reply.finish == Finish::Length => {}
            None => {
                return malformed(
                    "called a tool with arguments that are cut off or not a JSON object",
                );
            }
        }
    }
    // The reasoning belongs to the turn, and travels with its first call.
    let reasoning = REASONING.into_iter().filter(|key| !message[key].is_null());
    let reasoning: Map<_, _> =
        reasoning.map(|key| (key.to_owned(), message[key].clone())).collect();
    if let Some(first) = reply.tool_calls.first_mut().filter(|_| !reasoning.is_empty()) {
        first.provider_data =
            Some(json!({TURN_FIELDS: reasoning, "extra_content": first.provider_data}));
    }
    // Several providers say `stop` although they call tools.
    if !reply.tool_calls.is_empty() {
        reply.finish = Finish::ToolCalls;
    }
    Ok(reply)
}

fn is_filled(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.is_empty())
        || value.as_object().is_some_and(|fields| !fields.is_empty())
}

fn text(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        _ => content.as_str().unwrap_or_default().to_owned(),
    }
}

fn tool_call(call: &Value, reply: &Reply) -> Option<ToolCall> {
    let arguments = match &call["function"]["arguments"] {
        Value::String(text) if !text.trim().is_empty() => serde_json::from_str(text).ok()?,
        Value::String(_) | Value::Null if reply.finish != Finish::Length => json!({}),
        other => other.clone(),
    };
    let is_usable =
        |id: &&str| !id.is_empty() && reply.tool_calls.iter().all(|other| other.id != *id);
    let id = call["id"]
        .as_str()
        .filter(is_usable)
        .map_or_else(|| format!("call_{:016x}", fastrand::u64(..)), String::from);
    let mut decoded = ToolCall::new(id, call["function"]["name"].as_str()?, arguments);
    decoded.provider_data = call.get("extra_content").filter(|data| !data.is_null()).cloned();
    decoded.arguments.is_object().then_some(decoded)
}

fn refusal(answer: &Answer, error: &Value) -> Failure {
    let inner_status = || error["code"].as_u64().or_else(|| error["code"].as_str()?.parse().ok());
    let status = match answer.status {
        200..300 => inner_status().filter(|code| (400..600).contains(code)).unwrap_or(200),
        status => status.into(),
    };
    let said =
        [&error["message"], error].into_iter().find_map(Value::as_str).unwrap_or(&answer.body);
    let details = ["code", "param", "type"]
        .map(|field| error[field].as_str().filter(|detail| !said.contains(detail)));
    let mut words = said.to_owned();
    words.extend(details.iter().flatten().map(|detail| format!(" ({detail})")));
    words.extend(error["metadata"]["raw"].as_str().map(|raw| format!(": {raw}")));
    let message = match status {
        200 => format!("reported an error: {words}"),
        300..400 => {
            format!("answered HTTP {status}, a redirect; set its base_url to the new address")
        }
        _ => format!("answered HTTP {status}: {words}"),
    };

    let lower = words.to_ascii_lowercase();
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
    let too_large = mentions(&[
        "context length",
        "context_length",
        "context size",
        "context window",
        "too long",
        "too large",
        "maximum number of tokens",
        "exceeds the maximum",
        "image exceeds",
        "image dimensions",
    ]);
    let kind = match status {
        401 | 403 => ErrorKind::Auth,
        402 | 429 => ErrorKind::RateLimited,
        _ if status == 413 || too_large => ErrorKind::TooLarge,
        _ => ErrorKind::Failed,
    };
    let is_transient = matches!(status, 408 | 409 | 429 | 500..)
        && !too_large
        && !mentions(&["insufficient_quota"]);
    Failure {
        is_transient: answer.should_retry.unwrap_or(is_transient),
        complaint: (matches!(status, 200 | 400 | 422) && !too_large).then_some(words),
        retry_after: answer.retry_after,
        ..Failure::new(kind, message)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn arguments_cut_anywhere_never_become_a_call(word in r"\PC{0,12}", cut in 0..40usize, limited: bool) {
            let whole = json!({"word": word});
            let sent: String = whole.to_string().chars().take(cut + usize::from(!limited)).collect();
            let message = json!({"tool_calls": [{"function": {"name": "f", "arguments": sent}}]});
            let body = json!({"choices": [{"message": message, "finish_reason": if limited { "length" } else { "stop" }}]});
            let answer = Answer { status: 200, retry_after: None, should_retry: None, body: body.to_string() };
            let calls = reply(&answer, "m", &Request::default()).map(|reply| reply.tool_calls).unwrap_or_default();
            let expected = Some(&whole).filter(|whole| sent.len() == whole.to_string().len());
            prop_assert_eq!(calls.first().map(|call| &call.arguments), expected);
        }
    }
}
