//! `tools batch`: calls from JSON Lines, with results in the same order.

use std::collections::HashMap;
use std::pin::pin;

use futures_util::{StreamExt, stream};
use hermes_tool_registry::{Arguments, Event, JsonText, Progress, ToolError};
use serde_json::Value;
use tokio::sync::watch;

use super::call::{Options, Reply};
use crate::app::{App, usage};
use crate::hints;
use crate::output::{Exit, Outcome, text_of};
use crate::text::into_text;

struct Job {
    name: String,
    arguments: Arguments,
    session: Option<String>,
}

pub(super) async fn run(app: &App, jobs: usize, check: bool, options: &Options) -> Outcome {
    let lines = stream::unfold(app.console.input(), |mut input| async {
        input.line().await.transpose().map(|line| (line, input))
    });
    // For each browser session, the sign that its latest call has ended.
    let mut latest = HashMap::<String, watch::Receiver<()>>::new();
    let calls = lines
        .enumerate()
        .filter(|(_, line)| {
            std::future::ready(!line.as_ref().is_ok_and(|line| line.trim_ascii().is_empty()))
        })
        .map(|(index, line)| {
            let (id, job) =
                line.map_or_else(|error| (Value::Null, Err(error)), |line| parse(line, index + 1));
            let session = job
                .as_ref()
                .ok()
                .and_then(|job| job.session.clone())
                .unwrap_or_else(|| options.session(app).to_owned());
            let (running, ended) = watch::channel(());
            let mut previous = None;
            if job.as_ref().is_ok_and(|job| !job.name.starts_with("mcp_")) {
                latest.retain(|_, ended| ended.has_changed().is_ok());
                previous = latest.insert(session.clone(), ended);
            }
            async move {
                if let Some(mut previous) = previous {
                    let _ = previous.changed().await;
                }
                let outcome = async {
                    let job = job?;
                    let context =
                        options.apply(options.consent.context_without_prompts(app), &session);
                    let entry = app.find_tool(&job.name, &context).await?;
                    options.dispatch(app, &entry, job.arguments, check, &context).await
                };
                let outcome = outcome.await;
                drop(running);
                (id, outcome)
            }
        });
    let stop_reading = app.cancellation.cancelled();
    let mut results = pin!(calls.take_until(stop_reading).buffered(jobs));
    let (mut done, mut failed) = (0_u32, 0_u32);
    while let Some((id, outcome)) = results.next().await {
        done += 1;
        let reply = outcome.unwrap_or_else(|error| Reply {
            json: app.console.redacted_json(hints::with_flags(&error).to_json()).into(),
            is_error: true,
        });
        failed += u32::from(reply.is_error);
        let id = JsonText::from(id);
        let fields = reply.json.as_slice().members().filter(|(key, _)| key != "id");
        app.console.print(
            JsonText::object([("id".into(), id.as_slice())].into_iter().chain(fields)).as_str(),
        );
        app.flush().await?;
        app.console.post(Event::Progress(Progress::new(
            done.into(),
            None,
            Some(format!("calls done, {failed} failed")),
        )));
        if app.console.is_unread() {
            break;
        }
    }
    app.unless_cancelled(async { Exit::failed_if(failed > 0) }).await
}

/// Brings a model vendor's tool call into our own form.
fn unwrap_tool_call(fields: &mut Arguments) {
    // OpenAI's chat completions.
    if let Some(Value::Object(function)) = fields.remove("function") {
        fields.extend(function);
    }
    let (ours, theirs) = match fields.get("type").and_then(Value::as_str) {
        // OpenAI's responses, whose answers go by this id.
        Some("function_call") => ("id", "call_id"),
        // Anthropic.
        Some("tool_use") => ("arguments", "input"),
        _ => return,
    };
    if let Some(value) = fields.remove(theirs) {
        fields.insert(ours.into(), value);
    }
}

/// The line's id, which is null if it has none, and its call.
fn parse(line: Vec<u8>, number: usize) -> (Value, Result<Job, ToolError>) {
    let refuse = |problem: &str| {
        usage(format!("line {number}: {problem}"))
            .with_hint(r#"each line is {"id": …, "name": "…", "arguments": {…}}"#)
    };
    let read = |text: &str| {
        serde_json::from_str::<Value>(text).map_err(|error| format!("it is not JSON: {error}"))
    };
    let mut fields = match into_text(line).and_then(|text| read(&text)) {
        Ok(Value::Object(fields)) => fields,
        Ok(_) => return (Value::Null, Err(refuse("it is not an object"))),
        Err(problem) => return (Value::Null, Err(refuse(&problem))),
    };
    unwrap_tool_call(&mut fields);
    let mut take = |key: &str| fields.remove(key).unwrap_or_default();
    let (id, name, session) = (take("id"), take("name"), take("session"));
    // Models write the arguments as a string of JSON.
    let arguments = match take("arguments") {
        Value::String(text) if text.trim().is_empty() => Value::Null,
        Value::String(text) => read(&text).unwrap_or(Value::String(text)),
        other => other,
    };
    let job = match (name, arguments) {
        (Value::String(name), arguments @ (Value::Object(_) | Value::Null)) => {
            let arguments =
                if let Value::Object(arguments) = arguments { arguments } else { Arguments::new() };
            match fields.keys().find(|key| {
                ["args", "argument", "input", "params", "parameters"].contains(&key.as_str())
            }) {
                Some(key) if arguments.is_empty() => {
                    Err(refuse(&format!("it has \"{key}\" where \"arguments\" belongs")))
                }
                _ if !(session.is_null() || session.is_string() || session.is_number()) => {
                    Err(refuse("its \"session\" is not a name"))
                }
                _ => Ok(Job {
                    name,
                    arguments,
                    session: (!session.is_null()).then(|| text_of(&session)),
                }),
            }
        }
        (Value::String(_), _) => Err(refuse("its \"arguments\" are not an object")),
        _ => Err(refuse("it has no \"name\"")),
    };
    (id, job)
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_vendors_tool_call_is_read() {
        for line in [
            r#"{"id": "c1", "type": "function", "function": {"name": "add", "arguments": "{\"a\": 1}"}}"#,
            r#"{"id": "fc", "type": "function_call", "call_id": "c1", "name": "add", "arguments": "{\"a\": 1}"}"#,
            r#"{"id": "c1", "type": "tool_use", "name": "add", "input": {"a": 1}}"#,
        ] {
            let (id, job) = super::parse(line.into(), 1);
            let job = job.unwrap();
            assert_eq!((id, &*job.name, &job.arguments["a"]), ("c1".into(), "add", &1.into()));
        }
    }

    #[test]
    fn a_session_is_a_name_or_a_number() {
        let session = |value: &str| {
            let line = format!(r#"{{"name": "browser_back", "session": {value}}}"#);
            super::parse(line.into(), 1).1.ok().map(|job| job.session)
        };
        let expected = [Some(Some("a".into())), Some(Some("2".into())), Some(None), None];
        assert_eq!([r#""a""#, "2", "null", "[]"].map(session), expected);
    }
}
