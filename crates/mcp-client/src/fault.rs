//! Why one request failed, and how to tell the user.

use hermes_mcp_transport::{Error, ErrorKind as WireKind, RpcError};
use serde_json::json;

use crate::server::Address;
use crate::shared::Shared;
use crate::{ErrorKind, ToolError};

#[derive(Debug, Clone)]
pub(crate) enum Fault {
    /// The server answered with an error.
    Rpc(RpcError),
    Wire(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Wire(error)
    }
}

impl Fault {
    pub(crate) fn wire(kind: WireKind, message: impl Into<String>) -> Self {
        Self::Wire(Error::new(kind, message))
    }

    /// The server's own error, whether it came as a reply or inside an HTTP failure.
    pub(crate) fn rpc(&self) -> Option<&RpcError> {
        match self {
            Self::Rpc(error) => Some(error),
            Self::Wire(error) => error.rpc(),
        }
    }

    pub(crate) fn code(&self) -> Option<i64> {
        self.rpc().map(|error| error.code)
    }

    pub(crate) fn kind(&self) -> Option<WireKind> {
        if let Self::Wire(error) = self { Some(error.kind()) } else { None }
    }

    pub(crate) fn status(&self) -> Option<u16> {
        if let Self::Wire(error) = self { error.status() } else { None }
    }

    /// Whether the request provably did not run, and a new connection might take it.
    pub(crate) fn needs_new_connection(&self) -> bool {
        matches!(self.kind(), Some(WireKind::Unreachable | WireKind::SessionExpired))
    }

    pub(crate) fn cause(&self) -> String {
        match self {
            Self::Rpc(error) => error.to_string(),
            Self::Wire(error) => error.to_string(),
        }
    }

    pub(crate) fn while_connecting(&self, shared: &Shared) -> ToolError {
        let settings = shared.settings();
        let is_child = matches!(settings.address, Address::Command(_));
        let verb = if is_child { "start" } else { "connect to" };
        let kind = match self.kind() {
            Some(WireKind::Config) => ErrorKind::Config,
            Some(WireKind::Unauthorized) => ErrorKind::Auth,
            _ => ErrorKind::Connection,
        };
        let error = shared.error(
            kind,
            &format!("cannot {verb} MCP server '{}': {}", shared.name(), self.cause()),
        );
        match (self.hint(shared), &settings.config_key) {
            (Some(hint), Some(key)) if is_child && hint.ends_with("on PATH") => {
                error.with_hint(format!("{hint}, or give {key}.command an absolute path"))
            }
            (Some(hint), _) => error.with_hint(hint),
            (None, _) => error,
        }
    }

    /// `subject` is what was asked for, such as `the call to 'echo'`.
    pub(crate) fn during(&self, method: &str, subject: &str, shared: &Shared) -> ToolError {
        let has_effects = method == "tools/call" || method.starts_with("tasks/");
        let kind = match (self.kind(), self.code(), method) {
            (Some(WireKind::Config), ..) => ErrorKind::Config,
            (Some(WireKind::Unauthorized), ..) => ErrorKind::Auth,
            (Some(WireKind::Lost), ..) if has_effects => ErrorKind::OutcomeUnknown,
            // The task exists already, so failing to reach it says nothing about its work.
            (Some(_), ..) if method.starts_with("tasks/") => ErrorKind::OutcomeUnknown,
            (_, Some(-32002 | RpcError::INVALID_PARAMS), "resources/read") => ErrorKind::NotFound,
            (_, Some(RpcError::INVALID_PARAMS), "prompts/get") => ErrorKind::Usage,
            (None, ..) => ErrorKind::Failed,
            (Some(WireKind::Refused), Some(_), _) if self.status() != Some(429) => {
                ErrorKind::Failed
            }
            _ => ErrorKind::Connection,
        };
        let (name, cause) = (shared.name(), self.cause());
        let mut error = match kind {
            ErrorKind::OutcomeUnknown => shared
                .error(
                    kind,
                    &format!("MCP server '{name}' gave no usable answer to {subject}: {cause}"),
                )
                .with_hint("it may have run, so check before you repeat it"),
            _ => shared.error(kind, &format!("{subject} failed on MCP server '{name}': {cause}")),
        };
        if let Some(hint) = self.hint(shared).filter(|_| kind != ErrorKind::OutcomeUnknown) {
            error = error.with_hint(hint);
        }
        match self.rpc().map(|rpc| rpc.clone().redacted(&shared.server.redactor)) {
            Some(rpc) => error.with_detail(
                "rpc_error",
                json!({"code": rpc.code, "message": rpc.message, "data": rpc.data}),
            ),
            None => error,
        }
    }

    fn hint(&self, shared: &Shared) -> Option<String> {
        const URL_ELICITATION_REQUIRED: i64 = -32042;
        let hint = match (self, self.rpc()) {
            (Self::Wire(error), _) if error.hint().is_some() => error.hint()?.to_owned(),
            (Self::Wire(error), _) if error.kind() == WireKind::Unauthorized => {
                "check the credentials in the server's headers".to_owned()
            }
            (_, Some(rpc)) if rpc.code == RpcError::MISSING_CAPABILITY => {
                format!(
                    "it needs {}; sampling takes a configured model",
                    rpc.data["requiredCapabilities"]
                )
            }
            (_, Some(rpc)) if rpc.code == URL_ELICITATION_REQUIRED => {
                format!(
                    "it wants you to visit {} first",
                    rpc.data["elicitations"][0]["url"].as_str()?
                )
            }
            _ => return None,
        };
        Some(shared.redact(&hint))
    }
}
