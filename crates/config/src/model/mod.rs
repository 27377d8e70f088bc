//! Chooses the model for a task from `model`, `auxiliary` and the providers' variables.

mod endpoint;
mod providers;

use std::fmt;
use std::time::Duration;

use serde_json::{Map, Value};

use crate::node::Node;
use crate::{Config, Error, Secret, Section};
use endpoint::Choice;

/// What a model is wanted for. Each task may have a model of its own under `auxiliary`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ModelTask {
    /// Answering MCP servers: `auxiliary.mcp`.
    Sampling,
    /// Condensing pages: `auxiliary.web_extract`.
    Summary,
    /// Looking at screenshots: `auxiliary.vision`.
    Vision,
}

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

impl Config {
    /// The model for `task`; `None` if the user has named none. `name` overrides the model's name.
    ///
    /// An error says why the model that the user named cannot be used.
    pub fn model(&self, task: ModelTask, name: Option<&str>) -> Result<Option<ModelConfig>, Error> {
        let (key, name_variable, seconds) = match task {
            ModelTask::Sampling => ("mcp", "AUXILIARY_MCP_MODEL", 30),
            ModelTask::Summary => ("web_extract", "AUXILIARY_WEB_EXTRACT_MODEL", 360),
            ModelTask::Vision => ("vision", "AUXILIARY_VISION_MODEL", 120),
        };
        let root = self.root();
        let block = root.section("auxiliary").section(key);
        let mut choice = Choice::of_task(&root, &block);
        let name = name.or(self
            .context
            .vars
            .filled(name_variable)
            .filter(|_| chosen(&block, "model").is_none()));
        choice.model = name.map(String::from).or(choice.model);
        let timeout = block.seconds("timeout").filter(|time| !time.is_zero());
        let mut model = choice.resolve(&root, timeout.unwrap_or(Duration::from_secs(seconds)));
        if let (ModelTask::Vision, Ok(Some(model))) = (task, &mut model)
            && let Some(temperature) = block.number("temperature")
        {
            model.extra_body.insert("temperature".into(), temperature.into());
        }
        root.problems().into_iter().next().map_or(model, Err)
    }
}

/// A setting, unless it says to inherit.
fn chosen(section: &Section<'_>, key: &str) -> Option<String> {
    section.text(key).filter(|text| !["auto", "main"].contains(&&*text.to_ascii_lowercase()))
}

fn extra_body(section: &Section<'_>) -> Map<String, Value> {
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
