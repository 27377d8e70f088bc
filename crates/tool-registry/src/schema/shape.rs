//! What a schema allows at one place, with references and unions looked through.

use std::collections::HashSet;

use serde_json::Value;

/// Bounds the work on schemas whose references multiply.
const MAX_NODES: usize = 256;

pub(super) const UNIONS: [&str; 2] = ["anyOf", "oneOf"];

/// The target of a `$ref` inside `root`.
pub(super) fn resolve<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(&reference.strip_prefix('#')?.replace("%24", "$").replace("%20", " "))
}

pub(super) fn type_of(value: &Value) -> &str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.to_string().contains(['.', 'e', 'E']) => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// The items of an array, or the value itself as the only item.
pub(super) fn each(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        other => std::slice::from_ref(other),
    }
}

/// Every subschema that may apply to one value.
pub(super) struct Shape<'a> {
    root: &'a Value,
    nodes: Vec<&'a Value>,
}

impl<'a> Shape<'a> {
    pub(super) fn new(root: &'a Value, schemas: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut nodes: Vec<_> = schemas.into_iter().collect();
        let mut next = 0;
        while let Some(&node) = nodes.get(next) {
            let target = node["$ref"].as_str().and_then(|reference| resolve(root, reference));
            let branches = ["allOf", "anyOf", "oneOf", "then", "else"]
                .into_iter()
                .flat_map(|key| each(&node[key]));
            for found in target.into_iter().chain(branches) {
                if nodes.len() < MAX_NODES && !nodes.iter().any(|seen| std::ptr::eq(*seen, found)) {
                    nodes.push(found);
                }
            }
            next += 1;
        }
        Self { root, nodes }
    }

    /// The types that are named or implied. Empty when the schema does not say.
    pub(super) fn types(&self) -> Vec<&'a str> {
        let mut types = Vec::new();
        for &node in &self.nodes {
            let mut found: Vec<_> =
                each(&node["type"]).iter().filter_map(Value::as_str).chain(node.as_str()).collect();
            if found.is_empty() {
                found.extend(each(&node["enum"]).iter().chain(node.get("const")).map(type_of));
                found.extend(node.get("properties").map(|_| "object"));
                found.extend(node.get("items").map(|_| "array"));
            }
            found.extend((node["nullable"] == true).then_some("null"));
            for name in found {
                if !types.contains(&name) {
                    types.push(name);
                }
            }
        }
        types
    }

    /// The values of `enum` and `const`, if every alternative but null lists its values.
    pub(super) fn choices(&self) -> Vec<&'a Value> {
        let lists = |node: &Value| node.get("enum").or(node.get("const")).is_some();
        let open =
            |node: &&Value| node.get("type").is_some_and(|kind| kind != "null") && !lists(node);
        if self.nodes.iter().any(open) {
            return Vec::new();
        }
        self.nodes
            .iter()
            .flat_map(|node| each(&node["enum"]).iter().chain(node.get("const")))
            .collect()
    }

    pub(super) fn properties(&self) -> Vec<(&'a str, &'a Value)> {
        let mut seen = HashSet::new();
        (self.nodes.iter().filter_map(|node| node["properties"].as_object()).flatten())
            .filter(|(name, _)| seen.insert(name.as_str()))
            .map(|(name, schema)| (name.as_str(), schema))
            .collect()
    }

    /// The default, unless it is a null that the schema itself forbids.
    pub(super) fn default(&self) -> Option<&'a Value> {
        let default = self.nodes.iter().find_map(|node| node.get("default"))?;
        (!default.is_null() || self.types().contains(&"null")).then_some(default)
    }

    pub(super) fn names(&self, key: &str) -> bool {
        self.nodes.iter().any(|node| node["properties"].get(key).is_some())
    }

    /// Whether the schema describes keys that it does not name, as a map does.
    #[cfg(feature = "check")]
    pub(super) fn is_map(&self) -> bool {
        self.nodes.iter().any(|node| {
            node["additionalProperties"].is_object() || node["patternProperties"].is_object()
        })
    }

    /// Whether every alternative that names `key` also requires it.
    pub(super) fn requires(&self, key: &str) -> bool {
        let lists = |node: &&Value| each(&node["required"]).iter().any(|name| name == key);
        let is_union =
            self.nodes.iter().any(|node| UNIONS.iter().any(|union| node.get(union).is_some()));
        if is_union { self.nodes.first().is_some_and(lists) } else { self.nodes.iter().any(lists) }
    }

    pub(super) fn property(&self, key: &str) -> Self {
        let field = if self.names(key) { None } else { Some("additionalProperties") };
        let schemas = self.nodes.iter().filter_map(|node| match field {
            None => node["properties"].get(key),
            Some(field) => node.get(field),
        });
        Self::new(self.root, schemas)
    }

    pub(super) fn item(&self, position: usize) -> Self {
        let schemas = self.nodes.iter().filter_map(|node| match &node["items"] {
            Value::Array(tuple) => tuple.get(position),
            items => node["prefixItems"].get(position).or(Some(items)),
        });
        Self::new(self.root, schemas)
    }
}
