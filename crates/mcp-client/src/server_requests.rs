//! Answering what a server asks of us, in either era.

use std::time::Duration;

use hermes_mcp_transport::RpcError;
use serde_json::{Map, Value, json};

use crate::elicitation::decline;
use crate::shared::Shared;
use crate::sync::lock;
use crate::{Answers, CallContext, Elicitor, InputHandler, Relay, Server};

pub(crate) const ELICIT: &str = "elicitation/create";
pub(crate) const ROOTS: &str = "roots/list";
const ROOTS_TIMEOUT: Duration = Duration::from_secs(30);

/// What we declare. `plain` leaves out the sub-capabilities, which strict old servers refuse.
pub(crate) fn capabilities(server: &Server, plain: bool) -> Map<String, Value> {
    let all = [
        ("sampling", server.sampling.is_some(), json!({"tools": {}})),
        ("elicitation", server.settings.elicitation.is_some(), json!({"form": {}, "url": {}})),
        ("roots", !server.settings.roots.is_empty(), json!({})),
    ];
    let declared = all.into_iter().filter(|(_, is_available, _)| *is_available);
    (declared.map(|(name, _, details)| (name.to_owned(), details)))
        .chain(server.settings.relayed.clone())
        .map(|(name, details)| (name, if plain { json!({}) } else { details }))
        .collect()
}

/// Answers one request. Questions go to the context's elicitor, else to its host; without either,
/// they are shown and declined. `key` is the request's name among a modern server's `inputRequests`.
pub(crate) async fn answer(
    shared: &Shared,
    key: Option<&str>,
    method: &str,
    params: Value,
    context: &CallContext,
) -> Result<Value, RpcError> {
    let (server, host) = (&shared.server, context.extension::<Relay>());
    let (name, settings) = (server.name(), &server.settings);
    let outcome = match (method, &server.sampling, settings.elicitation) {
        ("ping", ..) => Ok(json!({})),
        (ROOTS, ..) if settings.relays_roots() => Ok(roots_of(host, key, shared).await),
        (ROOTS, ..) => Ok(
            json!({"roots": settings.roots.iter().map(|uri| json!({"uri": uri})).collect::<Vec<_>>()}),
        ),
        ("sampling/createMessage", Some(handler), _) => handler.answer(name, params, context).await,
        ("sampling/createMessage", None, _) => Err(RpcError::new(
            RpcError::METHOD_NOT_FOUND,
            "sampling is not available: the client has no model for this server",
        )),
        (ELICIT, _, Some(limit)) => {
            let params = redacted_message(params, server);
            let question = async {
                match (context.extension::<Elicitor>(), host) {
                    (Some(elicitor), _) => elicitor.0.answer(name, params, context).await,
                    (None, Some(host)) => {
                        host.ask(key, ELICIT, params).await.inspect_err(|error| {
                            let cause = &error.message;
                            context.warn(
                                server.warning(&format!("its question got no answer: {cause}")),
                            );
                        })
                    }
                    (None, None) => Answers::default().answer(name, params, context).await,
                }
            };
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

/// A host that has no roots, or cannot be asked now, gives an empty list.
async fn roots_of(host: Option<&Relay>, key: Option<&str>, shared: &Shared) -> Value {
    let ask = async {
        let host = host.filter(|host| host.offers("roots"))?;
        let roots = tokio::time::timeout(ROOTS_TIMEOUT, host.ask(key, ROOTS, json!({})));
        Some((host.id(), roots.await.ok()?.ok()?))
    };
    let (from, roots) = ask.await.unwrap_or(("", json!({"roots": []})));
    *lock(&shared.roots_from) = Some(from.to_owned());
    roots
}

fn redacted_message(mut params: Value, server: &Server) -> Value {
    if let Some(message) = params.get_mut("message") {
        server.redactor.redact_json(message);
    }
    params
}
