//! The sampler, as a client's handler of a server's requests.

use std::sync::Arc;

use hermes_config::{ModelTask, SamplingConfig};
use hermes_mcp_client::{Client, InputHandler, Relay, RpcError, Server, async_trait};
use hermes_mcp_sampling::{Answer, Error, Forwarder, Policy, Sampler};
use hermes_tool_registry::{CallContext, Event};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::models::connect;
use crate::options::Listener;
use crate::setup::{Setup, tag};

/// Lets `server` use the user's model, or else a host's, if these settings allow it.
pub(crate) fn with_sampling(setup: &Setup, settings: &SamplingConfig, server: Server) -> Server {
    let config = &setup.config;
    let choose = || config.model(ModelTask::Sampling, settings.model.as_deref()).transpose();
    let Some(choice) = settings.enabled.then(choose) else { return server };
    let mut policy = Policy::default();
    policy.max_rpm = settings.max_rpm.unwrap_or(policy.max_rpm);
    policy.timeout = settings.timeout.unwrap_or(policy.timeout);
    policy.max_tokens_cap = settings.max_tokens_cap.unwrap_or(policy.max_tokens_cap);
    policy.max_tool_rounds = settings.max_tool_rounds.unwrap_or(policy.max_tool_rounds);
    // An unusable model has no name to check, and its own error says more.
    if !matches!(choice, Some(Err(_))) {
        policy.model.clone_from(&settings.model);
        policy.allowed_models.clone_from(&settings.allowed_models);
    }
    let Some(choice) = choice else { return with_hosts_model(setup, policy, server) };
    let tag = tag((&policy, choice.as_ref().map_err(ToString::to_string)));
    let sampler =
        Sampler::new(connect(config, choice), policy).with_redactor(config.redactor().clone());
    // On a shared pool the server outlives this listener's program, and has other callers.
    let is_ours = setup.is_served() && setup.options.roster.is_none();
    let listener = setup.options.listener.clone().filter(|_| is_ours);
    server.with_sampling(Arc::new(Handler { sampler, listener })).with_tag(tag)
}

fn with_hosts_model(setup: &Setup, policy: Policy, server: Server) -> Server {
    let Some(offered) = setup.host_capability("sampling") else { return server };
    let details = if offered["tools"].is_object() { json!({"tools": {}}) } else { json!({}) };
    let server = server.with_relayed("sampling", details).with_tag(tag(&policy));
    server.with_sampling(Arc::new(HostHandler(Forwarder::new(policy))))
}

struct HostHandler(Forwarder);

#[async_trait]
impl InputHandler for HostHandler {
    async fn answer(
        &self,
        _: &str,
        params: Value,
        context: &CallContext,
    ) -> Result<Value, RpcError> {
        let host = context.extension::<Relay>().ok_or_else(|| {
            let message = "sampling is passed on only while a single host has calls in flight";
            RpcError::new(RpcError::INTERNAL_ERROR, message)
        })?;
        let outcome =
            self.0.answer(params, |params| host.ask(None, "sampling/createMessage", params));
        outcome.await.map_err(|error| RpcError::new(error.code(), error.to_string()))?
    }
}

/// What a server has asked of the user's model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SamplingCounters {
    /// Requests received.
    pub requests: u64,
    /// Those of them that were refused or failed.
    pub errors: u64,
    /// Tokens in and out.
    pub tokens: u64,
}

impl SamplingCounters {
    /// Those of a toolbox's client, unless it may not sample.
    pub fn of(client: &Client) -> Option<Self> {
        serde_json::from_value(client.status().sampling).ok()
    }
}

struct Handler {
    sampler: Sampler,
    /// Behind a gateway, a server may ask while no call is waiting, and the user must hear of that too.
    listener: Option<Listener>,
}

#[async_trait]
impl InputHandler for Handler {
    async fn answer(
        &self,
        server: &str,
        params: Value,
        context: &CallContext,
    ) -> Result<Value, RpcError> {
        let outcome = self.sampler.answer(&params).await;
        let event = match &outcome {
            Ok(answer) => {
                Event::Notice(format!("sampling: server '{server}' used {}", cost(answer)))
            }
            Err(error) => Event::Warning(format!(
                "sampling for server '{server}' failed: {error}{}",
                hint(error)
            )),
        };
        match &self.listener {
            Some(listener) => listener(event),
            None => context.emit(event),
        }
        outcome
            .map(|answer| answer.result)
            .map_err(|error| RpcError::new(error.code(), error.to_string()))
    }

    fn counters(&self) -> Value {
        let counted = self.sampler.counters();
        let tokens = counted.input_tokens.saturating_add(counted.output_tokens);
        let counters =
            SamplingCounters { requests: counted.requests, errors: counted.errors, tokens };
        serde_json::to_value(counters).unwrap_or_default()
    }
}

fn cost(answer: &Answer) -> String {
    let model = answer.model.escape_debug();
    match answer.usage {
        Some(usage) => format!(
            "model '{model}', {} tokens in, {} out",
            usage.input_tokens, usage.output_tokens
        ),
        None => format!("model '{model}', which did not count its tokens"),
    }
}

fn hint(error: &Error) -> String {
    let hint = match error {
        Error::Model(error) => error.hint(),
        Error::Timeout(_) => Some("raise the server's sampling.timeout"),
        Error::ModelNotAllowed(_) => Some("set the server's sampling.model to one that is"),
        _ => None,
    };
    hint.map(|hint| format!("; {hint}")).unwrap_or_default()
}
