//! The ways to a client: on the response to one of its requests, or outside any.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use hermes_mcp_transport::rpc::{Peer, request_number};
use hermes_mcp_transport::{Outgoing, RpcError};
use serde_json::{Map, Value};
use tokio::sync::{mpsc, oneshot};

use crate::sync::lock;

const OUTBOX_LENGTH: usize = 256;
const LOG_LEVELS: [&str; 8] =
    ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

/// Where the messages about a request go. Progress and logs are dropped while it is full.
pub(crate) type Outbox = mpsc::Sender<Outgoing>;
/// An outbox that does not keep its stream open.
pub(crate) type WeakOutbox = mpsc::WeakSender<Outgoing>;
pub(crate) type Reply = oneshot::Sender<Result<Value, RpcError>>;

pub(crate) fn outbox() -> (Outbox, mpsc::Receiver<Outgoing>) {
    mpsc::channel(OUTBOX_LENGTH)
}

pub(crate) fn open(outbox: &WeakOutbox) -> Option<Outbox> {
    outbox.upgrade().filter(|outbox| !outbox.is_closed())
}

/// The rank of a log level, from 0 for `debug`.
pub(crate) fn severity(level: &str) -> Option<usize> {
    LOG_LEVELS.iter().position(|known| *known == level)
}

pub(crate) fn unreachable() -> RpcError {
    RpcError::new(RpcError::INTERNAL_ERROR, "the host can no longer be asked")
}

/// What a client's requests have in common. Apart from `peer`, only the legacy era uses it.
#[derive(Default)]
pub(crate) struct Line {
    /// From the handshake.
    pub(crate) capabilities: Mutex<Arc<Map<String, Value>>>,
    pub(crate) log_level: Mutex<Option<usize>>,
    /// Set if the client has a transport of its own.
    pub(crate) peer: OnceLock<Weak<Peer>>,
    /// For what belongs to no request.
    pub(crate) standing: Mutex<Option<WeakOutbox>>,
    /// Our requests on HTTP, whose answers come in requests of the client's.
    asked: Mutex<HashMap<u64, Reply>>,
    count: AtomicU64,
}

impl Line {
    pub(crate) fn standing(&self) -> Option<Outbox> {
        open(lock(&self.standing).as_ref()?)
    }

    /// Sends a request to a legacy client, on HTTP through `outbox`. Dropping the future cancels it.
    pub(crate) async fn ask(
        &self,
        outbox: Option<Outbox>,
        method: &'static str,
        params: Value,
    ) -> Result<Value, RpcError> {
        if let Some(peer) = self.peer.get() {
            let peer = peer.upgrade().ok_or_else(unreachable)?;
            let reply = peer.request(Outgoing::request(peer.next_id(), method, &params)).await;
            let reply = reply.map_err(|error| error.rpc().cloned().unwrap_or_else(unreachable))?;
            return serde_json::from_str(&reply).map_err(|_| unreachable());
        }
        let outbox = outbox.or_else(|| self.standing()).ok_or_else(unreachable)?;
        let (id, (reply, replied)) =
            (self.count.fetch_add(1, Ordering::Relaxed) + 1, oneshot::channel());
        lock(&self.asked).insert(id, reply);
        let _guard = CancelUnanswered { line: self, id, outbox: outbox.downgrade() };
        outbox.send(Outgoing::request(id, method, &params)).await.map_err(|_| unreachable())?;
        drop(outbox);
        replied.await.unwrap_or_else(|_| Err(unreachable()))
    }

    pub(crate) fn take_answer(&self, id: &Value, outcome: Result<Value, RpcError>) {
        if let Some(reply) = request_number(id).and_then(|id| lock(&self.asked).remove(&id)) {
            let _ = reply.send(outcome);
        }
    }

    /// Fails the requests that wait for an answer.
    pub(crate) fn hang_up(&self) {
        lock(&self.asked).clear();
    }
}

struct CancelUnanswered<'a> {
    line: &'a Line,
    id: u64,
    outbox: WeakOutbox,
}

impl Drop for CancelUnanswered<'_> {
    fn drop(&mut self) {
        if lock(&self.line.asked).remove(&self.id).is_some()
            && let Some(outbox) = open(&self.outbox).or_else(|| self.line.standing())
        {
            let params = Value::from_iter([("requestId", self.id)]);
            let _ = outbox.try_send(Outgoing::notification("notifications/cancelled", &params));
        }
    }
}
