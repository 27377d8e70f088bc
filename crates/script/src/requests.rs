//! What a script asks of its tools, and the answer as it is given to the script.

use std::time::Duration;

use hermes_tool_registry::{
    Attachments, CallContext, Dispatcher, Entry, ErrorKind, JsonText, ToolError,
};
use serde_json::{Value, json};

use crate::RUN_SCRIPT;

/// What a page shows in the place of a credential. The registry refuses only the named form.
pub(crate) const MARKER: &str = "[REDACTED]";
const SUMMARY_CHARS: usize = 200;

pub(crate) enum Request {
    Call { name: String, arguments: String, timeout: Option<Duration> },
    Search { query: String, limit: usize },
    Describe { name: String },
}

impl Request {
    /// The tool that it calls.
    pub(crate) fn tool(&self) -> Option<&str> {
        match self {
            Self::Call { name, .. } => Some(name),
            _ => None,
        }
    }

    /// A script has one browser session, whose calls must not overtake each other.
    pub(crate) fn is_ordered(&self) -> bool {
        self.tool().is_some_and(|name| name.starts_with("browser_"))
    }

    /// The error for a call that would store the marker in the place of what it hides.
    pub(crate) fn refuse_marker(&self) -> Option<ToolError> {
        let Self::Call { name, arguments, .. } = self else { return None };
        arguments.contains(MARKER).then(|| {
            ToolError::new(ErrorKind::Usage, format!("the arguments of {name} hold {MARKER}, which stands for something that was hidden; nothing ran"))
                .with_hint("leave those values out, or have the user switch redaction off")
        })
    }

    pub(crate) async fn perform(
        self,
        tools: &dyn Dispatcher,
        attachments: &Attachments,
        mut context: CallContext,
    ) -> Result<JsonText, ToolError> {
        match self {
            Self::Call { name, arguments, timeout } => {
                let arguments = serde_json::from_str(&arguments).map_err(|cause| {
                    ToolError::new(ErrorKind::Usage, format!("wrong arguments for {name}: {cause}"))
                })?;
                if let Some(timeout) = timeout {
                    context = context.with_timeout(timeout);
                }
                let output = tools.call(&name, arguments, &context).await?;
                output.warnings().iter().for_each(|warning| context.warn(warning));
                output.to_data(attachments)
            }
            Self::Search { query, limit } => {
                let found = tools.search(&query, &context).await?;
                let others = found.iter().filter(|entry| entry.name() != RUN_SCRIPT);
                Ok(others.take(limit).map(summary).collect::<Value>().into())
            }
            Self::Describe { name } => Ok(tools.describe(&name, &context).await?.into()),
        }
    }
}

fn summary(entry: &Entry) -> Value {
    let first_line = entry.spec().description().trim().lines().next().unwrap_or_default();
    json!({
        "name": entry.name(),
        "signature": entry.spec().parameters().signature(entry.name()),
        "description": first_line.chars().take(SUMMARY_CHARS).collect::<String>(),
    })
}
