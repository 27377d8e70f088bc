//! `hermes-tools doctor`. It starts the servers, but opens no browser and asks no model.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use hermes_config::{ModelTask, ServerEntry};
use hermes_tool_registry::{Event, ToolError};
use serde_json::{Value, json};

use crate::app::{App, Invocation};
use crate::console::Console;
use crate::flags::Flags;
use crate::hints::config_error;
use crate::output::{Done, Outcome, table, text_of, tool_count};

/// Without `--timeout`, one silent server must not hold the report back for minutes.
const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) async fn run(
    app: Result<App, ToolError>,
    flags: &Flags,
    caller: &Invocation,
) -> Outcome {
    let checks = match app {
        Ok(app) => {
            // The report has the warnings, each in its place.
            app.console.set_quiet(true);
            app.unless_cancelled(examine(&app)).await?
        }
        Err(error) => vec![problem("config", &error)],
    };
    Ok(print(checks, flags, &caller.console))
}

async fn examine(app: &App) -> Vec<Value> {
    let servers = join_all(app.config.servers().iter().map(async |entry| {
        let mut rows = server(app, entry).await;
        rows.iter_mut().for_each(|row| row["server"] = entry.name().into());
        rows
    }));
    let (browser, servers) = tokio::join!(crate::browser::checks(app), servers);
    [config(app), browser, models(app), servers.concat()].concat()
}

pub(crate) fn check(name: &str, status: &str, detail: impl Into<String>) -> Value {
    json!({"name": name, "status": status, "detail": detail.into()})
}

pub(crate) fn problem(name: &str, error: &ToolError) -> Value {
    let mut row = check(name, "problem", error.to_string());
    row["code"] = error.kind().code().into();
    row["hint"] =
        error.hint().unwrap_or("run `hermes-tools -v mcp list` for the server's log").into();
    row
}

pub(crate) fn warnings(app: &App, name: &str, texts: &[String]) -> Vec<Value> {
    let warning = |text: &String| {
        let mut row = check(name, "warning", text);
        row["hint"] =
            format!("correct or remove it; the settings are in {}", app.config.path().display())
                .into();
        row
    };
    texts.iter().map(warning).collect()
}

fn config(app: &App) -> Vec<Value> {
    let path = app.config.path();
    let absent =
        if path.exists() { "" } else { " (not there yet; `hermes-tools mcp add` starts it)" };
    let row = check("config", "ok", format!("{}{absent}", path.display()));
    [vec![row], warnings(app, "config", app.config.warnings())].concat()
}

fn models(app: &App) -> Vec<Value> {
    let row = |(name, task)| match app.config.model(task, None) {
        Ok(Some(model)) => check(name, "ok", format!("{} at {}", model.model, model.base_url)),
        Ok(None) => check(name, "off", "none; set model.default to have one"),
        Err(error) => problem(name, &config_error(&error)),
    };
    let tasks = [
        ("sampling model", ModelTask::Sampling),
        ("summary model", ModelTask::Summary),
        ("vision model", ModelTask::Vision),
    ];
    tasks.map(row).into()
}

async fn server(app: &App, entry: &ServerEntry) -> Vec<Value> {
    let name = format!("server {}", entry.name());
    if let Some(key) = entry.disabled_by() {
        return vec![check(&name, "off", format!("disabled by {key}"))];
    }
    let (listener, heard) = mpsc::channel();
    let attempt = async {
        let client = app.toolbox.client_without_sampling(entry)?;
        let context = app.context().with_timeout(app.flags.timeout.unwrap_or(PATIENCE));
        let context = context.with_listener(move |event| {
            if let Event::Warning(text) = event {
                let _ = listener.send(text);
            }
        });
        let start = Instant::now();
        let info = client.connect(&context).await?;
        let milliseconds = start.elapsed().as_millis();
        let tools = client.tools(&context).await?;
        crate::completions::remember(app, entry.name(), &tools);
        let (era, count) = (info.era.name(), tool_count(tools.len()));
        let detail =
            format!("{era} ({}), {}, {count}, {milliseconds} ms", info.revision, info.wire.name());
        let mut row = check(&name, "ok", detail);
        (row["era"], row["tools"]) = (era.into(), tools.len().into());
        (row["protocol"], row["transport"]) = (info.revision.into(), info.wire.name().into());
        row["connect_ms"] = json!(milliseconds);
        Ok(row)
    };
    let row = attempt.await.unwrap_or_else(|error| problem(&name, &error));
    let flaws: Vec<_> = entry.warnings().iter().cloned().chain(heard.try_iter()).collect();
    [vec![row], warnings(app, &name, &flaws)].concat()
}

fn print(checks: Vec<Value>, flags: &Flags, console: &Console) -> Done {
    let failed = checks.iter().any(|row| row["status"] == "problem");
    let report = console.redacted_json(json!({"success": !failed, "checks": checks}));
    if flags.json {
        console.print_json(&report);
    } else {
        let lines = report["checks"].as_array().into_iter().flatten().flat_map(|row| {
            let fix = row["hint"]
                .as_str()
                .map(|fix| [String::new(), String::new(), format!("fix: {fix}")]);
            std::iter::once(["status", "name", "detail"].map(|key| text_of(&row[key]))).chain(fix)
        });
        console.print(&table(lines));
    }
    Done::failed_if(failed)
}
