//! Answering requests, whatever carried them.

use std::sync::Arc;

use hermes_mcp_transport::protocol::{
    DiscoverResult, InitializeParams, InitializeResult, LEGACY, NEWEST_LEGACY, read, revisions,
};
use hermes_mcp_transport::rpc::Ticket;
use hermes_mcp_transport::{Outgoing, RpcError};
use hermes_tool_registry::JsonText;
use serde_json::{Value, json};

use crate::caller::Caller;
use crate::line::{Outbox, severity};
use crate::record::Recording;
use crate::request::{Method, Request, invalid};
use crate::rounds::Outcome;
use crate::sync::lock;
use crate::{List, Requester, Server, lazy};

/// The member of a list's `_meta` that says what it lacks.
const MISSING: &str = "hermes-tools/missing";

impl Server {
    pub(crate) async fn answer(
        &self,
        request: Request,
        caller: &Caller,
        ticket: &Ticket,
        outbox: &Outbox,
    ) -> Result<JsonText, RpcError> {
        let (method, is_modern) = (request.method, request.is_modern);
        // A request that brings answers is a part of the call that is being recorded.
        let recording = match is_modern && !request.params["requestState"].is_null() {
            true => Recording::default(),
            false => self.begin_record(&request, caller),
        };
        if is_modern {
            request.check_modern()?;
        }
        if method == Method::Initialize {
            let capabilities = read::<InitializeParams>(&request.params).capabilities;
            *lock(&caller.line.capabilities) = Arc::new(capabilities);
        }
        let requester = caller.requester(&request, outbox);
        if !matches!(method, Method::Ping | Method::Unknown) {
            self.tools.host.before_request(&requester);
        }
        let result = match method {
            Method::CallTool | Method::ReadResource | Method::GetPrompt | Method::Complete => {
                match self.work_on(request, requester, caller, ticket, outbox, recording).await? {
                    Outcome::Complete(result) => result,
                    Outcome::InputRequired(asked) => {
                        return Ok(self.stamped(&asked.into(), "input_required"));
                    }
                }
            }
            // Boxed, or every call would copy the state of the rarer requests.
            Method::Listen => {
                Box::pin(self.listen(read(&request.params), &requester, ticket, outbox))
                    .await
                    .into()
            }
            _ => tokio::select! {
                biased;
                result = Box::pin(self.answer_at_once(&request, &requester, caller)) => result?.into(),
                () = ticket.cancelled() => return Err(invalid("the request was cancelled")),
            },
        };
        if !is_modern {
            return Ok(result);
        }
        let mut result = self.stamped(&result, "complete");
        if matches!(
            method,
            Method::Discover | Method::ListTools | Method::List(_) | Method::ReadResource
        ) {
            let (ttl, scope) = (JsonText::from(json!(0)), JsonText::string("private"));
            result = result
                .as_slice()
                .with(&[("ttlMs", ttl.as_slice()), ("cacheScope", scope.as_slice())]);
        }
        Ok(result)
    }

    /// The requests that take a single round, and need no clean-up if they are cancelled.
    async fn answer_at_once(
        &self,
        request: &Request,
        requester: &Requester,
        caller: &Caller,
    ) -> Result<Value, RpcError> {
        let instructions = || self.provider.as_ref()?.instructions();
        match request.method {
            Method::Initialize => {
                let wanted = read::<InitializeParams>(&request.params).protocol_version;
                let revision =
                    if LEGACY.contains(&&*wanted) { wanted } else { NEWEST_LEGACY.into() };
                return Ok(json!(InitializeResult {
                    protocol_version: Some(revision),
                    capabilities: self.capabilities(),
                    server_info: self.identity(),
                    instructions: instructions(),
                }));
            }
            Method::Discover => {
                return Ok(json!(DiscoverResult {
                    supported_versions: revisions().map(String::from).collect(),
                    capabilities: self.capabilities(),
                    instructions: instructions(),
                    ..DiscoverResult::default()
                }));
            }
            Method::ListTools => {
                let tools = self.definitions(request.is_modern).await;
                let missing = if self.is_lazy { Vec::new() } else { self.tools.host.missing() };
                return Ok(page("tools", tools, missing, requester));
            }
            Method::List(list) => {
                let (items, missing) = self.provider()?.list(list, &self.context(requester)).await;
                let member = match list {
                    List::Resources => "resources",
                    List::Templates => "resourceTemplates",
                    List::Prompts => "prompts",
                };
                return Ok(page(member, items, missing, requester));
            }
            Method::Subscribe => self.subscribe(request, caller, requester).await?,
            Method::Unsubscribe if self.provider.is_some() => {
                lock(&caller.subscriptions).remove(request.uri()?);
            }
            Method::SetLevel if self.provider.is_some() => {
                let level = request.params["level"].as_str().and_then(severity);
                *lock(&caller.line.log_level) =
                    Some(level.ok_or_else(|| invalid("no such log level"))?);
            }
            Method::Ping => {}
            _ => return Err(RpcError::method_not_found()),
        }
        Ok(json!({}))
    }

    fn capabilities(&self) -> Value {
        let tools = json!({"listChanged": !self.is_lazy});
        if self.provider.is_none() {
            return json!({"tools": tools});
        }
        json!({
            "tools": tools,
            "resources": {"listChanged": true, "subscribe": true},
            "prompts": {"listChanged": true},
            "completions": {},
            "logging": {},
        })
    }

    /// `result` with what every result of the modern era carries.
    fn stamped(&self, result: &JsonText, result_type: &str) -> JsonText {
        let (result, identity) = (result.as_slice(), JsonText::from(self.identity()));
        let meta = result
            .get("_meta")
            .with(&[("io.modelcontextprotocol/serverInfo", identity.as_slice())]);
        result.with(&[
            ("_meta", meta.as_slice()),
            ("resultType", JsonText::string(result_type).as_slice()),
        ])
    }

    async fn definitions(&self, is_modern: bool) -> Vec<Value> {
        if self.is_lazy {
            let script = self.tools.script().map(|entry| self.tools.definition(&entry));
            return lazy::definitions(&self.tools).into_iter().chain(script).collect();
        }
        let mut definitions: Vec<_> =
            self.tools.list().await.iter().map(|entry| self.tools.definition(entry)).collect();
        // A legacy client refuses the whole list over one output that is not an object, and any
        // client a result that was cut, since that has lost its structured content.
        let is_unfit = |definition: &&mut Value| {
            self.long_results.is_some()
                || (!is_modern && definition["outputSchema"]["type"] != "object")
        };
        for definition in definitions.iter_mut().filter(is_unfit) {
            definition.as_object_mut().map(|fields| fields.remove("outputSchema"));
        }
        definitions
    }
}

/// A whole list, which says what it lacks both in its `_meta` and as warnings.
fn page(member: &str, items: Vec<Value>, missing: Vec<String>, requester: &Requester) -> Value {
    let mut page = Value::from_iter([(member, items)]);
    for cause in &missing {
        let warning = json!({"level": "warning", "logger": "hermes-tools", "data": cause});
        requester.notify("notifications/message", &warning);
    }
    if !missing.is_empty() {
        page["_meta"] = json!({MISSING: missing});
    }
    page
}

/// The message that answers request `id`.
pub(crate) fn response(id: &Value, outcome: Result<JsonText, RpcError>) -> Outgoing {
    match outcome {
        Ok(result) => Outgoing::result(id, result.as_str()),
        Err(error) => Outgoing::response(id, &Err(error)),
    }
}
