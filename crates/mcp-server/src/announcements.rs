//! Telling clients that a list or a resource has changed.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use hermes_mcp_transport::Outgoing;
use hermes_mcp_transport::protocol::{ListenParams, Subscriptions};
use hermes_mcp_transport::rpc::Ticket;
use serde_json::{Value, json};

use crate::line::{self, Outbox};
use crate::replacement::{Changes, Notices};
use crate::{Requester, Server};

/// Changes within this time are announced once.
const SETTLE_TIME: Duration = Duration::from_millis(50);
/// For one session, or one modern stream.
pub(crate) const MAX_SUBSCRIPTIONS: usize = 1024;
pub(crate) const UPDATED: &str = "notifications/resources/updated";

/// The lists that a client hears of, from the moment when this is made.
pub(crate) struct Announcements {
    tools: Option<Changes>,
    resources: Option<Changes>,
    prompts: Option<Changes>,
}

impl Announcements {
    /// Announces each burst of changes, for as long as it is polled.
    pub(crate) async fn send(self, params: &Value, outbox: &Outbox) -> Infallible {
        let announce = |changes: Option<Changes>, method| async move {
            let Some(mut changes) = changes else { return };
            while changes.next().await {
                tokio::time::sleep(SETTLE_TIME).await;
                let _ = changes.next().now_or_never();
                let _ = outbox.send(Outgoing::notification(method, params)).await;
            }
        };
        tokio::join!(
            announce(self.tools, "notifications/tools/list_changed"),
            announce(self.resources, "notifications/resources/list_changed"),
            announce(self.prompts, "notifications/prompts/list_changed"),
        );
        std::future::pending().await
    }
}

impl Server {
    pub(crate) fn announcements(&self) -> Announcements {
        let has_provider = self.provider.is_some();
        Announcements {
            tools: (!self.is_lazy).then(|| Changes::of(self, Notices::tools)),
            resources: has_provider.then(|| Changes::of(self, Notices::resources)),
            prompts: has_provider.then(|| Changes::of(self, Notices::prompts)),
        }
    }

    /// Serves `subscriptions/listen`. The acknowledgement leaves out what will not be announced.
    pub(crate) async fn listen(
        &self,
        ListenParams { notifications: wanted }: ListenParams,
        requester: &Requester,
        ticket: &Ticket,
        outbox: &Outbox,
    ) -> Value {
        let tag = json!({"_meta": {"io.modelcontextprotocol/subscriptionId": ticket.id()}});
        let all = self.announcements();
        let lists = Announcements {
            tools: all.tools.filter(|_| wanted.tools_list_changed),
            resources: all.resources.filter(|_| wanted.resources_list_changed),
            prompts: all.prompts.filter(|_| wanted.prompts_list_changed),
        };
        let mut granted = Subscriptions {
            tools_list_changed: lists.tools.is_some(),
            resources_list_changed: lists.resources.is_some(),
            prompts_list_changed: lists.prompts.is_some(),
            resource_subscriptions: Vec::new(),
        };
        let serve = async {
            // Updates wait here, since the acknowledgement must come first.
            let ((updates, mut updated), mut subscriptions) = (line::outbox(), Vec::new());
            for uri in wanted.resource_subscriptions.into_iter().take(MAX_SUBSCRIPTIONS) {
                let (updates, tag) = (updates.clone(), tag.clone());
                let listener = Arc::new(move |uri: &str| {
                    let params = json!({"uri": uri, "_meta": tag["_meta"]});
                    let _ = updates.try_send(Outgoing::notification(UPDATED, &params));
                });
                match self.watch(&uri, listener, requester).await {
                    Ok(subscription) => {
                        subscriptions.push(subscription);
                        granted.resource_subscriptions.push(uri);
                    }
                    Err(error) => self.context(requester).warn(error.to_string()),
                }
            }
            let params = json!({"notifications": granted, "_meta": tag["_meta"]});
            let method = "notifications/subscriptions/acknowledged";
            let _ = outbox.send(Outgoing::notification(method, &params)).await;
            let forward = async {
                while let Some(update) = updated.recv().await {
                    let _ = outbox.send(update).await;
                }
            };
            tokio::join!(lists.send(&tag, outbox), forward).0
        };
        tokio::select! {
            biased;
            never = serve => match never {},
            () = ticket.cancelled() => tag.clone(),
        }
    }
}
