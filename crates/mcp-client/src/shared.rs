//! What all of one client's handles, tasks and connections have in common.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hermes_tool_registry::Event;
use tokio::sync::watch;
use tokio::time::Instant;

use crate::catalog::Catalog;
use crate::connection::Connection;
use crate::server::Settings;
use crate::{CallContext, ErrorKind, Server, Status, ToolError};

pub(crate) struct Shared {
    pub(crate) server: Server,
    pub(crate) status: Mutex<Status>,
    pub(crate) connection: Mutex<Option<Arc<Connection>>>,
    /// The last list of tools, from this connection or an earlier one.
    pub(crate) catalog: watch::Sender<Option<Arc<Catalog>>>,
    /// The callers who are waiting, oldest first.
    audience: Mutex<BTreeMap<u64, CallContext>>,
    counter: AtomicU64,
    /// When a caller last left.
    last_used: Mutex<Instant>,
}

/// A poisoned lock is still usable: no update here spans a call that can panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    pub(crate) fn new(server: Server) -> Self {
        Self {
            server,
            status: Mutex::default(),
            connection: Mutex::default(),
            catalog: watch::Sender::new(None),
            audience: Mutex::default(),
            counter: AtomicU64::new(0),
            last_used: Mutex::new(Instant::now()),
        }
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.server.settings
    }

    pub(crate) fn name(&self) -> &str {
        &self.settings().name
    }

    pub(crate) fn redact(&self, text: &str) -> String {
        self.server.redactor.redact(text).into_owned()
    }

    pub(crate) fn error(&self, kind: ErrorKind, message: &str) -> ToolError {
        ToolError::new(kind, self.redact(message))
    }

    /// A redacted warning that names the server.
    pub(crate) fn warning(&self, problem: &str) -> String {
        self.redact(&format!("MCP server '{}': {problem}", self.name()))
    }

    /// Lets `context` hear what the server says outside any call, until the seat is dropped.
    pub(crate) fn join(&self, context: &CallContext) -> Seat<'_> {
        let number = self.counter.fetch_add(1, Ordering::Relaxed);
        lock(&self.audience).insert(number, context.clone());
        Seat { shared: self, number }
    }

    /// Whom to tell of something that names no call. Only one, or a batch would say it many times.
    pub(crate) fn oldest_caller(&self) -> CallContext {
        lock(&self.audience).values().next().cloned().unwrap_or_default()
    }

    /// A context that every waiting caller hears, for a question that may be any one's.
    pub(crate) fn all_callers(&self) -> CallContext {
        let callers: Vec<_> = lock(&self.audience).values().cloned().collect();
        CallContext::new().with_listener(move |event| {
            callers.iter().for_each(|caller| caller.emit(event.clone()))
        })
    }

    pub(crate) fn last_used(&self) -> Instant {
        *lock(&self.last_used)
    }

    /// Runs `action` if no caller is waiting, with new ones kept out meanwhile, and says whether it did.
    pub(crate) fn if_unused(&self, action: impl FnOnce()) -> bool {
        let audience = lock(&self.audience);
        audience.is_empty().then(action).is_some()
    }

    pub(crate) fn log(&self, text: impl FnOnce() -> String) {
        let listener = lock(&self.audience).values().find(|context| context.wants_logs()).cloned();
        if let Some(listener) = listener {
            for line in self.redact(&text()).lines() {
                listener.emit(Event::Log(format!("{}: {line}", self.redact(self.name()))));
            }
        }
    }
}

pub(crate) struct Seat<'a> {
    shared: &'a Shared,
    number: u64,
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        lock(&self.shared.audience).remove(&self.number);
        *lock(&self.shared.last_used) = Instant::now();
    }
}
