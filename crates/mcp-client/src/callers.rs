//! The callers who are waiting for a server, and so hear what it says outside any call.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::time::Instant;

use crate::sync::lock;
use crate::{CallContext, Relay};

pub(crate) struct Callers {
    /// Oldest first.
    waiting: Mutex<BTreeMap<u64, CallContext>>,
    count: AtomicU64,
    last_left: Mutex<Instant>,
    last_host: Mutex<Option<Relay>>,
}

impl Callers {
    pub(crate) fn new() -> Self {
        Self {
            waiting: Mutex::default(),
            count: AtomicU64::new(0),
            last_left: Mutex::new(Instant::now()),
            last_host: Mutex::default(),
        }
    }

    /// Counts `context` as waiting until the guard is dropped.
    pub(crate) fn join(&self, context: &CallContext) -> ListenerGuard<'_> {
        let number = self.count.fetch_add(1, Ordering::Relaxed);
        lock(&self.waiting).insert(number, context.clone());
        if let Some(host) = context.extension::<Relay>() {
            *lock(&self.last_host) = Some(host.clone());
        }
        ListenerGuard { callers: self, number }
    }

    /// Whom to tell of something that names no call. Only one, or a batch would say it many times.
    pub(crate) fn oldest(&self) -> CallContext {
        lock(&self.waiting).values().next().cloned().unwrap_or_default()
    }

    pub(crate) fn oldest_wanting_logs(&self) -> Option<CallContext> {
        lock(&self.waiting).values().find(|context| context.wants_logs()).cloned()
    }

    /// A context that every waiting caller hears, for a question that may be any one's.
    pub(crate) fn all(&self) -> CallContext {
        let callers: Vec<_> = lock(&self.waiting).values().cloned().collect();
        CallContext::new().with_listener(move |event| {
            callers.iter().for_each(|caller| caller.emit(event.clone()))
        })
    }

    /// The newest call of each host that is waiting.
    pub(crate) fn hosts(&self) -> Vec<(Relay, CallContext)> {
        let mut hosts = Vec::<(Relay, CallContext)>::new();
        for context in lock(&self.waiting).values().rev() {
            if let Some(host) = context.extension::<Relay>()
                && hosts.iter().all(|(known, _)| known.id() != host.id())
            {
                hosts.push((host.clone(), context.clone()));
            }
        }
        hosts
    }

    /// The host that called last, if calls are made for hosts.
    pub(crate) fn last_host(&self) -> Option<Relay> {
        lock(&self.last_host).clone()
    }

    pub(crate) fn last_left(&self) -> Instant {
        *lock(&self.last_left)
    }

    /// Runs `action` if no caller is waiting, with new ones kept out meanwhile, and says whether it did.
    pub(crate) fn if_none(&self, action: impl FnOnce()) -> bool {
        let waiting = lock(&self.waiting);
        waiting.is_empty().then(action).is_some()
    }
}

pub(crate) struct ListenerGuard<'a> {
    callers: &'a Callers,
    number: u64,
}

impl Drop for ListenerGuard<'_> {
    fn drop(&mut self) {
        lock(&self.callers.waiting).remove(&self.number);
        *lock(&self.callers.last_left) = Instant::now();
    }
}
