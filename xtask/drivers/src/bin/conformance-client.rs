//! The client that the conformance suite runs: it uses everything that the server at the URL offers.

use anyhow::{Context, Result};
use hermes_mcp_client::{
    Answers, Arguments, CallContext, Client, Elicitor, ErrorKind, Remote, Server, ToolDefinition,
};
use serde_json::{Value, json};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let url = std::env::args().nth(1).context("the server's URL is missing")?;
    let scenario: Value = std::env::var("MCP_CONFORMANCE_CONTEXT")
        .ok()
        .and_then(|text| serde_json::from_str(&text).ok())
        .unwrap_or_default();
    let client = Client::new(
        Server::remote("conformance", Remote::new(url)).with_roots(vec!["file:///tmp".into()]),
    );
    let outcome = exercise(&client, &scenario).await;
    client.shutdown().await;
    outcome
}

async fn exercise(client: &Client, scenario: &Value) -> Result<()> {
    let answers =
        Answers::new([("accept".into(), "true".into()), ("confirmed".into(), "true".into())]);
    let context = CallContext::new().with_extension(Elicitor::new(answers));
    let tools = client.tools(&context).await?;
    let calls = scenario["toolCalls"]
        .as_array()
        .cloned()
        .unwrap_or_else(|| tools.iter().map(sample_call).collect());
    for call in calls {
        let arguments = call["arguments"].as_object().cloned().unwrap_or_default();
        match client.call_tool(call["name"].as_str().unwrap_or_default(), arguments, &context).await
        {
            // Some scenarios list tools that they do not implement.
            Err(error) if error.kind() != ErrorKind::Failed => return Err(error.into()),
            _ => {}
        }
    }
    for resource in client.resources(&context).await? {
        client.read_resource(resource["uri"].as_str().unwrap_or_default(), &context).await?;
    }
    for prompt in client.prompts(&context).await? {
        client
            .get_prompt(prompt["name"].as_str().unwrap_or_default(), Arguments::new(), &context)
            .await?;
    }
    Ok(())
}

fn sample_call(tool: &ToolDefinition) -> Value {
    let sample =
        |(name, _): (&str, _)| (name.to_owned(), tool.parameters().parse_argument(name, "1"));
    json!({"name": tool.name(), "arguments": tool.parameters().parameters().into_iter().map(sample).collect::<Arguments>()})
}
