//! Answering what a server asks of us, in either era.

use hermes_mcp_transport::RpcError;
use serde_json::{Map, Value, json};

use crate::elicitation::decline;
use crate::{Answers, CallContext, Elicitor, InputHandler, Server};

pub(crate) const ELICIT: &str = "elicitation/create";

/// What we declare. `plain` leaves out the sub-capabilities, which strict old servers refuse.
pub(crate) fn capabilities(server: &Server, plain: bool) -> Map<String, Value> {
    let all = [
        ("sampling", server.sampling.is_some(), json!({"tools": {}})),
        ("elicitation", server.settings.elicitation.is_some(), json!({"form": {}, "url": {}})),
        ("roots", !server.settings.roots.is_empty(), json!({})),
    ];
    let declared = all.into_iter().filter(|(_, is_available, _)| *is_available);
    declared
        .map(|(name, _, details)| (name.into(), if plain { json!({}) } else { details }))
        .collect()
}

/// Answers one request. Questions go to `elicitor`; without one, they are shown and declined.
pub(crate) async fn answer(
    server: &Server,
    method: &str,
    params: Value,
    context: &CallContext,
    elicitor: Option<&Elicitor>,
) -> Result<Value, RpcError> {
    let (name, settings) = (server.name(), &server.settings);
    let outcome = match (method, &server.sampling, settings.elicitation) {
        ("ping", ..) => Ok(json!({})),
        ("roots/list", ..) => Ok(
            json!({"roots": settings.roots.iter().map(|uri| json!({"uri": uri})).collect::<Vec<_>>()}),
        ),
        ("sampling/createMessage", Some(handler), _) => handler.answer(name, params, context).await,
        ("sampling/createMessage", None, _) => Err(RpcError::new(
            RpcError::METHOD_NOT_FOUND,
            "sampling is not available: the client has no model for this server",
        )),
        (ELICIT, _, Some(limit)) => {
            let none = Answers::default();
            let handler = elicitor.map_or(&none as &dyn InputHandler, |elicitor| &*elicitor.0);
            let question = handler.answer(name, redacted_message(params, server), context);
            tokio::time::timeout(limit, question)
                .await
                .unwrap_or_else(|_| Ok(json!({"action": "cancel"})))
        }
        (ELICIT, ..) => {
            Ok(decline(name, &redacted_message(params, server), "it may not ask", context))
        }
        _ => Err(RpcError::method_not_found()),
    };
    outcome.map_err(|error| error.redacted(&server.redactor))
}

fn redacted_message(mut params: Value, server: &Server) -> Value {
    if let Some(message) = params.get_mut("message") {
        server.redactor.redact_json(message);
    }
    params
}
