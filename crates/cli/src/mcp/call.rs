//! `mcp tools` and `mcp call`

use hermes_mcp_client::{Client, ToolDefinition};
use hermes_tool_registry::{ErrorKind, Schema, ToolOutput};
use serde_json::Value;

use crate::app::App;
use crate::arguments::ArgumentWords;
use crate::output::{Exit, Outcome, summary, table};
use crate::questions::ConsentFlags;

pub(super) async fn tools(app: &App, client: &Client) -> Outcome {
    let tools = client.tools(&app.context()).await?;
    crate::completions::remember(app, client.name(), &tools);
    let row = |tool: &ToolDefinition| {
        [tool.parameters().signature(tool.name()), summary(tool.description())]
    };
    app.print(tools.iter().map(|tool| tool.as_json().clone()).collect::<Vec<_>>(), |_| {
        table(tools.iter().map(row))
    })
}

pub(super) async fn call(
    app: &App,
    client: &Client,
    tool: &str,
    words: &ArgumentWords,
    consent: &ConsentFlags,
) -> Outcome {
    let untyped = words.read(app).await?;
    let context = consent.context(app);
    let definition = match client.tool(tool, &context).await {
        // Some servers have tools that they do not list.
        Err(error) if words.no_check && error.kind() == ErrorKind::NotFound => None,
        outcome => outcome?,
    };
    let schema = definition
        .as_ref()
        .map_or_else(|| Schema::new(Value::Null), |definition| definition.parameters().clone());
    let mut arguments = untyped.typed_by(&schema);
    if !words.no_check {
        arguments = schema.fill_defaults(arguments);
        schema.check(tool, &arguments)?.iter().for_each(|warning| app.console.warn(warning));
    }
    let result = client.call_tool_unparsed(tool, arguments, &context).await?;
    super::results::print_result(app, result.json, |json| {
        ToolOutput::from_mcp(json).to_text(app.toolbox.attachments())
    });
    Ok(Exit::failed_if(result.is_error))
}
