//! The other side's requests that we have yet to answer.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tokio::sync::Notify;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::lock;

/// The requests that are being answered, so that they can be cancelled. Clones share them.
#[derive(Debug, Clone, Default)]
pub struct InFlight(Arc<Requests>);

#[derive(Debug, Default)]
struct Requests {
    /// By a number of ours, since the other side may use one id for several.
    open: Mutex<HashMap<u64, (Value, CancellationToken)>>,
    count: AtomicU64,
    emptied: Notify,
}

impl InFlight {
    /// Notes that request `id` is in flight, until the ticket is dropped.
    pub fn begin(&self, id: Value) -> Ticket {
        let (number, token) =
            (self.0.count.fetch_add(1, Ordering::Relaxed), CancellationToken::new());
        lock(&self.0.open).insert(number, (id.clone(), token.clone()));
        Ticket { requests: self.0.clone(), number, id, token }
    }

    /// Cancels every request with this id.
    pub fn cancel(&self, id: &Value) {
        let open = lock(&self.0.open);
        open.values().filter(|(own, _)| own == id).for_each(|(_, token)| token.cancel());
    }

    /// Cancels every request.
    pub fn cancel_all(&self) {
        lock(&self.0.open).values().for_each(|(_, token)| token.cancel());
    }

    /// Whether none is in flight.
    pub fn is_empty(&self) -> bool {
        lock(&self.0.open).is_empty()
    }

    /// Waits until none is in flight.
    pub async fn emptied(&self) {
        loop {
            let emptied = self.0.emptied.notified();
            if self.is_empty() {
                return;
            }
            emptied.await;
        }
    }
}

/// One request in flight.
#[derive(Debug)]
pub struct Ticket {
    requests: Arc<Requests>,
    number: u64,
    id: Value,
    token: CancellationToken,
}

impl Ticket {
    /// The id that the answer must repeat.
    pub fn id(&self) -> &Value {
        &self.id
    }

    /// Waits until the answer is no longer wanted.
    pub async fn cancelled(&self) {
        self.token.cancelled().await;
    }

    /// Ties the request to something else, such as the HTTP response that waits for it.
    pub fn cancel_on_drop(&self) -> CancelOnDrop {
        CancelOnDrop { _guard: self.token.clone().drop_guard() }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut open = lock(&self.requests.open);
        open.remove(&self.number);
        if open.is_empty() {
            self.requests.emptied.notify_waiters();
        }
    }
}

/// Cancels a request when it is dropped.
#[derive(Debug)]
pub struct CancelOnDrop {
    _guard: DropGuard,
}
