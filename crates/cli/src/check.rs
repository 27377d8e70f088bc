//! One row of `hermes-tools doctor`.

use hermes_tool_registry::ToolError;
use serde::Serialize;

use crate::app::App;
use crate::hints;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Check {
    pub(crate) name: String,
    pub(crate) status: Status,
    pub(crate) detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) code: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) hint: Option<String>,
    /// Of a program that was found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) version: Option<String>,
    /// Of a server that was reached.
    #[serde(flatten)]
    pub(crate) connection: Option<Connection>,
    /// The server that the row is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) server: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(into = "&str")]
pub(crate) enum Status {
    Ok,
    Off,
    Warning,
    Problem,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Connection {
    pub(crate) era: &'static str,
    pub(crate) tools: usize,
    pub(crate) protocol: String,
    pub(crate) transport: &'static str,
    pub(crate) connect_ms: u128,
}

impl From<Status> for &'static str {
    fn from(status: Status) -> Self {
        match status {
            Status::Ok => "ok",
            Status::Off => "off",
            Status::Warning => "warning",
            Status::Problem => "problem",
        }
    }
}

impl Check {
    pub(crate) fn ok(name: &str, detail: impl Into<String>) -> Self {
        Self::new(name, Status::Ok, detail.into())
    }

    pub(crate) fn off(name: &str, detail: impl Into<String>) -> Self {
        Self::new(name, Status::Off, detail.into())
    }

    pub(crate) fn problem(name: &str, error: &ToolError) -> Self {
        let hint = hints::hint(error)
            .unwrap_or_else(|| "run `hermes-tools -v mcp list` for the server's log".into());
        let row = Self::new(name, Status::Problem, error.to_string());
        Self { code: Some(error.kind().code()), hint: Some(hint), ..row }
    }

    /// A row for each warning about the settings of `name`.
    pub(crate) fn warnings(app: &App, name: &str, texts: &[String]) -> Vec<Self> {
        let path = app.config.path().display();
        let warning = |text: &String| Self {
            hint: Some(format!("correct or remove it; the settings are in {path}")),
            ..Self::new(name, Status::Warning, text.clone())
        };
        texts.iter().map(warning).collect()
    }

    fn new(name: &str, status: Status, detail: String) -> Self {
        Self {
            name: name.into(),
            status,
            detail,
            code: None,
            hint: None,
            version: None,
            connection: None,
            server: None,
        }
    }
}
