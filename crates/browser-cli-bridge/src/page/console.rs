//! The console: its log, and running scripts.

use std::time::Duration;

use serde_json::{Value, json};

use super::settle::{Pause, was_cut_by_navigation};
use super::{Page, scripts};
use crate::driver::command;
use crate::error::Result;
use crate::{ConsoleLog, ConsoleMessage, Error, ErrorKind, Evaluated};

const MAX_ENTRIES: usize = 200;
const MAX_ENTRY_CHARS: usize = 4000;
/// agent-browser gives up on a script after 30 s, and on the page with it.
const MAX_SCRIPT_TIME: Duration = Duration::from_secs(28);

impl Page<'_> {
    pub(crate) async fn console(&mut self, clear: bool) -> Result<ConsoleLog> {
        self.look(Vec::new()).await?;
        // `--clear` gives nothing back, so each log is read first.
        let mut commands = vec![command(&["console"]), command(&["errors"])];
        if clear {
            commands.extend([command(&["console", "--clear"]), command(&["errors", "--clear"])]);
        }
        let replies = self.ask(&commands).await?;
        let [messages, errors] = [&replies[0]["messages"], &replies[1]["errors"]]
            .map(|entries| entries.as_array().map_or(&[][..], Vec::as_slice));
        let text = |entry: &Value| -> String {
            self.redact(entry["text"].as_str().unwrap_or_default())
                .chars()
                .take(MAX_ENTRY_CHARS)
                .collect()
        };
        let message = |entry: &Value| ConsoleMessage {
            level: entry["type"].as_str().unwrap_or("log").into(),
            text: text(entry),
        };
        let older = |entries: &[Value]| entries.len().saturating_sub(MAX_ENTRIES);
        Ok(ConsoleLog {
            messages: messages.iter().skip(older(messages)).map(message).collect(),
            errors: errors.iter().skip(older(errors)).map(text).collect(),
            total_messages: messages.len(),
            total_errors: errors.len(),
        })
    }

    pub(crate) async fn evaluate(&mut self, source: &str) -> Result<Evaluated> {
        self.look(Vec::new()).await?;
        let before = self.state.clone();
        // The script's own timer ends it just before the deadline, which leaves the daemon free.
        let time = (self.limit.remaining() * 9 / 10).min(MAX_SCRIPT_TIME);
        let script = scripts::call(
            scripts::EVALUATE,
            json!({"source": source, "ms": time.as_millis() as u64}),
        );
        let replies = match self.act(vec![script], Pause::None).await {
            Err(failure) if was_cut_by_navigation(&failure) => {
                self.outcome.notes.push("the page was left before the script ended".into());
                self.settle(None).await?;
                None
            }
            replies => replies.map_err(explain)?,
        };
        let text = replies.as_ref().and_then(|replies| replies[0]["result"].as_str());
        let mut value = text.map(|text| serde_json::from_str(text).unwrap_or_else(|_| text.into()));
        if let Some(value) = value.as_mut().filter(|_| self.settings.redact_pages) {
            self.settings.redactor.redact_json(value);
        }
        let navigated = self.state.document != before.document || self.state.url != before.url;
        Ok(Evaluated { value, navigated, outcome: self.finish() })
    }
}

fn explain(failure: Error) -> Error {
    let text = failure.to_string();
    match text.strip_prefix("Evaluation error: ") {
        Some(cause) if cause.contains("the script did not finish in time") => {
            Error::new(ErrorKind::Timeout, "the script did not finish in time")
        }
        Some(cause) => {
            // The stack is mostly that of our wrapper.
            let cause = cause.split("\n    at ").next().unwrap_or(cause);
            Error::failed(format!("the script failed: {cause}"))
        }
        None => failure,
    }
}
