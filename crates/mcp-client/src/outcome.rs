//! A tool's result, checked against what the tool promised.

use hermes_tool_registry::JsonSlice;

use crate::shared::Shared;
use crate::{JsonText, ToolOutput};

/// What a tool answered.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CallResult {
    /// The server's `CallToolResult`. It is exact, except that an error is redacted.
    pub json: JsonText,
    /// Whether the tool says that it failed.
    pub is_error: bool,
    /// How it departs from the tool's `outputSchema`. The context has been told as well.
    pub warnings: Vec<String>,
}

impl CallResult {
    pub(crate) fn new(tool: &str, mut json: JsonText, shared: &Shared) -> Self {
        let [flag, structured] = json.as_slice().pick(["isError", "structuredContent"]);
        if matches!(flag.as_str(), "true" | "\"true\"") {
            if flag != JsonSlice::TRUE {
                json = json.as_slice().with(&[("isError", JsonSlice::TRUE)]);
            }
            json.edit_in_pieces(|piece| shared.server.redactor.redact_json(piece));
            return Self { json, is_error: true, warnings: Vec::new() };
        }
        let catalog = shared.catalog.borrow().clone();
        let schema = catalog.as_ref().and_then(|catalog| catalog.get(tool)?.output_schema.as_ref());
        let violations = match schema.map(|schema| schema.violations_in(structured)) {
            Some(found) if structured.is_null() && !found.is_empty() => {
                vec!["it has no structured content".to_owned()]
            }
            found => found.unwrap_or_default(),
        };
        let warning = |violation| {
            shared
                .server
                .redact(&format!("the result of '{tool}' departs from its own schema: {violation}"))
        };
        Self { warnings: violations.into_iter().map(warning).collect(), json, is_error: false }
    }

    /// The result with its warnings, to be rendered.
    pub fn into_output(self) -> ToolOutput {
        let mut output = ToolOutput::from_mcp(self.json);
        for warning in self.warnings {
            output = output.with_warning(warning);
        }
        output
    }
}
