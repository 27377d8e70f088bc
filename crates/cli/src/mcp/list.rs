//! `mcp list`

use futures_util::future::join_all;
use hermes_config::{Endpoint, ServerEntry};
use hermes_tool_registry::{CallContext, ToolError};
use serde_json::{Value, json};

use crate::app::App;
use crate::output::{Outcome, table, text_of};

pub(super) async fn servers(app: &App, connect: bool) -> Outcome {
    let context = app.context();
    let rows =
        join_all(app.config.servers().iter().map(|entry| describe(app, entry, connect, &context)));
    let rows = app.unless_cancelled(rows).await?;
    if rows.is_empty() {
        app.console.warn(&format!("{} has no mcp_servers", app.config.path().display()));
    }
    let line = |row: &Value| {
        let detail = match row["tools"].as_u64() {
            Some(1) => format!("1 tool, {}", text_of(&row["protocol"])),
            Some(count) => format!("{count} tools, {}", text_of(&row["protocol"])),
            None => text_of(row.get("error").unwrap_or(&row["target"]))
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" "),
        };
        [text_of(&row["name"]), text_of(&row["transport"]), text_of(&row["state"]), detail]
    };
    app.print(rows.into(), |rows| table(rows.as_array().into_iter().flatten().map(line)))
}

async fn describe(app: &App, entry: &ServerEntry, connect: bool, context: &CallContext) -> Value {
    let (transport, target) = match entry.config().map(|config| &config.endpoint) {
        Ok(Endpoint::Stdio(stdio)) => (
            Some("stdio"),
            Some(shell_words::join(std::iter::once(&stdio.command).chain(&stdio.args))),
        ),
        Ok(Endpoint::Remote(remote)) => (Some("http"), Some(remote.url.clone())),
        _ => (None, None),
    };
    let target = app.console.redacted_json(json!(target));
    let mut row = json!({"name": entry.name(), "enabled": entry.enabled(), "transport": transport, "target": target, "state": "disabled"});
    if !entry.enabled() {
        return row;
    }
    let outcome = async {
        let client = app.toolbox.client(entry)?;
        row["state"] = "configured".into();
        if connect {
            let info = client.connect(context).await?;
            row["transport"] = info.wire.name().into();
            row["era"] = info.era.name().into();
            row["protocol"] = info.revision.into();
            let tools = client.tools(context).await?;
            crate::completions::remember(app, entry.name(), &tools);
            row["tools"] = tools.len().into();
            row["state"] = "connected".into();
        }
        Ok::<_, ToolError>(())
    };
    if let Err(error) = outcome.await {
        row["state"] = "failed".into();
        row["error"] = error.to_string().into();
        row["code"] = error.kind().code().into();
        row["hint"] = error.hint().into();
    }
    row
}
