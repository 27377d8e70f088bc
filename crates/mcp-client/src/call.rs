//! One caller's work on one connection, and how it can fail.

use std::sync::Arc;

use futures_util::future::try_join_all;
use hermes_mcp_transport::protocol::{InputRequest, read};
use hermes_mcp_transport::rpc::RequestError;
use serde_json::{Map, Value};
use tokio::time::Instant;

use crate::connection::{Connection, Extras};
use crate::{CallContext, ErrorKind, Relay, Server, ToolError, errors, server_requests};

/// Why an operation ended without a result. A request is named by its method.
pub(crate) enum Failure {
    /// The first request did not get through or was refused, so it may be safe to start over.
    Opening(&'static str, RequestError),
    /// A later request failed, after the server had begun to work.
    Midway(&'static str, RequestError),
    Other(ToolError),
}

impl Failure {
    /// `subject` is what was asked for, such as `the call to 'echo'`.
    pub(crate) fn explain(self, subject: &str, server: &Server) -> ToolError {
        match self {
            Self::Opening(method, error) | Self::Midway(method, error) => {
                errors::during(&error, method, subject, server)
            }
            Self::Other(error) => error,
        }
    }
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

    pub(crate) fn count_round(&self, rounds: &mut usize) -> Result<(), Failure> {
        let limit = self.connection.server().settings.max_input_rounds;
        *rounds += 1;
        if *rounds > limit {
            let what = format!(
                "asked for input more than {limit} times in one call (limits.max_input_rounds)"
            );
            return Err(self.failure(ErrorKind::Failed, &what));
        }
        Ok(())
    }

    /// The `inputResponses` to these `inputRequests`. One at a time, as a person can answer them,
    /// except that a host gets them together, as it would from the server.
    pub(crate) async fn answer_all(&self, requests: Map<String, Value>) -> Result<Value, Failure> {
        let answers = requests.into_iter().map(|(key, request)| self.answer(key, request));
        let answers: Vec<_> = answers.collect();
        if self.context.extension::<Relay>().is_some() {
            return Ok(try_join_all(answers).await?.into_iter().collect());
        }
        let mut responses = Map::new();
        for answer in answers {
            responses.extend([answer.await?]);
        }
        Ok(Value::Object(responses))
    }

    async fn answer(&self, key: String, request: Value) -> Result<(String, Value), Failure> {
        let (InputRequest { method, params }, shared) = (read(&request), &self.connection.shared);
        let answer = server_requests::answer(shared, Some(&key), &method, params, self.context);
        // This era has no way to send a refusal back, so it ends the call.
        let answer = answer.await.map_err(|error| {
            let what = format!("asked for {method}, which failed: {}", error.message);
            self.failure(ErrorKind::Failed, &what)
        })?;
        Ok((key, answer))
    }

    /// `what` is the rest of a sentence about the server.
    pub(crate) fn failure(&self, kind: ErrorKind, what: &str) -> Failure {
        let server = self.connection.server();
        Failure::Other(server.error(kind, &format!("MCP server '{}' {what}", server.name())))
    }
}
