//! Answering what a server asks of us, in either era.

use hermes_mcp_transport::RpcError;
use hermes_tool_registry::async_trait;
use serde_json::{Value, json};

use crate::elicitation::decline;
use crate::shared::Shared;
use crate::{Answers, CallContext, Elicitor};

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

/// Answers one request. Questions go to `elicitor`; without one, they are shown and declined.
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
            let none = Answers::default();
            let handler = elicitor.map_or(&none as &dyn InputHandler, |elicitor| &*elicitor.0);
            let question = handler.answer(name, redacted_message(params, shared), context);
            tokio::time::timeout(patience, question)
                .await
                .unwrap_or_else(|_| Ok(json!({"action": "cancel"})))
        }
        ("elicitation/create", ..) => {
            Ok(decline(name, &redacted_message(params, shared), "it may not ask", context))
        }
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
