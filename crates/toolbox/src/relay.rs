//! What servers ask and tell a gateway's host, with the user's secrets hidden.

use std::borrow::Cow;
use std::time::Duration;

use hermes_mcp_client::{Approve, Redactor, RelayTarget, RpcError};
use hermes_mcp_server::Requester;
use hermes_tool_registry::{Arguments, JsonSlice, JsonText, async_trait};
use serde_json::{Map, Value, json};

use crate::options::Redaction;
use crate::setup::Setup;

const ELICIT: &str = "elicitation/create";
const TIME_TO_APPROVE: Duration = Duration::from_secs(300);
/// How much of a call's arguments a request for approval shows.
const SHOWN_CHARS: usize = 4000;
const FILE_NOTE: &str = "[a file is left out, since it holds one of the user's secrets]";

/// Hides in what passes through as much as a tool's result would.
#[derive(Clone)]
pub(crate) struct Screen {
    redactor: Redactor,
    redaction: Redaction,
}

impl Screen {
    pub(crate) fn of(setup: &Setup) -> Self {
        Self { redactor: setup.config.redactor().clone(), redaction: setup.options.redaction }
    }

    /// Only the user's own secrets, so that a URI or a name stays usable.
    pub(crate) fn name<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.redaction == Redaction::Off { text.into() } else { self.redactor.hide_known(text) }
    }

    pub(crate) fn json(&self, mut json: JsonText) -> JsonText {
        json.replace_text(|text| self.name(text));
        if self.redaction == Redaction::Strict {
            json.edit_in_pieces(|piece| self.redactor.redact_json(piece));
        }
        json
    }

    pub(crate) fn value(&self, value: &Value) -> Value {
        self.json(value.into()).to_value()
    }

    /// A note in the place of a content block or a resource's contents, if that is a file with a
    /// secret. A marker would break its base64.
    pub(crate) fn note_for(&self, item: JsonSlice<'_>) -> Option<JsonText> {
        let [data, blob, resource, uri] = item.pick(["data", "blob", "resource", "uri"]);
        let file = data.text().or(blob.text()).or(resource.get("blob").text())?;
        (self.name(&file) != file).then(|| match uri.text() {
            Some(uri) => json!({"uri": uri, "mimeType": "text/plain", "text": FILE_NOTE}).into(),
            None => json!({"type": "text", "text": FILE_NOTE}).into(),
        })
    }
}

/// The host that made one request.
#[derive(Clone)]
pub(crate) struct HostLink {
    pub(crate) requester: Requester,
    pub(crate) screen: Screen,
}

impl HostLink {
    pub(crate) fn can_approve(&self) -> bool {
        self.requester.can_answer(ELICIT, &Value::Null)
    }
}

#[async_trait]
impl RelayTarget for HostLink {
    fn id(&self) -> &str {
        self.requester.id()
    }

    fn capabilities(&self) -> &Map<String, Value> {
        self.requester.capabilities()
    }

    fn wants_logs(&self) -> bool {
        self.requester.wants_logs()
    }

    async fn ask(
        &self,
        key: Option<&str>,
        method: &'static str,
        params: Value,
    ) -> Result<Value, RpcError> {
        let key = key.filter(|key| self.screen.name(key) == *key);
        self.requester.ask(key, method, self.screen.value(&params)).await
    }

    fn notify(&self, method: &'static str, params: Value) {
        self.requester.notify(method, &self.screen.value(&params));
    }
}

#[async_trait]
impl Approve for HostLink {
    async fn approve(&self, server: &str, tool: &str, arguments: &Arguments) -> bool {
        let arguments = self.screen.json(Value::Object(arguments.clone()).into());
        let mut shown: String = arguments.as_str().chars().take(SHOWN_CHARS).collect();
        if let Some(rest @ 1..) = arguments.as_str().chars().count().checked_sub(SHOWN_CHARS) {
            shown += &format!(" [and {rest} more characters]");
        }
        let (server, tool) = (server.escape_debug(), tool.escape_debug());
        let message =
            format!("Run '{tool}' on the untrusted MCP server '{server}'?\nArguments: {shown}");
        let form =
            json!({"message": message, "requestedSchema": {"type": "object", "properties": {}}});
        let answer = tokio::time::timeout(TIME_TO_APPROVE, self.ask(None, ELICIT, form)).await;
        matches!(answer, Ok(Ok(answer)) if answer["action"] == "accept")
    }
}
