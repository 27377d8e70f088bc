//! A peer whose era is known: requests are dressed as that era wants them.

use std::sync::Arc;
use std::time::Instant;

use hermes_mcp_transport::{ErrorKind as WireKind, MirroredHeaders, Outgoing};
use hermes_tool_registry::{Cancellation, JsonSlice};
use serde_json::{Value, json};
use tokio::sync::{Mutex, OnceCell, OwnedRwLockReadGuard, OwnedRwLockWriteGuard, RwLock};

use crate::catalog::Catalog;
use crate::fault::Fault;
use crate::peer::Peer;
use crate::protocol::MODERN;
use crate::shared::lock;
use crate::{CallContext, Elicitor, Era, JsonText, ServerInfo, Wire, input};

pub(crate) struct Connection {
    pub(crate) peer: Arc<Peer>,
    pub(crate) info: ServerInfo,
    /// Locked while the list is fetched, so that callers share one fetch.
    pub(crate) catalog: Mutex<Option<Arc<Catalog>>>,
    meta: Value,
    turns: Arc<RwLock<()>>,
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
pub(crate) fn modern_meta(peer: &Peer, plain: bool) -> Value {
    let mut capabilities = input::capabilities(&peer.shared, plain);
    capabilities["extensions"] = json!({"io.modelcontextprotocol/tasks": {}});
    json!({
        "io.modelcontextprotocol/protocolVersion": MODERN,
        "io.modelcontextprotocol/clientCapabilities": capabilities,
        "io.modelcontextprotocol/clientInfo": client_info(),
    })
}

pub(crate) fn with_modern_headers(
    message: Outgoing,
    params: &Value,
    mirrors: Option<&MirroredHeaders>,
) -> Outgoing {
    mirrors
        .unwrap_or(&MirroredHeaders::default())
        .apply(message.with_header("mcp-protocol-version", MODERN), params)
}

impl Connection {
    pub(crate) fn new(peer: Arc<Peer>, info: ServerInfo, plain: bool) -> Self {
        let meta = if info.era == Era::Modern { modern_meta(&peer, plain) } else { Value::Null };
        Self {
            peer,
            info,
            meta,
            catalog: Mutex::default(),
            turns: Arc::default(),
            logs_requested: OnceCell::new(),
        }
    }

    /// Sends one request. `params` is an object, which is left as it was found.
    pub(crate) async fn request(
        &self,
        method: &'static str,
        params: &mut Value,
        extras: Extras<'_>,
    ) -> Result<Value, Fault> {
        let result = self.request_text(method, params, extras).await?;
        self.result_type(result.as_slice().get("resultType"))?;
        Ok(result.to_value())
    }

    /// What a `resultType` says. Only the modern era has one, and forbids kinds that we do not know.
    pub(crate) fn result_type(&self, stated: JsonSlice<'_>) -> Result<ResultType, Fault> {
        match stated.text().as_deref() {
            Some("input_required") => Ok(ResultType::InputRequired),
            Some("task") => Ok(ResultType::Task),
            Some("complete") => Ok(ResultType::Complete),
            _ if stated.is_null() || self.info.era == Era::Legacy => Ok(ResultType::Complete),
            _ => {
                let stated: String = stated.as_str().chars().take(100).collect();
                Err(Fault::wire(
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
        params: &mut Value,
        extras: Extras<'_>,
    ) -> Result<JsonText, Fault> {
        let is_modern = self.info.era == Era::Modern;
        let wants_logs = extras.context.is_some_and(CallContext::wants_logs);
        if wants_logs && !is_modern && self.info.declares("logging") {
            Box::pin(self.logs_requested.get_or_init(|| self.request_logs())).await;
        }
        let id = self.peer.next_id();
        let mut meta = self.meta.clone();
        if matches!(method, "tools/call" | "resources/read" | "prompts/get") {
            meta["progressToken"] = id.into();
        }
        if wants_logs && is_modern {
            meta["io.modelcontextprotocol/logLevel"] = "debug".into();
        }
        if !meta.is_null() {
            params["_meta"] = meta;
        }
        let mut message = Outgoing::request(id, method, params);
        params.as_object_mut().map(|params| params.remove("_meta"));
        if is_modern && self.peer.wire != Wire::Stdio {
            message = with_modern_headers(message, params, extras.mirrors);
        }
        if let Some(deadline) = extras.deadline {
            message = message.with_deadline(deadline);
        }
        self.peer.request(id, method, message, extras.context).await
    }

    /// Asks for logs without waiting for the answer, since `-v` must not change an outcome.
    async fn request_logs(&self) {
        let message =
            Outgoing::request(self.peer.next_id(), "logging/setLevel", &json!({"level": "debug"}));
        let _ =
            tokio::time::timeout(std::time::Duration::from_secs(2), self.peer.send(message)).await;
    }

    /// Waits until this caller may have a call in flight. See [`Elicitor`].
    pub(crate) async fn take_turn(&self, context: &CallContext) -> Turn {
        let settings = self.peer.shared.settings();
        let may_ask = self.info.era == Era::Legacy && settings.elicitation.is_some();
        if !settings.is_serial && !may_ask {
            return Turn::Free;
        }
        if !settings.is_serial && context.extension::<Elicitor>().is_none() {
            return Turn::Among { _turn: self.turns.clone().read_owned().await };
        }
        let _turn = self.turns.clone().write_owned().await;
        *lock(&self.peer.inquiries.sole_caller) = Some((context.clone(), Cancellation::new()));
        Turn::Alone { peer: self.peer.clone(), _turn }
    }
}

pub(crate) enum Turn {
    Free,
    Among { _turn: OwnedRwLockReadGuard<()> },
    Alone { peer: Arc<Peer>, _turn: OwnedRwLockWriteGuard<()> },
}

impl Drop for Turn {
    fn drop(&mut self) {
        if let Self::Alone { peer, .. } = self
            && let Some((_, ended)) = lock(&peer.inquiries.sole_caller).take()
        {
            ended.cancel();
        }
    }
}
