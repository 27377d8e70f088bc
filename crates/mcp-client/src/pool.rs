//! Servers that are shared between callers.

use std::sync::Mutex;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::Instant;

use crate::sync::lock;
use crate::{Client, Server};

/// One client for each distinct definition of a server. Two definitions are the same only if their
/// name, command, environment, folder, URL, headers, settings and tags all are.
#[derive(Debug, Default)]
pub struct Pool {
    /// Each with the time when it was last in use.
    clients: Mutex<Vec<(Client, Instant)>>,
}

impl Pool {
    /// An empty pool.
    pub fn new() -> Self {
        Self::default()
    }

    /// The client for `server`, which is made if the pool has none.
    pub fn client(&self, server: Server) -> Client {
        let mut clients = lock(&self.clients);
        let handlers = |server: &Server| (server.sampling.is_some(), server.authorizer.is_some());
        let is_same = |other: &Server| {
            other.settings == server.settings && handlers(other) == handlers(&server)
        };
        if let Some((client, used)) =
            clients.iter_mut().find(|(client, _)| is_same(client.server()))
        {
            *used = Instant::now();
            // The user may have new secrets since the client was made.
            client.server().redactor.add_secrets_of(&server.redactor);
            return client.clone();
        }
        let client = Client::new(server);
        clients.push((client.clone(), Instant::now()));
        client
    }

    /// Every client, oldest first.
    pub fn clients(&self) -> Vec<Client> {
        lock(&self.clients).iter().map(|(client, _)| client.clone()).collect()
    }

    /// Stops the servers that nobody holds, and that nobody has asked for within `idle`.
    pub async fn stop_idle(&self, idle: Duration) {
        self.stop(|(client, used)| {
            if client.has_clones() {
                *used = Instant::now();
            }
            !client.has_clones() && used.elapsed() >= idle
        })
        .await;
    }

    /// Stops every server, all at once.
    pub async fn shutdown(&self) {
        self.stop(|_| true).await;
    }

    async fn stop(&self, which: impl FnMut(&mut (Client, Instant)) -> bool) {
        let stopping: Vec<_> = lock(&self.clients).extract_if(.., which).collect();
        join_all(stopping.iter().map(|(client, _)| client.shutdown())).await;
    }
}
