//! The one task that owns a server's connection: it connects, follows changes, and reconnects.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hermes_mcp_transport::rpc::Peer;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{Instant, sleep, timeout};

use crate::connection::Connection;
use crate::shared::Shared;
use crate::sync::lock;
use crate::updates::{self, PROVEN_AFTER, backoff};
use crate::{ErrorKind, Reason, State, ToolError, errors, handshake, recycling};

const MAX_RETRIES: u32 = 5;
const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(60);
/// A refresh token is spent once it is sent, so the shutdown waits for its successor.
const TIME_FOR_RENEWAL: Duration = Duration::from_secs(15);

/// The connection, while there is one. Callers take it from here without asking the supervisor.
pub(crate) type Current = Arc<Mutex<Option<Arc<Connection>>>>;

/// A caller who needs the connection.
pub(crate) struct Request {
    pub(crate) reply: oneshot::Sender<Result<Arc<Connection>, ToolError>>,
    pub(crate) deadline: Option<Instant>,
}

struct Supervisor {
    shared: Arc<Shared>,
    current: Current,
    requests: mpsc::Receiver<Request>,
    peer: Option<Arc<Peer>>,
}

/// Runs until `stop` is set or dropped, and holds `stop` until nothing of the server is left.
pub(crate) async fn run(
    shared: Arc<Shared>,
    current: Current,
    requests: mpsc::Receiver<Request>,
    mut stop: watch::Receiver<bool>,
) {
    let mut supervisor = Supervisor { shared, current, requests, peer: None };
    tokio::select! {
        biased;
        _ = stop.wait_for(|stop| *stop) => {}
        () = supervisor.supervise() => {}
    }
    supervisor.set_state(State::Closed, None);
    lock(&supervisor.current).take();
    drop(supervisor.requests);
    if let Some(peer) = supervisor.peer {
        peer.close().await;
    }
    if let Some(authorizer) = &supervisor.shared.server.authorizer {
        let _ = timeout(TIME_FOR_RENEWAL, authorizer.settle()).await;
    }
}

impl Supervisor {
    async fn supervise(&mut self) {
        // Retries spent since a connection was lost; `None` when none are due.
        let mut retries: Option<u32> = None;
        let mut waiting = Vec::new();
        let mut has_connected = false;
        loop {
            // A caller never sits through a backoff: its arrival is the next attempt.
            if waiting.is_empty() {
                tokio::select! {
                    request = self.requests.recv() => match request {
                        Some(request) => waiting.push(request),
                        None => return,
                    },
                    () = sleep(backoff(retries.unwrap_or_default())), if retries.is_some() => {}
                }
            }
            let was_asked = !waiting.is_empty();
            let outcome = self.connect(waiting.first().and_then(|request| request.deadline)).await;
            while let Ok(request) = self.requests.try_recv() {
                waiting.push(request);
            }
            if let Ok(connection) = &outcome {
                *lock(&self.current) = Some(connection.clone());
                lock(&self.shared.status).restarts +=
                    u64::from(std::mem::replace(&mut has_connected, true));
            }
            self.set_state(
                if outcome.is_ok() { State::Connected } else { State::Failed },
                outcome.clone().err(),
            );
            waiting.drain(..).for_each(|request| drop(request.reply.send(outcome.clone())));

            // Dropped at the end of this round, when nothing of the server is left.
            let _gone = outcome.as_ref().ok().map(|it| it.gone.clone().drop_guard());
            let spent = retries.map(|spent| spent + u32::from(!was_asked));
            let error = match outcome {
                Ok(connection) => {
                    let since = Instant::now();
                    let error = self.maintain(&connection, &mut waiting).await;
                    let is_proven = was_asked || since.elapsed() >= PROVEN_AFTER;
                    retries = error.as_ref().and(if is_proven { Some(0) } else { spent });
                    error
                }
                Err(error) => {
                    retries = spent.filter(|_| error.kind() == ErrorKind::Connection);
                    Some(error)
                }
            };
            retries = retries.filter(|spent| *spent < MAX_RETRIES);
            let state = match (&error, retries) {
                (None, _) => State::Idle,
                (_, Some(_)) => State::Reconnecting,
                (_, None) => State::Failed,
            };
            self.set_state(state, error);
            // Reaped before the next start, so that two never run at once.
            if let Some(peer) = &self.peer {
                peer.close().await;
            }
            self.peer = None;
        }
    }

    async fn connect(&mut self, deadline: Option<Instant>) -> Result<Arc<Connection>, ToolError> {
        lock(&self.shared.status).state = State::Connecting;
        let (shared, server) = (&self.shared, &self.shared.server);
        let wanted = deadline
            .map(|deadline| deadline.saturating_duration_since(Instant::now()))
            .unwrap_or_default();
        let limit = server.settings.connect_timeout.unwrap_or(DEFAULT_CONNECT_TIMEOUT.max(wanted));
        match timeout(limit, handshake::connect(shared, &mut self.peer)).await {
            Ok(outcome) => {
                outcome.map(Arc::new).map_err(|error| errors::while_connecting(&error, server))
            }
            Err(_) => {
                let message = format!(
                    "MCP server '{}' did not answer the handshake within {limit:.0?}",
                    server.name()
                );
                let hint = "if it is only slow, raise connect_timeout; else its log may say why";
                Err(server
                    .error(ErrorKind::Connection, &message)
                    .with_reason(Reason::HandshakeTimeout)
                    .with_hint(hint))
            }
        }
    }

    /// Looks after a live connection until it ends, and says why if it was lost.
    async fn maintain(
        &mut self,
        connection: &Arc<Connection>,
        waiting: &mut Vec<Request>,
    ) -> Option<ToolError> {
        let hand_out = async {
            while let Some(request) = self.requests.recv().await {
                match connection.peer.is_closed() {
                    true => waiting.push(request),
                    false => drop(request.reply.send(Ok(connection.clone()))),
                }
            }
            std::future::pending().await
        };
        let reason = tokio::select! {
            reason = connection.peer.closed() => Some(reason),
            () = recycling::retire_when_due(connection) => None,
            never = hand_out => never,
            never = updates::follow(connection) => match never {},
        };
        lock(&self.current).take();
        let reason = reason.filter(|_| !connection.is_retired.load(Ordering::Relaxed));
        let message = format!("lost MCP server '{}': {}", self.shared.server.name(), reason?);
        Some(self.shared.server.error(ErrorKind::Connection, &message))
    }

    fn set_state(&self, state: State, error: Option<ToolError>) {
        let mut status = lock(&self.shared.status);
        (status.state, status.error) = (state, error);
    }
}
