//! What a script may use.

use std::time::Duration;

use hermes_tool_registry::{ErrorKind, ToolError};
use serde::Deserialize;

const MEBIBYTE: usize = 1 << 20;

/// The bounds of one script. Start from the default and change fields.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Limits {
    /// For the whole script, unless the call has a deadline of its own.
    pub time: Duration,
    /// Bytes of the script's heap, and as many for the arguments of calls that have not ended.
    pub memory: usize,
    /// Bytes of stack, up to [`MAX_STACK`](Self::MAX_STACK).
    pub stack: usize,
    /// Calls in all. A search or a description counts as one.
    pub calls: usize,
    /// Calls at once. Further ones wait.
    pub parallel_calls: usize,
    /// Bytes of the log and the value together.
    pub output: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: Duration::from_secs(300),
            memory: 256 * MEBIBYTE,
            stack: 8 * MEBIBYTE,
            calls: 1000,
            parallel_calls: 8,
            output: 8 * MEBIBYTE,
        }
    }
}

/// A limit that a script cannot wait out.
#[derive(Debug, Clone, Copy, Deserialize)]
pub(crate) enum Limit {
    Memory,
    Stack,
    Calls,
    Output,
}

impl Limits {
    /// The engine checks no larger stack.
    pub const MAX_STACK: usize = 16 * MEBIBYTE;

    pub(crate) fn exceeded(&self, limit: Limit) -> ToolError {
        let size =
            |bytes: usize| format!("{} MiB", (bytes as f64 / MEBIBYTE as f64 * 1e3).round() / 1e3);
        let (message, setting) = match limit {
            Limit::Memory => {
                (format!("needs more than {} of memory", size(self.memory)), "max_memory_mb")
            }
            Limit::Stack => {
                (format!("nests deeper than {} of stack allows", size(self.stack)), "max_stack_mb")
            }
            Limit::Calls => (format!("makes more than {} calls", self.calls), "max_calls"),
            Limit::Output => {
                (format!("logs and returns more than {}", size(self.output)), "max_output_mb")
            }
        };
        ToolError::new(ErrorKind::Failed, format!("the script {message}"))
            .with_hint(format!("if it has to, the user can raise script.{setting}"))
    }
}
