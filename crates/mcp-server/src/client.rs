//! One client, as far as the protocol lets us tell them apart.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use crate::{Cancellation, Server};

pub(crate) struct Client {
    /// The session of this client's calls.
    session: String,
    has_called: AtomicBool,
    /// The requests in flight, by a number of ours: clients that share this may use the same ids.
    running: Mutex<HashMap<u64, (Value, Cancellation)>>,
    pub(crate) left: Cancellation,
    /// Ends the stream on which changes are announced.
    stream: Mutex<Cancellation>,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn next_number() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed)
}

impl Client {
    pub(crate) fn new(server: &Server) -> Arc<Self> {
        let session = format!("serve-{}-{}", server.instance, next_number());
        Arc::new(Self {
            session,
            has_called: AtomicBool::new(false),
            running: Mutex::default(),
            left: Cancellation::new(),
            stream: Mutex::default(),
        })
    }

    /// Notes that request `id` is in flight, until the result is dropped.
    pub(crate) fn begin(self: &Arc<Self>, id: &Value) -> Running {
        let (number, cancellation) = (next_number(), Cancellation::new());
        lock(&self.running).insert(number, (id.clone(), cancellation.clone()));
        Running { client: self.clone(), number, cancellation }
    }

    pub(crate) fn cancel(&self, id: &Value) {
        lock(&self.running)
            .values()
            .filter(|(running, _)| running == id)
            .for_each(|(_, cancellation)| cancellation.cancel());
    }

    /// Ends the client's stream, since a message may go on only one, and gives the signal for the next.
    pub(crate) fn replace_stream(&self) -> Cancellation {
        let next = Cancellation::new();
        std::mem::replace(&mut *lock(&self.stream), next.clone()).cancel();
        next
    }

    pub(crate) fn is_busy(&self) -> bool {
        !lock(&self.running).is_empty()
    }

    /// Cancels what is in flight, and once that has ended lets the host clean up.
    pub(crate) async fn leave(&self, server: &Server) {
        self.left.cancel();
        lock(&self.running).values().for_each(|(_, cancellation)| cancellation.cancel());
        // Each call is bounded by its tool's clean-up time.
        while self.is_busy() {
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
        if self.has_called.load(Ordering::Relaxed) {
            server.offer.host.session_ended(&self.session).await;
        }
    }
}

pub(crate) struct Running {
    client: Arc<Client>,
    number: u64,
    pub(crate) cancellation: Cancellation,
}

impl Running {
    /// The session in which to call a tool.
    pub(crate) fn session(&self) -> &str {
        self.client.has_called.store(true, Ordering::Relaxed);
        &self.client.session
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        lock(&self.client.running).remove(&self.number);
    }
}
