//! Answering requests for resources and prompts.

use hermes_mcp_transport::{Outgoing, RpcError};
use hermes_tool_registry::ErrorKind;
use serde_json::{Value, json};

use crate::announcements::{MAX_SUBSCRIPTIONS, UPDATED};
use crate::caller::Caller;
use crate::request::{Method, Request, explain, invalid};
use crate::sync::lock;
use crate::{CallContext, JsonText, Provider, Server, ToolError};

impl Server {
    pub(crate) fn provider(&self) -> Result<&dyn Provider, RpcError> {
        self.provider.as_deref().ok_or_else(RpcError::method_not_found)
    }

    /// Serves `resources/read`, `prompts/get` and `completion/complete`.
    pub(crate) async fn provide(
        &self,
        mut request: Request,
        context: &CallContext,
    ) -> Result<JsonText, RpcError> {
        let provider = self.provider()?;
        let outcome = match request.method {
            Method::ReadResource => provider.read(request.uri()?, context).await,
            Method::GetPrompt => {
                let (name, arguments) = request.take_name_and_arguments("prompt")?;
                provider.prompt(&name, arguments, context).await
            }
            _ if request.params["ref"].is_object() && request.params["argument"].is_object() => {
                let member = |key| Some((key, request.params.get(key)?.clone()));
                let params: Value =
                    ["ref", "argument", "context"].into_iter().filter_map(member).collect();
                provider.complete(params, context).await.map(Into::into)
            }
            _ => return Err(invalid("ref and argument must be objects")),
        };
        let result = outcome.map_err(|error| refusal(&error, &request))?;
        if !result.as_slice().is_object() {
            return Err(RpcError::new(
                RpcError::INTERNAL_ERROR,
                "the server's result is no object",
            ));
        }
        Ok(result)
    }

    /// Serves a legacy client's `resources/subscribe`.
    pub(crate) async fn subscribe(
        &self,
        request: &Request,
        caller: &Caller,
        context: &CallContext,
    ) -> Result<(), RpcError> {
        let (provider, uri, line) = (self.provider()?, request.uri()?, caller.line.clone());
        if lock(&caller.subscriptions).len() >= MAX_SUBSCRIPTIONS {
            return Err(invalid(format!("a client may have {MAX_SUBSCRIPTIONS} subscriptions")));
        }
        let listener = Box::new(move |uri: &str| {
            if let Some(outbox) = line.standing() {
                let _ = outbox.try_send(Outgoing::notification(UPDATED, &json!({"uri": uri})));
            }
        });
        let subscription = provider.subscribe(uri, listener, context).await;
        let subscription = subscription.map_err(|error| refusal(&error, request))?;
        lock(&caller.subscriptions).insert(uri.to_owned(), subscription);
        Ok(())
    }
}

fn refusal(error: &ToolError, request: &Request) -> RpcError {
    let (message, details) = (explain(error), error.to_json());
    match (error.kind(), request.params.get("uri"), details["rpc_error"]["code"].as_i64()) {
        (ErrorKind::NotFound, Some(uri), _) => {
            let code = match request.is_modern {
                true => RpcError::INVALID_PARAMS,
                false => RpcError::RESOURCE_NOT_FOUND,
            };
            RpcError::new(code, message).with_data(json!({"uri": uri}))
        }
        (.., Some(code)) => {
            RpcError::new(code, message).with_data(details["rpc_error"]["data"].clone())
        }
        (ErrorKind::NotFound | ErrorKind::Usage, ..) => invalid(message),
        _ => RpcError::new(RpcError::INTERNAL_ERROR, message),
    }
}
