//! The tool names that each server last listed, so that completing them starts nothing.

use std::io;
use std::path::PathBuf;

use hermes_mcp_client::ToolDefinition;
use hermes_tool_registry::{Entry, hashed_name, portable_name};
use serde::{Deserialize, Serialize};

use crate::app::App;

const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Record {
    version: u64,
    names: Vec<String>,
}

/// Keeps the names of a configured server's tools.
pub(crate) fn remember(app: &App, server: &str, tools: &[ToolDefinition]) {
    if app.config.server(server).is_some() {
        remember_new(app, server, tools);
    }
}

/// The same, for a server that is being added.
pub(crate) fn remember_new(app: &App, server: &str, tools: &[ToolDefinition]) {
    // Completion is not worth an error.
    let _ = write(app, "server", server, tools.iter().map(ToolDefinition::name).collect());
}

/// Keeps the names under which the registry lists tools.
pub(crate) fn remember_listed(app: &App, entries: &[Entry]) {
    let mut toolsets = std::collections::BTreeMap::<_, Vec<_>>::new();
    for entry in entries.iter().filter(|entry| entry.toolset().starts_with("mcp_")) {
        toolsets.entry(entry.toolset()).or_default().push(entry.name());
    }
    for (toolset, names) in toolsets {
        let _ = write(app, "toolset", toolset, names);
    }
}

pub(super) fn read(app: &App, kind: &str, name: &str) -> Option<Vec<String>> {
    let record: Record =
        serde_json::from_slice(&std::fs::read(file(app, kind, name)).ok()?).ok()?;
    (record.version == FORMAT).then_some(record.names)
}

fn write(app: &App, kind: &str, name: &str, names: Vec<&str>) -> io::Result<()> {
    if read(app, kind, name).is_some_and(|known| known == names) {
        return Ok(());
    }
    let record = Record { version: FORMAT, names: names.into_iter().map(String::from).collect() };
    hermes_os::files::write_atomically(&file(app, kind, name), &serde_json::to_vec(&record)?)
}

fn folder(app: &App) -> PathBuf {
    app.config.state_dir().join("completions")
}

fn file(app: &App, kind: &str, name: &str) -> PathBuf {
    folder(app).join(hashed_name(&portable_name(name), &format!("{kind} {name}")) + ".json")
}
