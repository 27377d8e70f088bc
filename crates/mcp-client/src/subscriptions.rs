//! Hearing that a resource has changed.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde_json::json;

use crate::connection::Extras;
use crate::status::Feature;
use crate::{CallContext, Client, Era, ErrorKind, ToolError};

/// How long a modern server is given to acknowledge a subscription.
const TIME_TO_ACKNOWLEDGE: Duration = Duration::from_secs(5);

/// Lasts until it is dropped, across reconnections, and keeps the server from being stopped as idle.
#[must_use = "the subscription ends when this is dropped"]
pub struct Subscription {
    client: Client,
    uri: String,
    number: u64,
}

impl Client {
    /// Gives `listener` the URI of each change to the resource `uri`, or to a part of it. It must
    /// not block.
    pub async fn subscribe(
        &self,
        uri: &str,
        listener: impl Fn(&str) + Send + Sync + 'static,
        context: &CallContext,
    ) -> Result<Subscription, ToolError> {
        let info = self.connect(context).await?;
        if info.capabilities["resources"]["subscribe"] != true {
            let message = format!("MCP server '{}' takes no subscriptions", self.name());
            return Err(self.server().error(ErrorKind::Usage, &message));
        }
        self.shared().is_used.store(true, Ordering::Relaxed);
        let mut number = 0;
        self.shared().watchers.send_modify(|all| number = all.add(uri, Arc::new(listener)));
        let subscription = Subscription { client: self.clone(), uri: uri.to_owned(), number };
        if info.era == Era::Legacy {
            let (params, subject) = (json!({"uri": uri}), format!("subscribing to '{uri}'"));
            self.fetch(Feature::Resources, "resources/subscribe", params, subject, context).await?;
        } else if let Some(connection) = self.live() {
            // The supervisor opens the stream.
            let mut acknowledged = connection.inbound.acknowledged.subscribe();
            let wait = acknowledged.wait_for(|uris| uris.contains(uri));
            if tokio::time::timeout(TIME_TO_ACKNOWLEDGE, wait).await.is_err() {
                let message = format!("MCP server '{}' did not accept '{uri}'", self.name());
                return Err(self.server().error(ErrorKind::Failed, &message));
            }
        }
        Ok(subscription)
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let watchers = &self.client.shared().watchers;
        watchers.send_modify(|all| all.remove(self.number));
        let Some(connection) = self.client.live().filter(|it| it.info.era == Era::Legacy) else {
            return;
        };
        let uri = std::mem::take(&mut self.uri);
        connection.peer.clone().in_background(async move {
            if !connection.shared.watchers.borrow().uris().contains(&uri) {
                let params = json!({"uri": uri});
                let _ =
                    connection.request("resources/unsubscribe", &params, Extras::default()).await;
            }
        });
    }
}

impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscription").field("server", &self.client.name()).finish_non_exhaustive()
    }
}
