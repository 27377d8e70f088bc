//! Calls that run as tasks: the core feature of 2025-11-25, and the extension of 2026-07-28.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use hermes_mcp_transport::RpcError;
use hermes_mcp_transport::protocol::{Task, TaskStatus, read};
use hermes_tool_registry::{Event, Progress};
use serde_json::{Value, json};

use crate::call::{Call, Failure};
use crate::connection::{Connection, Extras};
use crate::{Era, ErrorKind, JsonText};

const DEFAULT_POLL_MS: u64 = 500;

/// Polls `task` until it ends, and gives the result of the call that made it.
pub(crate) async fn follow(call: &Call<'_>, mut text: JsonText) -> Result<JsonText, Failure> {
    let id = text.as_slice().get("taskId").to_value();
    let mut guard = CancelOnDrop { connection: Some(call.connection.clone()), id: id.clone() };
    let ask = async |method, mut params: Value| {
        params["taskId"] = id.clone();
        call.connection
            .request_text(method, &params, call.extras())
            .await
            .map_err(|error| Failure::Midway(method, error))
    };
    let is_legacy = call.connection.info.era == Era::Legacy;
    let (mut answered, mut rounds, mut polls) = (HashSet::new(), 0, 0);
    let outcome = loop {
        // The result may be large, and stays text.
        let others = text.as_slice().members().filter(|(key, _)| key != "result");
        let mut task: Task = read(&others.map(|(key, value)| (key, value.to_value())).collect());
        let result = text.as_slice().get("result");
        let note = task.status_message.map(|text| call.connection.server().redact(&text));
        match task.status {
            TaskStatus::Cancelled => {
                let reason = note.as_deref().unwrap_or("no reason given");
                break Err(
                    call.failure(ErrorKind::Failed, &format!("cancelled the task: {reason}"))
                );
            }
            // `tasks/result` waits for the end, and the server's questions arrive meanwhile.
            TaskStatus::Completed | TaskStatus::Failed | TaskStatus::InputRequired if is_legacy => {
                break ask("tasks/result", json!({})).await;
            }
            // The reply that creates a task need not carry its outcome.
            TaskStatus::Completed if polls > 0 || !result.is_null() => break Ok(result.into()),
            TaskStatus::Failed if polls > 0 || !task.error.is_null() => {
                break Err(Failure::Midway("tools/call", RpcError::from_json(task.error).into()));
            }
            TaskStatus::Completed | TaskStatus::Failed => {}
            TaskStatus::Working | TaskStatus::InputRequired => {
                task.input_requests.retain(|key, _| answered.insert(key.clone()));
                if !task.input_requests.is_empty() {
                    call.count_round(&mut rounds)?;
                    let responses = call.answer_all(task.input_requests).await?;
                    ask("tasks/update", json!({"inputResponses": responses})).await?;
                }
                call.context.emit(Event::Progress(Progress::new(polls.into(), None, note)));
                let pause = task.poll_interval_ms.or(task.poll_interval).unwrap_or(DEFAULT_POLL_MS);
                tokio::time::sleep(Duration::from_millis(pause.clamp(10, 60_000))).await;
            }
        }
        text = ask("tasks/get", json!({})).await?;
        polls += 1_u32;
    };
    guard.connection = None;
    outcome
}

/// Cancels a task that nobody waits for any more.
struct CancelOnDrop {
    connection: Option<Arc<Connection>>,
    id: Value,
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        let Some(connection) = self.connection.take() else { return };
        let params = json!({"taskId": self.id});
        connection.peer.clone().in_background(async move {
            let _ = connection.request("tasks/cancel", &params, Extras::default()).await;
        });
    }
}
