//! MCP allows tool names and schemas that models' providers refuse.

use std::collections::{HashMap, HashSet};

use hermes_chat_model::Tool;
use serde_json::{Value, json};

const LONGEST_NAME: usize = 64;

/// The names under which the model knows the server's tools.
#[derive(Default)]
pub(crate) struct ToolNames {
    for_model: HashMap<String, String>,
    for_server: HashMap<String, String>,
}

impl ToolNames {
    pub(crate) fn for_model(&mut self, name: &str) -> String {
        if let Some(known) = self.for_model.get(name) {
            return known.clone();
        }
        let allowed = |letter: char| {
            if letter.is_ascii_alphanumeric() || letter == '-' { letter } else { '_' }
        };
        let mut safe: String = name.chars().take(LONGEST_NAME).map(allowed).collect();
        let mut number = self.for_server.len();
        while safe.is_empty() || self.for_server.contains_key(&safe) {
            safe.truncate(LONGEST_NAME - 12);
            safe = format!("{safe}_{number}");
            number += 1;
        }
        self.for_model.insert(name.to_owned(), safe.clone());
        self.for_server.insert(safe.clone(), name.to_owned());
        safe
    }

    pub(crate) fn for_server<'a>(&'a self, name: &'a str) -> &'a str {
        self.for_server.get(name).map_or(name, String::as_str)
    }

    /// The tools as the model is to see them. Of two with one name, the first counts.
    pub(crate) fn definitions(&mut self, tools: &[Value]) -> Option<Vec<Tool>> {
        let (mut offered, mut seen) = (Vec::new(), HashSet::new());
        for tool in tools {
            let name = tool["name"].as_str()?;
            if seen.insert(name) {
                let description = tool["description"].as_str().unwrap_or_default();
                offered.push(Tool::new(
                    self.for_model(name),
                    description,
                    parameters(&tool["inputSchema"]),
                ));
            }
        }
        Some(offered)
    }
}

fn parameters(schema: &Value) -> Value {
    let mut schema = schema.as_object().cloned().unwrap_or_default();
    schema.remove("$schema");
    schema.insert("type".into(), "object".into());
    schema.entry("properties").or_insert(json!({}));
    schema.into()
}
