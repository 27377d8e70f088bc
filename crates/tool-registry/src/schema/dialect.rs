//! Rewriting a schema so that a model vendor accepts it.
//!
//! Only schema positions are walked: a parameter named `required`, or a `default` that looks like a
//! schema, is data.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::shape::{UNIONS, each, resolve};
use super::{Schema, gemini};
use crate::hashed_name;

/// How many references are copied in place, and how deep. Further ones stay references.
const MAX_INLINED: usize = 500;
const MAX_INLINED_DEPTH: usize = 12;

const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "array", "object", "null"];
const SCHEMA_KEYS: [&str; 10] = [
    "items",
    "additionalProperties",
    "unevaluatedProperties",
    "unevaluatedItems",
    "contains",
    "propertyNames",
    "not",
    "if",
    "then",
    "else",
];
const SCHEMA_LIST_KEYS: [&str; 4] = ["allOf", "anyOf", "oneOf", "prefixItems"];
const SCHEMA_MAP_KEYS: [&str; 3] = ["properties", "patternProperties", "dependentSchemas"];

/// A vendor's form of tool definitions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// A `tools` entry of OpenAI's chat completions.
    OpenAi,
    /// A `tools` entry of Anthropic's Messages API.
    Anthropic,
    /// A `functionDeclarations` entry of the Gemini API.
    Gemini,
    /// An entry of MCP's `tools/list`.
    Mcp,
}

impl Dialect {
    /// The most tools that the vendor takes in one request, if it has such a limit.
    pub fn max_tools(self) -> Option<usize> {
        match self {
            Self::OpenAi => Some(128),
            Self::Gemini => Some(512),
            Self::Anthropic | Self::Mcp => None,
        }
    }
}

impl Schema {
    /// The schema as `dialect` accepts it, with the same parameters. A rule that the vendor cannot
    /// express is left out, so the result may allow more than the original.
    pub fn to_dialect(&self, dialect: Dialect) -> Value {
        if dialect == Dialect::Mcp {
            let mut schema = Value::clone(&self.root);
            schema["type"] = "object".into();
            return schema;
        }
        let mut cleaner =
            Cleaner { root: &self.root, open: vec!["#"], inlined: 0, kept: Vec::new() };
        let mut schema = flatten_root(cleaner.clean(&self.root));
        if dialect == Dialect::Gemini {
            return gemini::convert(&schema);
        }
        let definitions = cleaner.definitions();
        if !definitions.is_empty() {
            schema["$defs"] = Value::Object(definitions);
        }
        if dialect == Dialect::Anthropic {
            rename_for_anthropic(&mut schema);
        }
        schema
    }
}

/// Turns any draft of JSON Schema, and the common mistakes, into plain 2020-12.
struct Cleaner<'a> {
    root: &'a Value,
    /// The references being copied right now.
    open: Vec<&'a str>,
    inlined: usize,
    /// References that could not be copied. Number `n` becomes `#/$defs/shape{n}`.
    kept: Vec<&'a str>,
}

impl<'a> Cleaner<'a> {
    fn clean(&mut self, schema: &'a Value) -> Value {
        let fields = match schema {
            Value::Object(fields) => fields,
            Value::String(name) if TYPES.contains(&name.as_str()) => {
                return complete(json!({"type": name}));
            }
            _ => return json!({}),
        };
        let mut cleaned = json!({});
        for (key, value) in fields {
            let key = if key == "items" && value.is_array() { "prefixItems" } else { key.as_str() };
            cleaned[key] = match value {
                Value::Bool(_) if key.ends_with("Properties") => value.clone(),
                _ if SCHEMA_KEYS.contains(&key) => self.clean(value),
                Value::Array(list) if SCHEMA_LIST_KEYS.contains(&key) && !list.is_empty() => {
                    list.iter().map(|item| self.clean(item)).collect()
                }
                Value::Object(map) if SCHEMA_MAP_KEYS.contains(&key) => {
                    map.iter().map(|(name, item)| (name.clone(), self.clean(item))).collect()
                }
                _ if is_plain_keyword(key, value) => value.clone(),
                _ => continue,
            };
        }
        if let Some(reference) = schema["$ref"].as_str() {
            merge(&mut cleaned, self.follow(reference), true);
        }
        for part in each(&take(&mut cleaned, "allOf")) {
            merge(&mut cleaned, part.clone(), true);
        }
        complete(cleaned)
    }

    fn follow(&mut self, reference: &'a str) -> Value {
        let Some(target) = resolve(self.root, reference) else { return json!({}) };
        if self.open.contains(&reference)
            || self.inlined >= MAX_INLINED
            || self.open.len() > MAX_INLINED_DEPTH
        {
            let known = self.kept.iter().position(|kept| *kept == reference);
            let number = known.unwrap_or_else(|| {
                self.kept.push(reference);
                self.kept.len() - 1
            });
            return json!({"$ref": format!("#/$defs/shape{number}")});
        }
        self.inlined += 1;
        self.open.push(reference);
        let copy = self.clean(target);
        self.open.pop();
        copy
    }

    fn definitions(&mut self) -> Map<String, Value> {
        let mut definitions = Map::new();
        while let Some(&reference) = self.kept.get(definitions.len()) {
            self.open = vec![reference];
            let schema = resolve(self.root, reference)
                .map_or_else(|| json!({}), |target| self.clean(target));
            definitions.insert(format!("shape{}", definitions.len()), schema);
        }
        definitions
    }
}

/// Whether `key` is a keyword without subschemas, and `value` is of the kind that it takes.
fn is_plain_keyword(key: &str, value: &Value) -> bool {
    match key {
        "type" => {
            !each(value).is_empty()
                && each(value).iter().all(|name| TYPES.iter().any(|known| name == known))
        }
        "title" | "description" | "format" | "pattern" | "contentEncoding" | "contentMediaType" => {
            value.is_string()
        }
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => {
            value.is_number()
        }
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" => {
            value.is_u64()
        }
        "uniqueItems" | "deprecated" | "nullable" => value.is_boolean(),
        "required" | "enum" | "examples" => value.as_array().is_some_and(|list| !list.is_empty()),
        "default" | "const" => true,
        _ => false,
    }
}

fn take(schema: &mut Value, key: &str) -> Value {
    schema.as_object_mut().and_then(|fields| fields.remove(key)).unwrap_or_default()
}

/// Adds what vendors insist on: a type for objects, `properties` for them, and `items` for arrays.
fn complete(mut schema: Value) -> Value {
    if schema.get("type").is_none() && schema.get("properties").is_some() {
        schema["type"] = "object".into();
    }
    if take(&mut schema, "nullable") == true
        && schema["type"].is_string()
        && schema["type"] != "null"
    {
        schema["type"] = json!([schema["type"], "null"]);
    }
    for (kind, key) in [("object", "properties"), ("array", "items")] {
        if each(&schema["type"]).iter().any(|name| name == kind) && schema.get(key).is_none() {
            schema[key] = json!({});
        }
    }
    if schema.get("$ref").is_some() {
        take(&mut schema, "default");
    }
    schema
}

/// Adds `other` to `schema`: all of it if it `must_hold`, and else only its properties, as options.
fn merge(schema: &mut Value, other: Value, must_hold: bool) {
    let Value::Object(other) = other else { return };
    for (key, value) in other {
        match (key.as_str(), value) {
            ("properties", Value::Object(properties)) => {
                if schema.get("properties").is_none() {
                    schema["properties"] = json!({});
                }
                for (name, property) in properties {
                    let merged_property = &mut schema["properties"][name];
                    *merged_property = match merged_property.take() {
                        Value::Null => property,
                        present if present == property => present,
                        mut present if must_hold => {
                            merge(&mut present, property, true);
                            present
                        }
                        present => either(present, property),
                    };
                }
            }
            ("required", Value::Array(names)) if must_hold => {
                let present = each(&schema["required"]);
                schema["required"] = present
                    .iter()
                    .chain(names.iter().filter(|name| !present.contains(name)))
                    .cloned()
                    .collect();
            }
            (union @ ("anyOf" | "oneOf"), Value::Array(branches))
                if schema.get(union).is_some() =>
            {
                branches.into_iter().for_each(|branch| merge(schema, branch, false));
            }
            (_, value) if must_hold && schema.get(&key).is_none() => schema[key] = value,
            ("anyOf" | "oneOf" | "then" | "else", branches) if !must_hold => {
                each(&branches).iter().for_each(|branch| merge(schema, branch.clone(), false));
            }
            _ => {}
        }
    }
}

fn either(mut first: Value, second: Value) -> Value {
    let is_bare = first.as_object().is_some_and(|fields| fields.len() == 1);
    match first.get_mut("anyOf") {
        Some(Value::Array(branches)) if is_bare => {
            if !branches.contains(&second) {
                branches.push(second);
            }
            first
        }
        _ => json!({"anyOf": [first, second]}),
    }
}

/// Vendors want one plain object at the root, so the properties of its alternatives move up.
fn flatten_root(mut schema: Value) -> Value {
    let mut required: Vec<Value> = each(&take(&mut schema, "required")).to_vec();
    for key in UNIONS.into_iter().chain(["then", "else"]) {
        let branches = take(&mut schema, key);
        if let (true, [first, rest @ ..]) = (UNIONS.contains(&key), each(&branches)) {
            let in_all =
                |name: &&Value| rest.iter().all(|branch| each(&branch["required"]).contains(name));
            required.extend(each(&first["required"]).iter().filter(in_all).cloned());
        }
        each(&branches).iter().for_each(|branch| merge(&mut schema, branch.clone(), false));
    }
    for key in ["enum", "const", "not", "if", "$ref", "items", "prefixItems"] {
        take(&mut schema, key);
    }
    schema["type"] = "object".into();
    let mut schema = complete(schema);
    let mut seen = BTreeSet::new();
    required.retain(|name| {
        name.as_str().is_some_and(|name| {
            schema["properties"].get(name).is_some() && seen.insert(name.to_owned())
        })
    });
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema
}

/// The name that stands in for a parameter that Anthropic refuses.
pub(super) fn anthropic_stand_in(name: &str) -> Option<String> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    let fits = (1..=64).contains(&name.len()) && name.chars().all(is_allowed);
    (!fits).then(|| hashed_name(name, name))
}

fn rename_for_anthropic(schema: &mut Value) {
    let names = schema["properties"].as_object().into_iter().flat_map(Map::keys);
    let changes: Vec<_> =
        names.filter_map(|name| Some((name.clone(), anthropic_stand_in(name)?))).collect();
    for (original, renamed) in changes {
        schema["properties"][&renamed] = take(&mut schema["properties"], &original);
        let required =
            schema.get_mut("required").and_then(Value::as_array_mut).into_iter().flatten();
        required.filter(|name| **name == original).for_each(|name| *name = renamed.as_str().into());
    }
}
