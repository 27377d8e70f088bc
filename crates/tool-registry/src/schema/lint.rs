//! What is wrong with a schema, in the eyes of other clients and of model vendors.

use serde_json::Value;

use super::Schema;

impl Schema {
    /// Why this is no valid JSON Schema, if it is none.
    pub fn invalidity(&self) -> Option<String> {
        let cause = super::check::build(self.as_json()).err()?;
        let place = cause.instance_path().to_string();
        let place = if place.is_empty() { place } else { format!(" at {place}") };
        Some(format!("it is no valid JSON Schema{place}: {}", cause.masked()))
    }

    /// A sentence for each fault that makes a strict client or a model vendor refuse the tool.
    pub fn faults(&self) -> Vec<String> {
        let (root, mut faults) = (self.as_json(), Vec::new());
        if root["type"] != "object" {
            faults.push("its \"type\" is not \"object\"".to_owned());
        }
        faults.extend(self.invalidity());
        for union in ["anyOf", "oneOf", "allOf"].into_iter().filter(|key| root.get(key).is_some()) {
            faults.push(format!("it has {union} at its root, which OpenAI and Anthropic refuse"));
        }
        for (name, _) in self.parameters() {
            let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
            if !(1..=64).contains(&name.len()) || !name.chars().all(is_allowed) {
                faults.push(format!("Anthropic refuses the parameter name {name:?}"));
            }
        }
        let mut unread = vec![(String::new(), root)];
        while let Some((path, schema)) = unread.pop() {
            let is_array = super::shape::each(&schema["type"]).iter().any(|kind| kind == "array");
            if is_array && schema.get("items").is_none() {
                faults.push(format!("the array at {path} has no \"items\", which OpenAI refuses"));
            }
            unread
                .extend(subschemas(schema).map(|(step, inner)| (format!("{path}/{step}"), inner)));
        }
        faults
    }
}

fn subschemas(schema: &Value) -> impl Iterator<Item = (String, &Value)> {
    let named = ["properties", "$defs", "definitions"].into_iter().flat_map(move |key| {
        schema[key]
            .as_object()
            .into_iter()
            .flatten()
            .map(move |(name, inner)| (format!("{key}/{name}"), inner))
    });
    let others = ["items", "additionalProperties", "anyOf", "oneOf", "allOf"].into_iter().flat_map(
        move |key| {
            super::shape::each(&schema[key])
                .iter()
                .filter(|inner| inner.is_object())
                .map(move |inner| (key.to_owned(), inner))
        },
    );
    named.chain(others)
}
