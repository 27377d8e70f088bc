//! One request seen through to its result: rounds of input, tasks, and the retries that are safe.

use std::sync::Arc;

use hermes_mcp_transport::{MirroredHeaders, RpcError};
use serde_json::{Map, Value, json};
use tokio::time::Instant;

use crate::catalog::{Catalog, Freshness};
use crate::connection::{Connection, Extras};
use crate::fault::Fault;
use crate::{CallContext, Era, ErrorKind, ToolError, input, tasks};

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
    pub(crate) async fn tool(&self, params: &mut Value) -> Result<Value, Failure> {
        let mut freshness = Freshness::Known;
        loop {
            // The list only refines the call, so a server that cannot list is still called.
            // Nor is a list that broke off asked for again, since that may be what killed the server.
            let last = self.connection.peer.shared.catalog.borrow().clone();
            let catalog =
                match last.filter(|last| !last.is_whole && matches!(freshness, Freshness::Known)) {
                    Some(partial) => Some(partial),
                    None => self.catalog(freshness).await.ok(),
                };
            let definition =
                catalog.as_ref().and_then(|catalog| catalog.get(params["name"].as_str()?));
            let mirrors = definition.map(|definition| &definition.mirrors);
            let needs_task = self.connection.info.era == Era::Legacy
                && definition.is_some_and(|definition| {
                    definition.as_json()["execution"]["taskSupport"] == "required"
                });
            if needs_task {
                params["task"] = json!({});
            }
            match self.complete("tools/call", params, mirrors).await {
                Err(Failure::Opening(_, fault))
                    if fault.code() == Some(RpcError::HEADER_MISMATCH)
                        && self.connection.info.era == Era::Modern
                        && matches!(freshness, Freshness::Known) =>
                {
                    freshness = Freshness::Since(Instant::now());
                }
                outcome => return outcome,
            }
        }
    }

    /// Sends a request, and follows it through input rounds and tasks.
    pub(crate) async fn complete(
        &self,
        method: &'static str,
        params: &mut Value,
        mirrors: Option<&MirroredHeaders>,
    ) -> Result<Value, Failure> {
        let turn = tokio::time::timeout_at(self.deadline, self.connection.take_turn(self.context));
        let _turn = turn.await.map_err(|_| {
            let shared = &self.connection.peer.shared;
            let message = format!(
                "MCP server '{}' was busy until the deadline, and the call was not sent",
                shared.name()
            );
            let hint =
                "a call from a terminal or with --answer runs alone on a server of the old era";
            Failure::Other(shared.error(ErrorKind::Timeout, &message).with_hint(hint))
        })?;
        let extras = Extras { mirrors, ..self.extras() };
        let result = self
            .connection
            .request(method, params, extras)
            .await
            .map_err(|fault| Failure::Opening(method, fault))?;
        let is_task = params.get("task").is_some() && result["task"]["taskId"].is_string();
        match result["resultType"].as_str() {
            // Boxed, or every call would copy the state of what few need.
            kind if is_task || matches!(kind, Some("input_required" | "task")) => {
                Box::pin(self.follow(method, params, extras, result)).await
            }
            _ => Ok(result),
        }
    }

    /// Goes on from a first `result` that is not the last.
    async fn follow(
        &self,
        method: &'static str,
        params: &Value,
        extras: Extras<'_>,
        mut result: Value,
    ) -> Result<Value, Failure> {
        let mut rounds = 0;
        while result["resultType"] == "input_required" {
            self.count_round(&mut rounds)?;
            let mut next = params.clone();
            if let Some(requests) = result["inputRequests"].as_object() {
                next["inputResponses"] = self.answer_all(requests.iter()).await?;
            }
            if !result["requestState"].is_null() {
                next["requestState"] = result["requestState"].take();
            }
            result = self
                .connection
                .request(method, &mut next, extras)
                .await
                .map_err(|fault| Failure::Midway(method, fault))?;
        }
        if result["resultType"] == "task" {
            return tasks::follow(self, result).await;
        }
        if params.get("task").is_some() && result["task"]["taskId"].is_string() {
            return tasks::follow(self, result["task"].take()).await;
        }
        Ok(result)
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
