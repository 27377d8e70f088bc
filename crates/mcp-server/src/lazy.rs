//! Three tools that stand in for any number, so that the list costs a model almost no context.

use std::collections::HashSet;

use hermes_tool_registry::{Arguments, Dialect, Entry, ErrorKind, Schema, ToolOutput};
use serde_json::{Value, json};

use crate::offer::Offer;
use crate::{CallContext, ToolError};

const DEFAULT_LIMIT: u64 = 10;
const SUMMARY_CHARS: usize = 200;

pub(crate) fn definitions() -> Vec<Value> {
    let name = json!({"type": "string", "description": "A name from tool_search"});
    let tool = |name: &str, description: &str, properties: Value, required: &str| {
        json!({
            "name": name,
            "description": description,
            "inputSchema": {"type": "object", "properties": properties, "required": [required]},
            "annotations": {"readOnlyHint": name != "tool_call"},
        })
    };
    vec![
        tool(
            "tool_search",
            "Find tools for a task, among a web browser's and many others. Gives their signatures.",
            json!({"query": {"type": "string", "description": "A few keywords; empty lists the first tools"}, "limit": {"type": "integer", "minimum": 1}}),
            "query",
        ),
        tool(
            "tool_describe",
            "Give one tool's full description and parameters.",
            json!({"name": name}),
            "name",
        ),
        tool(
            "tool_call",
            "Call a tool.",
            json!({"name": name, "arguments": {"type": "object"}}),
            "name",
        ),
    ]
}

/// Runs `tool`, or gives `None` if it is none of the three.
pub(crate) async fn call(
    offer: &Offer,
    tool: &str,
    arguments: Arguments,
    context: &CallContext,
) -> Option<Result<ToolOutput, ToolError>> {
    let schema = Schema::new(
        definitions().into_iter().find(|definition| definition["name"] == tool)?["inputSchema"]
            .take(),
    );
    let mut arguments = schema.coerce(arguments);
    let work = async {
        schema.check(tool, &arguments)?;
        let text = |key: &str| arguments.get(key).and_then(Value::as_str).unwrap_or_default();
        if tool == "tool_search" {
            let limit = arguments.get("limit").and_then(Value::as_u64).unwrap_or(DEFAULT_LIMIT);
            return Ok(search(offer, text("query"), limit.try_into().unwrap_or(usize::MAX)).await);
        }
        let entry = offer.find(text("name"), context).await?;
        match (tool, arguments.remove("arguments")) {
            ("tool_describe", _) => {
                Ok(ToolOutput::text(entry.definition(Dialect::Mcp).to_string()))
            }
            (_, Some(Value::Object(inner))) => offer.call(&entry, inner, context).await,
            _ if arguments.len() > 1 => Err(ToolError::new(
                ErrorKind::Usage,
                "the tool's own parameters belong in 'arguments'",
            )),
            _ => offer.call(&entry, Arguments::new(), context).await,
        }
    };
    Some(work.await)
}

async fn search(offer: &Offer, query: &str, limit: usize) -> ToolOutput {
    let served = offer.list().await;
    let names: HashSet<_> = served.iter().map(Entry::name).collect();
    let found = if query.trim().is_empty() { served.clone() } else { offer.registry.search(query) };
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
    let lines: Vec<_> =
        found.iter().filter(|entry| names.contains(entry.name())).take(limit).map(line).collect();
    ToolOutput::text(if lines.is_empty() {
        format!("None of the {} tools matches. Try other words.", served.len())
    } else {
        lines.join("\n")
    })
}
