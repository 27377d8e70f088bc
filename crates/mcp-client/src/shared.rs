//! What all of one client's connections have in common.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use tokio::sync::watch;

use crate::callers::Callers;
use crate::catalog::Catalog;
use crate::watchers::Watchers;
use crate::{Contents, Server, Status};

pub(crate) struct Shared {
    pub(crate) server: Server,
    pub(crate) status: Mutex<Status>,
    /// The last list of tools, from this connection, an earlier one, or the store.
    pub(crate) catalog: watch::Sender<Option<Arc<Catalog>>>,
    /// Likewise. Kept up to date once anybody has asked.
    pub(crate) contents: watch::Sender<Option<Arc<Contents>>>,
    pub(crate) callers: Callers,
    pub(crate) watchers: watch::Sender<Watchers>,
    /// Whether the server has been asked for more than lists, and so may hold state.
    pub(crate) is_used: AtomicBool,
    /// The host whose roots the server last got; empty for none, and `None` until it asks.
    pub(crate) roots_from: Mutex<Option<String>>,
}

impl Shared {
    pub(crate) fn new(server: Server) -> Self {
        Self {
            server,
            status: Mutex::default(),
            catalog: watch::Sender::new(None),
            callers: Callers::new(),
            contents: watch::Sender::new(None),
            watchers: watch::Sender::default(),
            is_used: AtomicBool::new(false),
            roots_from: Mutex::default(),
        }
    }
}
