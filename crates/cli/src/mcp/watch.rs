//! `mcp watch`

use std::time::Duration;

use hermes_mcp_client::{Client, State};
use hermes_tool_registry::{ErrorKind, JsonText, ToolError, ToolOutput};
use tokio::sync::mpsc;

use super::results::print_result;
use crate::app::App;
use crate::output::{Exit, Outcome};
use crate::server_words::ServerWords;

const MAX_QUEUED_CHANGES: usize = 1024;
const LOOK_AT_SERVER_EVERY: Duration = Duration::from_millis(250);

#[derive(Debug, clap::Args)]
pub(crate) struct Watch {
    #[command(flatten)]
    server: ServerWords,
    /// The resources to subscribe to
    #[arg(required = true, value_name = "URI")]
    uris: Vec<String>,
    /// Print the new content, in place of the URI
    #[arg(long)]
    read: bool,
    /// Stop after this many changes
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
}

impl Watch {
    pub(super) async fn run(self, app: &App) -> Outcome {
        let client = self.server.client(app)?;
        let watching = app.unless_cancelled(self.watch(app, &client));
        let limit = app.flags.timeout.unwrap_or(Duration::MAX);
        let late = |_| ToolError::new(ErrorKind::Timeout, "the time to watch is over");
        tokio::time::timeout(limit, watching).await.map_err(late)??
    }

    async fn watch(&self, app: &App, client: &Client) -> Outcome {
        let ((sender, mut changes), mut subscriptions) =
            (mpsc::channel(MAX_QUEUED_CHANGES), Vec::new());
        for uri in &self.uris {
            let (sender, console) = (sender.clone(), app.console.clone());
            let listener = move |uri: &str| {
                if sender.try_send(uri.to_owned()).is_err() {
                    console.warn("changes come faster than they are read, so some are left out");
                }
            };
            subscriptions.push(client.subscribe(uri, listener, &app.context()).await?);
        }
        let (mut left, mut restarts) = (self.count.unwrap_or(u64::MAX), client.status().restarts);
        while left > 0 && !app.console.is_unread() {
            if let Ok(Some(uri)) = tokio::time::timeout(LOOK_AT_SERVER_EVERY, changes.recv()).await
            {
                self.print(app, client, &uri).await?;
                left -= 1;
                continue;
            }
            let status = client.status();
            if matches!(status.state, State::Failed | State::Closed) {
                let stopped = || {
                    ToolError::new(
                        ErrorKind::Connection,
                        format!("MCP server '{}' was stopped", client.name()),
                    )
                };
                return Err(status.error.unwrap_or_else(stopped));
            } else if std::mem::replace(&mut restarts, status.restarts) != status.restarts {
                app.console
                    .warn("the connection was lost for a while, so changes may have been missed");
            }
        }
        Ok(Exit::Success)
    }

    async fn print(&self, app: &App, client: &Client, uri: &str) -> Result<(), ToolError> {
        if self.read {
            let result = client.read_resource_unparsed(uri, &app.context()).await?;
            print_result(app, result, |result| {
                ToolOutput::from_resource(result.as_slice()).to_text(app.toolbox.attachments())
            });
        } else {
            let change = JsonText::object([("uri", JsonText::string(uri).as_slice())]);
            print_result(app, change, |change| {
                change.as_slice().get("uri").text().unwrap_or_default().into()
            });
        }
        app.flush().await
    }
}
