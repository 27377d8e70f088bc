//! Telling clients that a list or a resource has changed.

use std::convert::Infallible;
use std::time::Duration;

use futures_util::FutureExt;
use hermes_mcp_transport::Outgoing;
use hermes_mcp_transport::protocol::{ListenParams, Subscriptions};
use hermes_mcp_transport::rpc::Ticket;
use hermes_tool_registry::Changes;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::line::{self, Outbox};
use crate::{CallContext, Server};

/// Changes within this time are announced once.
const SETTLE_TIME: Duration = Duration::from_millis(50);
/// For one session, or one modern stream.
pub(crate) const MAX_SUBSCRIPTIONS: usize = 1024;
pub(crate) const UPDATED: &str = "notifications/resources/updated";

/// The lists that a client hears of, from the moment when this is made.
pub(crate) struct Announcements {
    tools: Option<Changes>,
    resources: Option<watch::Receiver<()>>,
    prompts: Option<watch::Receiver<()>>,
}

impl Announcements {
    /// Announces each burst of changes, for as long as it is polled.
    pub(crate) async fn send(self, params: &Value, outbox: &Outbox) -> Infallible {
        let tell = |method| outbox.send(Outgoing::notification(method, params));
        let tools = async {
            let Some(mut changes) = self.tools else { return };
            while changes.next().await {
                tokio::time::sleep(SETTLE_TIME).await;
                let _ = changes.next().now_or_never();
                let _ = tell("notifications/tools/list_changed").await;
            }
        };
        let other = |changes: Option<watch::Receiver<()>>, method| async move {
            let Some(mut changes) = changes else { return };
            while changes.changed().await.is_ok() {
                tokio::time::sleep(SETTLE_TIME).await;
                changes.mark_unchanged();
                let _ = tell(method).await;
            }
        };
        tokio::join!(
            tools,
            other(self.resources, "notifications/resources/list_changed"),
            other(self.prompts, "notifications/prompts/list_changed"),
        );
        std::future::pending().await
    }
}

impl Server {
    pub(crate) fn announcements(&self) -> Announcements {
        let announcer = self.provider.as_ref().map(|_| &self.announcer);
        Announcements {
            tools: (!self.is_lazy).then(|| self.tools.registry.changes()),
            resources: announcer.map(|it| it.resources.subscribe()),
            prompts: announcer.map(|it| it.prompts.subscribe()),
        }
    }

    /// Serves `subscriptions/listen`. The acknowledgement leaves out what will not be announced.
    pub(crate) async fn listen(
        &self,
        ListenParams { notifications: wanted }: ListenParams,
        context: &CallContext,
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
                let Some(provider) = &self.provider else { break };
                let (updates, tag) = (updates.clone(), tag.clone());
                let listener = Box::new(move |uri: &str| {
                    let params = json!({"uri": uri, "_meta": tag["_meta"]});
                    let _ = updates.try_send(Outgoing::notification(UPDATED, &params));
                });
                match provider.subscribe(&uri, listener, context).await {
                    Ok(subscription) => {
                        subscriptions.push(subscription);
                        granted.resource_subscriptions.push(uri);
                    }
                    Err(error) => context.warn(error.to_string()),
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
