//! What a server sends unasked: its requests, progress, logs and changes.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hermes_mcp_transport::protocol::{self, ListenParams, LogMessage, read};
use hermes_mcp_transport::rpc::{Handler, Peer, Responder, request_number};
use hermes_mcp_transport::{Outgoing, RpcError};
use hermes_tool_registry::{Cancellation, Event, Progress};
use serde_json::{Value, json};
use tokio::sync::{Semaphore, watch};

use crate::CallContext;
use crate::server_requests::{ELICIT, ROOTS, answer};
use crate::shared::Shared;
use crate::sync::lock;

/// Beyond either, a request is refused.
const MAX_OPEN: usize = 256;
const MAX_OPEN_BYTES: usize = 32 << 20;
/// Each answer repeats its id, and waits in the queue of a server that may not be reading.
const MAX_ID_BYTES: usize = 1024;
const REPLY_TIMEOUT: Duration = Duration::from_secs(30);
/// Some servers log our requests on stdout. An answer would be logged too, and pass for theirs.
const OUR_METHODS: [&str; 7] =
    ["initialize", "server/", "tools/", "resources/", "prompts/", "logging/", "subscriptions/"];

/// The call that runs alone so that questions can be put to its caller.
#[derive(Clone)]
pub(crate) struct SoleCaller {
    pub(crate) context: CallContext,
    pub(crate) ended: Cancellation,
}

/// The client's side of the JSON-RPC loop, for one connection.
pub(crate) struct Inbound {
    shared: Arc<Shared>,
    /// Counts the notices that the tools have changed.
    pub(crate) changes: watch::Sender<u64>,
    /// The same for resources and prompts.
    pub(crate) content_changes: watch::Sender<u64>,
    /// The resources whose changes a modern server has agreed to announce.
    pub(crate) acknowledged: watch::Sender<BTreeSet<String>>,
    pub(crate) sole_caller: Mutex<Option<SoleCaller>>,
    /// Who hears of the progress of each request.
    progress: Mutex<HashMap<u64, CallContext>>,
    open_requests: Arc<Semaphore>,
    open_bytes: Arc<Semaphore>,
}

impl Inbound {
    pub(crate) fn new(shared: Arc<Shared>) -> Self {
        Self {
            shared,
            changes: watch::Sender::new(0),
            content_changes: watch::Sender::new(0),
            acknowledged: watch::Sender::default(),
            sole_caller: Mutex::default(),
            progress: Mutex::default(),
            open_requests: Arc::new(Semaphore::new(MAX_OPEN)),
            open_bytes: Arc::new(Semaphore::new(MAX_OPEN_BYTES)),
        }
    }

    /// Has the tools listed again before they are next used.
    pub(crate) fn note_change(&self) {
        self.changes.send_modify(|count| *count += 1);
    }

    /// Passes the progress of request `id` to `context`, until the guard is dropped.
    pub(crate) fn follow_progress(&self, id: u64, context: &CallContext) -> ProgressGuard<'_> {
        lock(&self.progress).insert(id, context.clone());
        ProgressGuard { inbound: self, id }
    }

    fn report_progress(&self, notice: protocol::Progress) {
        let id = request_number(&notice.progress_token);
        let context = id.and_then(|id| lock(&self.progress).get(&id).cloned());
        if let Some((context, done)) = context.zip(notice.progress) {
            let message = notice.message.map(|text| self.shared.server.redact(&text));
            context.emit(Event::Progress(Progress::new(done, notice.total, message)));
        }
    }

    /// A change made before a subscription was acknowledged is never announced.
    fn note_subscription(&self, ListenParams { notifications }: ListenParams) {
        let uris = notifications.resource_subscriptions;
        if uris.is_empty() {
            self.note_change();
            if notifications.prompts_list_changed || notifications.resources_list_changed {
                self.content_changes.send_modify(|count| *count += 1);
            }
            return;
        }
        let watched = self.shared.watchers.borrow().uris();
        let uris = uris.into_iter().filter(|uri| watched.contains(uri));
        self.acknowledged.send_modify(|all| all.extend(uris));
    }

    /// Tells the hosts that have calls in flight, or else the one that called last.
    fn relay(&self, method: &'static str, params: impl Fn() -> Value) {
        let hosts = self.shared.callers.hosts();
        let last = self.shared.callers.last_host().filter(|_| hosts.is_empty());
        for host in hosts.into_iter().map(|(host, _)| host).chain(last) {
            host.notify(method, params());
        }
    }

    fn pass_on_log(&self, params: &Value) {
        let (LogMessage { level, data }, server) = (read(params), &self.shared.server);
        let level = level.as_deref().unwrap_or("info");
        self.relay("notifications/message", || {
            let logger = params["logger"].as_str().unwrap_or(server.name());
            let mut message = json!({"level": level, "logger": logger, "data": data});
            server.redactor.redact_json(&mut message);
            message
        });
        self.log(|| {
            format!("[{level}] {}", data.as_str().map_or_else(|| data.to_string(), str::to_owned))
        });
    }

    fn log(&self, text: impl FnOnce() -> String) {
        let Some(listener) = self.shared.callers.oldest_wanting_logs() else { return };
        let server = &self.shared.server;
        for line in server.redact(&text()).lines() {
            listener.emit(Event::Log(format!("{}: {line}", server.redact(server.name()))));
        }
    }
}

impl Handler for Inbound {
    /// Answers in a task of its own, so that a slow model holds up no other traffic.
    fn request(&self, method: String, params: Value, responder: Responder) {
        let is_echo = OUR_METHODS.iter().any(|ours| method.starts_with(ours));
        if is_echo || footprint(responder.ticket().id()) > MAX_ID_BYTES {
            return;
        }
        // One request always fits, however large.
        let bytes = (method.len() + footprint(&params)).min(MAX_OPEN_BYTES) as u32;
        let (Ok(count), Ok(bytes)) = (
            self.open_requests.clone().try_acquire_owned(),
            self.open_bytes.clone().try_acquire_many_owned(bytes),
        ) else {
            return responder
                .refuse(RpcError::new(RpcError::INTERNAL_ERROR, "too many requests are open"));
        };
        let (shared, sole_caller) = (self.shared.clone(), lock(&self.sole_caller).clone());
        tokio::spawn(async move {
            let _permits = (count, bytes);
            let outcome = tokio::select! {
                biased;
                () = responder.ticket().cancelled() => return,
                outcome = answer_for(sole_caller, &shared, &method, params) => outcome,
            };
            let reply = Outgoing::response(responder.ticket().id(), &outcome);
            let _ = tokio::time::timeout(REPLY_TIMEOUT, responder.send(reply)).await;
        });
    }

    fn notification(&self, _: &Arc<Peer>, method: &str, params: &Value) {
        match method {
            "notifications/progress" => self.report_progress(read(params)),
            "notifications/message" => self.pass_on_log(params),
            "notifications/subscriptions/acknowledged" => self.note_subscription(read(params)),
            "notifications/tools/list_changed" => self.note_change(),
            "notifications/resources/list_changed" | "notifications/prompts/list_changed" => {
                self.content_changes.send_modify(|count| *count += 1);
            }
            "notifications/resources/updated" => {
                let uri = params["uri"].as_str().unwrap_or_default();
                let watchers = self.shared.watchers.borrow().of(uri);
                watchers.iter().for_each(|watcher| watcher(uri));
            }
            "notifications/elicitation/complete" => {
                self.relay("notifications/elicitation/complete", || params.clone());
            }
            _ => {}
        }
    }

    fn noise(&self, text: String) {
        self.log(|| text);
    }
}

/// A legacy request does not say which call it belongs to, so only a sole caller or a sole host can
/// be asked.
async fn answer_for(
    sole_caller: Option<SoleCaller>,
    shared: &Shared,
    method: &str,
    params: Value,
) -> Result<Value, RpcError> {
    let Shared { server, callers, .. } = shared;
    if let Some(SoleCaller { context, ended }) = sole_caller {
        return tokio::select! {
            biased;
            outcome = answer(shared, None, method, params, &context) => outcome,
            () = ended.cancelled(), if method == ELICIT => Ok(json!({"action": "cancel"})),
        };
    }
    let needs_host = (method == ELICIT && server.settings.elicitation.is_some())
        || (method == ROOTS && server.settings.relays_roots());
    let context = match (&callers.hosts()[..], callers.last_host()) {
        ([(_, context)], _) => context.clone(),
        (_, None) if method == ELICIT => callers.all(),
        (_, None) => callers.oldest(),
        // Servers ask for roots when they start, and when they are told of a change.
        ([], Some(last)) if method == ROOTS => CallContext::new().with_extension(last),
        (hosts, _) if needs_host => {
            let message = format!(
                "{method} cannot be passed on: {} hosts have calls in flight, so it is not known whom to ask",
                hosts.len()
            );
            callers.oldest().warn(server.warning(&message));
            return Err(RpcError::new(RpcError::INTERNAL_ERROR, message));
        }
        _ => callers.all(),
    };
    answer(shared, None, method, params, &context).await
}

pub(crate) struct ProgressGuard<'a> {
    inbound: &'a Inbound,
    id: u64,
}

impl Drop for ProgressGuard<'_> {
    fn drop(&mut self) {
        lock(&self.inbound.progress).remove(&self.id);
    }
}

/// Roughly the memory that `value` takes.
fn footprint(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Number(number) => number.to_string().len(),
            Value::Array(items) => items.iter().map(footprint).sum(),
            Value::Object(fields) => fields
                .iter()
                .map(|(key, it)| key.len() + 2 * size_of::<Value>() + footprint(it))
                .sum(),
            Value::Null | Value::Bool(_) => 0,
        }
}
