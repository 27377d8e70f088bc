//! An item of `tools/list`.

use serde::Deserialize;
use serde_json::Value;

use super::tolerant::read;

/// A tool as its server describes it.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Tool {
    name: String,
    title: Option<String>,
    description: Option<String>,
    annotations: Annotations,
    execution: Execution,
    #[serde(skip)]
    json: Value,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Annotations {
    read_only_hint: bool,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Execution {
    task_support: String,
}

impl Tool {
    /// Reads a definition; `None` if it has no name.
    pub fn from_json(json: Value) -> Option<Self> {
        let known: Self = read(&json);
        (!known.name.is_empty()).then_some(Self { json, ..known })
    }

    /// The server's own name for it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The description, else the title, else nothing.
    pub fn description(&self) -> &str {
        self.description.as_deref().or(self.title.as_deref()).unwrap_or_default()
    }

    /// The schema of the arguments, whatever it is; null if there is none.
    pub fn input_schema(&self) -> &Value {
        &self.json["inputSchema"]
    }

    /// The schema of the structured result, if there is a usable one.
    pub fn output_schema(&self) -> Option<&Value> {
        self.json.get("outputSchema").filter(|schema| schema.is_object())
    }

    /// Whether the server says that it changes nothing.
    pub fn is_read_only(&self) -> bool {
        self.annotations.read_only_hint
    }

    /// Whether it can only be called as a task of 2025-11-25.
    pub fn requires_task(&self) -> bool {
        self.execution.task_support == "required"
    }

    /// The definition as it was sent, unknown members included.
    pub fn as_json(&self) -> &Value {
        &self.json
    }
}
