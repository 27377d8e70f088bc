//! Answering requests, whatever carried them.

use std::convert::Infallible;
use std::time::Duration;

use hermes_mcp_transport::{Outgoing, RpcError};
use hermes_tool_registry::{
    Arguments, Changes, Dialect, Entry, ErrorKind, JsonText, Progress, ToolOutput,
};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::client::Running;
use crate::{Server, ToolError, lazy};

pub(crate) const MODERN: &str = "2026-07-28";
pub(crate) const LEGACY: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
pub(crate) const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
/// Changes within this time are announced once.
const SETTLE_TIME: Duration = Duration::from_millis(50);

/// Where the notifications about a request go. Progress is dropped while it is full.
pub(crate) type Outbox = mpsc::Sender<Outgoing>;

pub(crate) struct Request {
    pub(crate) id: Value,
    pub(crate) method: String,
    pub(crate) params: Value,
}

impl Request {
    pub(crate) fn is_modern(&self) -> bool {
        self.method == "server/discover" || self.params["_meta"].get(VERSION_KEY).is_some()
    }

    /// Refuses a modern request that lacks what each must carry.
    pub(crate) fn check_modern(&self) -> Result<(), RpcError> {
        let meta = &self.params["_meta"];
        match meta[VERSION_KEY].as_str().filter(|_| meta[CAPABILITIES_KEY].is_object()) {
            None => Err(RpcError::new(
                RpcError::INVALID_PARAMS,
                "_meta must hold the protocol version and the client's capabilities",
            )),
            Some(MODERN) => Ok(()),
            Some(requested) => {
                Err(RpcError::new(RpcError::UNSUPPORTED_VERSION, "Unsupported protocol version")
                    .with_data(json!({"supported": supported(), "requested": requested})))
            }
        }
    }
}

fn supported() -> Vec<&'static str> {
    [MODERN].into_iter().chain(LEGACY).collect()
}

impl Server {
    pub(crate) async fn answer(
        &self,
        request: Request,
        running: &Running,
        outbox: &Outbox,
    ) -> Result<JsonText, RpcError> {
        let is_modern = request.is_modern();
        if is_modern {
            request.check_modern()?;
        }
        let capabilities = json!({"tools": {"listChanged": !self.is_lazy}});
        let Request { id, method, params } = request;
        let mut result = match (method.as_str(), is_modern) {
            ("initialize", false) => {
                let revision = LEGACY
                    .into_iter()
                    .find(|revision| params["protocolVersion"] == *revision)
                    .unwrap_or(LEGACY[0]);
                json!({"protocolVersion": revision, "capabilities": capabilities, "serverInfo": self.identity()})
            }
            ("ping", false) => json!({}),
            ("server/discover", _) => {
                json!({"supportedVersions": supported(), "capabilities": capabilities})
            }
            ("tools/list", _) => Value::from_iter([("tools", self.definitions(is_modern).await)]),
            ("tools/call", _) => {
                let result = self.call(params, running, outbox).await?;
                return Ok(if is_modern { self.stamped(&result) } else { in_legacy_form(result) });
            }
            ("subscriptions/listen", true) => self.subscribe(id, &params, running, outbox).await,
            _ => return Err(RpcError::new(RpcError::METHOD_NOT_FOUND, "Method not found")),
        };
        if !is_modern {
            return Ok(result.into());
        }
        if matches!(method.as_str(), "server/discover" | "tools/list") {
            result["ttlMs"] = 0.into();
            result["cacheScope"] = "private".into();
        }
        Ok(self.stamped(&result.into()))
    }

    /// `result` with what every result of the modern era carries.
    fn stamped(&self, result: &JsonText) -> JsonText {
        let (result, identity) = (result.as_slice(), JsonText::from(self.identity()));
        let meta = result
            .get("_meta")
            .with(&[("io.modelcontextprotocol/serverInfo", identity.as_slice())]);
        result.with(&[
            ("_meta", meta.as_slice()),
            ("resultType", JsonText::string("complete").as_slice()),
        ])
    }

    async fn definitions(&self, is_modern: bool) -> Vec<Value> {
        if self.is_lazy {
            return lazy::definitions();
        }
        let mut definitions: Vec<_> =
            self.offer.list().await.iter().map(|entry| entry.definition(Dialect::Mcp)).collect();
        // A legacy client refuses the whole list over one output that is not an object.
        for definition in definitions
            .iter_mut()
            .filter(|definition| !is_modern && definition["outputSchema"]["type"] != "object")
        {
            definition.as_object_mut().map(|fields| fields.remove("outputSchema"));
        }
        definitions
    }

    async fn call(
        &self,
        mut params: Value,
        running: &Running,
        outbox: &Outbox,
    ) -> Result<JsonText, RpcError> {
        let invalid = |message: String| RpcError::new(RpcError::INVALID_PARAMS, message);
        let name = params["name"]
            .as_str()
            .ok_or_else(|| invalid("the tool's name is missing".into()))?
            .to_owned();
        let arguments = match params["arguments"].take() {
            Value::Object(arguments) => arguments,
            Value::Null => Arguments::new(),
            _ => return Err(invalid("the arguments must be an object".into())),
        };
        let (token, outbox) = (params["_meta"]["progressToken"].clone(), outbox.clone());
        let context =
            (self.offer.host.context().with_remote_caller().with_session(running.session()))
                .with_cancellation(running.cancellation.clone())
                .with_progress(move |progress| {
                    if !token.is_null() {
                        let _ = outbox.try_send(progress_notice(&token, progress));
                    }
                });
        let outcome = if self.is_lazy {
            lazy::call(&self.offer, &name, arguments, &context)
                .await
                .ok_or_else(|| invalid(format!("unknown tool '{name}'; use tool_call")))?
        } else {
            match self.offer.find(&name, &context).await {
                Ok(entry) => {
                    check_capabilities(&entry, &params["_meta"][CAPABILITIES_KEY])?;
                    self.offer.call(&entry, arguments, &context).await
                }
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    return Err(invalid(explain(&error)));
                }
                Err(error) => Err(error),
            }
        };
        // A failure is a result, so that the model reads it and can do better.
        let failure = |error| json!({"content": [{"type": "text", "text": explain(&error)}], "isError": true});
        let mut output = outcome.unwrap_or_else(|error| ToolOutput::from_mcp(failure(error)));
        self.offer.host.after_call(&mut output);
        Ok(output.into_mcp_text())
    }

    async fn subscribe(
        &self,
        id: Value,
        params: &Value,
        running: &Running,
        outbox: &Outbox,
    ) -> Value {
        let tag = json!({"_meta": {"io.modelcontextprotocol/subscriptionId": id}});
        let changes =
            self.changes().filter(|_| params["notifications"]["toolsListChanged"] == true);
        let mut acknowledgement = tag.clone();
        acknowledgement["notifications"] =
            if changes.is_some() { json!({"toolsListChanged": true}) } else { json!({}) };
        let _ = outbox
            .send(Outgoing::notification(
                "notifications/subscriptions/acknowledged",
                &acknowledgement,
            ))
            .await;
        tokio::select! {
            () = running.cancellation.cancelled() => tag.clone(),
            never = announce(changes, &tag, outbox) => match never {},
        }
    }

    /// The changes that clients should hear of.
    pub(crate) fn changes(&self) -> Option<Changes> {
        (!self.is_lazy).then(|| self.offer.registry.changes())
    }
}

/// The legacy era takes only an object as structured content.
fn in_legacy_form(result: JsonText) -> JsonText {
    let structured = result.as_slice().get("structuredContent");
    if structured.is_null() || structured.is_object() {
        return result;
    }
    let wrapped = JsonText::object([("result", structured)]);
    result.as_slice().with(&[("structuredContent", wrapped.as_slice())])
}

/// The message that answers request `id`.
pub(crate) fn response(id: &Value, outcome: Result<JsonText, RpcError>) -> Outgoing {
    match outcome {
        Ok(result) => Outgoing::result(id, result.as_str()),
        Err(error) => Outgoing::response(id, &Err(error)),
    }
}

/// Announces each burst of changes, for as long as it is polled.
pub(crate) async fn announce(
    changes: Option<Changes>,
    params: &Value,
    outbox: &Outbox,
) -> Infallible {
    if let Some(mut changes) = changes {
        while changes.next().await {
            tokio::time::sleep(SETTLE_TIME).await;
            let _ = futures_util::FutureExt::now_or_never(changes.next());
            let _ = outbox
                .send(Outgoing::notification("notifications/tools/list_changed", params))
                .await;
        }
    }
    std::future::pending().await
}

/// Only a modern request says what its client can do.
fn check_capabilities(entry: &Entry, declared: &Value) -> Result<(), RpcError> {
    match entry.spec().metadata().get("requiredCapabilities").and_then(Value::as_object) {
        Some(required)
            if declared.is_object() && required.keys().any(|name| declared[name].is_null()) =>
        {
            let error =
                RpcError::new(RpcError::MISSING_CAPABILITY, "Missing required client capability");
            Err(error.with_data(json!({"requiredCapabilities": required})))
        }
        _ => Ok(()),
    }
}

fn progress_notice(token: &Value, progress: Progress) -> Outgoing {
    let mut params = json!({"progressToken": token, "progress": progress.done});
    if let Some(total) = progress.total {
        params["total"] = total.into();
    }
    if let Some(message) = progress.message {
        params["message"] = message.into();
    }
    Outgoing::notification("notifications/progress", &params)
}

fn explain(error: &ToolError) -> String {
    error.hint().map_or_else(|| error.to_string(), |hint| format!("{error}\nhint: {hint}"))
}
