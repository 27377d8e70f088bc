//! The requests of a legacy server that we have yet to answer.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hermes_mcp_transport::{Outgoing, RpcError};
use hermes_tool_registry::Cancellation;
use serde_json::{Value, json};
use tokio::task::AbortHandle;

use crate::CallContext;
use crate::input::answer;
use crate::peer::Peer;
use crate::shared::lock;

/// Beyond either, a request is refused. Beyond twice the number, it is not even answered.
const MAX_OPEN: usize = 256;
const MAX_OPEN_BYTES: usize = 32 << 20;
/// Each answer repeats its id, and waits in the queue of a server that may not be reading.
const MAX_ID_BYTES: usize = 1024;
const REPLY_TIME: Duration = Duration::from_secs(30);
/// Some servers log our requests on stdout. An answer would be logged too, and pass for theirs.
const OUR_METHODS: [&str; 7] =
    ["initialize", "server/", "tools/", "resources/", "prompts/", "logging/", "subscriptions/"];

#[derive(Default)]
pub(crate) struct Inquiries {
    /// By a number of ours, since a server may use one id for all.
    open: Mutex<HashMap<u64, Inquiry>>,
    /// The call that runs alone so that questions can be put to its caller, and the sign of its end.
    pub(crate) sole_caller: Mutex<Option<(CallContext, Cancellation)>>,
    count: AtomicU64,
}

struct Inquiry {
    id: Value,
    bytes: usize,
    task: AbortHandle,
}

impl Inquiries {
    /// Answers in a task of its own, so that a slow model holds up no other traffic.
    pub(crate) fn start(peer: &Arc<Peer>, id: Value, method: String, params: Value) {
        let mut open = lock(&peer.inquiries.open);
        let is_echo = OUR_METHODS.iter().any(|ours| method.starts_with(ours));
        if is_echo || open.len() >= 2 * MAX_OPEN || footprint(&id) > MAX_ID_BYTES {
            return;
        }
        let bytes = method.len() + footprint(&params);
        let held: usize = open.values().map(|inquiry| inquiry.bytes).sum();
        let fits = open.is_empty() || (open.len() < MAX_OPEN && held + bytes <= MAX_OPEN_BYTES);
        let request = fits.then_some((method, params));
        let number = peer.inquiries.count.fetch_add(1, Ordering::Relaxed);
        let (peer, reply_id) = (peer.clone(), id.clone());
        let task = tokio::spawn(async move {
            let outcome = match request {
                Some((method, params)) => Self::answer(&peer, &method, params).await,
                None => Err(RpcError::new(RpcError::INTERNAL_ERROR, "too many requests are open")),
            };
            let reply = Outgoing::response(&reply_id, &outcome);
            let _ = tokio::time::timeout(REPLY_TIME, peer.send(reply)).await;
            lock(&peer.inquiries.open).remove(&number);
        });
        open.insert(
            number,
            Inquiry { id, bytes: if fits { bytes } else { 0 }, task: task.abort_handle() },
        );
    }

    async fn answer(peer: &Peer, method: &str, params: Value) -> Result<Value, RpcError> {
        let sole_caller = lock(&peer.inquiries.sole_caller).clone();
        match sole_caller {
            Some((context, ended)) => tokio::select! {
                biased;
                outcome = answer(&peer.shared, method, params, &context, context.extension()) => outcome,
                () = ended.cancelled(), if method == "elicitation/create" => Ok(json!({"action": "cancel"})),
            },
            None if method == "elicitation/create" => {
                answer(&peer.shared, method, params, &peer.shared.all_callers(), None).await
            }
            None => answer(&peer.shared, method, params, &peer.shared.oldest_caller(), None).await,
        }
    }

    pub(crate) fn abandon(&self, id: &Value) {
        let mut open = lock(&self.open);
        open.extract_if(|_, inquiry| inquiry.id == *id)
            .for_each(|(_, inquiry)| inquiry.task.abort());
    }

    pub(crate) fn abandon_all(&self) {
        lock(&self.open).drain().for_each(|(_, inquiry)| inquiry.task.abort());
    }
}

/// Roughly the memory that `value` takes.
fn footprint(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Number(number) => number.to_string().len(),
            Value::Array(items) => items.iter().map(footprint).sum(),
            Value::Object(fields) => fields
                .iter()
                .map(|(key, it)| key.len() + 2 * size_of::<Value>() + footprint(it))
                .sum(),
            Value::Null | Value::Bool(_) => 0,
        }
}
