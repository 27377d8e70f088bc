//! Answering requests, whatever carried them.

use std::convert::Infallible;
use std::time::Duration;

use hermes_mcp_transport::protocol::{
    self, DiscoverResult, InitializeParams, InitializeResult, LEGACY, ListenParams, NEWEST_LEGACY,
    RequestMeta, read, revisions,
};
use hermes_mcp_transport::rpc::Ticket;
use hermes_mcp_transport::{Outgoing, RpcError};
use hermes_tool_registry::{Entry, ErrorKind, JsonText, Progress, ToolOutput};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::caller::Caller;
use crate::record::Recording;
use crate::replacement::Changes;
use crate::request::{Method, Request, ToolCall, invalid};
use crate::{Cancellation, Server, ToolError, lazy};

/// Changes within this time are announced once.
const SETTLE_TIME: Duration = Duration::from_millis(50);
const OUTBOX_LENGTH: usize = 64;

/// Where the notifications about a request go. Progress is dropped while it is full.
pub(crate) type Outbox = mpsc::Sender<Outgoing>;

pub(crate) fn outbox() -> (Outbox, mpsc::Receiver<Outgoing>) {
    mpsc::channel(OUTBOX_LENGTH)
}

impl Server {
    pub(crate) async fn answer(
        &self,
        request: Request,
        caller: &Caller,
        ticket: &Ticket,
        outbox: &Outbox,
    ) -> Result<JsonText, RpcError> {
        let (method, is_modern) = (request.method, request.is_modern);
        let recording = self.begin_record(&request, caller);
        if is_modern {
            request.check_modern()?;
        }
        let capabilities = || json!({"tools": {"listChanged": !self.is_lazy}});
        let mut result = match method {
            Method::Initialize => {
                let wanted = read::<InitializeParams>(&request.params).protocol_version;
                let revision =
                    if LEGACY.contains(&&*wanted) { wanted } else { NEWEST_LEGACY.into() };
                json!(InitializeResult {
                    protocol_version: Some(revision),
                    capabilities: capabilities(),
                    server_info: self.identity()
                })
            }
            Method::Ping => json!({}),
            Method::Discover => json!(DiscoverResult {
                supported_versions: revisions().map(String::from).collect(),
                capabilities: capabilities(),
                ..DiscoverResult::default()
            }),
            Method::ListTools => Value::from_iter([("tools", self.definitions(is_modern).await)]),
            Method::CallTool => {
                let cancellation = Cancellation::new();
                let mut call = std::pin::pin!(self.call(request, caller, &cancellation, outbox, recording));
                // A call is told of its cancellation and not dropped, so that its tool can clean up.
                let result = tokio::select! {
                    biased;
                    () = ticket.cancelled() => {
                        cancellation.cancel();
                        call.await?
                    }
                    result = &mut call => result?,
                };
                return Ok(if is_modern { self.stamped(&result) } else { in_legacy_form(result) });
            }
            Method::Listen => self.subscribe(read(&request.params), ticket, outbox).await,
            Method::Unknown => return Err(RpcError::method_not_found()),
        };
        if !is_modern {
            return Ok(result.into());
        }
        if matches!(method, Method::Discover | Method::ListTools) {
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
            return lazy::definitions(&self.tools);
        }
        let mut definitions: Vec<_> =
            self.tools.list().await.iter().map(|entry| self.tools.definition(entry)).collect();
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
        mut request: Request,
        caller: &Caller,
        cancellation: &Cancellation,
        outbox: &Outbox,
        mut recording: Recording,
    ) -> Result<JsonText, RpcError> {
        let ToolCall { name, arguments } = request.take_tool_call()?;
        let (token, outbox) = (request.meta.progress_token.clone(), outbox.clone());
        let context =
            (self.tools.host.context().with_remote_caller().with_session(caller.session()))
                .with_cancellation(cancellation.clone())
                .with_progress(move |progress| {
                    if let Some(token) = &token {
                        let _ = outbox.try_send(progress_notice(token, progress));
                    }
                });
        let outcome = if self.is_lazy {
            lazy::call(&self.tools, &name, arguments, &context)
                .await
                .ok_or_else(|| invalid(format!("unknown tool '{name}'; use tool_call")))?
        } else {
            match self.tools.find(&name, &context).await {
                Ok(entry) => {
                    check_capabilities(&entry, &request.meta)?;
                    self.tools.call(&entry, arguments, &context).await
                }
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    recording.set_outcome(Err(&error));
                    return Err(invalid(explain(&error)));
                }
                Err(error) => Err(error),
            }
        };
        recording.set_outcome(outcome.as_ref());
        // A failure is a result, so that the model reads it and can do better.
        let failure = |error| json!({"content": [{"type": "text", "text": explain(&error)}], "isError": true});
        let mut output = outcome.unwrap_or_else(|error| ToolOutput::from_mcp(failure(error)));
        self.tools.host.after_call(&mut output);
        let result = output.into_mcp_text();
        recording.set_size(result.as_str().len());
        Ok(result)
    }

    async fn subscribe(&self, mut wanted: ListenParams, ticket: &Ticket, outbox: &Outbox) -> Value {
        let tag = json!({"_meta": {"io.modelcontextprotocol/subscriptionId": ticket.id()}});
        let changes = self.changes().filter(|_| wanted.notifications.tools_list_changed);
        wanted.notifications.tools_list_changed = changes.is_some();
        let mut acknowledgement = tag.clone();
        acknowledgement["notifications"] = json!(wanted.notifications);
        let _ = outbox
            .send(Outgoing::notification(
                "notifications/subscriptions/acknowledged",
                &acknowledgement,
            ))
            .await;
        tokio::select! {
            () = ticket.cancelled() => tag.clone(),
            never = announce(changes, &tag, outbox) => match never {},
        }
    }

    /// The changes that clients should hear of.
    pub(crate) fn changes(&self) -> Option<Changes> {
        (!self.is_lazy).then(|| Changes::of(self))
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
fn check_capabilities(entry: &Entry, meta: &RequestMeta) -> Result<(), RpcError> {
    let required = entry.spec().metadata().get("requiredCapabilities").and_then(Value::as_object);
    let Some((required, declared)) = required.zip(meta.client_capabilities.as_ref()) else {
        return Ok(());
    };
    if required.keys().all(|name| declared.get(name).is_some_and(|it| !it.is_null())) {
        return Ok(());
    }
    let error = RpcError::new(RpcError::MISSING_CAPABILITY, "Missing required client capability");
    Err(error.with_data(json!({"requiredCapabilities": required})))
}

fn progress_notice(token: &Value, Progress { done, total, message, .. }: Progress) -> Outgoing {
    let params =
        protocol::Progress { progress_token: token.clone(), progress: Some(done), total, message };
    Outgoing::notification("notifications/progress", &json!(params))
}

fn explain(error: &ToolError) -> String {
    error.hint().map_or_else(|| error.to_string(), |hint| format!("{error}\nhint: {hint}"))
}
