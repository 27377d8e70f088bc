//! How a script went wrong, and what it had done by then.

use std::fmt;

use hermes_tool_registry::{ErrorKind, ToolError};
use serde_json::{Value, json};

/// An error shows this much of the log's end, and this many rows of calls.
const SHOWN_LOG_BYTES: usize = 8000;
const SHOWN_CALLS: usize = 40;

/// A call that a script made.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Call {
    /// The tool.
    pub name: String,
    /// Where the script made it.
    pub line: Option<u32>,
    /// Why it failed, if it did.
    pub failure: Option<ErrorKind>,
}

/// The error that ended a script. Its calls are not undone.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Failure {
    /// A tool's error that the script did not catch, a limit, or the script's own mistake.
    pub cause: ToolError,
    /// The script's line, counted from 1.
    pub line: Option<u32>,
    /// One entry for each `console.log`.
    pub logs: Vec<String>,
    /// The calls that had begun, in that order.
    pub calls: Vec<Call>,
}

impl Failure {
    /// One error that tells it all, with the details `line`, `logs` and `calls`.
    pub fn to_error(&self) -> ToolError {
        self.error_with(format!("{self}{}", self.log_text()))
    }

    /// The same for a caller who has seen the log already, so the message leaves that out.
    pub fn to_error_without_log(&self) -> ToolError {
        self.error_with(self.to_string())
    }

    fn error_with(&self, message: String) -> ToolError {
        let call =
            |call: &Call| json!({"name": call.name, "line": call.line, "outcome": outcome(call)});
        (self.cause.clone().with_message(message))
            .with_detail("line", self.line.into())
            .with_detail("logs", json!(self.logs))
            .with_detail("calls", self.calls.iter().map(call).collect::<Value>())
    }

    fn log_text(&self) -> String {
        let log = self.logs.join("\n");
        let start = log.ceil_char_boundary(log.len().saturating_sub(SHOWN_LOG_BYTES));
        match start {
            _ if self.logs.is_empty() => String::new(),
            0 => format!("\nlogged:\n{}", indent(&log)),
            _ => format!(
                "\nlogged, after {start} bytes that are left out:\n{}",
                indent(&log[start..])
            ),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        write!(f, "{}", self.cause)?;
        if self.calls.is_empty() {
            return f.write_str("\nno call was made");
        }
        // A loop makes the same few calls many times.
        let (mut rows, mut others) = (Vec::<(&Call, usize)>::new(), 0);
        for call in &self.calls {
            match rows.iter().position(|(other, _)| *other == call) {
                Some(at) => rows[at].1 += 1,
                None if rows.len() < SHOWN_CALLS => rows.push((call, 1)),
                None => others += 1,
            }
        }
        f.write_str("\nthese calls were made, and are not undone:")?;
        for (call, count) in rows {
            let line = call.line.map(|line| format!("line {line}: ")).unwrap_or_default();
            let times = if count > 1 { format!(", {count} times") } else { String::new() };
            write!(f, "\n  {line}{} {}{times}", call.name, outcome(call))?;
        }
        if others > 0 { write!(f, "\n  and {others} more") } else { Ok(()) }
    }
}

impl std::error::Error for Failure {}

fn outcome(call: &Call) -> &'static str {
    call.failure.map_or("ok", ErrorKind::code)
}

fn indent(text: &str) -> String {
    format!("  {}", text.replace('\n', "\n  "))
}
