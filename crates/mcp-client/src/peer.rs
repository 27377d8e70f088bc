//! One JSON-RPC connection: matching replies to requests, and taking what the server sends unasked.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use hermes_mcp_transport::{
    Error, ErrorKind as WireKind, Inbox, Incoming, Message, Outgoing, RpcError, Transport,
};
use hermes_tool_registry::{Event, Progress};
use serde_json::{Value, json};
use tokio::sync::{oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::fault::Fault;
use crate::inquiries::Inquiries;
use crate::server::Address;
use crate::shared::{Shared, lock};
use crate::{CallContext, JsonText, Wire};

const FAREWELL_TIME: Duration = Duration::from_secs(1);
/// How long a request may still answer for itself after an error that may be about a notification.
const BENEFIT_OF_DOUBT: Duration = Duration::from_secs(5);

type Outcome = Result<JsonText, Fault>;

pub(crate) struct Peer {
    pub(crate) shared: Arc<Shared>,
    pub(crate) wire: Wire,
    pub(crate) inquiries: Inquiries,
    /// Counts the notices that the tools have changed.
    pub(crate) changes: watch::Sender<u64>,
    /// The revision, once a handshake has settled it. The modern era has none.
    pub(crate) session_revision: OnceLock<String>,
    transport: OnceLock<Box<dyn Transport>>,
    table: Mutex<Table>,
    last_id: AtomicU64,
    closed: watch::Sender<Option<Error>>,
    /// Messages sent for callers who have left, which `close` lets finish.
    farewells: Mutex<JoinSet<()>>,
}

#[derive(Default)]
struct Table {
    waiting: HashMap<u64, Waiter>,
    /// A reply without an id arrived, and belongs to whichever of these is left last.
    orphan: Option<(Vec<u64>, Outcome)>,
    /// Notifications since the last reply. Hand-written servers answer those too, without an id.
    notifications: usize,
}

struct Waiter {
    reply: oneshot::Sender<Outcome>,
    method: &'static str,
    context: Option<CallContext>,
}

impl Table {
    fn settle(&mut self, id: u64, outcome: Outcome) {
        if let Some(waiter) = self.waiting.remove(&id) {
            let _ = waiter.reply.send(outcome);
        }
        self.place_orphan();
    }

    fn suspects(&self) -> Vec<u64> {
        self.waiting
            .iter()
            .filter(|(_, waiter)| waiter.method != "subscriptions/listen")
            .map(|(id, _)| *id)
            .collect()
    }

    fn place_orphan(&mut self) {
        let Some((mut suspects, outcome)) = self.orphan.take() else { return };
        suspects.retain(|id| self.waiting.contains_key(id));
        match suspects[..] {
            [] => {}
            [only] => self.settle(only, outcome),
            _ => self.orphan = Some((suspects, outcome)),
        }
    }
}

impl Peer {
    pub(crate) async fn open(shared: &Arc<Shared>, wire: Wire) -> Result<Arc<Self>, Fault> {
        let peer = Arc::new(Self {
            shared: shared.clone(),
            wire,
            inquiries: Inquiries::default(),
            changes: watch::Sender::new(0),
            session_revision: OnceLock::new(),
            transport: OnceLock::new(),
            table: Mutex::default(),
            last_id: AtomicU64::new(0),
            closed: watch::Sender::new(None),
            farewells: Mutex::default(),
        });
        let (weak, server) = (Arc::downgrade(&peer), &shared.server);
        let limits = server.settings.limits.with_unparsed_results();
        let inbox = Inbox::new(limits, server.redactor.clone(), move |incoming| {
            if let Some(peer) = weak.upgrade() {
                peer.receive(incoming);
            }
        });
        let transport = match &server.settings.address {
            Address::Command(command) => command.spawn(inbox)?,
            Address::Remote(remote) if wire == Wire::Sse => {
                remote.event_stream(inbox, server.authorizer.clone()).await?
            }
            Address::Remote(remote) => remote.streamable(inbox, server.authorizer.clone())?,
        };
        let _ = peer.transport.set(transport);
        Ok(peer)
    }

    pub(crate) fn next_id(&self) -> u64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// Sends request `id` and waits for its reply. Dropping the future cancels it on the server.
    pub(crate) async fn request(
        self: &Arc<Self>,
        id: u64,
        method: &'static str,
        message: Outgoing,
        context: Option<&CallContext>,
    ) -> Outcome {
        if let Some(reason) = &*self.closed.borrow() {
            return Err(Fault::wire(WireKind::Unreachable, reason.to_string()));
        }
        let (reply, mut replied) = oneshot::channel();
        lock(&self.table).waiting.insert(id, Waiter { reply, method, context: context.cloned() });
        let _guard = Abandonment { peer: self, id };
        let mut sending = pin!(self.send(message));
        let outcome = tokio::select! {
            biased;
            sent = &mut sending => {
                if let Err(error) = sent {
                    lock(&self.table).settle(id, Err(error.into()));
                }
                tokio::select! {
                    biased;
                    outcome = &mut replied => outcome,
                    reason = self.closed() => {
                        let lost = Error::new(WireKind::Lost, reason.to_string());
                        lock(&self.table).settle(id, Err(lost.into()));
                        replied.await
                    }
                }
            }
            outcome = &mut replied => outcome,
        };
        outcome.unwrap_or_else(|_| Err(Fault::wire(WireKind::Lost, "the connection was closed")))
    }

    pub(crate) async fn notify(&self, method: &'static str, params: &Value) -> Result<(), Error> {
        lock(&self.table).notifications += usize::from(self.wire != Wire::Http);
        self.send(Outgoing::notification(method, params)).await
    }

    pub(crate) async fn send(&self, mut message: Outgoing) -> Result<(), Error> {
        if let Some(revision) = self.session_revision.get().filter(|_| self.wire != Wire::Stdio) {
            message = message.with_header("mcp-protocol-version", revision);
        }
        match self.transport.get() {
            Some(transport) => transport.send(message).await,
            None => Err(Error::new(WireKind::Unreachable, "the connection is not open yet")),
        }
    }

    /// Runs `farewell` in the background, for a bounded time.
    pub(crate) fn in_parting(&self, farewell: impl Future<Output = ()> + Send + 'static) {
        if tokio::runtime::Handle::try_current().is_ok() && !self.is_closed() {
            let mut farewells = lock(&self.farewells);
            while farewells.try_join_next().is_some() {}
            farewells.spawn(async { drop(timeout(FAREWELL_TIME, farewell).await) });
        }
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.closed.borrow().is_some()
    }

    /// Waits until the connection is of no more use, and says why.
    pub(crate) async fn closed(&self) -> Error {
        let reason = self
            .closed
            .subscribe()
            .wait_for(Option::is_some)
            .await
            .ok()
            .and_then(|reason| reason.clone());
        reason.unwrap_or_else(|| Error::new(WireKind::Lost, "the connection was closed"))
    }

    /// Marks the connection as of no more use. The first reason stands.
    pub(crate) fn retire(&self, reason: Error) {
        self.closed.send_if_modified(|closed| closed.is_none() && closed.replace(reason).is_none());
    }

    pub(crate) async fn close(&self) {
        let mut farewells = std::mem::take(&mut *lock(&self.farewells));
        while farewells.join_next().await.is_some() {}
        self.retire(Error::new(WireKind::Lost, "the client has shut it down"));
        self.inquiries.abandon_all();
        if let Some(transport) = self.transport.get() {
            transport.close().await;
        }
    }

    fn receive(self: Arc<Self>, incoming: Incoming) {
        match incoming {
            Incoming::Message(Message::Response { id, outcome }) => {
                self.take_reply(&id, outcome.map(JsonText::from).map_err(Fault::Rpc))
            }
            Incoming::Result { id, json } => {
                let unreadable = || Fault::wire(WireKind::Lost, "its reply cannot be read");
                self.take_reply(&id, JsonText::parse(&json).ok_or_else(unreadable))
            }
            Incoming::Message(Message::Notification { method, params }) => {
                self.take_notice(&method, &params)
            }
            Incoming::Message(Message::Request { id, method, params }) => {
                Inquiries::start(&self, id, method, params)
            }
            Incoming::Unreadable { id, reason } => {
                let fault =
                    Fault::wire(WireKind::Lost, format!("its reply cannot be read: {reason}"));
                let mut table = lock(&self.table);
                // An oversized reply is reported twice when its id comes last.
                table.orphan = id.is_none().then(|| (table.suspects(), Err(fault.clone())));
                table.settle(id.as_ref().and_then(request_number).unwrap_or_default(), Err(fault));
            }
            Incoming::Unsent(id) => self.take_reply(
                &id,
                Err(Fault::wire(WireKind::Unreachable, "it no longer reads its input")),
            ),
            Incoming::Noise(text) => self.shared.log(|| text),
            Incoming::Closed(reason) => self.retire(reason),
            _ => {}
        }
    }

    fn take_reply(self: &Arc<Self>, id: &Value, outcome: Outcome) {
        let mut table = lock(&self.table);
        if !id.is_null() {
            table.notifications = 0;
            return table.settle(request_number(id).unwrap_or_default(), outcome);
        }
        let suspects = table.suspects();
        if table.notifications == 0 {
            table.orphan = Some((suspects, outcome));
            return table.place_orphan();
        }
        table.notifications -= 1;
        if outcome.as_ref().is_err_and(|fault| fault.code() != Some(RpcError::METHOD_NOT_FOUND)) {
            let peer = Arc::downgrade(self);
            tokio::spawn(async move {
                tokio::time::sleep(BENEFIT_OF_DOUBT).await;
                if let (Some(peer), [only]) = (peer.upgrade(), &suspects[..]) {
                    let mut table = lock(&peer.table);
                    // A tool may simply take long.
                    if table.waiting.get(only).is_some_and(|waiter| waiter.method != "tools/call") {
                        table.settle(*only, outcome);
                    }
                }
            });
        }
    }

    fn take_notice(&self, method: &str, params: &Value) {
        match method {
            "notifications/progress" => {
                let id = request_number(&params["progressToken"]).unwrap_or_default();
                let context =
                    lock(&self.table).waiting.get(&id).and_then(|waiter| waiter.context.clone());
                if let (Some(context), Some(done)) = (context, params["progress"].as_f64()) {
                    let message = params["message"].as_str().map(|text| self.shared.redact(text));
                    context.emit(Event::Progress(Progress::new(
                        done,
                        params["total"].as_f64(),
                        message,
                    )));
                }
            }
            "notifications/message" => self.shared.log(|| {
                let text = params["data"]
                    .as_str()
                    .map_or_else(|| params["data"].to_string(), str::to_owned);
                format!("[{}] {text}", params["level"].as_str().unwrap_or("info"))
            }),
            // A change made before the subscription was acknowledged is never announced.
            "notifications/tools/list_changed" | "notifications/subscriptions/acknowledged" => {
                self.changes.send_modify(|count| *count += 1);
            }
            "notifications/cancelled" => self.inquiries.abandon(&params["requestId"]),
            _ => {}
        }
    }
}

/// Our ids count from 1. Servers hand them back as `7`, `"7"` or `7.0`.
fn request_number(id: &Value) -> Option<u64> {
    let whole = |real: f64| (real.fract() == 0.0).then_some(real as u64);
    id.as_u64().or_else(|| id.as_str()?.parse().ok()).or_else(|| whole(id.as_f64()?))
}

/// Cancels a request whose caller has stopped waiting.
struct Abandonment<'a> {
    peer: &'a Arc<Peer>,
    id: u64,
}

impl Drop for Abandonment<'_> {
    fn drop(&mut self) {
        let mut table = lock(&self.peer.table);
        let Some(waiter) = table.waiting.remove(&self.id) else { return };
        // The orphan may have been this request's, so no other may be given it.
        table.orphan.take_if(|(suspects, _)| suspects.contains(&self.id));
        drop(table);
        // In the modern era on HTTP, closing the response is the cancellation.
        let is_implied = self.peer.wire == Wire::Http && self.peer.session_revision.get().is_none();
        if !is_implied && !matches!(waiter.method, "initialize" | "server/discover") {
            let (peer, params) = (
                self.peer.clone(),
                json!({"requestId": self.id, "reason": "the caller stopped waiting"}),
            );
            self.peer.in_parting(async move {
                drop(peer.notify("notifications/cancelled", &params).await)
            });
        }
    }
}
