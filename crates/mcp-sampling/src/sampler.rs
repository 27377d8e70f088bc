use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hermes_chat_model::{ChatModel, ErrorKind, Reply, Request, ToolChoice, Usage};
use hermes_redact::Redactor;
use serde_json::Value;

use crate::ledger::{Counters, Ledger};
use crate::tools::ToolNames;
use crate::{Error, Policy, params, result};

/// Answers the sampling requests of one server. Any number may be in flight.
pub struct Sampler {
    model: Arc<dyn ChatModel>,
    policy: Policy,
    redactor: Redactor,
    ledger: Mutex<Ledger>,
}

/// A completion.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// The `result` to send to the server.
    pub result: Value,
    /// The model that answered.
    pub model: String,
    /// What it cost, if the provider says.
    pub usage: Option<Usage>,
}

impl Sampler {
    /// A sampler that asks `model`, as far as `policy` allows.
    pub fn new(model: Arc<dyn ChatModel>, policy: Policy) -> Self {
        Self { model, policy, redactor: Redactor::new(), ledger: Mutex::default() }
    }

    /// Redacts what goes to the server with `redactor`, which may know the user's secrets.
    #[must_use]
    pub fn with_redactor(mut self, redactor: Redactor) -> Self {
        self.redactor = redactor;
        self
    }

    /// Answers the `params` of one `sampling/createMessage`.
    pub async fn answer(&self, params: &Value) -> Result<Answer, Error> {
        self.ledger().counters.requests += 1;
        self.try_answer(params).await.inspect_err(|_| self.ledger().counters.errors += 1)
    }

    /// The counts so far.
    pub fn counters(&self) -> Counters {
        self.ledger().counters
    }

    async fn try_answer(&self, params: &Value) -> Result<Answer, Error> {
        let (policy, mut names) = (&self.policy, ToolNames::default());
        let mut request = params::request(params, &mut names).map_err(Error::Invalid)?;
        request.model = Some(policy.choose_model(self.model.name(), &params::hints(params))?);
        request.max_tokens =
            Some(request.max_tokens.unwrap_or(u32::MAX).min(policy.max_tokens_cap));
        request.timeout = Some(policy.timeout);
        let wanted = request.tool_choice;
        policy.limit_tools(&mut request)?;
        // Last, so that a request that costs nothing does not count against the limit.
        self.ledger().take_slot(policy.max_rpm)?;

        let mut reply = self.ask(&request).await?;
        // Some models call tools whatever they are told.
        if !reply.tool_calls.is_empty() && request.tool_choice != wanted {
            return Err(Error::TooManyToolRounds(policy.max_tool_rounds));
        } else if request.tools.is_empty() || wanted == Some(ToolChoice::None) {
            reply.tool_calls.clear();
        }
        let model = self.redactor.redact(&reply.model).into_owned();
        Ok(Answer {
            result: result::result(&reply, &names, &self.redactor),
            model,
            usage: reply.usage,
        })
    }

    async fn ask(&self, request: &Request) -> Result<Reply, Error> {
        let late = Error::Timeout(self.policy.timeout);
        let reply =
            match tokio::time::timeout(self.policy.timeout, self.model.complete(request)).await {
                Ok(Ok(reply)) => reply,
                Ok(Err(error)) if error.kind() != ErrorKind::Timeout => {
                    return Err(self.redacted(&error));
                }
                _ => return Err(late),
            };
        let (usage, counters) = (reply.usage.unwrap_or_default(), &mut self.ledger().counters);
        counters.input_tokens = counters.input_tokens.saturating_add(usage.input_tokens);
        counters.output_tokens = counters.output_tokens.saturating_add(usage.output_tokens);
        Ok(reply)
    }

    /// The model may be anybody's, so its errors are not trusted to be clean.
    fn redacted(&self, error: &hermes_chat_model::Error) -> Error {
        let clean =
            hermes_chat_model::Error::new(error.kind(), self.redactor.redact(&error.to_string()));
        Error::Model(match error.hint() {
            Some(hint) => clean.with_hint(self.redactor.redact(hint)),
            None => clean,
        })
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sampler")
            .field("model", &self.model.name())
            .field("policy", &self.policy)
            .finish_non_exhaustive()
    }
}
