//! The sessions of legacy clients.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hermes_mcp_transport::rpc::InFlight;
use hyper::StatusCode;
use tokio::time::Instant;

use super::reply::Refusal;
use crate::caller::Caller;
use crate::random::random_hex;
use crate::sync::lock;
use crate::{Cancellation, Server};

const MAX_SESSIONS: usize = 1024;
/// Most clients never say goodbye.
const IDLE_LIMIT: Duration = Duration::from_secs(60 * 60);

/// A legacy client, or all the modern ones together.
pub(super) struct Session {
    pub(super) caller: Caller,
    pub(super) requests: InFlight,
    pub(super) ended: Cancellation,
    /// Ends the stream on which changes are announced.
    stream: Mutex<Cancellation>,
}

impl Session {
    pub(super) fn new(server: &Server) -> Arc<Self> {
        Arc::new(Self {
            caller: Caller::new(server),
            requests: InFlight::default(),
            ended: Cancellation::new(),
            stream: Mutex::default(),
        })
    }

    /// Ends the session's stream, since a message may go on only one, and gives the signal for the next.
    pub(super) fn replace_stream(&self) -> Cancellation {
        let next = Cancellation::new();
        std::mem::replace(&mut *lock(&self.stream), next.clone()).cancel();
        next
    }

    pub(super) async fn end(&self, server: &Server) {
        self.ended.cancel();
        self.caller.leave(&self.requests, server).await;
    }
}

/// Each session by its id, with the time of its last request.
#[derive(Default)]
pub(super) struct Sessions(Mutex<HashMap<String, (Arc<Session>, Instant)>>);

impl Sessions {
    /// Opens a session. Those that are long idle, or the idlest if there are too many, make way.
    pub(super) fn open(&self, server: &Arc<Server>) -> Result<(String, Arc<Session>), Refusal> {
        let full =
            || Refusal::new(StatusCode::TOO_MANY_REQUESTS, "no further session can be opened");
        let mut sessions = lock(&self.0);
        let idlest = sessions
            .values()
            .filter(|(session, _)| session.requests.is_empty())
            .map(|(_, used)| *used)
            .min();
        let surplus = idlest.filter(|_| sessions.len() >= MAX_SESSIONS);
        for (_, (session, _)) in sessions.extract_if(|_, (session, used)| {
            session.requests.is_empty() && (used.elapsed() > IDLE_LIMIT || Some(*used) == surplus)
        }) {
            let server = server.clone();
            tokio::spawn(async move { session.end(&server).await });
        }
        let id =
            random_hex::<16>().ok().filter(|_| sessions.len() < MAX_SESSIONS).ok_or_else(full)?;
        let session = Session::new(server);
        sessions.insert(id.clone(), (session.clone(), Instant::now()));
        Ok((id, session))
    }

    pub(super) fn get(&self, id: Option<&str>) -> Result<Arc<Session>, Refusal> {
        let id = id.ok_or_else(|| {
            Refusal::new(
                StatusCode::BAD_REQUEST,
                "Mcp-Session-Id is missing; send initialize first",
            )
        })?;
        let mut sessions = lock(&self.0);
        let (session, used) = sessions
            .get_mut(id)
            .ok_or_else(|| Refusal::new(StatusCode::NOT_FOUND, "session not found"))?;
        *used = Instant::now();
        Ok(session.clone())
    }

    pub(super) fn remove(&self, id: Option<&str>) -> Result<Arc<Session>, Refusal> {
        let session = self.get(id)?;
        lock(&self.0).remove(id.unwrap_or_default());
        Ok(session)
    }

    pub(super) fn remove_all(&self) -> Vec<Arc<Session>> {
        lock(&self.0).drain().map(|(_, (session, _))| session).collect()
    }
}
