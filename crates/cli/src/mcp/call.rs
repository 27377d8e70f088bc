//! `mcp tools` and `mcp call`

use hermes_mcp_client::{Client, ToolDefinition};
use hermes_tool_registry::{ErrorKind, Schema, ToolOutput};
use serde_json::Value;

use super::as_data;
use crate::app::App;
use crate::arguments::ArgumentWords;
use crate::output::{Done, Outcome, summary, table};
use crate::questions::AnswerFlags;

pub(super) async fn tools(app: &App, client: &Client) -> Outcome {
    let tools = client.tools(&app.context()).await?;
    crate::completions::remember(app, client.name(), &tools);
    let row = |tool: &ToolDefinition| {
        [tool.parameters().signature(tool.name()), summary(tool.description())]
    };
    app.print(tools.iter().map(|tool| tool.as_json().clone()).collect(), |_| {
        table(tools.iter().map(row))
    })
}

pub(super) async fn call(
    app: &App,
    client: &Client,
    tool: &str,
    words: &ArgumentWords,
    answers: &AnswerFlags,
) -> Outcome {
    let untyped = words.read(app).await?;
    let context = answers.context(app);
    let definition = match client.tool(tool, &context).await {
        // Some servers have tools that they do not list.
        Err(error) if words.no_check && error.kind() == ErrorKind::NotFound => None,
        outcome => outcome?,
    };
    let schema = definition
        .as_ref()
        .map_or_else(|| Schema::new(Value::Null), |definition| definition.parameters().clone());
    let arguments = untyped.typed_by(&schema);
    if !words.no_check {
        schema.check(tool, &arguments)?.iter().for_each(|warning| app.console.warn(warning));
    }
    let result = as_data(app, client.call_tool(tool, arguments, &context).await?);
    let failed = result["isError"] == true;
    let promised =
        definition.as_ref().and_then(|definition| definition.as_json().get("outputSchema"));
    if let (Some(schema), Some(structured), false) =
        (promised, result.get("structuredContent"), failed || words.no_check)
    {
        for violation in Schema::new(schema.clone()).violations(structured) {
            app.console
                .warn(&format!("the result of '{tool}' departs from its own schema: {violation}"));
        }
    }
    app.print(result, |result| ToolOutput::from_mcp(result).to_text(&app.attachments))?;
    Ok(Done::failed_if(failed))
}
