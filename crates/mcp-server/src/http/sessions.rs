//! The sessions of legacy clients.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hyper::StatusCode;
use tokio::time::Instant;

use super::reply::Refusal;
use crate::Server;
use crate::client::{Client, lock};
use crate::server::random_hex;

const MAX_SESSIONS: usize = 1024;
/// Most clients never say goodbye.
const IDLE_LIMIT: Duration = Duration::from_secs(60 * 60);

/// Each client by its session id, with the time of its last request.
#[derive(Default)]
pub(super) struct Sessions(Mutex<HashMap<String, (Arc<Client>, Instant)>>);

impl Sessions {
    /// Opens a session. Those that are long idle, or the idlest if there are too many, make way.
    pub(super) fn open(&self, server: &Arc<Server>) -> Result<(String, Arc<Client>), Refusal> {
        let full =
            || Refusal::new(StatusCode::TOO_MANY_REQUESTS, "no further session can be opened");
        let mut sessions = lock(&self.0);
        let idlest =
            sessions.values().filter(|(client, _)| !client.is_busy()).map(|(_, used)| *used).min();
        let surplus = idlest.filter(|_| sessions.len() >= MAX_SESSIONS);
        for (_, (client, _)) in sessions.extract_if(|_, (client, used)| {
            !client.is_busy() && (used.elapsed() > IDLE_LIMIT || Some(*used) == surplus)
        }) {
            let server = server.clone();
            tokio::spawn(async move { client.leave(&server).await });
        }
        let id =
            random_hex::<16>().ok().filter(|_| sessions.len() < MAX_SESSIONS).ok_or_else(full)?;
        let client = Client::new(server);
        sessions.insert(id.clone(), (client.clone(), Instant::now()));
        Ok((id, client))
    }

    pub(super) fn get(&self, id: Option<&str>) -> Result<Arc<Client>, Refusal> {
        let id = id.ok_or_else(|| {
            Refusal::new(
                StatusCode::BAD_REQUEST,
                "Mcp-Session-Id is missing; send initialize first",
            )
        })?;
        let mut sessions = lock(&self.0);
        let (client, used) = sessions
            .get_mut(id)
            .ok_or_else(|| Refusal::new(StatusCode::NOT_FOUND, "session not found"))?;
        *used = Instant::now();
        Ok(client.clone())
    }

    pub(super) fn remove(&self, id: Option<&str>) -> Result<Arc<Client>, Refusal> {
        let client = self.get(id)?;
        lock(&self.0).remove(id.unwrap_or_default());
        Ok(client)
    }

    pub(super) fn remove_all(&self) -> Vec<Arc<Client>> {
        lock(&self.0).drain().map(|(_, (client, _))| client).collect()
    }
}
