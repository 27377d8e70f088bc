//! Results and failures, in the forms that scripts rely on.

use hermes_tool_registry::{ErrorKind, ToolError};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::app::App;
use crate::console::Console;
use crate::hints;

pub(crate) type Outcome = Result<Exit, ToolError>;

/// How a command ended that has printed all it has to say.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Exit {
    Success,
    /// Exit code 1.
    Failure,
}

impl Exit {
    pub(crate) fn failed_if(failed: bool) -> Self {
        if failed { Self::Failure } else { Self::Success }
    }
}

/// An error as three fields of a row.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct ErrorFields {
    pub(crate) error: Option<String>,
    pub(crate) code: Option<String>,
    pub(crate) hint: Option<String>,
}

impl From<&ToolError> for ErrorFields {
    fn from(error: &ToolError) -> Self {
        Self {
            error: Some(error.to_string()),
            code: Some(error.kind().code().into()),
            hint: hints::hint(error),
        }
    }
}

impl App {
    /// Prints `result` as JSON under `--json`, and else what `plain` makes of it.
    pub(crate) fn print<T: Serialize>(
        &self,
        result: T,
        plain: impl FnOnce(T) -> String,
    ) -> Outcome {
        if self.flags.json {
            self.console.print_json(&result);
        } else {
            self.console.print(&plain(result));
        }
        Ok(Exit::Success)
    }
}

/// Prints a failure, and gives its exit code.
pub(crate) fn report(error: &ToolError, json: bool, console: &Console) -> u8 {
    let error = hints::with_flags(error);
    if json {
        console.print_json(&console.redacted_json(error.to_json()));
    } else {
        console.error(&error.to_string(), error.hint());
    }
    match error.kind() {
        ErrorKind::Usage | ErrorKind::Config => 2,
        ErrorKind::NotFound => 3,
        ErrorKind::Connection => 4,
        ErrorKind::Auth | ErrorKind::Approval => 5,
        ErrorKind::OutcomeUnknown => 6,
        ErrorKind::Timeout => 124,
        ErrorKind::Interrupted => 130,
        _ => 1,
    }
}

/// One line a row, with the cells in columns.
pub(crate) fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    const WIDEST_COLUMN: usize = 48;
    let rows: Vec<_> =
        rows.into_iter().map(|row| row.map(|cell| cell.replace(['\n', '\r', '\t'], " "))).collect();
    let width = |column: usize| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(WIDEST_COLUMN)
    };
    let widths: Vec<_> = (0..N).map(width).collect();
    let line = |row: &[String; N]| {
        let cells: Vec<_> =
            row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// The start of a description, for a row of a table.
pub(crate) fn summary(description: &str) -> String {
    const LONGEST: usize = 100;
    let line = description.trim().lines().next().unwrap_or_default();
    let sentence = line.find(". ").map_or(line, |end| &line[..=end]);
    match sentence.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", sentence[..end].trim_end()),
        None => sentence.to_owned(),
    }
}

pub(crate) fn tool_count(count: usize) -> String {
    format!("{count} tool{}", if count == 1 { "" } else { "s" })
}

/// The text of a JSON value, without quotes; nothing for null.
pub(crate) fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
