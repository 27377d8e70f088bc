//! One request seen through to its result: rounds of input, tasks, and the retries that are safe.

use std::sync::Arc;

use hermes_mcp_transport::protocol::{InputRequired, read};
use hermes_mcp_transport::{ErrorKind as WireKind, MirroredHeaders, RpcError};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use crate::call::{Call, Failure};
use crate::catalog::{Catalog, Freshness, ToolDefinition};
use crate::connection::{Extras, ResultType};
use crate::listing::{self, List};
use crate::{Era, ErrorKind, JsonText, Reason, ToolError, tasks};

impl Call<'_> {
    pub(crate) async fn catalog(&self, freshness: Freshness) -> Result<Arc<Catalog>, Failure> {
        let catalog = listing::catalog(self.connection, freshness, self.extras()).await;
        catalog.map_err(|error| Failure::Opening(List::TOOLS.method, error))
    }

    /// `params` holds `name` and the arguments.
    pub(crate) async fn tool(&self, name: &str, params: &mut Value) -> Result<JsonText, Failure> {
        let definition = self.definition(name, Freshness::Known).await?;
        let info = &self.connection.info;
        if definition.as_ref().is_some_and(|it| it.tool.requires_task())
            && info.takes_task_requests()
        {
            params["task"] = json!({});
        }
        let mirrors = definition.map(|definition| definition.mirrors).unwrap_or_default();
        let outcome = self.complete("tools/call", params, Some(&mirrors)).await;
        let Err(Failure::Opening(_, error)) = &outcome else { return outcome };
        if info.era == Era::Legacy && matches!(error.status(), Some(400 | 422)) {
            // The session may be gone. Listing the tools finds that out without running any.
            self.connection.inbound.note_change();
        }
        // The headers are checked before any tool runs, and the list may have changed what they are.
        if info.era == Era::Modern
            && error.code() == Some(RpcError::HEADER_MISMATCH)
            && let Some(latest) = self.definition(name, Freshness::Since(Instant::now())).await?
            && latest.mirrors != mirrors
        {
            return Box::pin(self.complete("tools/call", params, Some(&latest.mirrors))).await;
        }
        outcome
    }

    /// The list only refines the call, so a server that cannot list is still called.
    async fn definition(
        &self,
        name: &str,
        freshness: Freshness,
    ) -> Result<Option<ToolDefinition>, Failure> {
        // A list that broke off is not asked for again, since that may be what killed the server.
        let last = self.connection.shared.catalog.borrow().clone();
        if let Some(partial) =
            last.filter(|last| !last.is_whole && matches!(freshness, Freshness::Known))
        {
            return Ok(partial.get(name).cloned());
        }
        match self.catalog(freshness).await {
            Ok(catalog) => Ok(catalog.get(name).cloned()),
            Err(Failure::Opening(method, error))
                if error.kind() == Some(WireKind::SessionExpired) =>
            {
                Err(Failure::Opening(method, error))
            }
            Err(_) => Ok(None),
        }
    }

    /// Sends a request, and follows it through input rounds and tasks.
    pub(crate) async fn complete(
        &self,
        method: &'static str,
        params: &Value,
        mirrors: Option<&MirroredHeaders>,
    ) -> Result<JsonText, Failure> {
        let turn = timeout_at(self.deadline, self.connection.take_turn(self.context));
        let _turn = turn.await.map_err(|_| Failure::Other(self.busy()))?;
        let extras = Extras { mirrors, ..self.extras() };
        let result = self.connection.request_text(method, params, extras).await;
        let result = result.map_err(|error| Failure::Opening(method, error))?;
        match self.result_type(method, params, &result)? {
            ResultType::Complete => Ok(result),
            // Boxed, or every call would copy the state of what few need.
            _ => Box::pin(self.follow(method, params, extras, result)).await,
        }
    }

    fn busy(&self) -> ToolError {
        let server = self.connection.server();
        let message = format!(
            "MCP server '{}' was busy until the deadline, and the call was not sent",
            server.name()
        );
        let error = server.error(ErrorKind::Timeout, &message);
        if server.settings.is_serial {
            return error.with_hint("it takes one call at a time (supports_parallel_tool_calls)");
        }
        let hint = "a call that can answer questions runs alone on a server that speaks MCP up to 2025-11-25";
        error.with_reason(Reason::BusyWithQuestions).with_hint(hint)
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
        self.connection.result_type(stated).map_err(|error| Failure::Midway(method, error))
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
            let (asked, mut next): (InputRequired, _) = (read(&result.to_value()), params.clone());
            if let Some(requests) = asked.input_requests {
                next["inputResponses"] = self.answer_all(requests).await?;
            }
            if !asked.request_state.is_null() {
                next["requestState"] = asked.request_state;
            }
            let reply = self.connection.request_text(method, &next, extras).await;
            result = reply.map_err(|error| Failure::Midway(method, error))?;
        }
    }
}
