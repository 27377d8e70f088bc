//! JSON-RPC messages, read loosely and written strictly.

use std::time::Instant;

use hermes_redact::Redactor;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::protocol::RequestMeta;

/// A message that arrived. Absent `params` are `Value::Null`.
#[derive(Debug, Clone, PartialEq)]
pub enum Message {
    /// The peer wants an answer.
    Request {
        /// To be repeated in the answer.
        id: Value,
        /// What is asked.
        method: String,
        /// The method's parameters.
        params: Value,
    },
    /// The peer wants no answer.
    Notification {
        /// What is told.
        method: String,
        /// The method's parameters.
        params: Value,
    },
    /// The peer answers.
    Response {
        /// The request's id, or null if the peer could not read that.
        id: Value,
        /// The result or the error.
        outcome: Result<Value, RpcError>,
    },
}

/// Why a JSON value is no message.
pub(crate) enum NotAMessage {
    /// It is something else, such as a log line.
    Other,
    /// It answers this request with neither a result nor an error.
    EmptyReply(Value),
}

impl Message {
    pub(crate) fn from_fields(mut fields: Map<String, Value>) -> Result<Self, NotAMessage> {
        const KEYS: [&str; 5] = ["id", "method", "params", "result", "error"];
        // Without the version tag, any further key marks a log line that happens to have an `id`.
        let has_only_our_keys = fields.len() > 1 && fields.keys().all(|key| KEYS.contains(&&**key));
        if !fields.contains_key("jsonrpc") && !has_only_our_keys {
            return Err(NotAMessage::Other);
        }
        let id = fields.remove("id").unwrap_or_default();
        let result = fields.remove("result");
        let is_blank = |error: &Value| *error == false || *error == "" || *error == json!({});
        let error = fields
            .remove("error")
            .filter(|error| !(error.is_null() || (result.is_some() && is_blank(error))));
        if let Some(outcome) = error.map(|error| Err(RpcError::from_json(error))).or(result.map(Ok))
        {
            return Ok(Self::Response { id, outcome });
        }
        let params = fields.remove("params").unwrap_or_default();
        match fields.remove("method") {
            Some(Value::String(method)) if id.is_null() => {
                Ok(Self::Notification { method, params })
            }
            Some(Value::String(method)) => Ok(Self::Request { id, method, params }),
            _ if id.is_null() => Err(NotAMessage::Other),
            _ => Err(NotAMessage::EmptyReply(id)),
        }
    }
}

/// The number of one of our requests. Peers hand it back as `7`, `"7"` or `7.0`.
pub fn request_number(id: &Value) -> Option<u64> {
    let whole = |real: f64| (real.fract() == 0.0).then_some(real as u64);
    id.as_u64().or_else(|| id.as_str()?.parse().ok()).or_else(|| whole(id.as_f64()?))
}

/// The error of a JSON-RPC response.
#[derive(Debug, Clone, PartialEq, Serialize, thiserror::Error)]
#[error("{message} (code {code})")]
#[non_exhaustive]
pub struct RpcError {
    /// The class of the error.
    pub code: i64,
    /// The cause.
    pub message: String,
    /// Further detail, or null.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub data: Value,
}

impl RpcError {
    /// The message is not JSON.
    pub const PARSE_ERROR: i64 = -32700;
    /// The message is not a valid request.
    pub const INVALID_REQUEST: i64 = -32600;
    /// The peer has no such method.
    pub const METHOD_NOT_FOUND: i64 = -32601;
    /// The parameters are wrong.
    pub const INVALID_PARAMS: i64 = -32602;
    /// The peer failed.
    pub const INTERNAL_ERROR: i64 = -32603;
    /// The server has no such resource.
    pub const RESOURCE_NOT_FOUND: i64 = -32002;
    /// The user must first visit the addresses in `data.elicitations`.
    pub const URL_ELICITATION_REQUIRED: i64 = -32042;
    /// The `Mcp-*` headers disagree with the body.
    pub const HEADER_MISMATCH: i64 = -32020;
    /// The request needs a capability that the client did not declare.
    pub const MISSING_CAPABILITY: i64 = -32021;
    /// The protocol revision is not one of `data.supported`.
    pub const UNSUPPORTED_VERSION: i64 = -32022;

    /// An error without data.
    pub fn new(code: i64, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: Value::Null }
    }

    /// The answer to a method that we do not have.
    pub fn method_not_found() -> Self {
        Self::new(Self::METHOD_NOT_FOUND, "Method not found")
    }

    /// Adds detail.
    #[must_use]
    pub fn with_data(mut self, data: Value) -> Self {
        self.data = data;
        self
    }

    /// Reads an `error` member, which some peers write as bare text or without a code.
    pub fn from_json(error: Value) -> Self {
        let code = error["code"].as_i64().or_else(|| error["code"].as_str()?.parse().ok());
        let message = error["message"]
            .as_str()
            .or(error.as_str())
            .map_or_else(|| error.to_string(), str::to_owned);
        Self::new(code.unwrap_or(Self::INTERNAL_ERROR), message).with_data(error["data"].clone())
    }

    /// The error without the credentials in its message and data.
    #[must_use]
    pub fn redacted(mut self, redactor: &Redactor) -> Self {
        self.message = redactor.redact(&self.message).into_owned();
        redactor.redact_json(&mut self.data);
        self
    }
}

/// A message ready to be sent.
#[derive(Clone)]
pub struct Outgoing {
    pub(crate) body: Vec<u8>,
    /// Set on requests only.
    pub(crate) id: Option<u64>,
    pub(crate) method: &'static str,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) deadline: Option<Instant>,
}

impl Outgoing {
    /// A request. Null `params` are left out.
    pub fn request(id: u64, method: &'static str, params: &Value) -> Self {
        let call = Self::open().with("id", &id).with("method", method).with_params(params);
        Self { id: Some(id), method, ..call.closed() }
    }

    /// A request whose `params`, an object, get `meta` as their `_meta`, unless that is empty.
    pub fn request_with_meta(
        id: u64,
        method: &'static str,
        params: &Value,
        meta: &RequestMeta,
    ) -> Self {
        #[derive(Serialize)]
        struct Params<'a> {
            #[serde(flatten)]
            own: Option<&'a Map<String, Value>>,
            _meta: &'a RequestMeta,
        }
        if *meta == RequestMeta::default() {
            return Self::request(id, method, params);
        }
        let params = Params { own: params.as_object(), _meta: meta };
        let call = Self::open().with("id", &id).with("method", method).with("params", &params);
        Self { id: Some(id), method, ..call.closed() }
    }

    /// A notification. Null `params` are left out.
    pub fn notification(method: &'static str, params: &Value) -> Self {
        Self { method, ..Self::open().with("method", method).with_params(params).closed() }
    }

    /// The answer to the peer's request `id`.
    pub fn response(id: &Value, outcome: &Result<Value, RpcError>) -> Self {
        let reply = Self::open().with("id", id);
        match outcome {
            Ok(result) => reply.with("result", result).closed(),
            Err(error) => reply.with("error", error).closed(),
        }
    }

    /// A successful answer to the peer's request `id`. `result` must be valid JSON on one line.
    pub fn result(id: &Value, result: &str) -> Self {
        let mut reply = Self::open().with("id", id);
        // With room for a line end.
        reply.body.reserve_exact(result.len() + 16);
        reply.body.extend_from_slice(b",\"result\":");
        reply.body.extend_from_slice(result.as_bytes());
        reply.closed()
    }

    /// The start of a message, to which members are added until it is closed.
    fn open() -> Self {
        let mut body = Vec::with_capacity(256);
        body.extend(br#"{"jsonrpc":"2.0""#);
        Self { body, id: None, method: "", headers: Vec::new(), deadline: None }
    }

    fn with(mut self, key: &str, value: &(impl Serialize + ?Sized)) -> Self {
        for part in [",\"", key, "\":"] {
            self.body.extend_from_slice(part.as_bytes());
        }
        // Cannot fail: all our keys are text, and a `Vec` takes any write.
        let _ = serde_json::to_writer(&mut self.body, value);
        self
    }

    fn with_params(self, params: &Value) -> Self {
        if params.is_null() { self } else { self.with("params", params) }
    }

    fn closed(mut self) -> Self {
        self.body.push(b'}');
        self
    }

    /// Adds an HTTP header. Stdio ignores it.
    #[must_use]
    pub fn with_header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Says when the sender stops waiting, so that a longer rate limit fails at once.
    #[must_use]
    pub fn with_deadline(mut self, deadline: Instant) -> Self {
        self.deadline = Some(deadline);
        self
    }

    /// The id, if this is a request.
    pub fn id(&self) -> Option<u64> {
        self.id
    }

    /// The JSON, on one line and without a line end.
    pub fn into_bytes(self) -> Vec<u8> {
        self.body
    }
}

impl std::fmt::Debug for Outgoing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Outgoing")
            .field("id", &self.id)
            .field("method", &self.method)
            .finish_non_exhaustive()
    }
}
