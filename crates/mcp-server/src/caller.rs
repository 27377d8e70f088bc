//! One client, as far as the protocol lets us tell them apart.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use hermes_mcp_transport::RpcError;
use hermes_mcp_transport::rpc::InFlight;

use crate::line::{Line, Outbox};
use crate::request::{Request, invalid};
use crate::rounds::Rounds;
use crate::sync::lock;
use crate::{Requester, Server, Subscription};

const MAX_PROGRAMS: usize = 1024;
const MAX_NAME_BYTES: usize = 256;

static COUNT: AtomicU64 = AtomicU64::new(0);

pub(crate) struct Caller {
    session: String,
    /// The names that have called a tool, each of which has a session.
    programs: Mutex<Vec<String>>,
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
            programs: Mutex::default(),
            name: OnceLock::new(),
            line: Arc::default(),
            rounds: Rounds::default(),
            subscriptions: Mutex::default(),
        }
    }

    /// The session in which to call a tool. Modern clients on HTTP have no connection of their own,
    /// so only the names that they give keep their browsers apart.
    pub(crate) fn session(&self, request: &Request) -> Result<String, RpcError> {
        let info = request.meta.client_info.as_ref().filter(|_| self.is_many(request));
        let name = info.and_then(|info| info["name"].as_str()).unwrap_or_default();
        let (name, mut programs) =
            (&name[..name.floor_char_boundary(MAX_NAME_BYTES)], lock(&self.programs));
        let at = programs.iter().position(|known| known == name).unwrap_or(programs.len());
        if at == MAX_PROGRAMS {
            return Err(invalid(format!(
                "clients of {MAX_PROGRAMS} other names have called already"
            )));
        } else if at == programs.len() {
            programs.push(name.into());
        }
        Ok(self.session_at(at))
    }

    fn session_at(&self, at: usize) -> String {
        if at == 0 { self.session.clone() } else { format!("{}-n{at}", self.session) }
    }

    fn is_many(&self, request: &Request) -> bool {
        request.is_modern && self.line.peer.get().is_none()
    }

    pub(crate) fn requester(&self, request: &Request, outbox: &Outbox) -> Requester {
        let id = match self.is_many(request) {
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
        let count = lock(&self.programs).len();
        for at in 0..count {
            server.current().tools.host.session_ended(&self.session_at(at)).await;
        }
    }
}
