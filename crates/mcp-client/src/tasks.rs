//! Calls that run as tasks: the core feature of 2025-11-25, and the extension of 2026-07-28.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use hermes_mcp_transport::RpcError;
use hermes_tool_registry::{Event, Progress};
use serde_json::{Value, json};

use crate::call::{Call, Failure};
use crate::connection::{Connection, Extras};
use crate::fault::Fault;
use crate::{Era, JsonText};

const DEFAULT_POLL_MS: u64 = 500;

/// Polls `task` until it ends, and gives the result of the call that made it.
pub(crate) async fn follow(call: &Call<'_>, mut text: JsonText) -> Result<JsonText, Failure> {
    let id = text.as_slice().get("taskId").to_value();
    let mut guard = Abandonment { connection: Some(call.connection.clone()), id: id.clone() };
    let ask = async |method, mut params: Value| {
        params["taskId"] = id.clone();
        call.connection
            .request_text(method, &mut params, call.extras())
            .await
            .map_err(|fault| Failure::Midway(method, fault))
    };
    let is_legacy = call.connection.info.era == Era::Legacy;
    let (mut answered, mut rounds, mut polls) = (HashSet::new(), 0, 0);
    let outcome = loop {
        // The result may be large, and stays text.
        let others = text.as_slice().members().filter(|(key, _)| key != "result");
        let mut task: Value = others.map(|(key, value)| (key, value.to_value())).collect();
        let result = text.as_slice().get("result");
        let note =
            task["statusMessage"].as_str().map(|text| call.connection.peer.shared.redact(text));
        match task["status"].as_str().unwrap_or("working") {
            "cancelled" => {
                break Err(call.failure(&format!(
                    "cancelled the task: {}",
                    note.as_deref().unwrap_or("no reason given")
                )));
            }
            // `tasks/result` waits for the end, and the server's questions arrive meanwhile.
            "completed" | "failed" | "input_required" if is_legacy => {
                break ask("tasks/result", json!({})).await;
            }
            // The reply that creates a task need not carry its outcome.
            "completed" if polls > 0 || !result.is_null() => break Ok(result.into()),
            "failed" if polls > 0 || !task["error"].is_null() => {
                break Err(Failure::Midway(
                    "tools/call",
                    Fault::Rpc(RpcError::from_json(task["error"].take())),
                ));
            }
            "completed" | "failed" => {}
            _ => {
                let requests = task["inputRequests"].as_object().into_iter().flatten();
                let new: Vec<_> =
                    requests.filter(|(key, _)| answered.insert(String::clone(key))).collect();
                if !new.is_empty() {
                    call.count_round(&mut rounds)?;
                    ask(
                        "tasks/update",
                        json!({"inputResponses": call.answer_all(new.into_iter()).await?}),
                    )
                    .await?;
                }
                call.context.emit(Event::Progress(Progress::new(polls.into(), None, note)));
                let pause = task["pollIntervalMs"]
                    .as_u64()
                    .or(task["pollInterval"].as_u64())
                    .unwrap_or(DEFAULT_POLL_MS);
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
struct Abandonment {
    connection: Option<Arc<Connection>>,
    id: Value,
}

impl Drop for Abandonment {
    fn drop(&mut self) {
        let Some(connection) = self.connection.take() else { return };
        let mut params = json!({"taskId": self.id});
        connection.peer.clone().in_parting(async move {
            let _ = connection.request("tasks/cancel", &mut params, Extras::default()).await;
        });
    }
}
