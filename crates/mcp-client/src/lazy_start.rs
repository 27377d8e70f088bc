//! Knowing what a server has while it is not running.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use hermes_mcp_transport::{Error, ErrorKind as WireKind};

use crate::catalog::Catalog;
use crate::{Client, store};

const FRESH_FOR: Duration = Duration::from_secs(24 * 60 * 60);

/// What [`Client::recall`] found.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Recalled {
    /// A catalogue of the last day, or the running server's own.
    Fresh,
    /// An older one, which should be renewed.
    Old,
    /// None, since the server failed last time, for this cause.
    Failed(String),
    /// None from this program and sign-in.
    Missing,
}

impl Client {
    /// Takes the tools and [`Contents`](crate::Contents) from the [stored](crate::Server::with_store)
    /// catalogue, for [`follow`](Self::follow). Starts nothing. The user's secrets are never
    /// stored, so with `needs_secrets` a catalogue that held some counts as missing.
    pub fn recall(&self, needs_secrets: bool) -> Recalled {
        let (shared, server) = (self.shared(), self.server());
        if self.live().is_some() && shared.contents.borrow().is_some() {
            return Recalled::Fresh;
        }
        let stored = store::load(server, store::code_mark(server));
        let Some((record, age)) = stored.filter(|(it, _)| !(it.has_markers && needs_secrets))
        else {
            return Recalled::Missing;
        };
        if let Some(cause) = record.failure {
            return Recalled::Failed(cause);
        }
        if !self.has_live_tools() {
            shared.catalog.send_replace(Some(Arc::new(Catalog::recalled(record.tools, server))));
        }
        shared.contents.send_replace(Some(Arc::new(record.contents)));
        if age < FRESH_FOR { Recalled::Fresh } else { Recalled::Old }
    }

    /// Has [`recall`](Self::recall) give `cause` for as long as there is no catalogue.
    pub fn remember_failure(&self, cause: &str) {
        store::save_failure(self.server(), cause);
    }

    /// Whether the server is running, and has listed its tools since it started or last announced a change.
    pub fn has_live_tools(&self) -> bool {
        self.live().is_some_and(|connection| {
            let changes = *connection.inbound.changes.borrow();
            let kept = connection.catalog.try_lock();
            kept.is_ok_and(|kept| kept.as_ref().is_some_and(|kept| kept.changes == changes))
        })
    }

    /// Stops a server that has only been asked for its lists, and so holds no state. The next call
    /// starts it again.
    pub async fn stop_if_unused(&self) {
        let shared = self.shared();
        let Some(connection) = self.live().filter(|_| !shared.is_used.load(Ordering::Relaxed))
        else {
            return;
        };
        let retire = || {
            connection.is_retired.store(true, Ordering::Relaxed);
            connection.peer.mark_closed(Error::new(WireKind::Lost, "it was not needed"));
        };
        if shared.callers.if_none(retire) {
            connection.gone.cancelled().await;
        }
    }
}
