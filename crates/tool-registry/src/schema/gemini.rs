//! The subset of OpenAPI 3.0 that Gemini's function declarations take.

use serde_json::{Map, Value, json};

use super::shape::{UNIONS, each, type_of};
use crate::{hashed_name, portable_name};

const ANNOTATIONS: [&str; 3] = ["title", "description", "default"];

/// Converts a schema that is already plain 2020-12.
pub(super) fn convert(schema: &Value) -> Value {
    let mut alternatives = alternatives(schema);
    let count = alternatives.len();
    alternatives.retain(|alternative| alternative["type"] != "null");
    let is_nullable = alternatives.len() < count;
    // Every node needs a type, and arguments given as text are coerced back.
    if alternatives.is_empty() {
        alternatives.push(json!({"type": "string"}));
    }
    let is_union = alternatives.len() > 1;
    for alternative in &mut alternatives {
        let own = alternative["description"].as_str().filter(|_| is_union).map(str::to_owned);
        annotate(schema, alternative, is_nullable);
        if let Some(own) = own.filter(|own| alternative["description"] != **own) {
            let outer = alternative["description"].as_str().unwrap_or_default();
            alternative["description"] = format!("{outer} {own}").into();
        }
    }
    // Vertex AI takes no other keyword beside `anyOf`, so each branch carries them.
    if is_union { json!({"anyOf": alternatives}) } else { alternatives.remove(0) }
}

fn annotate(schema: &Value, converted: &mut Value, is_nullable: bool) {
    if is_nullable {
        converted["nullable"] = true.into();
    }
    copy(schema, converted, &ANNOTATIONS);
    // Only text can be an enum, so other choices are told in words.
    let choices = choices(schema);
    if !choices.iter().all(|choice| choice.is_string() || choice.is_null()) {
        let list = choices.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        let description = schema["description"].as_str().unwrap_or_default();
        converted["description"] = format!("{description} One of: {list}.").trim_start().into();
    }
}

/// The name that stands in for a parameter that Vertex AI refuses, such as `$filter`.
pub(super) fn stand_in(name: &str) -> Option<String> {
    let is_allowed = (1..=64).contains(&name.len()) && portable_name(name) == name;
    match name.starts_with(|first: char| first.is_ascii_digit()) {
        true => Some(hashed_name(&format!("_{name}"), name)),
        false => (!is_allowed).then(|| hashed_name(name, name)),
    }
}

fn choices(schema: &Value) -> Vec<&Value> {
    each(&schema["enum"]).iter().chain(schema.get("const")).collect()
}

/// One converted schema for each type or branch that `schema` allows.
fn alternatives(schema: &Value) -> Vec<Value> {
    let branches: Vec<_> = UNIONS.iter().flat_map(|union| each(&schema[union])).collect();
    let mut types: Vec<_> = each(&schema["type"]).iter().filter_map(Value::as_str).collect();
    if types.is_empty() && !branches.is_empty() {
        let annotated = |branch: &Value| {
            let mut found = alternatives(branch);
            found.iter_mut().for_each(|alternative| copy(branch, alternative, &ANNOTATIONS));
            found
        };
        return branches.into_iter().flat_map(annotated).collect();
    }
    if types.is_empty() {
        types.extend(choices(schema).into_iter().map(type_of));
        types.extend(schema.get("items").map(|_| "array"));
        // What is left of a recursive reference.
        types.extend(schema.get("$ref").map(|_| "object"));
        types.sort_unstable();
        types.dedup();
    }
    types.into_iter().map(|kind| typed(schema, &branches, kind)).collect()
}

fn typed(schema: &Value, branches: &[&Value], kind: &str) -> Value {
    let mut converted = json!({"type": kind});
    match kind {
        "string" => {
            copy(schema, &mut converted, &["minLength", "maxLength", "pattern"]);
            let all = branches.iter().copied().chain([schema]).flat_map(choices);
            let words: Vec<_> = all.filter(|choice| choice.is_string()).collect();
            if !words.is_empty() && words.iter().all(|word| **word != "") {
                converted["enum"] = json!(words);
            }
            if schema["format"] == "date-time" {
                copy(schema, &mut converted, &["format"]);
            }
        }
        "number" | "integer" => copy(schema, &mut converted, &["minimum", "maximum"]),
        "array" => {
            copy(schema, &mut converted, &["minItems", "maxItems"]);
            let tuple = schema.get("prefixItems").map(|items| json!({"anyOf": items}));
            converted["items"] = convert(tuple.as_ref().unwrap_or(&schema["items"]));
        }
        "object" => {
            let holders = branches
                .iter()
                .copied()
                .chain([schema])
                .filter_map(|node| node["properties"].as_object());
            let renamed = |name: &str| stand_in(name).unwrap_or_else(|| name.to_owned());
            let properties: Map<_, _> =
                holders.flatten().map(|(name, item)| (renamed(name), convert(item))).collect();
            let required = each(&schema["required"]).iter().filter_map(Value::as_str).map(renamed);
            let required: Vec<_> = required.filter(|name| properties.contains_key(name)).collect();
            if !required.is_empty() {
                converted["required"] = json!(required);
            }
            if !properties.is_empty() {
                converted["properties"] = Value::Object(properties);
            }
        }
        _ => {}
    }
    converted
}

fn copy(from: &Value, to: &mut Value, keys: &[&str]) {
    for key in keys {
        if let Some(value) = from.get(key).filter(|value| !value.is_null()) {
            to[key] = value.clone();
        }
    }
}
