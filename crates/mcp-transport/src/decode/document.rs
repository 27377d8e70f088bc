//! From one whole JSON document to its messages.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use serde_json::{Error, Map, Value};

use super::Limits;
use crate::message::NotAMessage;
use crate::{Incoming, Message};

pub(super) struct Document {
    /// Whether it is an object with the key `jsonrpc`, and so more than a part of something else.
    pub(super) is_tagged: bool,
    pub(super) found: Vec<Incoming>,
}

/// Reads one message or a batch, whose depth the caller has checked.
pub(super) fn parse(text: &str, limits: Limits) -> Result<Document, Error> {
    if !text.trim_start().starts_with('[') {
        return parse_one(text, limits);
    }
    let mut found = Vec::new();
    for item in serde_json::from_str::<Vec<&RawValue>>(text)? {
        match item.get() {
            object if object.starts_with('{') => {
                found.append(&mut parse_one(object, limits)?.found)
            }
            other => found.push(Incoming::Noise(other.to_owned())),
        }
    }
    Ok(Document { is_tagged: false, found })
}

fn parse_one(text: &str, limits: Limits) -> Result<Document, Error> {
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(text)?;
    let unparsed = members.get("result").copied().filter(|_| limits.unparsed_results);
    let mut fields = Map::new();
    for (key, raw) in members {
        let is_read = match key.as_str() {
            "id" | "method" | "params" | "error" => true,
            "result" => unparsed.is_none(),
            _ => false,
        };
        fields.insert(key, if is_read { tree(raw)? } else { Value::Null });
    }
    let is_tagged = fields.contains_key("jsonrpc");
    let incoming = match (Message::from_fields(fields), unparsed) {
        (Ok(Message::Response { id, outcome: Ok(_) }), Some(raw)) => {
            Incoming::Result { id, json: raw.get().to_owned() }
        }
        (Ok(message), _) => Incoming::Message(message),
        (Err(NotAMessage::Other), _) => Incoming::Noise(text.trim().to_owned()),
        (Err(NotAMessage::EmptyReply(id)), _) => Incoming::Unreadable {
            id: Some(id),
            reason: "it has neither a result nor an error".into(),
        },
    };
    Ok(Document { is_tagged, found: vec![incoming] })
}

fn tree(raw: &RawValue) -> Result<Value, Error> {
    let mut parser = serde_json::Deserializer::from_str(raw.get());
    parser.disable_recursion_limit();
    parser.into_iter().next().unwrap_or(Ok(Value::Null))
}
