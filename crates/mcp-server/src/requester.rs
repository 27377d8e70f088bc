//! The client that made a request, for those who work on it.

use std::fmt;
use std::sync::{Arc, Mutex};

use hermes_mcp_transport::{Outgoing, RpcError, protocol};
use hermes_tool_registry::Progress;
use serde_json::{Map, Value, json};
use tokio::sync::{mpsc, oneshot};

use crate::line::{Line, Outbox, Reply, WeakOutbox, open, severity, unreachable};
use crate::request::Request;
use crate::sync::lock;

/// How many questions of one request may wait to be put to a modern client.
const MAX_QUESTIONS: usize = 256;

/// The client behind one request, which can be asked and told things in either era.
#[derive(Clone)]
pub struct Requester(Arc<Inner>);

struct Inner {
    id: String,
    line: Arc<Line>,
    is_modern: bool,
    capabilities: Arc<Map<String, Value>>,
    round: Mutex<Round>,
}

/// A modern request comes again with each set of answers.
struct Round {
    outbox: WeakOutbox,
    progress_token: Option<Value>,
    log_level: Option<usize>,
    questions: Option<mpsc::Sender<Question>>,
}

/// What a modern client is asked in the result of its request.
pub(crate) struct Question {
    pub(crate) key: Option<String>,
    pub(crate) request: Value,
    pub(crate) reply: Reply,
}

impl Round {
    fn of(request: &Request, outbox: &Outbox, questions: Option<mpsc::Sender<Question>>) -> Self {
        Self {
            outbox: outbox.downgrade(),
            progress_token: request.meta.progress_token.clone(),
            log_level: request.meta.log_level.as_deref().and_then(severity),
            questions,
        }
    }
}

impl Requester {
    pub(crate) fn new(id: String, line: &Arc<Line>, request: &Request, outbox: &Outbox) -> Self {
        let capabilities = match request.is_modern {
            true => Arc::new(request.meta.client_capabilities.clone().unwrap_or_default()),
            false => lock(&line.capabilities).clone(),
        };
        let (line, round) = (line.clone(), Mutex::new(Round::of(request, outbox, None)));
        Self(Arc::new(Inner { id, line, is_modern: request.is_modern, capabilities, round }))
    }

    /// The same for all requests of one client. Modern clients on HTTP cannot be told apart, so
    /// each of their requests has its own.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// What the client says that it can do.
    pub fn capabilities(&self) -> &Map<String, Value> {
        &self.0.capabilities
    }

    /// Whether the client has named a log level.
    pub fn wants_logs(&self) -> bool {
        self.log_level().is_some()
    }

    /// Whether the client's capabilities cover this request for elicitation, sampling or roots.
    pub fn can_answer(&self, method: &str, params: &Value) -> bool {
        let name = method.split('/').next().unwrap_or_default();
        let Some(details) = self.capabilities().get(name).and_then(Value::as_object) else {
            return false;
        };
        match name {
            "elicitation" if params["mode"] == "url" => details.contains_key("url"),
            "elicitation" => details.contains_key("form") || !details.contains_key("url"),
            "sampling" => params["tools"].is_null() || details.contains_key("tools"),
            _ => true,
        }
    }

    /// Asks for elicitation, sampling or roots. A modern client finds the request under `key`, if
    /// that is free. The caller bounds the wait.
    pub async fn ask(
        &self,
        key: Option<&str>,
        method: &'static str,
        params: Value,
    ) -> Result<Value, RpcError> {
        if !self.can_answer(method, &params) {
            let message = format!("the host does not offer {method} of this kind");
            return Err(RpcError::new(RpcError::METHOD_NOT_FOUND, message));
        }
        if !self.0.is_modern {
            let outbox = open(&lock(&self.0.round).outbox);
            return self.0.line.ask(outbox, method, params).await;
        }
        let questions = lock(&self.0.round).questions.clone().ok_or_else(unreachable)?;
        let (reply, replied) = oneshot::channel();
        let mut request = json!({"method": method});
        request["params"] = params;
        let question = Question { key: key.map(Into::into), request, reply };
        questions.try_send(question).map_err(|_| unreachable())?;
        replied.await.unwrap_or_else(|_| Err(unreachable()))
    }

    /// Sends a notification, unless it is a log below the client's level. A legacy client that has
    /// named no level gets every log, and a modern one none.
    pub fn notify(&self, method: &'static str, params: &Value) {
        if method == "notifications/message" {
            let least = self.log_level().or((!self.0.is_modern).then_some(0));
            let level = params["level"].as_str().and_then(severity);
            if least.zip(level).is_none_or(|(least, level)| level < least) {
                return;
            }
        }
        let own = open(&lock(&self.0.round).outbox);
        if let Some(outbox) = own.or_else(|| self.0.line.standing().filter(|_| !self.0.is_modern)) {
            let _ = outbox.try_send(Outgoing::notification(method, params));
        }
    }

    pub(crate) fn report(&self, Progress { done, total, message, .. }: Progress) {
        let round = lock(&self.0.round);
        if let Some((progress_token, outbox)) =
            round.progress_token.clone().zip(open(&round.outbox))
        {
            let params =
                protocol::Progress { progress_token, progress: Some(done), total, message };
            let _ =
                outbox.try_send(Outgoing::notification("notifications/progress", &json!(params)));
        }
    }

    /// The questions to come, if this is a modern client that can answer any.
    pub(crate) fn questions(&self) -> Option<mpsc::Receiver<Question>> {
        let offers = |name: &&str| self.capabilities().contains_key(*name);
        (self.0.is_modern && ["elicitation", "sampling", "roots"].iter().any(offers)).then(|| {
            let (sender, questions) = mpsc::channel(MAX_QUESTIONS);
            lock(&self.0.round).questions = Some(sender);
            questions
        })
    }

    /// Sends what follows on the response to `request`, which has brought the answers.
    pub(crate) fn resume(&self, request: &Request, outbox: &Outbox) {
        let mut round = lock(&self.0.round);
        *round = Round::of(request, outbox, round.questions.take());
    }

    fn log_level(&self) -> Option<usize> {
        if self.0.is_modern { lock(&self.0.round).log_level } else { *lock(&self.0.line.log_level) }
    }
}

impl fmt::Debug for Requester {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Requester").field(&self.0.id).finish()
    }
}
