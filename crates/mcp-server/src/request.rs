//! A client's request, of either era.

use hermes_mcp_transport::RpcError;
use hermes_mcp_transport::protocol::{MODERN, RequestMeta, UnsupportedVersion, read, revisions};
use hermes_tool_registry::Arguments;
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Method {
    Initialize,
    Ping,
    Discover,
    ListTools,
    CallTool,
    Listen,
    Unknown,
}

pub(crate) struct Request {
    pub(crate) method: Method,
    pub(crate) params: Value,
    pub(crate) meta: RequestMeta,
    pub(crate) is_modern: bool,
}

/// The parameters of `tools/call`.
pub(crate) struct ToolCall {
    pub(crate) name: String,
    pub(crate) arguments: Arguments,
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

    /// The arguments are moved out and not read anew, since they may be large.
    pub(crate) fn take_tool_call(&mut self) -> Result<ToolCall, RpcError> {
        let name =
            self.tool_name().ok_or_else(|| invalid("the tool's name is missing"))?.to_owned();
        match self.params["arguments"].take() {
            Value::Object(arguments) => Ok(ToolCall { name, arguments }),
            Value::Null => Ok(ToolCall { name, arguments: Arguments::new() }),
            _ => Err(invalid("the arguments must be an object")),
        }
    }
}

pub(crate) fn invalid(message: impl Into<String>) -> RpcError {
    RpcError::new(RpcError::INVALID_PARAMS, message)
}
