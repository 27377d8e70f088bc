//! What a server has besides tools.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::status::Feature;

/// A server's instructions, resources and prompts, as it describes them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Contents {
    /// How to use the server, for a model.
    pub instructions: Option<String>,
    /// Whether it says that it has resources. It may have some that it does not list.
    pub declares_resources: bool,
    /// The items of `resources/list`.
    pub resources: Vec<Value>,
    /// The items of `resources/templates/list`.
    pub templates: Vec<Value>,
    /// The items of `prompts/list`.
    pub prompts: Vec<Value>,
    /// Why there may be more resources or templates.
    pub resource_gap: Option<String>,
    /// Why there may be more prompts.
    pub prompt_gap: Option<String>,
}

impl Contents {
    /// Whether there are, or may be, any items of `feature`.
    pub(crate) fn has_some(&self, feature: Feature) -> bool {
        match feature {
            Feature::Prompts => !self.prompts.is_empty() || self.prompt_gap.is_some(),
            _ => self.resources.len() + self.templates.len() > 0 || self.resource_gap.is_some(),
        }
    }
}
