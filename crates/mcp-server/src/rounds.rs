//! A modern client is asked in the result of its request, and answers by sending that again. The work
//! waits here meanwhile, so that nothing runs twice.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;
use std::time::Duration;

use hermes_mcp_transport::RpcError;
use hermes_mcp_transport::rpc::Ticket;
use serde_json::{Map, Value, json};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::Instant;

use crate::random::random_hex;
use crate::request::{Method, Request, invalid};
use crate::requester::Question;
use crate::sync::lock;
use crate::{Cancellation, JsonText, Requester};

const MAX_WAITING: usize = 256;
/// Longer than a question waits, so that a late answer still gets the outcome.
const KEPT_FOR: Duration = Duration::from_secs(15 * 60);

/// A request that is being worked on. Dropping it cancels the work.
pub(crate) struct Work {
    pub(crate) requester: Requester,
    subject: (Method, Option<String>),
    task: JoinHandle<Result<JsonText, RpcError>>,
    cancellation: Cancellation,
    questions: mpsc::Receiver<Question>,
    open: BTreeMap<String, Question>,
}

pub(crate) enum Outcome {
    Complete(JsonText),
    InputRequired(Value),
}

impl Work {
    pub(crate) fn start<F: Future<Output = Result<JsonText, RpcError>> + Send + 'static>(
        request: Request,
        requester: Requester,
        questions: mpsc::Receiver<Question>,
        perform: impl FnOnce(Request, Requester, Cancellation) -> F,
    ) -> Self {
        let (subject, cancellation) = (request.subject(), Cancellation::new());
        let task = tokio::spawn(perform(request, requester.clone(), cancellation.clone()));
        Self { requester, subject, task, cancellation, questions, open: BTreeMap::new() }
    }

    /// Goes on until there is a result, or `None` for a question that `answers` leave open.
    async fn advance(
        &mut self,
        mut answers: Map<String, Value>,
        ticket: &Ticket,
    ) -> Option<Result<JsonText, RpcError>> {
        loop {
            for (key, question) in std::mem::take(&mut self.open) {
                match answers.remove(&key) {
                    Some(answer) => drop(question.reply.send(Ok(answer))),
                    None if question.reply.is_closed() => {}
                    None => drop(self.open.insert(key, question)),
                }
            }
            if !self.open.is_empty() {
                return None;
            }
            let ended = tokio::select! {
                biased;
                () = ticket.cancelled() => {
                    self.cancellation.cancel();
                    (&mut self.task).await
                }
                ended = &mut self.task => ended,
                Some(question) = self.questions.recv() => {
                    self.add(question);
                    while let Ok(question) = self.questions.try_recv() {
                        self.add(question);
                    }
                    continue;
                }
            };
            let crashed = |_| Err(RpcError::new(RpcError::INTERNAL_ERROR, "the request crashed"));
            return Some(ended.unwrap_or_else(crashed));
        }
    }

    /// A key of ours cannot be guessed, so no answer is given before its question, such as an approval.
    fn add(&mut self, question: Question) {
        let wanted = question.key.clone().filter(|key| !self.open.contains_key(key));
        if let Some(key) = wanted.or_else(|| random_hex::<8>().ok()) {
            self.open.insert(key, question);
        }
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        self.cancellation.cancel();
    }
}

/// The work that waits for answers, by its `requestState`.
#[derive(Default)]
pub(crate) struct Rounds(Mutex<HashMap<String, (Work, Instant)>>);

impl Rounds {
    /// The work that `request` goes on with. Each state is good once.
    pub(crate) fn resume(&self, request: &Request) -> Result<Option<Work>, RpcError> {
        let state = &request.params["requestState"];
        if state.is_null() {
            return Ok(None);
        }
        let (mut waiting, state) = (lock(&self.0), state.as_str().unwrap_or_default());
        if waiting.get(state).is_none_or(|(work, _)| work.subject != request.subject()) {
            return Err(invalid(
                "the requestState is unknown, used up or expired; the request may have run",
            ));
        }
        Ok(waiting.remove(state).map(|(work, _)| work))
    }

    pub(crate) async fn run(
        &self,
        mut work: Work,
        answers: Map<String, Value>,
        ticket: &Ticket,
    ) -> Result<Outcome, RpcError> {
        if let Some(result) = work.advance(answers, ticket).await {
            return result.map(Outcome::Complete);
        }
        let mut waiting = lock(&self.0);
        waiting.retain(|_, (_, since)| since.elapsed() < KEPT_FOR);
        let state = random_hex::<16>().ok().filter(|_| waiting.len() < MAX_WAITING);
        let state = state.ok_or_else(|| {
            RpcError::new(RpcError::INTERNAL_ERROR, "too many requests wait for answers")
        })?;
        let requests: Value = work.open.iter().map(|(key, it)| (key, it.request.clone())).collect();
        waiting.insert(state.clone(), (work, Instant::now()));
        Ok(Outcome::InputRequired(json!({"inputRequests": requests, "requestState": state})))
    }

    pub(crate) fn cancel_all(&self) {
        lock(&self.0).clear();
    }
}
