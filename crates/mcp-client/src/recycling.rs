//! Stopping a child that has been idle, or alive, for as long as its settings allow.

use std::time::Duration;

use hermes_mcp_transport::{Error, ErrorKind as WireKind};
use tokio::time::{Instant, sleep};

use crate::connection::Connection;

/// How soon a server that is overdue but busy is looked at again.
const RECHECK_TIME: Duration = Duration::from_millis(100);

/// Retires the connection once it is due and nobody waits or watches. Without limits, never ends.
pub(crate) async fn retire_when_due(connection: &Connection) {
    let (callers, born) = (&connection.shared.callers, Instant::now());
    let settings = &connection.server().settings;
    loop {
        let since = callers.last_left().max(born);
        let idle_end = settings.idle_timeout.map(|limit| since + limit);
        let life_end = settings.max_lifetime.map(|limit| born + limit);
        let Some(due) = idle_end.into_iter().chain(life_end).min() else {
            return std::future::pending().await;
        };
        let retire = || connection.peer.mark_closed(Error::new(WireKind::Lost, "its time was up"));
        let is_watched = !connection.shared.watchers.borrow().uris().is_empty();
        if due <= Instant::now() && !is_watched && callers.if_none(retire) {
            return;
        }
        sleep(due.duration_since(Instant::now()).max(RECHECK_TIME)).await;
    }
}
