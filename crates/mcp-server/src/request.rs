//! A client's request, of either era.

use hermes_mcp_transport::RpcError;
use hermes_mcp_transport::protocol::{MODERN, RequestMeta, UnsupportedVersion, read, revisions};
use hermes_tool_registry::{Arguments, ToolError};
use serde_json::{Map, Value, json};

use crate::List;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Method {
    Initialize,
    Ping,
    Discover,
    ListTools,
    CallTool,
    List(List),
    ReadResource,
    Subscribe,
    Unsubscribe,
    GetPrompt,
    Complete,
    SetLevel,
    Listen,
    Unknown,
}

pub(crate) struct Request {
    pub(crate) method: Method,
    pub(crate) params: Value,
    pub(crate) meta: RequestMeta,
    pub(crate) is_modern: bool,
}

impl Request {
    pub(crate) fn new(method: &str, params: Value) -> Self {
        let meta: RequestMeta = read(&params["_meta"]);
        let is_modern = method == "server/discover" || meta.protocol_version.is_some();
        let method = match (method, is_modern) {
            ("initialize", false) => Method::Initialize,
            ("ping", false) => Method::Ping,
            ("server/discover", _) => Method::Discover,
            ("tools/list", _) => Method::ListTools,
            ("tools/call", _) => Method::CallTool,
            ("resources/list", _) => Method::List(List::Resources),
            ("resources/templates/list", _) => Method::List(List::Templates),
            ("prompts/list", _) => Method::List(List::Prompts),
            ("resources/read", _) => Method::ReadResource,
            ("resources/subscribe", false) => Method::Subscribe,
            ("resources/unsubscribe", false) => Method::Unsubscribe,
            ("prompts/get", _) => Method::GetPrompt,
            ("completion/complete", _) => Method::Complete,
            ("logging/setLevel", false) => Method::SetLevel,
            ("subscriptions/listen", true) => Method::Listen,
            _ => Method::Unknown,
        };
        Self { method, params, meta, is_modern }
    }

    /// Refuses a modern request that lacks what each must carry.
    pub(crate) fn check_modern(&self) -> Result<(), RpcError> {
        match self
            .meta
            .protocol_version
            .as_deref()
            .filter(|_| self.meta.client_capabilities.is_some())
        {
            None => {
                Err(invalid("_meta must hold the protocol version and the client's capabilities"))
            }
            Some(MODERN) => Ok(()),
            Some(requested) => {
                let supported = revisions().map(String::from).collect();
                let data =
                    json!(UnsupportedVersion { supported, requested: Some(requested.into()) });
                Err(RpcError::new(RpcError::UNSUPPORTED_VERSION, "Unsupported protocol version")
                    .with_data(data))
            }
        }
    }

    pub(crate) fn tool_name(&self) -> Option<&str> {
        self.params["name"].as_str()
    }

    /// Whether this is a well-formed `tools/call`.
    pub(crate) fn is_tool_call(&self) -> bool {
        let has_arguments = matches!(self.params["arguments"], Value::Object(_) | Value::Null);
        self.method == Method::CallTool && self.tool_name().is_some() && has_arguments
    }

    pub(crate) fn uri(&self) -> Result<&str, RpcError> {
        self.params["uri"].as_str().ok_or_else(|| invalid("the resource's URI is missing"))
    }

    /// What all rounds of one request have in common.
    pub(crate) fn subject(&self) -> (Method, Option<String>) {
        (self.method, self.tool_name().or(self.uri().ok()).map(str::to_owned))
    }

    /// Those of a tool or prompt, as `kind` says. The arguments are moved out, since they may be large.
    pub(crate) fn take_name_and_arguments(
        &mut self,
        kind: &str,
    ) -> Result<(String, Arguments), RpcError> {
        let missing = || invalid(format!("the {kind}'s name is missing"));
        let name = self.tool_name().ok_or_else(missing)?.to_owned();
        Ok((
            name,
            self.take_object("arguments")
                .ok_or_else(|| invalid("the arguments must be an object"))?,
        ))
    }

    pub(crate) fn take_answers(&mut self) -> Result<Map<String, Value>, RpcError> {
        let answers =
            self.take_object("inputResponses").filter(|all| all.values().all(Value::is_object));
        answers.ok_or_else(|| invalid("inputResponses must be an object of objects"))
    }

    /// An absent member counts as empty.
    fn take_object(&mut self, key: &str) -> Option<Map<String, Value>> {
        match self.params.get_mut(key).map(Value::take).unwrap_or_default() {
            Value::Object(members) => Some(members),
            Value::Null => Some(Map::new()),
            _ => None,
        }
    }
}

pub(crate) fn explain(error: &ToolError) -> String {
    error.hint().map_or_else(|| error.to_string(), |hint| format!("{error}\nhint: {hint}"))
}

pub(crate) fn invalid(message: impl Into<String>) -> RpcError {
    RpcError::new(RpcError::INVALID_PARAMS, message)
}
