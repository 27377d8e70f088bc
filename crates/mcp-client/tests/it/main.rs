//! The client against scripted servers on stdio and on loopback.

mod eras;
mod features;
mod http;
mod processes;
mod recovery;
mod replies;
mod tls;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use hermes_mcp_client::{CallContext, Client, Command, ErrorKind, Server, ToolError};
use hermes_testkit::Fixture;
use hermes_tool_registry::Event;
use serde_json::{Value, json};

fn server(fixture: &Fixture) -> Server {
    Server::stdio("fixture", Command::from_env(Fixture::program()).with_args(fixture.args()))
}

fn client(fixture: &Fixture) -> Client {
    Client::new(server(fixture))
}

/// A deadline that only a hang would meet.
fn context() -> CallContext {
    CallContext::new().with_timeout(Duration::from_secs(60))
}

fn recording() -> (CallContext, Arc<Mutex<Vec<Event>>>) {
    let events = Arc::<Mutex<Vec<Event>>>::default();
    let sink = events.clone();
    (context().with_listener(move |event| sink.lock().unwrap().push(event)), events)
}

/// The first text of the result.
async fn call_in(
    client: &Client,
    tool: &str,
    arguments: Value,
    context: &CallContext,
) -> Result<String, ToolError> {
    let result =
        client.call_tool(tool, serde_json::from_value(arguments).unwrap(), context).await?;
    Ok(result["content"][0]["text"].as_str().unwrap_or_default().to_owned())
}

async fn echo(client: &Client) -> Result<String, ToolError> {
    call_in(client, "echo", json!({"text": "hi"}), &context()).await
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(outcome: Result<T, ToolError>, kind: ErrorKind, cause: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(cause), "{error:?}");
}

/// Polls while the client's tasks go on running.
async fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if condition() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("gave up waiting until {what}");
}
