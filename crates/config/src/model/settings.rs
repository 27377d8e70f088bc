//! A chosen model, and the settings that every kind of choice shares.

use std::fmt;
use std::time::Duration;

use serde_json::{Map, Value};

use crate::node::Node;
use crate::{Secret, Section};

/// A model behind a chat-completions endpoint. `Debug` shows no secret.
#[derive(Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ModelConfig {
    /// The provider's name, or `custom`.
    pub provider: String,
    /// The endpoint, without `/chat/completions`.
    pub base_url: String,
    /// The model's name.
    pub model: String,
    /// The key that belongs to this endpoint.
    pub api_key: Option<Secret>,
    /// Further headers to send.
    pub headers: Vec<(String, String)>,
    /// Further fields for each request.
    pub extra_body: Map<String, Value>,
    /// The time that a reply may take.
    pub timeout: Duration,
}

impl fmt::Debug for ModelConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ModelConfig")
            .field("provider", &self.provider)
            .field("model", &self.model)
            .finish_non_exhaustive()
    }
}

/// A setting, unless it says to inherit.
pub(super) fn chosen(section: &Section<'_>, key: &str) -> Option<String> {
    section.text(key).filter(|text| !["auto", "main"].contains(&&*text.to_ascii_lowercase()))
}

pub(super) fn extra_body(section: &Section<'_>) -> Map<String, Value> {
    let extra = section.section("extra_body");
    extra
        .node
        .entries()
        .iter()
        .map(|(key, node)| (key.clone(), to_json(&extra, key, node)))
        .collect()
}

fn to_json(section: &Section<'_>, key: &str, node: &Node) -> Value {
    match node {
        _ if node.is_null() => Value::Null,
        Node::List(items) => items.iter().map(|item| to_json(section, key, item)).collect(),
        Node::Map(entries) => {
            entries.iter().map(|(key, node)| (key.clone(), to_json(section, key, node))).collect()
        }
        Node::Scalar { quoted, .. } => {
            let text = section.scalar(key, node).unwrap_or_default();
            match text.to_ascii_lowercase().as_str() {
                _ if *quoted => text.into(),
                "true" | "yes" | "on" => true.into(),
                "false" | "no" | "off" => false.into(),
                _ => text.parse().map_or_else(|_| text.into(), Value::Number),
            }
        }
    }
}
