//! Answering what a server asks of us, in either era.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hermes_mcp_transport::{Outgoing, RpcError};
use hermes_tool_registry::{Cancellation, async_trait};
use serde_json::{Value, json};
use tokio::task::AbortHandle;

use crate::peer::Peer;
use crate::shared::{Shared, lock};
use crate::{Answers, CallContext, Elicitor};

const MAX_OPEN_INQUIRIES: usize = 256;
const REPLY_TIME: Duration = Duration::from_secs(30);

/// Answers one kind of request from a server: sampling, or elicitation. One handler serves both eras.
#[async_trait]
pub trait InputHandler: Send + Sync {
    /// Takes the request's `params` and gives its `result`, both in MCP's form. Events sent to
    /// `context` reach a caller who is waiting for `server`. The future is dropped on cancellation.
    async fn answer(
        &self,
        server: &str,
        params: Value,
        context: &CallContext,
    ) -> Result<Value, RpcError>;

    /// What the handler has counted, for [`Status`](crate::Status).
    fn counters(&self) -> Value {
        Value::Null
    }
}

/// What we declare. `plain` leaves out the sub-capabilities, which strict old servers refuse.
pub(crate) fn capabilities(shared: &Shared, plain: bool) -> Value {
    let detailed = |details: Value| if plain { json!({}) } else { details };
    let mut capabilities = json!({});
    if shared.server.sampling.is_some() {
        capabilities["sampling"] = detailed(json!({"tools": {}}));
    }
    if shared.settings().elicitation.is_some() {
        capabilities["elicitation"] = detailed(json!({"form": {}, "url": {}}));
    }
    if !shared.settings().roots.is_empty() {
        capabilities["roots"] = json!({});
    }
    capabilities
}

/// Answers one request. Questions go to `elicitor`; without one, the form's defaults answer them.
pub(crate) async fn answer(
    shared: &Shared,
    method: &str,
    params: Value,
    context: &CallContext,
    elicitor: Option<&Elicitor>,
) -> Result<Value, RpcError> {
    let (name, settings) = (shared.name(), shared.settings());
    let outcome = match (method, &shared.server.sampling, settings.elicitation) {
        ("ping", ..) => Ok(json!({})),
        ("roots/list", ..) => Ok(
            json!({"roots": settings.roots.iter().map(|uri| json!({"uri": uri})).collect::<Vec<_>>()}),
        ),
        ("sampling/createMessage", Some(handler), _) => handler.answer(name, params, context).await,
        ("sampling/createMessage", None, _) => Err(RpcError::new(
            RpcError::METHOD_NOT_FOUND,
            "sampling is not available: the client has no model for this server",
        )),
        ("elicitation/create", _, Some(patience)) => {
            let defaults = Answers::default();
            let handler = elicitor.map_or(&defaults as &dyn InputHandler, |elicitor| &*elicitor.0);
            let question = handler.answer(name, redacted_message(params, shared), context);
            tokio::time::timeout(patience, question)
                .await
                .unwrap_or_else(|_| Ok(json!({"action": "cancel"})))
        }
        ("elicitation/create", ..) => Ok(json!({"action": "decline"})),
        _ => Err(RpcError::new(RpcError::METHOD_NOT_FOUND, "Method not found")),
    };
    outcome.map_err(|error| error.redacted(&shared.server.redactor))
}

fn redacted_message(mut params: Value, shared: &Shared) -> Value {
    if let Some(message) = params.get_mut("message") {
        shared.server.redactor.redact_json(message);
    }
    params
}

/// The requests of a legacy server that we have yet to answer.
#[derive(Default)]
pub(crate) struct Inquiries {
    open: Mutex<HashMap<String, AbortHandle>>,
    /// The call that runs alone so that questions can be put to its caller, and the sign of its end.
    pub(crate) sole_caller: Mutex<Option<(CallContext, Cancellation)>>,
}

impl Inquiries {
    /// Answers in a task of its own, so that a slow model holds up no other traffic.
    pub(crate) fn start(peer: &Arc<Peer>, id: Value, method: String, params: Value) {
        // Some servers log our requests on stdout. An answer would be logged too, and pass for theirs.
        const OURS: [&str; 7] = [
            "initialize",
            "server/",
            "tools/",
            "resources/",
            "prompts/",
            "logging/",
            "subscriptions/",
        ];
        let mut open = lock(&peer.inquiries.open);
        if OURS.iter().any(|ours| method.starts_with(ours)) || open.len() >= 2 * MAX_OPEN_INQUIRIES
        {
            return;
        }
        let is_flood = open.len() >= MAX_OPEN_INQUIRIES;
        let (peer, key) = (peer.clone(), id.to_string());
        let task = tokio::spawn(async move {
            let outcome = match is_flood {
                true => Err(RpcError::new(RpcError::INTERNAL_ERROR, "too many requests are open")),
                false => Self::answer(&peer, &method, params).await,
            };
            let _ = tokio::time::timeout(REPLY_TIME, peer.send(Outgoing::response(&id, &outcome)))
                .await;
            lock(&peer.inquiries.open).remove(&id.to_string());
        });
        open.insert(key, task.abort_handle());
    }

    async fn answer(peer: &Peer, method: &str, params: Value) -> Result<Value, RpcError> {
        let sole_caller = lock(&peer.inquiries.sole_caller).clone();
        match sole_caller {
            Some((context, ended)) => tokio::select! {
                outcome = answer(&peer.shared, method, params, &context, context.extension()) => outcome,
                () = ended.cancelled(), if method == "elicitation/create" => Ok(json!({"action": "cancel"})),
            },
            // With several callers waiting, nobody is shown a question that may be another's.
            None if method == "elicitation/create" => {
                answer(&peer.shared, method, params, &peer.shared.only_caller(), None).await
            }
            None => answer(&peer.shared, method, params, &peer.shared.oldest_caller(), None).await,
        }
    }

    pub(crate) fn abandon(&self, id: &Value) {
        if let Some(task) = lock(&self.open).remove(&id.to_string()) {
            task.abort();
        }
    }

    pub(crate) fn abandon_all(&self) {
        lock(&self.open).drain().for_each(|(_, task)| task.abort());
    }
}
