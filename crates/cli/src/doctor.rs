//! `hermes-tools doctor`. It starts the servers, but opens no browser and asks no model.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use hermes_config::{ModelTask, ServerEntry};
use hermes_tool_registry::{Event, ToolError};
use serde::Serialize;

use crate::app::{App, Invocation};
use crate::check::{Check, Connection, Status};
use crate::console::Console;
use crate::flags::Flags;
use crate::hints::config_error;
use crate::output::{Exit, Outcome, table, tool_count};

/// Without `--timeout`, one silent server must not hold the report back for minutes.
const SERVER_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Serialize)]
struct Report {
    success: bool,
    checks: Vec<Check>,
}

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
        Err(error) => vec![Check::problem("config", &error)],
    };
    Ok(print(checks, flags, &caller.console))
}

async fn examine(app: &App) -> Vec<Check> {
    let servers = join_all(app.config.servers().iter().map(async |entry| {
        let mut rows = server(app, entry).await;
        rows.iter_mut().for_each(|row| row.server = Some(entry.name().into()));
        rows
    }));
    let (browser, servers) = tokio::join!(crate::browser::checks(app), servers);
    [config(app), browser, models(app), servers.concat()].concat()
}

fn config(app: &App) -> Vec<Check> {
    let path = app.config.path();
    let absent =
        if path.exists() { "" } else { " (not there yet; `hermes-tools mcp add` starts it)" };
    let row = Check::ok("config", format!("{}{absent}", path.display()));
    [vec![row], Check::warnings(app, "config", app.config.warnings())].concat()
}

fn models(app: &App) -> Vec<Check> {
    let row = |(name, task)| match app.config.model(task, None) {
        Ok(Some(model)) => Check::ok(name, format!("{} at {}", model.model, model.base_url)),
        Ok(None) => Check::off(name, "none; set model.default to have one"),
        Err(error) => Check::problem(name, &config_error(&error)),
    };
    let tasks = [
        ("sampling model", ModelTask::Sampling),
        ("summary model", ModelTask::Summary),
        ("vision model", ModelTask::Vision),
    ];
    tasks.map(row).into()
}

async fn server(app: &App, entry: &ServerEntry) -> Vec<Check> {
    let name = format!("server {}", entry.name());
    if let Some(key) = entry.disabled_by() {
        return vec![Check::off(&name, format!("disabled by {key}"))];
    }
    let (listener, heard) = mpsc::channel();
    let attempt = async {
        let client = app.toolbox.client_without_sampling(entry)?;
        let context = app.context().with_timeout(app.flags.timeout.unwrap_or(SERVER_TIMEOUT));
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
        let connection = Connection {
            era,
            tools: tools.len(),
            protocol: info.revision,
            transport: info.wire.name(),
            connect_ms: milliseconds,
        };
        Ok(Check { connection: Some(connection), ..Check::ok(&name, detail) })
    };
    let row = attempt.await.unwrap_or_else(|error| Check::problem(&name, &error));
    let texts: Vec<_> = entry.warnings().iter().cloned().chain(heard.try_iter()).collect();
    [vec![row], Check::warnings(app, &name, &texts)].concat()
}

fn print(mut checks: Vec<Check>, flags: &Flags, console: &Console) -> Exit {
    for row in &mut checks {
        let optional = [&mut row.hint, &mut row.version, &mut row.server].into_iter().flatten();
        for text in optional.chain([&mut row.name, &mut row.detail]) {
            *text = console.redacted(text);
        }
    }
    let failed = checks.iter().any(|row| row.status == Status::Problem);
    if flags.json {
        console.print_json(&Report { success: !failed, checks });
    } else {
        let lines = checks.into_iter().flat_map(|row| {
            let fix = row.hint.map(|fix| [String::new(), String::new(), format!("fix: {fix}")]);
            std::iter::once([<&str>::from(row.status).into(), row.name, row.detail]).chain(fix)
        });
        console.print(&table(lines));
    }
    Exit::failed_if(failed)
}
