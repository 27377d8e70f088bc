//! Our requests that wait for a reply.
//!
//! A reply names its request by id. One without an id, an orphan, is the reply to one of the requests
//! that were waiting when it came. It goes to the last of those to be left without a reply of its own.

use std::collections::HashMap;

use serde_json::Value;
use tokio::sync::oneshot;

use super::error::RequestError;
use crate::RpcError;
use crate::message::request_number;

/// A result as JSON text, or why there is none.
pub(super) type Outcome = Result<String, RequestError>;

#[derive(Default)]
pub(super) struct Pending {
    waiting: HashMap<u64, Waiter>,
    /// With the requests that it may belong to.
    orphan: Option<(Vec<u64>, Outcome)>,
    /// Notifications since the last reply. Hand-written servers answer those too, without an id.
    notifications: usize,
}

struct Waiter {
    reply: oneshot::Sender<Outcome>,
    method: &'static str,
}

impl Pending {
    pub(super) fn add(&mut self, id: u64, method: &'static str) -> oneshot::Receiver<Outcome> {
        let (reply, replied) = oneshot::channel();
        self.waiting.insert(id, Waiter { reply, method });
        replied
    }

    pub(super) fn count_notification(&mut self) {
        self.notifications += 1;
    }

    /// Forgets a request, and says whether it was still waiting.
    pub(super) fn abandon(&mut self, id: u64) -> bool {
        let was_waiting = self.waiting.remove(&id).is_some();
        // The orphan may have been this request's, so no other may be given it.
        self.orphan.take_if(|(candidates, _)| was_waiting && candidates.contains(&id));
        was_waiting
    }

    pub(super) fn settle(&mut self, id: u64, outcome: Outcome) {
        if let Some(waiter) = self.waiting.remove(&id) {
            let _ = waiter.reply.send(outcome);
        }
        self.assign_orphan();
    }

    /// Takes a reply. An error without an id may be about a notification or about the one request
    /// that is waiting; it is handed back, with that request, to count if no other reply follows.
    pub(super) fn take_reply(&mut self, id: &Value, outcome: Outcome) -> Option<(u64, Outcome)> {
        if !id.is_null() {
            self.notifications = 0;
            self.settle(request_number(id).unwrap_or_default(), outcome);
            return None;
        }
        let candidates = self.candidates();
        if self.notifications == 0 {
            self.orphan = Some((candidates, outcome));
            self.assign_orphan();
            return None;
        }
        self.notifications -= 1;
        let may_be_about_request =
            outcome.as_ref().is_err_and(|error| error.code() != Some(RpcError::METHOD_NOT_FOUND));
        match candidates[..] {
            // A tool may simply take long.
            [only] if may_be_about_request && self.waiting[&only].method != "tools/call" => {
                Some((only, outcome))
            }
            _ => None,
        }
    }

    pub(super) fn take_unreadable(&mut self, id: Option<&Value>, error: RequestError) {
        // An oversized reply is reported twice when its id comes last, so an id ends the orphan.
        self.orphan = id.is_none().then(|| (self.candidates(), Err(error.clone())));
        self.settle(id.and_then(request_number).unwrap_or_default(), Err(error));
    }

    /// A subscription is never answered, so no orphan is its.
    fn candidates(&self) -> Vec<u64> {
        let waiting = self.waiting.iter().filter(|(_, it)| it.method != "subscriptions/listen");
        waiting.map(|(id, _)| *id).collect()
    }

    fn assign_orphan(&mut self) {
        let Some((mut candidates, outcome)) = self.orphan.take() else { return };
        candidates.retain(|id| self.waiting.contains_key(id));
        match candidates[..] {
            [] => {}
            [only] => self.settle(only, outcome),
            _ => self.orphan = Some((candidates, outcome)),
        }
    }
}
