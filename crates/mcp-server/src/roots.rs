//! Learning a client's roots ahead of its calls, for a program that serves each set of roots apart.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use crate::Server;
use crate::caller::Caller;
use crate::line::Outbox;
use crate::request::{Method, Request};

const TIME_TO_ANSWER: Duration = Duration::from_secs(5);

pub(crate) type RootsListener = Arc<dyn Fn(&Server, Option<Vec<String>>) + Send + Sync>;

#[derive(Deserialize)]
struct ListRootsResult {
    roots: Vec<Root>,
}

#[derive(Deserialize)]
struct Root {
    uri: String,
}

impl Server {
    /// Asks a legacy client on a transport of its own for its roots: before its first call, and
    /// before the first one after they have changed. `listener` gets their URIs, or `None` if the
    /// client does not tell, and may [replace](Self::replace_with) the server for that call. Only
    /// the first listener counts.
    pub fn on_roots(
        &self,
        listener: impl Fn(&Server, Option<Vec<String>>) + Send + Sync + 'static,
    ) {
        let _ = self.roots_listener.set(Arc::new(listener));
    }
}

/// Whether the listener knows one client's roots.
#[derive(Default)]
pub(crate) struct Roots {
    are_known: AtomicBool,
    /// Held while the client is asked, so that no call overtakes the answer.
    asking: tokio::sync::Mutex<()>,
}

impl Roots {
    pub(crate) fn forget(&self) {
        self.are_known.store(false, Ordering::Relaxed);
    }

    pub(crate) async fn learn(
        &self,
        server: &Server,
        request: &Request,
        caller: &Caller,
        outbox: &Outbox,
    ) {
        use Method::{CallTool, Complete, GetPrompt, ReadResource, Subscribe};
        let Some(listener) = server.roots_listener.get() else { return };
        if request.is_modern
            || !matches!(request.method, CallTool | ReadResource | GetPrompt | Complete | Subscribe)
        {
            return;
        }
        let _asking = self.asking.lock().await;
        if !self.are_known.swap(true, Ordering::Relaxed) {
            let requester = caller.requester(request, outbox);
            let asked = Box::pin(requester.ask(None, "roots/list", json!({})));
            let answer =
                tokio::time::timeout(TIME_TO_ANSWER, asked).await.ok().and_then(Result::ok);
            let listed = answer.and_then(|answer| ListRootsResult::deserialize(answer).ok());
            listener(server, listed.map(|it| it.roots.into_iter().map(|root| root.uri).collect()));
        }
    }
}
