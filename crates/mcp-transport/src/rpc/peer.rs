//! Our end of one connection.

use std::fmt;
use std::pin::pin;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::SetOnce;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::error::RequestError;
use super::in_flight::{InFlight, Ticket};
use super::pending::{Outcome, Pending};
use crate::lines::not_reading;
use crate::protocol::{Cancelled, VERSION_HEADER, read};
use crate::{
    Connector, Error, ErrorKind, Inbox, Incoming, Limits, Message, Outgoing, Redactor, RpcError,
    Transport, lock,
};

const BACKGROUND_TIMEOUT: Duration = Duration::from_secs(30);
/// How long `close` waits for what is being sent in the background.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);
/// Beyond this many unsent refusals the other side is not reading, and gets no further ones.
const MAX_REFUSALS: usize = 1024;
/// How long a request may still get its own reply after an error that may be about a notification.
const OWN_REPLY_TIMEOUT: Duration = Duration::from_secs(5);

/// Takes what the other side sends unasked, in the order of its arrival. No method may block.
pub trait Handler: Send + Sync {
    /// Starts to answer a request, usually in a task of its own.
    fn request(&self, method: String, params: Value, responder: Responder);

    /// Takes a notification other than a cancellation.
    fn notification(&self, peer: &Arc<Peer>, method: &str, params: &Value);

    /// Takes redacted text that is no message.
    fn noise(&self, _text: String) {}
}

/// How a [`Peer`] treats what arrives.
#[derive(Debug)]
pub struct Options<'a> {
    /// Who the other side is, for traces.
    pub name: &'a str,
    /// The bounds on a message. [Without repairs](Limits::without_repairs), whatever is no valid
    /// message is answered with an error.
    pub limits: Limits,
    /// Redacts errors, noise and traces.
    pub redactor: Redactor,
}

/// Our end of one connection, on any transport.
pub struct Peer {
    /// Messages may arrive, and be answered, before the connector has returned this.
    transport: SetOnce<Box<dyn Transport>>,
    handler: Arc<dyn Handler>,
    is_strict: bool,
    last_id: AtomicU64,
    pending: Mutex<Pending>,
    in_flight: InFlight,
    revision: OnceLock<String>,
    closed: SetOnce<Error>,
    background: TaskTracker,
    stop_background: CancellationToken,
}

impl Peer {
    /// Opens a transport, and runs the loop on it. The caller bounds the wait.
    pub async fn open(
        connector: &dyn Connector,
        options: Options<'_>,
        handler: Arc<dyn Handler>,
    ) -> Result<Arc<Self>, Error> {
        let peer = Arc::new(Self {
            transport: SetOnce::new(),
            handler,
            is_strict: options.limits.is_strict,
            last_id: AtomicU64::new(0),
            pending: Mutex::default(),
            in_flight: InFlight::default(),
            revision: OnceLock::new(),
            closed: SetOnce::new(),
            background: TaskTracker::new(),
            stop_background: CancellationToken::new(),
        });
        let (weak, limits) = (Arc::downgrade(&peer), options.limits.with_unparsed_results());
        let inbox = Inbox::new(limits, options.redactor, move |incoming| {
            if let Some(peer) = weak.upgrade() {
                peer.receive(incoming);
            }
        });
        let _ = peer.transport.set(connector.connect(inbox.with_peer_name(options.name)).await?);
        Ok(peer)
    }

    /// An id for a request. They count from 1.
    pub fn next_id(&self) -> u64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// Notes the revision that a handshake has settled. Every later message names it in a header.
    pub fn set_revision(&self, revision: &str) {
        let _ = self.revision.set(revision.to_owned());
    }

    /// Sends a request, and gives its result as JSON text. Dropping the future cancels it.
    pub async fn request(self: &Arc<Self>, message: Outgoing) -> Result<String, RequestError> {
        let (Some(id), method) = (message.id, message.method) else {
            return Err(RequestError::transport(ErrorKind::Config, "the message is no request"));
        };
        if let Some(reason) = self.closed.get() {
            return Err(RequestError::transport(ErrorKind::Unreachable, reason.to_string()));
        }
        let mut replied = lock(&self.pending).add(id, method);
        let _guard = CancelUnanswered { peer: self, id, method };
        // On HTTP the sending lasts as long as the response, which may go on after the reply.
        let sending = pin!(async {
            match self.send(message).await {
                Ok(()) => Error::new(ErrorKind::Lost, self.closed().await.to_string()),
                Err(error) => error,
            }
        });
        let outcome = tokio::select! {
            biased;
            error = sending => {
                // A reply that has come already stands.
                lock(&self.pending).settle(id, Err(error.into()));
                replied.await
            }
            outcome = &mut replied => outcome,
        };
        outcome.unwrap_or_else(|_| {
            Err(RequestError::transport(ErrorKind::Lost, "the connection was closed"))
        })
    }

    /// Sends a message that needs no reply.
    pub async fn send(&self, mut message: Outgoing) -> Result<(), Error> {
        let transport = self.transport.wait().await;
        let is_notification = message.id.is_none() && !message.method.is_empty();
        if is_notification && !transport.pairs_replies() {
            lock(&self.pending).count_notification();
        }
        if let Some(revision) = self.revision.get() {
            message = message.with_header(VERSION_HEADER, revision);
        }
        transport.send(message).await
    }

    /// Runs `work` for a caller who has left, for a bounded time. [`close`](Self::close) waits
    /// briefly for it.
    pub fn in_background(&self, work: impl Future<Output = ()> + Send + 'static) {
        if tokio::runtime::Handle::try_current().is_ok() && !self.is_closed() {
            let work = timeout(BACKGROUND_TIMEOUT, work);
            self.background.spawn(self.stop_background.clone().run_until_cancelled_owned(work));
        }
    }

    /// The other side's requests that are being answered.
    pub fn in_flight(&self) -> &InFlight {
        &self.in_flight
    }

    /// Whether the connection takes no more requests.
    pub fn is_closed(&self) -> bool {
        self.closed.initialized()
    }

    /// Waits until the connection takes no more requests, and says why.
    pub async fn closed(&self) -> &Error {
        self.closed.wait().await
    }

    /// Fails the requests that are waiting, and takes no more. The first reason stands.
    pub fn mark_closed(&self, reason: Error) {
        let _ = self.closed.set(reason);
    }

    /// Ends the connection, and waits for a bounded time until nothing of it is left.
    pub async fn close(&self) {
        self.background.close();
        let _ = timeout(CLOSE_TIMEOUT, self.background.wait()).await;
        self.mark_closed(Error::new(ErrorKind::Lost, "the client has shut it down"));
        self.stop_background.cancel();
        self.in_flight.cancel_all();
        if let Some(transport) = self.transport.get() {
            transport.close().await;
        }
    }

    fn receive(self: Arc<Self>, incoming: Incoming) {
        match incoming {
            Incoming::Result { id, json } => self.take_reply(&id, Ok(json)),
            Incoming::Message(Message::Response { id, outcome }) => {
                self.take_reply(&id, outcome.map(|result| result.to_string()).map_err(Into::into));
            }
            Incoming::Unsent(id) => self.take_reply(&id, Err(not_reading().into())),
            Incoming::Message(Message::Request { id, method, params }) => {
                let responder = Responder { ticket: self.in_flight.begin(id), peer: self.clone() };
                // Once `close` has begun, nobody would cancel it.
                if !self.background.is_closed() {
                    self.handler.request(method, params, responder);
                }
            }
            Incoming::Message(Message::Notification { method, params }) => match method.as_str() {
                "notifications/cancelled" => {
                    self.in_flight.cancel(&read::<Cancelled>(&params).request_id)
                }
                _ => self.handler.notification(&self, &method, &params),
            },
            Incoming::Unreadable { id, reason } if self.is_strict => {
                let message = format!("the message cannot be read: {reason}");
                self.refuse(&id.unwrap_or_default(), RpcError::new(RpcError::PARSE_ERROR, message));
            }
            Incoming::Unreadable { id, reason } => {
                let message = format!("its reply cannot be read: {reason}");
                let error = RequestError::transport(ErrorKind::Lost, message);
                lock(&self.pending).take_unreadable(id.as_ref(), error);
            }
            Incoming::Noise(_) if self.is_strict => {
                let message = "the line is not a JSON-RPC message";
                self.refuse(&Value::Null, RpcError::new(RpcError::INVALID_REQUEST, message));
            }
            Incoming::Noise(text) => self.handler.noise(text),
            Incoming::Closed(reason) => self.mark_closed(reason),
        }
    }

    fn take_reply(self: &Arc<Self>, id: &Value, outcome: Outcome) {
        let Some((id, outcome)) = lock(&self.pending).take_reply(id, outcome) else { return };
        let peer = Arc::downgrade(self);
        tokio::spawn(async move {
            tokio::time::sleep(OWN_REPLY_TIMEOUT).await;
            if let Some(peer) = peer.upgrade() {
                lock(&peer.pending).settle(id, outcome);
            }
        });
    }

    fn refuse(self: &Arc<Self>, id: &Value, error: RpcError) {
        if self.background.len() < MAX_REFUSALS {
            self.send_in_background(Outgoing::response(id, &Err(error)));
        }
    }

    fn send_in_background(self: &Arc<Self>, message: Outgoing) {
        let peer = self.clone();
        self.in_background(async move { drop(peer.send(message).await) });
    }
}

impl fmt::Debug for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Peer").field("closed", &self.closed.get()).finish_non_exhaustive()
    }
}

/// The way to answer one request, which is in flight until this is dropped.
#[derive(Debug)]
pub struct Responder {
    peer: Arc<Peer>,
    ticket: Ticket,
}

impl Responder {
    /// The request's id and cancellation.
    pub fn ticket(&self) -> &Ticket {
        &self.ticket
    }

    /// The connection that the request came on.
    pub fn peer(&self) -> &Arc<Peer> {
        &self.peer
    }

    /// Sends the answer, or a notification about the request, unless that has been cancelled.
    pub async fn send(&self, message: Outgoing) {
        tokio::select! {
            biased;
            () = self.ticket.cancelled() => {}
            _ = self.peer.send(message) => {}
        }
    }

    /// Answers with `error`, without waiting.
    pub fn refuse(self, error: RpcError) {
        self.peer.refuse(self.ticket.id(), error);
    }
}

/// Cancels a request whose caller has stopped waiting.
struct CancelUnanswered<'a> {
    peer: &'a Arc<Peer>,
    id: u64,
    method: &'static str,
}

impl Drop for CancelUnanswered<'_> {
    fn drop(&mut self) {
        let peer = self.peer;
        if !lock(&peer.pending).abandon(self.id) {
            return;
        }
        // Without a session, closing the request's own response is the cancellation.
        let is_implied = peer.revision.get().is_none()
            && peer.transport.get().is_some_and(|it| it.pairs_replies());
        if !is_implied && !matches!(self.method, "initialize" | "server/discover") {
            let reason = Some("the caller stopped waiting".into());
            let params = json!(Cancelled { request_id: self.id.into(), reason });
            peer.send_in_background(Outgoing::notification("notifications/cancelled", &params));
        }
    }
}
