//! Builds a [`Node`] from JSON with comments, and from TOML.

use std::collections::HashMap;
use std::path::Path;

use jsonc_parser::ast::Value;
use toml::de::{DeTable, DeValue};

use crate::node::{NULL, Node};
use crate::{Error, yaml};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Yaml,
    Json,
    Toml,
}

impl Format {
    /// By the file's name or, for a pipe or a backup, by how the text begins.
    pub(crate) fn of(path: &Path, text: &str) -> Self {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match extension.as_str() {
            "yaml" | "yml" => Self::Yaml,
            "json" | "jsonc" => Self::Json,
            "toml" => Self::Toml,
            _ if text.trim_start_matches(['{', ' ', '\t', '\n']).starts_with(['"', '/'])
                && !text.starts_with('"') =>
            {
                Self::Json
            }
            _ if text.lines().any(|line| line.starts_with("[mcp_servers")) => Self::Toml,
            _ => Self::Yaml,
        }
    }

    pub(crate) fn parse(self, text: &str, path: &Path) -> Result<Node, Error> {
        let failed = |position: usize, reason: String| Error::Syntax {
            path: path.to_owned(),
            line: text.bytes().take(position).filter(|byte| *byte == b'\n').count() + 1,
            reason,
        };
        match self {
            Self::Yaml => yaml::parse(text, path),
            Self::Json => {
                match jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()) {
                    Ok(document) => match document.value.map(from_json) {
                        None => Ok(NULL.clone()),
                        Some(root @ Node::Map(_)) => Ok(root),
                        Some(_) => Err(failed(0, "expected a JSON object".into())),
                    },
                    Err(error) => Err(failed(error.range().start, error.kind().to_string())),
                }
            }
            Self::Toml => match DeTable::parse(text) {
                Ok(table) => Ok(from_toml(&DeValue::Table(table.into_inner()))),
                Err(error) => {
                    Err(failed(error.span().map_or(0, |span| span.start), error.message().into()))
                }
            },
        }
    }
}

fn from_json(value: Value<'_>) -> Node {
    match value {
        Value::StringLit(text) => Node::text(text.value),
        Value::NumberLit(number) => Node::bare(number.value),
        Value::BooleanLit(flag) => Node::bare(flag.value),
        Value::NullKeyword(_) => NULL.clone(),
        Value::Array(list) => Node::List(list.elements.into_iter().map(from_json).collect()),
        Value::Object(object) => {
            // A repeated key keeps its last value.
            let (mut entries, mut indices) = (Vec::new(), HashMap::new());
            for property in object.properties {
                let entry = (property.name.into_string(), from_json(property.value));
                let index = *indices.entry(entry.0.clone()).or_insert(entries.len());
                match entries.get_mut(index) {
                    Some(earlier) => *earlier = entry,
                    None => entries.push(entry),
                }
            }
            Node::Map(entries)
        }
    }
}

fn from_toml(value: &DeValue<'_>) -> Node {
    match value {
        DeValue::String(text) => Node::text(text),
        DeValue::Integer(number) => Node::bare(number),
        DeValue::Float(number) => Node::bare(number),
        DeValue::Boolean(flag) => Node::bare(flag),
        DeValue::Datetime(time) => Node::text(time.to_string()),
        DeValue::Array(items) => {
            Node::List(items.iter().map(|item| from_toml(item.get_ref())).collect())
        }
        DeValue::Table(table) => {
            let mut entries: Vec<_> = table.iter().collect();
            entries.sort_by_key(|(key, _)| key.span().start);
            let entries = entries.into_iter();
            Node::Map(
                entries
                    .map(|(key, value)| (key.get_ref().to_string(), from_toml(value.get_ref())))
                    .collect(),
            )
        }
    }
}
