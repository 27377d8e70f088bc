//! Keeping up with a running server: its lists, and the resources that are watched.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use hermes_mcp_transport::ErrorKind as WireKind;
use hermes_mcp_transport::protocol::{ListenParams, Subscriptions};
use hermes_mcp_transport::rpc::RequestError;
use serde_json::json;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use crate::catalog::Freshness;
use crate::connection::{Connection, Extras};
use crate::{Era, listing};

const FIRST_BACKOFF: Duration = Duration::from_secs(1);
const MAX_BACKOFF: Duration = Duration::from_secs(60);
/// A connection or stream that dies younger than this counts as a failed retry.
pub(crate) const PROVEN_AFTER: Duration = Duration::from_secs(30);
/// Notices within this time cause one refresh. A one-shot command is over before the first.
const SETTLE_TIME: Duration = Duration::from_millis(100);

/// The wait before retry number `retry`, counted from 0: it doubles, and is up to a quarter shorter.
pub(crate) fn backoff(retry: u32) -> Duration {
    FIRST_BACKOFF
        .saturating_mul(1 << retry.min(16))
        .min(MAX_BACKOFF)
        .mul_f64(1.0 - fastrand::f64() / 4.0)
}

pub(crate) async fn follow(connection: &Arc<Connection>) -> Infallible {
    tokio::select! {
        never = refresh_lists(connection) => never,
        never = listen_for_changes(connection) => never,
        never = watch_resources(connection) => never,
    }
}

/// Fetches the lists that were known again, after a reconnection and after each burst of notices.
async fn refresh_lists(connection: &Connection) -> Infallible {
    let shared = &connection.shared;
    let mut tools = connection.inbound.changes.subscribe();
    let mut contents = connection.inbound.content_changes.subscribe();
    loop {
        sleep(SETTLE_TIME).await;
        tools.mark_unchanged();
        contents.mark_unchanged();
        if shared.catalog.borrow().is_some() {
            let list = listing::catalog(connection, Freshness::Known, Extras::default());
            let _ = timeout(shared.server.settings.timeout, list).await;
        }
        if shared.contents.borrow().is_some() {
            let _ = listing::contents(connection, Freshness::Known).await;
        }
        // Neither can fail: the connection holds the senders.
        tokio::select! {
            _ = tools.changed() => {}
            _ = contents.changed() => {}
        }
    }
}

/// A modern server announces changes only to those who ask.
async fn listen_for_changes(connection: &Connection) -> Infallible {
    let announces = |feature: &str| connection.info.capabilities[feature]["listChanged"] == true;
    let wanted = Subscriptions {
        tools_list_changed: announces("tools"),
        prompts_list_changed: announces("prompts"),
        resources_list_changed: announces("resources"),
        ..Subscriptions::default()
    };
    if connection.info.era == Era::Modern && wanted != Subscriptions::default() {
        sleep(SETTLE_TIME).await;
        listen(connection, wanted).await;
    }
    std::future::pending().await
}

/// Renews a legacy server's subscriptions on a new connection. A modern server gets a stream for
/// each URI, so that one can end without a gap in the others.
async fn watch_resources(connection: &Arc<Connection>) -> Infallible {
    let mut watchers = connection.shared.watchers.subscribe();
    let mut streams = HashMap::new();
    loop {
        let uris = watchers.borrow_and_update().uris();
        if connection.info.era == Era::Legacy {
            for params in uris.iter().map(|uri| json!({"uri": uri})) {
                let request = connection.request("resources/subscribe", &params, Extras::default());
                let _ = timeout(connection.server().settings.timeout, request).await;
            }
            return std::future::pending().await;
        }
        streams.retain(|uri, _| uris.contains(uri));
        connection.inbound.acknowledged.send_modify(|all| all.retain(|uri| uris.contains(uri)));
        for uri in uris {
            streams.entry(uri.clone()).or_insert_with(|| {
                let wanted =
                    Subscriptions { resource_subscriptions: vec![uri], ..Default::default() };
                let connection = connection.clone();
                AbortOnDropHandle::new(tokio::spawn(
                    async move { listen(&connection, wanted).await },
                ))
            });
        }
        let _ = watchers.changed().await;
    }
}

/// Keeps a stream of notifications open, until the server refuses it.
async fn listen(connection: &Connection, notifications: Subscriptions) {
    let (params, mut quick_ends) = (json!(ListenParams { notifications }), 0);
    loop {
        let since = Instant::now();
        match connection.request("subscriptions/listen", &params, Extras::default()).await {
            Err(RequestError::Transport(error)) if error.kind() == WireKind::Unreachable => {
                connection.peer.mark_closed(error);
            }
            Err(error) if error.rpc().is_some() => return,
            _ => {}
        }
        quick_ends = if since.elapsed() < PROVEN_AFTER { quick_ends + 1 } else { 1 };
        sleep(backoff(quick_ends - 1)).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backoff_doubles_with_jitter_up_to_a_minute() {
        for (retry, full) in [(0, 1.0), (1, 2.0), (4, 16.0), (6, 60.0), (u32::MAX, 60.0)] {
            let waits: Vec<_> = (0..20).map(|_| backoff(retry).as_secs_f64()).collect();
            assert!(waits.iter().all(|wait| (full * 0.75..=full).contains(wait)), "{waits:?}");
            assert!(waits.iter().any(|wait| *wait != waits[0]), "no jitter in {waits:?}");
        }
    }
}
