//! One client, as far as the protocol lets us tell them apart.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use hermes_mcp_transport::rpc::InFlight;

use crate::line::{Line, Outbox};
use crate::request::Request;
use crate::rounds::Rounds;
use crate::sync::lock;
use crate::{Requester, Server, Subscription};

static COUNT: AtomicU64 = AtomicU64::new(0);

pub(crate) struct Caller {
    session: String,
    has_called: AtomicBool,
    /// What a legacy client called itself in the handshake.
    pub(crate) name: OnceLock<String>,
    pub(crate) line: Arc<Line>,
    pub(crate) rounds: Rounds,
    /// Those of a legacy client, by URI.
    pub(crate) subscriptions: Mutex<HashMap<String, Subscription>>,
}

impl Caller {
    pub(crate) fn new(server: &Server) -> Self {
        Self {
            session: format!("serve-{}-{}", server.instance, COUNT.fetch_add(1, Ordering::Relaxed)),
            has_called: AtomicBool::new(false),
            name: OnceLock::new(),
            line: Arc::default(),
            rounds: Rounds::default(),
            subscriptions: Mutex::default(),
        }
    }

    /// The session in which to call a tool.
    pub(crate) fn session(&self) -> &str {
        self.has_called.store(true, Ordering::Relaxed);
        &self.session
    }

    pub(crate) fn requester(&self, request: &Request, outbox: &Outbox) -> Requester {
        let id = match request.is_modern && self.line.peer.get().is_none() {
            true => format!("{}-{}", self.session, COUNT.fetch_add(1, Ordering::Relaxed)),
            false => self.session.clone(),
        };
        Requester::new(id, &self.line, request, outbox)
    }

    /// Cancels the caller's `requests`, and once they have ended lets the host clean up.
    pub(crate) async fn leave(&self, requests: &InFlight, server: &Server) {
        requests.cancel_all();
        self.line.hang_up();
        // Each call is bounded by its tool's clean-up time.
        requests.emptied().await;
        self.rounds.cancel_all();
        lock(&self.subscriptions).clear();
        if self.has_called.load(Ordering::Relaxed) {
            server.current().tools.host.session_ended(&self.session).await;
        }
    }
}
