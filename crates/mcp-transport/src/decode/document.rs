//! From one whole JSON document to its messages.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use serde_json::{Error, Map, Value};

use super::Limits;
use crate::message::NotAMessage;
use crate::{Incoming, Message};

/// The most `data` of an error or a log that is kept. As a tree it takes a hundred times its size.
const MAX_DETAIL_BYTES: usize = 256 << 10;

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
    let has_id = members.contains_key("id");
    for (key, raw) in members {
        let value = match key.as_str() {
            "error" if limits.unparsed_results => tree_without_bulk(raw)?,
            "params" if limits.unparsed_results && !has_id => tree_without_bulk(raw)?,
            "id" | "method" | "params" | "error" => tree(raw)?,
            "result" if unparsed.is_none() => tree(raw)?,
            _ => Value::Null,
        };
        fields.insert(key, value);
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

/// An error or a notification's parameters, with a note in the place of very large `data`.
fn tree_without_bulk(raw: &RawValue) -> Result<Value, Error> {
    if raw.get().len() <= MAX_DETAIL_BYTES || !raw.get().starts_with('{') {
        return tree(raw);
    }
    let mut fields = Map::new();
    for (key, member) in serde_json::from_str::<BTreeMap<String, &RawValue>>(raw.get())? {
        let size = member.get().len();
        let is_bulk = key == "data" && size > MAX_DETAIL_BYTES && !member.get().starts_with('"');
        let value = if is_bulk { format!("[{size} bytes left out]").into() } else { tree(member)? };
        fields.insert(key, value);
    }
    Ok(fields.into())
}

fn tree(raw: &RawValue) -> Result<Value, Error> {
    let mut parser = serde_json::Deserializer::from_str(raw.get());
    parser.disable_recursion_limit();
    parser.into_iter().next().unwrap_or(Ok(Value::Null))
}
