//! One client, as far as the protocol lets us tell them apart.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use hermes_mcp_transport::rpc::InFlight;

use crate::Server;

pub(crate) struct Caller {
    session: String,
    has_called: AtomicBool,
    /// What a legacy client called itself in the handshake.
    pub(crate) name: OnceLock<String>,
}

impl Caller {
    pub(crate) fn new(server: &Server) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let session =
            format!("serve-{}-{}", server.instance, COUNT.fetch_add(1, Ordering::Relaxed));
        Self { session, has_called: AtomicBool::new(false), name: OnceLock::new() }
    }

    /// The session in which to call a tool.
    pub(crate) fn session(&self) -> &str {
        self.has_called.store(true, Ordering::Relaxed);
        &self.session
    }

    /// Cancels the caller's `requests`, and once they have ended lets the host clean up.
    pub(crate) async fn leave(&self, requests: &InFlight, server: &Server) {
        requests.cancel_all();
        // Each call is bounded by its tool's clean-up time.
        requests.emptied().await;
        if self.has_called.load(Ordering::Relaxed) {
            server.current().tools.host.session_ended(&self.session).await;
        }
    }
}
