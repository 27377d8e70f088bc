//! The servers behind a gateway: their catalogues are recalled, fetched and renewed.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use hermes_mcp_client::Recalled;
use hermes_tool_registry::{CallContext, Cancellation};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::catalog::WAIT_FOR_SERVERS;
use crate::lazy_server::{LazyServer, Need};
use crate::setup::lock;
use crate::toolbox::Toolbox;

/// How long a server stays after it gave its catalogue, for a call that follows at once.
const LINGER_TIME: Duration = Duration::from_secs(2);
/// How often the age of the catalogues is looked at.
const RENEWAL_INTERVAL: Duration = Duration::from_secs(60 * 60);

/// Dropping this ends the work in the background.
pub(crate) struct Served {
    pub(crate) servers: Vec<Arc<LazyServer>>,
    toolbox: Toolbox,
    /// Set once lists need not wait.
    settled: Cancellation,
    tasks: Mutex<JoinSet<()>>,
    /// The attempts at servers that have failed.
    retries: Mutex<JoinSet<()>>,
}

impl Served {
    pub(crate) fn new(toolbox: &Toolbox, toolsets: &[&str]) -> Self {
        let servers = toolbox.catalog().servers_of(toolsets).into_iter();
        Self {
            servers: servers.filter(|server| !server.offers_nothing()).cloned().collect(),
            toolbox: toolbox.clone(),
            settled: Cancellation::new(),
            tasks: Mutex::default(),
            retries: Mutex::default(),
        }
    }

    /// Registers what is stored, and fetches the rest in the background.
    pub(crate) fn open(&self, refresh: bool, context: &CallContext) {
        let (mut awaited, mut old) = (Vec::new(), Vec::new());
        for server in &self.servers {
            let fetched = Cancellation::new();
            match if refresh { Recalled::Missing } else { server.recall() } {
                Recalled::Fresh => continue,
                Recalled::Old => {
                    old.push(server.clone());
                    continue;
                }
                Recalled::Failed(_) => {}
                _ => awaited.push((server.clone(), fetched.clone())),
            }
            self.spawn(fetch(server.clone(), context.clone(), fetched));
        }
        let (settled, servers, toolbox) =
            (self.settled.clone(), self.servers.clone(), self.toolbox.clone());
        self.spawn(async move {
            let fetches: Vec<_> = awaited.iter().map(|(_, fetched)| fetched.cancelled()).collect();
            if timeout(WAIT_FOR_SERVERS, join_all(fetches)).await.is_err() {
                awaited.iter().for_each(|(server, _)| server.give_up_after(WAIT_FOR_SERVERS));
            }
            settled.cancel();
            loop {
                for server in old {
                    let _ = server.start(Need::Catalogue, &toolbox.context()).await;
                    stop_if_unused(&server).await;
                }
                sleep(RENEWAL_INTERVAL).await;
                old = servers.iter().filter(|it| it.recall() == Recalled::Old).cloned().collect();
            }
        });
    }

    pub(crate) fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        let mut tasks = lock(&self.tasks);
        while tasks.try_join_next().is_some() {}
        tasks.spawn(work);
    }

    /// Waits for the servers that have no catalogue, but not past their time.
    pub(crate) async fn settle(&self) {
        self.settled.cancelled().await;
    }

    /// Tries the servers that have failed again, without waiting. Their tools come as a change.
    pub(crate) fn retry(&self) {
        let mut retries = lock(&self.retries);
        while retries.try_join_next().is_some() {}
        if retries.is_empty() {
            for server in self.servers.iter().filter(|server| server.registration().is_none()) {
                retries.spawn(fetch(server.clone(), self.toolbox.context(), Cancellation::new()));
            }
        }
    }
}

async fn fetch(server: Arc<LazyServer>, context: CallContext, fetched: Cancellation) {
    // The server keeps its own failure.
    let outcome = server.start(Need::Catalogue, &context).await;
    fetched.cancel();
    if outcome.is_ok() {
        sleep(LINGER_TIME).await;
    }
    stop_if_unused(&server).await;
}

async fn stop_if_unused(server: &LazyServer) {
    if let Ok(client) = server.client() {
        client.stop_if_unused().await;
    }
}
