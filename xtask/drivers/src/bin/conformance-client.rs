//! The client that the conformance suite runs: it uses everything that the server at the URL offers.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use hermes_mcp_client::{
    Answers, Arguments, CallContext, Client, Elicitor, ErrorKind, Remote, Server, ToolDefinition,
    ToolError,
};
use hermes_mcp_oauth::{OAuth, Reason, Secret, Settings};
use serde_json::{Value, json};

const MAX_LOGINS: usize = 2;
/// The suite expects this client id. Nobody fetches it.
const CLIENT_METADATA_URL: &str = "https://conformance-test.local/client-metadata.json";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let url = std::env::args().nth(1).context("the server's URL is missing")?;
    let scenario: Value = std::env::var("MCP_CONFORMANCE_CONTEXT")
        .ok()
        .and_then(|text| serde_json::from_str(&text).ok())
        .unwrap_or_default();
    let folder = tempfile::tempdir()?;
    let remote = Remote::new(url);
    let mut settings = sign_in_settings(&scenario, folder.path())?;
    let outcome = connect_and_exercise(&remote, &settings, &scenario).await;
    if outcome.is_ok() || !settings.client_credentials {
        return outcome;
    }
    // As a user would: a client's secret goes to an issuer once that is pinned, and `login` names it.
    let refusal = OAuth::new(remote.clone(), settings.clone())?.login(async |_| None).await.err();
    let Some(Reason::IssuerNotPinned(issuer)) = refusal.as_ref().and_then(|error| error.reason())
    else {
        return outcome;
    };
    settings.issuer = Some(issuer.clone());
    connect_and_exercise(&remote, &settings, &scenario).await
}

async fn connect_and_exercise(
    remote: &Remote,
    settings: &Settings,
    scenario: &Value,
) -> Result<()> {
    let oauth = OAuth::new(remote.clone(), settings.clone())?;
    let server = Server::remote("conformance", remote.clone())
        .with_roots(vec!["file:///tmp".into()])
        .with_authorizer(Arc::new(oauth.clone()));
    let client = Client::new(server);
    let mut outcome = exercise(&client, scenario).await;
    // As a user would: run the login that a failure names, and try again.
    for _ in 0..MAX_LOGINS {
        let error = outcome.as_ref().err().and_then(|error| error.downcast_ref::<ToolError>());
        if !settings.client_credentials
            && error.is_some_and(|error| error.kind() == ErrorKind::Auth)
        {
            oauth.login(async |address| browse(remote, address).await).await?;
            outcome = exercise(&client, scenario).await;
        }
    }
    client.shutdown().await;
    outcome
}

fn sign_in_settings(scenario: &Value, folder: &Path) -> Result<Settings> {
    let text = |name: &str| scenario[name].as_str().map(String::from);
    let mut settings = Settings::new(folder);
    settings.client_id = text("client_id");
    settings.client_secret = text("client_secret").map(Secret::new);
    settings.client_metadata_url = Some(CLIENT_METADATA_URL.into());
    settings.client_credentials =
        text("name").is_some_and(|name| name.starts_with("auth/client-credentials"));
    if let Some(pem) = text("private_key_pem") {
        std::fs::write(settings.private_key.insert(folder.join("key.pem")), pem)?;
    }
    Ok(settings)
}

/// The suite's authorization page redirects at once, and its target is handed in as if pasted.
async fn browse(remote: &Remote, address: &str) -> Option<String> {
    Some(
        remote
            .fetch(address, &[], None)
            .await
            .ok()
            .and_then(|page| page.location)
            .unwrap_or_default(),
    )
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
