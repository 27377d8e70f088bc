//! Answering requests for resources and prompts.

use std::sync::Arc;

use hermes_mcp_transport::{Outgoing, RpcError};
use hermes_tool_registry::ErrorKind;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::announcements::{MAX_SUBSCRIPTIONS, UPDATED};
use crate::caller::Caller;
use crate::request::{Method, Request, explain, invalid};
use crate::sync::lock;
use crate::{CallContext, JsonText, Provider, Requester, Server, Subscription, ToolError};

type Listener = Arc<dyn Fn(&str) + Send + Sync>;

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
        if let Some(error) = &self.tools.refusal {
            return Err(refusal(error, &request));
        }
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
        requester: &Requester,
    ) -> Result<(), RpcError> {
        self.provider()?;
        let (uri, line) = (request.uri()?, caller.line.clone());
        if lock(&caller.subscriptions).len() >= MAX_SUBSCRIPTIONS {
            return Err(invalid(format!("a client may have {MAX_SUBSCRIPTIONS} subscriptions")));
        }
        let listener = Arc::new(move |uri: &str| {
            if let Some(outbox) = line.standing() {
                let _ = outbox.try_send(Outgoing::notification(UPDATED, &json!({"uri": uri})));
            }
        });
        let subscription = self.watch(uri, listener, requester).await;
        let subscription = subscription.map_err(|error| refusal(&error, request))?;
        lock(&caller.subscriptions).insert(uri.to_owned(), subscription);
        Ok(())
    }

    /// A subscription that is made anew with each server that replaces this one.
    pub(crate) async fn watch(
        &self,
        uri: &str,
        listener: Listener,
        requester: &Requester,
    ) -> Result<Subscription, ToolError> {
        let mut replacements = self.replacement.subscribe();
        let mut held = Some(self.subscription(uri, listener.clone(), requester).await?);
        let (server, uri, requester) = (self.clone(), uri.to_owned(), requester.clone());
        let mut task = JoinSet::new();
        task.spawn(async move {
            while replacements.changed().await.is_ok() {
                let next = server.current().subscription(&uri, listener.clone(), &requester).await;
                drop(std::mem::replace(&mut held, next.ok()));
            }
        });
        Ok(Box::new(task))
    }

    async fn subscription(
        &self,
        uri: &str,
        listener: Listener,
        requester: &Requester,
    ) -> Result<Subscription, ToolError> {
        self.tools.refusal.clone().map_or(Ok(()), Err)?;
        let none = || ToolError::new(ErrorKind::NotFound, "no resources are served");
        let provider = self.provider.as_ref().ok_or_else(none)?;
        provider.subscribe(uri, Box::new(move |uri| listener(uri)), &self.context(requester)).await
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
