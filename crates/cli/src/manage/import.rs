//! `mcp import`

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hermes_config::{Change, Draft, Program};
use hermes_tool_registry::{ErrorKind, ToolError};
use serde_json::{Value, json};

use crate::app::App;
use crate::hints::config_error;
use crate::output::{Outcome, table, text_of};

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  hermes-tools mcp import\n  hermes-tools mcp import --from cursor --dry-run\n  hermes-tools mcp import .vscode/mcp.json"
)]
pub(crate) struct Import {
    /// Another program's file. With neither this nor --from, list what there is
    file: Option<PathBuf>,
    /// claude-desktop, claude-code, cursor, vscode, windsurf, codex, gemini, opencode, zed or copilot
    #[arg(long, value_name = "NAME", ignore_case = true, hide_possible_values = true, value_parser = programs())]
    from: Option<Program>,
    /// Show what would be saved, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Replace servers of the same name
    #[arg(long)]
    force: bool,
}

fn programs() -> impl TypedValueParser<Value = Program> {
    PossibleValuesParser::new(Program::ALL.iter().map(|program| program.name()))
        .try_map(|name| Program::named(&name).ok_or("no such program"))
}

impl Import {
    pub(super) fn run(self, app: &App) -> Outcome {
        let files = match (&self.file, self.from) {
            (Some(file), _) => vec![app.path(file)],
            (None, Some(program)) => program.files(&app.config),
            (None, None) => return list(app),
        };
        let (mut drafts, mut left_out) = (Vec::<Draft>::new(), Vec::new());
        for file in &files {
            let found = app.config.import(file, self.from).map_err(|error| config_error(&error))?;
            left_out.extend(found.notes);
            for draft in found.servers {
                match drafts.iter().any(|earlier| earlier.name() == draft.name()) {
                    true => left_out.push(format!(
                        "a second '{}' in {} is left out",
                        draft.name(),
                        file.display()
                    )),
                    false => drafts.push(draft),
                }
            }
        }
        left_out.iter().for_each(|note| app.console.warn(note));
        if drafts.is_empty() {
            let place = files.first().map(|file| file.display().to_string());
            let place =
                place.or(self.from.map(|program| format!("the usual files of {}", program.name())));
            let message = format!("there is no server to import in {}", place.unwrap_or_default());
            return Err(ToolError::new(ErrorKind::NotFound, message).with_hint(
                "`hermes-tools mcp import` lists what there is; a project's file must be named",
            ));
        }
        let changes = match self.dry_run {
            true => app.config.plan_servers(&drafts, self.force),
            false => app.config.add_servers(&drafts, self.force),
        };
        let changes = changes.map_err(|error| config_error(&error))?;
        let rows: Vec<_> = drafts
            .iter()
            .zip(changes)
            .map(|(draft, change)| self.row(app, draft, change))
            .collect();
        let path = app.config.path().display().to_string();
        let report = json!({"success": true, "dry_run": self.dry_run, "path": path, "servers": rows, "notes": left_out});
        app.print(app.console.redacted_json(report), |report| self.plain(&report))
    }

    fn row(&self, app: &App, draft: &Draft, change: Change) -> Value {
        let mut notes = draft.notes().to_vec();
        notes.extend(app.config.preview(draft).config().err().map(|error| error.to_string()));
        if change == Change::Conflict {
            notes = vec!["another server has this name; --force replaces it".into()];
        }
        let mut row =
            json!({"name": draft.name(), "action": super::action(change), "notes": notes});
        if self.dry_run && matches!(change, Change::Added | Change::Replaced) {
            row["yaml"] = draft.to_yaml().into();
        }
        row
    }

    fn plain(&self, report: &Value) -> String {
        let mut text = String::new();
        for row in report["servers"].as_array().into_iter().flatten() {
            let mood = if self.dry_run { "would be " } else { "" };
            text += &format!("{}: {mood}{}\n", text_of(&row["name"]), text_of(&row["action"]));
            text.extend(text_of(&row["yaml"]).lines().skip(1).map(|line| format!("  {line}\n")));
            let notes = row["notes"].as_array().into_iter().flatten();
            text.extend(notes.map(|note| format!("  note: {}\n", text_of(note))));
        }
        text
    }
}

/// Only the user's own files: one in the current folder could be anybody's.
fn list(app: &App) -> Outcome {
    let mut rows = Vec::new();
    for &program in Program::ALL {
        for file in program.files(&app.config) {
            match app.config.import(&file, Some(program)) {
                Ok(found) if found.servers.is_empty() => {}
                Ok(found) => {
                    let names: Vec<_> =
                        found.servers.iter().map(|draft| json!({"name": draft.name()})).collect();
                    rows.push(json!({"from": program.name(), "path": file.to_string_lossy(), "servers": names}));
                }
                Err(error) => app.console.warn(&error.to_string()),
            }
        }
    }
    let line = |row: &Value| {
        let servers = row["servers"].as_array().into_iter().flatten();
        let names: Vec<_> = servers.map(|server| text_of(&server["name"])).collect();
        [text_of(&row["from"]), text_of(&row["path"]), names.join(", ")]
    };
    app.print(rows.clone().into(), |_| match rows.is_empty() {
        true => {
            "No other program has MCP servers here. To import a project's file, name it.".into()
        }
        false => {
            table(rows.iter().map(line)) + "\nTo take one: hermes-tools mcp import --from NAME"
        }
    })
}
