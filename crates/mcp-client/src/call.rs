//! One request seen through to its result: rounds of input, tasks, and the retries that are safe.

use std::sync::Arc;

use hermes_mcp_transport::{ErrorKind as WireKind, MirroredHeaders, RpcError};
use serde_json::{Map, Value, json};
use tokio::time::Instant;

use crate::catalog::{Catalog, Freshness, ToolDefinition};
use crate::connection::{Connection, Extras, ResultType};
use crate::fault::Fault;
use crate::{CallContext, Era, ErrorKind, JsonText, ToolError, input, tasks};

/// Why an operation ended without a result.
pub(crate) enum Failure {
    /// The first request did not get through or was refused, so it may be safe to start over.
    Opening(&'static str, Fault),
    /// A later request failed, after the server had begun to work.
    Midway(&'static str, Fault),
    Other(ToolError),
}

pub(crate) struct Call<'a> {
    pub(crate) connection: &'a Arc<Connection>,
    pub(crate) context: &'a CallContext,
    pub(crate) deadline: Instant,
}

impl Call<'_> {
    pub(crate) fn extras(&self) -> Extras<'_> {
        Extras {
            context: Some(self.context),
            mirrors: None,
            deadline: Some(self.deadline.into_std()),
        }
    }

    pub(crate) async fn catalog(&self, freshness: Freshness) -> Result<Arc<Catalog>, Failure> {
        Catalog::of(self.connection, freshness, self.extras())
            .await
            .map_err(|fault| Failure::Opening("tools/list", fault))
    }

    /// `params` holds `name` and `arguments`.
    pub(crate) async fn tool(&self, params: &mut Value) -> Result<JsonText, Failure> {
        let definition = self.definition(params, Freshness::Known).await?;
        let info = &self.connection.info;
        let needs_task = info.era == Era::Legacy
            && info.capabilities["tasks"]["requests"]["tools"]["call"].is_object()
            && definition
                .as_ref()
                .is_some_and(|it| it.as_json()["execution"]["taskSupport"] == "required");
        if needs_task {
            params["task"] = json!({});
        }
        let mirrors = definition.map(|definition| definition.mirrors).unwrap_or_default();
        let outcome = self.complete("tools/call", params, Some(&mirrors)).await;
        let Err(Failure::Opening(_, fault)) = &outcome else { return outcome };
        if info.era == Era::Legacy && matches!(fault.status(), Some(400 | 422)) {
            // The session may be gone. Listing the tools finds that out without running any.
            self.connection.peer.changes.send_modify(|count| *count += 1);
        }
        // The headers are checked before any tool runs, and the list may have changed what they are.
        if info.era == Era::Modern
            && fault.code() == Some(RpcError::HEADER_MISMATCH)
            && let Some(latest) = self.definition(params, Freshness::Since(Instant::now())).await?
            && latest.mirrors != mirrors
        {
            return Box::pin(self.complete("tools/call", params, Some(&latest.mirrors))).await;
        }
        outcome
    }

    /// The list only refines the call, so a server that cannot list is still called.
    async fn definition(
        &self,
        params: &Value,
        freshness: Freshness,
    ) -> Result<Option<ToolDefinition>, Failure> {
        // A list that broke off is not asked for again, since that may be what killed the server.
        let last = self.connection.peer.shared.catalog.borrow().clone();
        let catalog =
            match last.filter(|last| !last.is_whole && matches!(freshness, Freshness::Known)) {
                Some(partial) => partial,
                None => match self.catalog(freshness).await {
                    Ok(catalog) => catalog,
                    Err(Failure::Opening(method, fault))
                        if fault.kind() == Some(WireKind::SessionExpired) =>
                    {
                        return Err(Failure::Opening(method, fault));
                    }
                    Err(_) => return Ok(None),
                },
            };
        Ok(params["name"].as_str().and_then(|name| catalog.get(name)).cloned())
    }

    /// Sends a request, and follows it through input rounds and tasks.
    pub(crate) async fn complete(
        &self,
        method: &'static str,
        params: &mut Value,
        mirrors: Option<&MirroredHeaders>,
    ) -> Result<JsonText, Failure> {
        let turn = tokio::time::timeout_at(self.deadline, self.connection.take_turn(self.context));
        let _turn = turn.await.map_err(|_| {
            let shared = &self.connection.peer.shared;
            let message = format!(
                "MCP server '{}' was busy until the deadline, and the call was not sent",
                shared.name()
            );
            let hint = match shared.settings().is_serial {
                true => "it takes one call at a time (supports_parallel_tool_calls)",
                false => {
                    "a call from a terminal or with --answer runs alone on a server of the old era"
                }
            };
            Failure::Other(shared.error(ErrorKind::Timeout, &message).with_hint(hint))
        })?;
        let extras = Extras { mirrors, ..self.extras() };
        let result = self
            .connection
            .request_text(method, params, extras)
            .await
            .map_err(|fault| Failure::Opening(method, fault))?;
        match self.result_type(method, params, &result)? {
            ResultType::Complete => Ok(result),
            // Boxed, or every call would copy the state of what few need.
            _ => Box::pin(self.follow(method, params, extras, result)).await,
        }
    }

    fn result_type(
        &self,
        method: &'static str,
        params: &Value,
        result: &JsonText,
    ) -> Result<ResultType, Failure> {
        let [stated, task] = result.as_slice().pick(["resultType", "task"]);
        if params.get("task").is_some() && task.get("taskId").text().is_some() {
            return Ok(ResultType::Task);
        }
        self.connection.result_type(stated).map_err(|fault| Failure::Midway(method, fault))
    }

    /// Goes on from a first `result` that is not the last.
    async fn follow(
        &self,
        method: &'static str,
        params: &Value,
        extras: Extras<'_>,
        mut result: JsonText,
    ) -> Result<JsonText, Failure> {
        let mut rounds = 0;
        loop {
            match self.result_type(method, params, &result)? {
                ResultType::Complete => return Ok(result),
                ResultType::Task => {
                    let inner = Some(result.as_slice().get("task")).filter(|task| task.is_object());
                    let task = inner.map(JsonText::from).unwrap_or(result);
                    return tasks::follow(self, task).await;
                }
                ResultType::InputRequired => self.count_round(&mut rounds)?,
            }
            let (mut asked, mut next) = (result.to_value(), params.clone());
            if let Some(requests) = asked["inputRequests"].as_object() {
                next["inputResponses"] = self.answer_all(requests.iter()).await?;
            }
            if !asked["requestState"].is_null() {
                next["requestState"] = asked["requestState"].take();
            }
            result = self
                .connection
                .request_text(method, &mut next, extras)
                .await
                .map_err(|fault| Failure::Midway(method, fault))?;
        }
    }

    pub(crate) fn count_round(&self, rounds: &mut usize) -> Result<(), Failure> {
        let limit = self.connection.peer.shared.settings().max_input_rounds;
        *rounds += 1;
        if *rounds > limit {
            return Err(self.failure(&format!(
                "asked for input more than {limit} times in one call (limits.max_input_rounds)"
            )));
        }
        Ok(())
    }

    /// The `inputResponses` to these `inputRequests`. One at a time, as a person can answer them.
    pub(crate) async fn answer_all(
        &self,
        requests: impl Iterator<Item = (&String, &Value)>,
    ) -> Result<Value, Failure> {
        let mut responses = Map::new();
        for (key, request) in requests {
            let method = request["method"].as_str().unwrap_or_default();
            let answer = input::answer(
                &self.connection.peer.shared,
                method,
                request["params"].clone(),
                self.context,
                self.context.extension(),
            );
            // This era has no way to send a refusal back, so it ends the call.
            let answer = answer.await.map_err(|error| {
                self.failure(&format!("asked for {method}, which failed: {}", error.message))
            })?;
            responses.insert(key.clone(), answer);
        }
        Ok(Value::Object(responses))
    }

    pub(crate) fn failure(&self, what_it_did: &str) -> Failure {
        let shared = &self.connection.peer.shared;
        Failure::Other(
            shared
                .error(ErrorKind::Failed, &format!("MCP server '{}' {what_it_did}", shared.name())),
        )
    }
}
