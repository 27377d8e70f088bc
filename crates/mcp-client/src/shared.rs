//! What all of one client's connections have in common.

use std::sync::{Arc, Mutex};

use tokio::sync::watch;

use crate::callers::Callers;
use crate::catalog::Catalog;
use crate::{Server, Status};

pub(crate) struct Shared {
    pub(crate) server: Server,
    pub(crate) status: Mutex<Status>,
    /// The last list of tools, from this connection or an earlier one.
    pub(crate) catalog: watch::Sender<Option<Arc<Catalog>>>,
    pub(crate) callers: Callers,
}

impl Shared {
    pub(crate) fn new(server: Server) -> Self {
        Self {
            server,
            status: Mutex::default(),
            catalog: watch::Sender::new(None),
            callers: Callers::new(),
        }
    }
}
