//! Servers that are shared between callers.

use std::sync::Mutex;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::Instant;

use crate::sync::lock;
use crate::{Client, Server};

/// One client for each distinct definition of a server. Two definitions are the same only if their
/// name, command, environment, folder, URL, headers, settings and tags all are; see
/// [`Server::difference`].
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
        if let Some((client, used)) =
            clients.iter_mut().find(|(client, _)| server.is_same_as(client.server()))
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

    /// Whether the pool has a client for `server`.
    pub fn holds(&self, server: &Server) -> bool {
        lock(&self.clients).iter().any(|(client, _)| server.is_same_as(client.server()))
    }

    /// Takes the client for `server` out of the pool, and stops it for all who hold it once its
    /// calls in flight have ended. Needs a tokio runtime.
    pub fn retire(&self, server: &Server) {
        self.retire_if(|other| server.is_same_as(other));
    }

    /// Like [`retire`](Self::retire), for each server that has this [tag](Server::with_tag).
    pub fn retire_tagged(&self, tag: &str) {
        self.retire_if(|server| server.settings.tags.iter().any(|own| own == tag));
    }

    fn retire_if(&self, which: impl Fn(&Server) -> bool) {
        let is_it = |(client, _): &mut (Client, Instant)| which(client.server());
        for (client, _) in lock(&self.clients).extract_if(.., is_it) {
            tokio::spawn(client.retire());
        }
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
