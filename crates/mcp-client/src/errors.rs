//! Telling the user why something has no result.

use hermes_mcp_transport::rpc::RequestError;
use hermes_mcp_transport::{Error, ErrorKind as WireKind, Reason, RpcError};
use serde_json::json;
use tokio::time::{Instant, sleep_until};

use crate::server::Address;
use crate::{CallContext, ErrorKind, Server, ToolError};

pub(crate) fn while_connecting(failed: &RequestError, server: &Server) -> ToolError {
    let is_child = matches!(server.settings.address, Address::Command(_));
    let verb = if is_child { "start" } else { "connect to" };
    let kind = match failed.kind() {
        Some(WireKind::Config) => ErrorKind::Config,
        Some(WireKind::Unauthorized) => ErrorKind::Auth,
        _ => ErrorKind::Connection,
    };
    let error =
        server.error(kind, &format!("cannot {verb} MCP server '{}': {failed}", server.name()));
    let is_not_on_path = failed.as_transport().and_then(Error::reason) == Some(&Reason::NotOnPath);
    match (hint(failed, server), &server.settings.config_key) {
        (Some(hint), Some(key)) if is_not_on_path => {
            error.with_hint(format!("{hint}, or give {key}.command an absolute path"))
        }
        (Some(hint), _) => error.with_hint(hint),
        (None, _) => error,
    }
}

/// `subject` is what was asked for, such as `the call to 'echo'`.
pub(crate) fn during(
    failed: &RequestError,
    method: &str,
    subject: &str,
    server: &Server,
) -> ToolError {
    let (kind, name) = (classify(failed, method), server.name());
    let mut error;
    if kind == ErrorKind::OutcomeUnknown {
        let message = format!("MCP server '{name}' gave no usable answer to {subject}: {failed}");
        error = server
            .error(kind, &message)
            .with_hint("it may have run, so check before you repeat it");
    } else {
        error = server.error(kind, &format!("{subject} failed on MCP server '{name}': {failed}"));
        if let Some(hint) = hint(failed, server) {
            error = error.with_hint(hint);
        }
    }
    match failed.rpc().map(|rpc| rpc.clone().redacted(&server.redactor)) {
        Some(rpc) => error.with_detail(
            "rpc_error",
            json!({"code": rpc.code, "message": rpc.message, "data": rpc.data}),
        ),
        None => error,
    }
}

fn classify(failed: &RequestError, method: &str) -> ErrorKind {
    match (failed.kind(), failed.code(), method) {
        (Some(WireKind::Config), ..) => ErrorKind::Config,
        (Some(WireKind::Unauthorized), ..) => ErrorKind::Auth,
        (Some(WireKind::Lost), _, "tools/call") => ErrorKind::OutcomeUnknown,
        // The task exists already, so failing to reach it says nothing about its work.
        (Some(_), ..) if method.starts_with("tasks/") => ErrorKind::OutcomeUnknown,
        (_, Some(RpcError::RESOURCE_NOT_FOUND | RpcError::INVALID_PARAMS), "resources/read") => {
            ErrorKind::NotFound
        }
        (_, Some(RpcError::INVALID_PARAMS), "prompts/get") => ErrorKind::Usage,
        (None, ..) => ErrorKind::Failed,
        (Some(WireKind::Refused), Some(_), _) if failed.status() != Some(429) => ErrorKind::Failed,
        _ => ErrorKind::Connection,
    }
}

fn hint(failed: &RequestError, server: &Server) -> Option<String> {
    let hint = match (failed.as_transport().and_then(Error::hint), failed.rpc()) {
        (Some(hint), _) => hint.to_owned(),
        _ if failed.kind() == Some(WireKind::Unauthorized) => {
            "check the credentials in the server's headers".to_owned()
        }
        (_, Some(RpcError { code: RpcError::MISSING_CAPABILITY, data, .. })) => {
            format!("it needs {}; sampling takes a configured model", data["requiredCapabilities"])
        }
        (_, Some(RpcError { code: RpcError::URL_ELICITATION_REQUIRED, data, .. })) => {
            format!("it wants you to visit {} first", data["elicitations"][0]["url"].as_str()?)
        }
        _ => return None,
    };
    Some(server.redact(&hint))
}

/// Runs `work` until the deadline or the context's cancellation. `subject` names it in the error.
pub(crate) async fn within<T>(
    server: &Server,
    deadline: Option<Instant>,
    context: &CallContext,
    subject: &(dyn Fn() -> String + Sync),
    work: impl Future<Output = T>,
) -> Result<T, ToolError> {
    let ended = |kind, how: &str| {
        server.error(kind, &format!("MCP server '{}': {} {how}", server.name(), subject()))
    };
    tokio::select! {
        biased;
        () = context.cancellation().cancelled() => Err(ended(ErrorKind::Interrupted, "was cancelled")),
        result = work => Ok(result),
        () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => {
            let hint = "a longer timeout may help; a call that was sent may have run";
            Err(ended(ErrorKind::Timeout, "timed out").with_hint(hint))
        }
    }
}
