//! Parameters and results. Read them with [`read`](super::read).

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::tolerant::good_items;

/// The `_meta` of a request. In the modern era it carries what a handshake would.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RequestMeta {
    /// The revision.
    #[serde(
        rename = "io.modelcontextprotocol/protocolVersion",
        skip_serializing_if = "Option::is_none"
    )]
    pub protocol_version: Option<String>,
    /// What the client can do.
    #[serde(
        rename = "io.modelcontextprotocol/clientCapabilities",
        skip_serializing_if = "Option::is_none"
    )]
    pub client_capabilities: Option<Map<String, Value>>,
    /// The client's name and version.
    #[serde(
        rename = "io.modelcontextprotocol/clientInfo",
        skip_serializing_if = "Option::is_none"
    )]
    pub client_info: Option<Value>,
    /// Asks for progress, which will carry this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress_token: Option<Value>,
    /// Asks for logs of this level and above.
    #[serde(rename = "io.modelcontextprotocol/logLevel", skip_serializing_if = "Option::is_none")]
    pub log_level: Option<String>,
}

/// The `_meta` of a modern result.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ResultMeta {
    /// The server's name and version.
    #[serde(rename = "io.modelcontextprotocol/serverInfo")]
    pub server_info: Option<Value>,
}

/// The parameters of `initialize`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct InitializeParams {
    /// The revision that the client wants.
    pub protocol_version: String,
    /// What the client can do.
    pub capabilities: Map<String, Value>,
    /// Its name and version.
    pub client_info: Value,
}

/// The result of `initialize`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct InitializeResult {
    /// The revision that the server will speak.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protocol_version: Option<String>,
    /// What the server can do.
    pub capabilities: Value,
    /// Its name and version.
    pub server_info: Value,
    /// How to use it, for a model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
}

/// The result of `server/discover`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DiscoverResult {
    /// The revisions that the server speaks.
    #[serde(deserialize_with = "good_items")]
    pub supported_versions: Vec<String>,
    /// What it can do.
    pub capabilities: Value,
    /// How to use it, for a model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
    /// Its name and version, where some servers put them.
    #[serde(skip_serializing)]
    pub server_info: Value,
    /// Where they belong.
    #[serde(rename = "_meta", skip_serializing)]
    pub meta: ResultMeta,
}

/// The data of an error that refuses a revision.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct UnsupportedVersion {
    /// The revisions that the server speaks.
    #[serde(deserialize_with = "good_items")]
    pub supported: Vec<String>,
    /// The one that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requested: Option<String>,
}

/// A page of any list, apart from its items.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Page {
    /// What to ask for next; null at the end.
    pub next_cursor: Value,
    /// For how many milliseconds the page may be reused.
    pub ttl_ms: u64,
}

/// The parameters of `notifications/progress`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Progress {
    /// From the request's `_meta`.
    pub progress_token: Value,
    /// How much is done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress: Option<f64>,
    /// How much there is in all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<f64>,
    /// What is going on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

/// The parameters of `notifications/message`.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LogMessage {
    /// Such as `info`.
    pub level: Option<String>,
    /// Text, or any other JSON.
    pub data: Value,
}

/// The parameters of `notifications/cancelled`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Cancelled {
    /// The request whose answer is no longer wanted.
    pub request_id: Value,
    /// Why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// The parameters of `subscriptions/listen`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ListenParams {
    /// What the client wants to hear of.
    pub notifications: Subscriptions,
}

/// The notifications that a subscription brings.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Subscriptions {
    /// That the tools have changed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub tools_list_changed: bool,
    /// That the prompts have changed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub prompts_list_changed: bool,
    /// That the list of resources has changed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub resources_list_changed: bool,
    /// That the resources with these URIs have changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub resource_subscriptions: Vec<String>,
}

/// A modern result that asks for input before the request can go on.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct InputRequired {
    /// Each an [`InputRequest`], under the key that its answer must have.
    pub input_requests: Option<Map<String, Value>>,
    /// To be sent back as it is.
    pub request_state: Value,
}

/// One thing that a modern server asks for.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct InputRequest {
    /// Such as `elicitation/create`.
    pub method: String,
    /// That method's parameters.
    pub params: Value,
}

/// The parameters of `elicitation/create`.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ElicitParams {
    /// The question.
    pub message: String,
    /// `url`, or for a form `form` or nothing.
    pub mode: String,
    /// The address to visit.
    pub url: Option<String>,
    /// The form.
    pub requested_schema: Value,
}

/// The state of a task in either era, apart from its result.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Task {
    /// Its id.
    pub task_id: Value,
    /// How far it is.
    pub status: TaskStatus,
    /// The same in words.
    pub status_message: Option<String>,
    /// Why it failed, in the modern era.
    pub error: Value,
    /// Each an [`InputRequest`] that it waits for, in the modern era.
    pub input_requests: Map<String, Value>,
    /// Milliseconds until the next poll, in the modern era.
    pub poll_interval_ms: Option<u64>,
    /// The same in 2025-11-25.
    pub poll_interval: Option<u64>,
}

/// How far a task is. A word that we do not know counts as `Working`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    /// It waits for an answer from the client.
    InputRequired,
    /// It has a result.
    Completed,
    /// It has an error.
    Failed,
    /// It was stopped.
    Cancelled,
    /// It goes on.
    #[default]
    #[serde(other)]
    Working,
}
