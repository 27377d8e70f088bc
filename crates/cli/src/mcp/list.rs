//! `mcp list`

use futures_util::future::join_all;
use hermes_config::{Endpoint, ServerEntry};
use hermes_tool_registry::{CallContext, ToolError};
use serde::Serialize;

use crate::app::App;
use crate::output::{ErrorFields, Outcome, table, tool_count};

#[derive(Serialize)]
struct Row {
    name: String,
    enabled: bool,
    transport: Option<&'static str>,
    /// The command line or the URL.
    target: Option<String>,
    state: State,
    #[serde(skip_serializing_if = "Option::is_none")]
    era: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    protocol: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tools: Option<usize>,
    #[serde(flatten)]
    failure: Option<ErrorFields>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(into = "&str")]
enum State {
    Disabled,
    Configured,
    Connected,
    Failed,
}

impl From<State> for &'static str {
    fn from(state: State) -> Self {
        match state {
            State::Disabled => "disabled",
            State::Configured => "configured",
            State::Connected => "connected",
            State::Failed => "failed",
        }
    }
}

pub(super) async fn servers(app: &App, connect: bool) -> Outcome {
    let context = app.context();
    let rows =
        join_all(app.config.servers().iter().map(|entry| describe(app, entry, connect, &context)));
    let rows = app.unless_cancelled(rows).await?;
    if rows.is_empty() {
        app.console.warn(&format!("{} has no mcp_servers", app.config.path().display()));
    }
    app.print(rows, |rows| table(rows.into_iter().map(cells)))
}

fn cells(row: Row) -> [String; 4] {
    let detail = match row.tools.zip(row.protocol) {
        Some((count, protocol)) => format!("{}, {protocol}", tool_count(count)),
        None => {
            let text = row.failure.and_then(|failure| failure.error).or(row.target);
            text.unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
        }
    };
    [row.name, row.transport.unwrap_or_default().into(), <&str>::from(row.state).into(), detail]
}

async fn describe(app: &App, entry: &ServerEntry, connect: bool, context: &CallContext) -> Row {
    let (transport, target) = match entry.config().map(|config| &config.endpoint) {
        Ok(Endpoint::Stdio(stdio)) => (
            Some("stdio"),
            Some(shell_words::join(std::iter::once(&stdio.command).chain(&stdio.args))),
        ),
        Ok(Endpoint::Remote(remote)) => (Some("http"), Some(remote.url.clone())),
        _ => (None, None),
    };
    let mut row = Row {
        name: entry.name().to_owned(),
        enabled: entry.enabled(),
        transport,
        target: target.map(|target| app.console.redacted(&target)),
        state: State::Disabled,
        era: None,
        protocol: None,
        tools: None,
        failure: None,
    };
    if !entry.enabled() {
        return row;
    }
    let outcome = async {
        let client = app.toolbox.client(entry)?;
        if !connect {
            return Ok(State::Configured);
        }
        let info = client.connect(context).await?;
        row.transport = Some(info.wire.name());
        row.era = Some(info.era.name());
        row.protocol = Some(info.revision);
        let tools = client.tools(context).await?;
        crate::completions::remember(app, entry.name(), &tools);
        row.tools = Some(tools.len());
        Ok::<_, ToolError>(State::Connected)
    };
    match outcome.await {
        Ok(state) => Row { state, ..row },
        Err(error) => Row { state: State::Failed, failure: Some((&error).into()), ..row },
    }
}
