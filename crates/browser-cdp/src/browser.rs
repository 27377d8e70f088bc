//! One browser, as its event handlers and its commands share it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::connection::{Connection, Pending};
use crate::state::{OpenDialog, State};
use crate::{DialogAnswer, Guard};

/// Whose browser it is, which decides what we may touch in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Owner {
    /// We started it.
    Us,
    /// A vendor runs it for this session alone.
    Vendor,
    /// The user runs it, and has tabs of their own there.
    User,
}

pub(crate) struct Browser {
    pub(crate) connection: Connection,
    pub(crate) owner: Owner,
    /// Whether it runs on this machine, and so can read our files.
    pub(crate) is_here: bool,
    pub(crate) proxy_credentials: Option<(String, String)>,
    pub(crate) guard: Mutex<Arc<Guard>>,
    pub(crate) state: Mutex<State>,
    /// Notified after each event.
    pub(crate) changed: Notify,
}

impl Browser {
    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn guard(&self) -> Arc<Guard> {
        self.guard.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn set_guard(&self, guard: Guard) {
        *self.guard.lock().unwrap_or_else(PoisonError::into_inner) = Arc::new(guard);
    }

    pub(crate) fn send(&self, session: &str, method: &str, params: Value) -> Pending {
        self.connection.send(session, method, params)
    }

    /// Waits until `look` finds something in the state.
    pub(crate) async fn until<T>(&self, mut look: impl FnMut(&mut State) -> Option<T>) -> T {
        loop {
            let changed = self.changed.notified();
            if let Some(found) = look(&mut self.state()) {
                return found;
            }
            changed.await;
        }
    }

    pub(crate) fn answer_dialog(
        &self,
        state: &mut State,
        open: OpenDialog,
        answer: &DialogAnswer,
    ) -> Pending {
        let OpenDialog { session, mut dialog, default_text } = open;
        let accept = !matches!(answer, DialogAnswer::Dismiss);
        // Without text, a prompt would return an empty string in place of its default.
        let text = if let DialogAnswer::Reply(text) = answer { text } else { &default_text };
        dialog.accepted = Some(accept);
        state.news.closed_dialogs.push(dialog);
        self.send(
            &session,
            "Page.handleJavaScriptDialog",
            json!({"accept": accept, "promptText": text}),
        )
    }
}
