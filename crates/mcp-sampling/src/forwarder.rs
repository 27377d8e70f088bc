//! Passing a request on to a host that has a model, within the same limits.

use std::sync::{Mutex, PoisonError};

use hermes_chat_model::ToolChoice;
use serde_json::{Value, json};

use crate::ledger::Ledger;
use crate::tools::ToolNames;
use crate::{Error, Policy, params};

/// Holds one server's sampling requests to a [`Policy`] when another MCP client answers them.
#[derive(Debug)]
pub struct Forwarder {
    policy: Policy,
    ledger: Mutex<Ledger>,
}

impl Forwarder {
    /// A forwarder that passes on what `policy` allows.
    pub fn new(policy: Policy) -> Self {
        Self { policy, ledger: Mutex::default() }
    }

    /// Gives `params`, cut down to the limits, to `ask`, and hands back its outcome. The host
    /// chooses its model, so the allowed ones are hints, and another's answer is refused.
    pub async fn answer<E, F: Future<Output = Result<Value, E>>>(
        &self,
        mut params: Value,
        ask: impl FnOnce(Value) -> F,
    ) -> Result<Result<Value, E>, Error> {
        let policy = &self.policy;
        let mut request =
            params::request(&params, &mut ToolNames::default()).map_err(Error::Invalid)?;
        params["maxTokens"] =
            request.max_tokens.unwrap_or(u32::MAX).min(policy.max_tokens_cap).into();
        policy.limit_tools(&mut request)?;
        if request.tool_choice == Some(ToolChoice::None) {
            params["toolChoice"] = json!({"mode": "none"});
        }
        let models = policy.model.iter().chain(&policy.allowed_models);
        let hints: Vec<_> = models.map(|name| json!({"name": name})).collect();
        if !hints.is_empty() {
            params["modelPreferences"] = json!({"hints": hints});
        }
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner).take_slot(policy.max_rpm)?;
        let outcome = tokio::time::timeout(policy.timeout, ask(params)).await;
        let outcome = outcome.map_err(|_| Error::Timeout(policy.timeout))?;
        if let Ok(result) = &outcome {
            let (model, allowed) =
                (result["model"].as_str().unwrap_or_default(), &policy.allowed_models);
            if !allowed.is_empty() && !allowed.iter().any(|name| name == model) {
                return Err(Error::ModelNotAllowed(model.to_owned()));
            }
        }
        Ok(outcome)
    }
}
