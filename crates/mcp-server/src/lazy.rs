//! A few tools that stand in for any number, so that the list costs a model almost no context.

use hermes_tool_registry::{Arguments, Entry, ErrorKind, Schema, ToolOutput};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::record::Recording;
use crate::served_tools::ServedTools;
use crate::{CallContext, Server, ToolError};

pub(crate) const SEARCH: &str = "tool_search";
const DESCRIBE: &str = "tool_describe";
const CALL: &str = "tool_call";
const CALL_READ_ONLY: &str = "tool_call_read_only";
const DEFAULT_LIMIT: usize = 10;
const MAX_SOURCES: usize = 60;
const SUMMARY_CHARS: usize = 200;

#[derive(Deserialize)]
struct SearchArguments {
    query: String,
    /// A schema's integer may be written as `5.0`, and be of any size.
    limit: Option<f64>,
}

#[derive(Deserialize)]
struct DescribeArguments {
    name: String,
}

#[derive(Deserialize)]
struct CallArguments {
    name: String,
    arguments: Option<Map<String, Value>>,
}

/// Whether `tool` passes a call on to another.
pub(crate) fn is_call(tool: &str) -> bool {
    [CALL, CALL_READ_ONLY].contains(&tool)
}

pub(crate) fn definitions(tools: &ServedTools) -> Vec<Value> {
    let name = json!({"type": "string", "description": "A name from tool_search"});
    let tool = |name: &str, description: &str, properties: Value, required: &str| {
        json!({
            "name": name,
            "description": description,
            "inputSchema": {"type": "object", "properties": properties, "required": [required]},
            "annotations": {"readOnlyHint": name != CALL || tools.is_read_only},
        })
    };
    let mut sources = tools.host.sources();
    if sources.len() > MAX_SOURCES {
        let more = format!("{} more", sources.len() - MAX_SOURCES);
        sources.splice(MAX_SOURCES.., [more]);
    }
    let among = if sources.is_empty() {
        String::new()
    } else {
        format!(", among those of: {}", sources.join(", "))
    };
    let search = format!("Find tools for a task{among}. Gives their signatures.");
    vec![
        tool(
            SEARCH,
            &search,
            json!({"query": {"type": "string", "description": "A few keywords; empty lists the first tools"}, "limit": {"type": "integer", "minimum": 1}}),
            "query",
        ),
        tool(
            DESCRIBE,
            "Give one tool's full description and parameters.",
            json!({"name": name}),
            "name",
        ),
        tool(CALL, "Call a tool.", json!({"name": name, "arguments": {"type": "object"}}), "name"),
        tool(
            CALL_READ_ONLY,
            "Call a tool that only reads, or that navigates the browser; any other is refused. Prefer this to tool_call.",
            json!({"name": name, "arguments": {"type": "object"}}),
            "name",
        ),
    ]
}

/// Runs `tool`, or gives `None` if it is none of them.
pub(crate) async fn call(
    server: &Server,
    tool: &str,
    arguments: Arguments,
    context: &CallContext,
    recording: &Recording,
) -> Option<Result<ToolOutput, ToolError>> {
    let tools = &server.tools;
    let schema = Schema::new(
        definitions(tools).into_iter().find(|definition| definition["name"] == tool)?["inputSchema"]
            .take(),
    );
    let arguments = schema.coerce(arguments);
    let work = async {
        schema.check(tool, &arguments)?;
        match tool {
            SEARCH => {
                let SearchArguments { query, limit } = parse(arguments)?;
                Ok(search(tools, &query, limit.map_or(DEFAULT_LIMIT, |limit| limit as usize)).await)
            }
            DESCRIBE => {
                let DescribeArguments { name } = parse(arguments)?;
                let entry = tools.find_listed(&name, context).await?;
                Ok(ToolOutput::text(tools.definition(&entry).to_string()))
            }
            _ => {
                let count = arguments.len();
                let CallArguments { name, arguments } = parse(arguments)?;
                let entry = tools.find(&name, context).await?;
                if arguments.is_none() && count > 1 {
                    let message = "the tool's own parameters belong in 'arguments'";
                    return Err(ToolError::new(ErrorKind::Usage, message));
                }
                let arguments = arguments.unwrap_or_default();
                if tool == CALL_READ_ONLY {
                    tools.reading.check(&entry, &arguments)?;
                }
                server.call_entry(&entry, arguments, context, recording).await
            }
        }
    };
    Some(work.await)
}

fn parse<T: DeserializeOwned>(arguments: Arguments) -> Result<T, ToolError> {
    T::deserialize(arguments).map_err(|cause| ToolError::new(ErrorKind::Usage, cause.to_string()))
}

async fn search(tools: &ServedTools, query: &str, limit: usize) -> ToolOutput {
    let found = tools.search(query).await;
    let line = |entry: &Entry| {
        let summary: String = entry
            .spec()
            .description()
            .trim()
            .lines()
            .next()
            .unwrap_or_default()
            .chars()
            .take(SUMMARY_CHARS)
            .collect();
        format!("{}\n  {summary}", entry.spec().parameters().signature(entry.name()))
    };
    let lines: Vec<_> = found.iter().take(limit).map(line).collect();
    let text = if lines.is_empty() {
        format!("None of the {} tools matches. Try other words.", tools.list().await.len())
    } else {
        lines.join("\n")
    };
    let missing = tools.host.missing().into_iter();
    missing.fold(ToolOutput::text(text), |output, cause| {
        output.with_warning(format!("not searched: {cause}"))
    })
}
