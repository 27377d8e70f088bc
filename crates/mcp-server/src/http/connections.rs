//! The open connections. When there are too many, the one that has been idle longest makes way.

use std::sync::{Arc, Mutex};

use tokio::task::{AbortHandle, JoinSet};
use tokio::time::Instant;

use crate::sync::lock;

/// Above the requests in flight, and below the usual limit on open files.
const MAX_CONNECTIONS: usize = 800;

/// Since when a connection has had no accepted request; `None` while it has one.
#[derive(Clone)]
pub(super) struct Activity(Arc<Mutex<Option<Instant>>>);

impl Activity {
    /// Keeps the connection from being closed until the result is dropped.
    pub(super) fn busy(&self) -> Busy {
        *lock(&self.0) = None;
        Busy(self.clone())
    }
}

pub(super) struct Busy(Activity);

impl Drop for Busy {
    fn drop(&mut self) {
        *lock(&self.0.0) = Some(Instant::now());
    }
}

#[derive(Default)]
pub(super) struct Connections {
    tasks: JoinSet<()>,
    open: Vec<(AbortHandle, Activity)>,
}

impl Connections {
    pub(super) fn spawn<F: Future<Output = ()> + Send + 'static>(
        &mut self,
        serve: impl FnOnce(Activity) -> F,
    ) {
        while self.tasks.try_join_next().is_some() {}
        self.open.retain(|(task, _)| !task.is_finished());
        if self.open.len() >= MAX_CONNECTIONS {
            self.close_idlest();
        }
        let activity = Activity(Arc::new(Mutex::new(Some(Instant::now()))));
        self.open.push((self.tasks.spawn(serve(activity.clone())), activity));
    }

    /// Says whether there was an idle one.
    pub(super) fn close_idlest(&mut self) -> bool {
        self.open.retain(|(task, _)| !task.is_finished());
        let idle = self
            .open
            .iter()
            .enumerate()
            .filter_map(|(index, (_, it))| Some(((*lock(&it.0))?, index)));
        idle.min().map(|(_, index)| self.open.swap_remove(index).0.abort()).is_some()
    }

    pub(super) async fn close_all(mut self) {
        self.tasks.shutdown().await;
    }
}
