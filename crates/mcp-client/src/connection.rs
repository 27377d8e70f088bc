//! A connection whose era is known, so that each request gets the form of that era.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use hermes_mcp_transport::protocol::{MODERN, RequestMeta, VERSION_HEADER};
use hermes_mcp_transport::rpc::{Peer, RequestError};
use hermes_mcp_transport::{ErrorKind as WireKind, MirroredHeaders, Outgoing};
use hermes_tool_registry::{Cancellation, JsonSlice};
use serde_json::{Map, Value, json};
use tokio::sync::{Mutex, OnceCell, RwLock, RwLockReadGuard, RwLockWriteGuard};
use tokio_util::sync::CancellationToken;

use crate::catalog::Catalog;
use crate::channel::Channel;
use crate::inbound::{Inbound, SoleCaller};
use crate::server_requests::capabilities;
use crate::shared::Shared;
use crate::status::Feature;
use crate::sync::lock;
use crate::{CallContext, Elicitor, Era, JsonText, Relay, Server, ServerInfo, store};

const LOG_LEVEL: &str = "debug";

pub(crate) struct Connection {
    pub(crate) shared: Arc<Shared>,
    pub(crate) peer: Arc<Peer>,
    pub(crate) inbound: Arc<Inbound>,
    pub(crate) info: ServerInfo,
    /// Locked while the list is fetched, so that callers share one fetch.
    pub(crate) catalog: Mutex<Option<Arc<Catalog>>>,
    /// The number of notices before the contents were last fetched, and when that was.
    pub(crate) contents_fetched: Mutex<Option<(u64, tokio::time::Instant)>>,
    /// Stands for the code that this server runs.
    pub(crate) code_mark: u64,
    /// Whether it was closed because nobody needed it.
    pub(crate) is_retired: AtomicBool,
    /// Set once nothing of the server is left.
    pub(crate) gone: CancellationToken,
    meta: RequestMeta,
    turns: RwLock<()>,
    logs_requested: OnceCell<()>,
}

/// What goes with a request besides its parameters.
#[derive(Default, Clone, Copy)]
pub(crate) struct Extras<'a> {
    pub(crate) context: Option<&'a CallContext>,
    pub(crate) mirrors: Option<&'a MirroredHeaders>,
    pub(crate) deadline: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ResultType {
    Complete,
    InputRequired,
    Task,
}

pub(crate) fn client_info() -> Value {
    json!({"name": "hermes-tools", "version": env!("CARGO_PKG_VERSION")})
}

/// The `_meta` of every modern request.
pub(crate) fn modern_meta(server: &Server, plain: bool) -> RequestMeta {
    let mut capabilities = capabilities(server, plain);
    capabilities.insert("extensions".into(), json!({"io.modelcontextprotocol/tasks": {}}));
    RequestMeta {
        protocol_version: Some(MODERN.into()),
        client_capabilities: Some(capabilities),
        client_info: Some(client_info()),
        ..RequestMeta::default()
    }
}

/// Sends a request, and gives its result.
pub(crate) async fn exchange(
    peer: &Arc<Peer>,
    message: Outgoing,
) -> Result<JsonText, RequestError> {
    let unreadable = || RequestError::transport(WireKind::Lost, "its reply cannot be read");
    JsonText::parse(peer.request(message).await?).ok_or_else(unreadable)
}

pub(crate) fn with_modern_headers(
    message: Outgoing,
    params: &Value,
    mirrors: Option<&MirroredHeaders>,
) -> Outgoing {
    mirrors
        .unwrap_or(&MirroredHeaders::default())
        .apply(message.with_header(VERSION_HEADER, MODERN), params)
}

impl Connection {
    pub(crate) fn new(channel: Channel, info: ServerInfo, plain: bool) -> Self {
        let Channel { shared, peer, inbound, .. } = channel;
        let meta = match info.era {
            Era::Modern => modern_meta(&shared.server, plain),
            Era::Legacy => RequestMeta::default(),
        };
        Self {
            code_mark: store::code_mark(&shared.server),
            contents_fetched: Mutex::default(),
            is_retired: AtomicBool::new(false),
            gone: CancellationToken::new(),
            shared,
            peer,
            inbound,
            info,
            meta,
            catalog: Mutex::default(),
            turns: RwLock::default(),
            logs_requested: OnceCell::new(),
        }
    }

    pub(crate) fn server(&self) -> &Server {
        &self.shared.server
    }

    /// Sends one request, whose `params` are an object.
    pub(crate) async fn request(
        &self,
        method: &'static str,
        params: &Value,
        extras: Extras<'_>,
    ) -> Result<Value, RequestError> {
        let result = self.request_text(method, params, extras).await?;
        self.result_type(result.as_slice().get("resultType"))?;
        Ok(result.to_value())
    }

    /// What a `resultType` says. Only the modern era has one, and forbids kinds that we do not know.
    pub(crate) fn result_type(&self, stated: JsonSlice<'_>) -> Result<ResultType, RequestError> {
        match stated.text().as_deref() {
            Some("input_required") => Ok(ResultType::InputRequired),
            Some("task") => Ok(ResultType::Task),
            Some("complete") => Ok(ResultType::Complete),
            _ if stated.is_null() || self.info.era == Era::Legacy => Ok(ResultType::Complete),
            _ => {
                let stated: String = stated.as_str().chars().take(100).collect();
                Err(RequestError::transport(
                    WireKind::Lost,
                    format!("its result has the unknown resultType {stated}"),
                ))
            }
        }
    }

    /// Like `request`, for a result that may be large. Its `resultType` is left to the caller.
    pub(crate) async fn request_text(
        &self,
        method: &'static str,
        params: &Value,
        extras: Extras<'_>,
    ) -> Result<JsonText, RequestError> {
        let is_modern = self.info.era == Era::Modern;
        let host = extras.context.and_then(CallContext::extension::<Relay>);
        let wants_logs = extras.context.is_some_and(CallContext::wants_logs)
            || host.is_some_and(|host| host.wants_logs());
        if wants_logs && !is_modern && self.info.declares(Feature::Logging) {
            Box::pin(self.logs_requested.get_or_init(|| self.request_logs())).await;
        }
        let id = self.peer.next_id();
        let mut meta = self.meta.clone();
        let mut _progress = None;
        if matches!(method, "tools/call" | "resources/read" | "prompts/get") {
            meta.progress_token = Some(id.into());
            _progress = extras.context.map(|context| self.inbound.follow_progress(id, context));
            match (host, &mut meta.client_capabilities) {
                (Some(host), Some(declared)) => self.narrow(declared, host, extras),
                (Some(host), None) if self.has_others_roots(host) => {
                    Box::pin(self.announce_roots()).await;
                }
                _ => {}
            }
        }
        if wants_logs && is_modern {
            meta.log_level = Some(LOG_LEVEL.into());
        }
        let mut message = Outgoing::request_with_meta(id, method, params, &meta);
        if is_modern && self.info.wire.has_headers() {
            message = with_modern_headers(message, params, extras.mirrors);
        }
        if let Some(deadline) = extras.deadline {
            message = message.with_deadline(deadline);
        }
        exchange(&self.peer, message).await
    }

    /// A modern request declares, of what hosts provide, only what its own host does.
    fn narrow(&self, declared: &mut Map<String, Value>, host: &Relay, extras: Extras<'_>) {
        let has_elicitor = extras.context.is_some_and(|it| it.extension::<Elicitor>().is_some());
        declared.retain(|name, details| {
            let is_hosts = self.server().settings.relayed.contains_key(name)
                || (name == "elicitation" && !has_elicitor);
            if is_hosts && host.offers(name) {
                details.clone_from(&host.capabilities()[name]);
            }
            !is_hosts || host.offers(name)
        });
    }

    /// Whether a legacy server has asked for roots, and got others than those of `host`.
    fn has_others_roots(&self, host: &Relay) -> bool {
        let own = if host.offers("roots") { host.id() } else { "" };
        lock(&self.shared.roots_from).take_if(|from| from != own).is_some()
    }

    /// Has a legacy server ask for the roots again.
    pub(crate) async fn announce_roots(&self) {
        if self.info.era == Era::Legacy && self.server().settings.relays_roots() {
            let notice = Outgoing::notification("notifications/roots/list_changed", &Value::Null);
            let _ = tokio::time::timeout(Duration::from_secs(2), self.peer.send(notice)).await;
        }
    }

    /// Asks for logs without waiting for the answer, since wanting them must not change an outcome.
    async fn request_logs(&self) {
        let message = Outgoing::request(
            self.peer.next_id(),
            "logging/setLevel",
            &json!({"level": LOG_LEVEL}),
        );
        let _ = tokio::time::timeout(Duration::from_secs(2), self.peer.send(message)).await;
    }

    /// Waits until this caller may have a call in flight. See [`Elicitor`].
    pub(crate) async fn take_turn(&self, context: &CallContext) -> Turn<'_> {
        let settings = &self.server().settings;
        let may_ask = self.info.era == Era::Legacy && settings.elicitation.is_some();
        if !settings.is_serial && !may_ask {
            return Turn::Free;
        }
        if !settings.is_serial && context.extension::<Elicitor>().is_none() {
            return Turn::Shared { _turn: self.turns.read().await };
        }
        let _turn = self.turns.write().await;
        let caller = SoleCaller { context: context.clone(), ended: Cancellation::new() };
        *lock(&self.inbound.sole_caller) = Some(caller);
        Turn::Exclusive { inbound: &self.inbound, _turn }
    }
}

pub(crate) enum Turn<'a> {
    Free,
    Shared { _turn: RwLockReadGuard<'a, ()> },
    Exclusive { inbound: &'a Inbound, _turn: RwLockWriteGuard<'a, ()> },
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if let Self::Exclusive { inbound, .. } = self
            && let Some(caller) = lock(&inbound.sole_caller).take()
        {
            caller.ended.cancel();
        }
    }
}
