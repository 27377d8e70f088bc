//! `mcp import`

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hermes_config::{Change, Draft, Program};
use hermes_tool_registry::{ErrorKind, ToolError};
use serde::Serialize;

use super::edit;
use crate::app::{App, usage};
use crate::hints::config_error;
use crate::output::{Outcome, table};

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
    /// Take only this server; may be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Take every server, even if the program's own switches cannot be read
    #[arg(long, conflicts_with = "only")]
    all: bool,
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
    pub(super) async fn run(self, app: &App) -> Outcome {
        let files = match (&self.file, self.from) {
            (Some(file), _) => vec![app.path(file)],
            (None, Some(program)) => program.files(&app.config),
            (None, None) => return list(app),
        };
        let (mut drafts, mut left_out) = (Vec::<Draft>::new(), Vec::new());
        let mut unread = None;
        for file in &files {
            let found = app.config.import(file, self.from).map_err(|error| config_error(&error))?;
            left_out.extend(found.notes);
            unread = unread.or(found.unread_switches);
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
            let source = files.first().map(|file| file.display().to_string());
            let source = source
                .or(self.from.map(|program| format!("the usual files of {}", program.name())));
            let message = format!("there is no server to import in {}", source.unwrap_or_default());
            return Err(ToolError::new(ErrorKind::NotFound, message).with_hint(
                "`hermes-tools mcp import` lists what there is; a project's file must be named",
            ));
        }
        self.choose(app, &mut drafts, unread)?;
        let (saved, dry_run, force) = (drafts.clone(), self.dry_run, self.force);
        let changes = edit::in_background(app, move |config| match dry_run {
            true => config.plan_servers(&saved, force),
            false => config.add_servers(&saved, force),
        });
        let rows = drafts.iter().zip(changes.await?);
        let report = Report {
            success: true,
            dry_run,
            path: app.config.path().display().to_string(),
            servers: rows.map(|(draft, change)| self.row(app, draft, change)).collect(),
            notes: left_out.iter().map(|note| app.console.redacted(note)).collect(),
        };
        app.print(report, |report| report.to_text())
    }

    /// An import must not switch on what the user had switched off.
    fn choose(
        &self,
        app: &App,
        drafts: &mut Vec<Draft>,
        unread: Option<PathBuf>,
    ) -> Result<(), ToolError> {
        let names: Vec<_> = drafts.iter().map(|draft| draft.name().to_owned()).collect();
        if let Some(name) = self.only.iter().find(|name| !names.contains(name)) {
            let error = ToolError::new(
                ErrorKind::NotFound,
                format!("there is no server '{name}' to import"),
            );
            return Err(error.with_hint(format!("there are: {}", names.join(", "))));
        }
        drafts.retain(|draft| {
            self.only.is_empty() || self.only.iter().any(|name| name == draft.name())
        });
        let Some(path) = unread.filter(|_| !self.all && self.only.is_empty()) else {
            return Ok(());
        };
        let message = format!(
            "servers or tools may be switched off in {}, which cannot be read here",
            path.display()
        );
        if self.dry_run {
            app.console.warn(&message);
            return Ok(());
        }
        Err(usage(message).with_hint(format!(
            "choose with --only NAME or --all, and put tools that were off into tools.exclude; there are: {}",
            names.join(", ")
        )))
    }

    fn row(&self, app: &App, draft: &Draft, change: Change) -> Row {
        let mut notes = draft.notes().to_vec();
        notes.extend(app.config.preview(draft).config().err().map(|error| error.to_string()));
        if change == Change::Conflict {
            notes = vec!["another server has this name; --force replaces it".into()];
        }
        let would_write = self.dry_run && matches!(change, Change::Added | Change::Replaced);
        Row {
            name: app.console.redacted(draft.name()),
            action: edit::action(change),
            notes: notes.iter().map(|note| app.console.redacted(note)).collect(),
            yaml: would_write.then(|| app.console.redacted(&draft.to_yaml())),
        }
    }
}

#[derive(Serialize)]
struct Report {
    success: bool,
    dry_run: bool,
    path: String,
    servers: Vec<Row>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Row {
    name: String,
    action: &'static str,
    notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    yaml: Option<String>,
}

impl Report {
    fn to_text(&self) -> String {
        let mut text = String::new();
        for row in &self.servers {
            let would = if self.dry_run { "would be " } else { "" };
            text += &format!("{}: {would}{}\n", row.name, row.action);
            let yaml = row.yaml.as_deref().unwrap_or_default();
            text.extend(yaml.lines().skip(1).map(|line| format!("  {line}\n")));
            text.extend(row.notes.iter().map(|note| format!("  note: {note}\n")));
        }
        text
    }
}

/// A file of another program that has servers.
#[derive(Serialize)]
struct Source {
    from: &'static str,
    path: String,
    servers: Vec<Named>,
}

#[derive(Serialize)]
struct Named {
    name: String,
}

/// Only the user's own files: one in the current folder could be anybody's.
fn list(app: &App) -> Outcome {
    let mut sources = Vec::new();
    for &program in Program::ALL {
        for file in program.files(&app.config) {
            match app.config.import(&file, Some(program)) {
                Ok(found) if found.servers.is_empty() => {}
                Ok(found) => sources.push(Source {
                    from: program.name(),
                    path: file.to_string_lossy().into_owned(),
                    servers: found
                        .servers
                        .iter()
                        .map(|draft| Named { name: draft.name().into() })
                        .collect(),
                }),
                Err(error) => app.console.warn(&error.to_string()),
            }
        }
    }
    let line = |source: Source| {
        let names: Vec<_> = source.servers.into_iter().map(|server| server.name).collect();
        [source.from.into(), source.path, names.join(", ")]
    };
    app.print(sources, |sources| match sources.is_empty() {
        true => {
            "No other program has MCP servers here. To import a project's file, name it.".into()
        }
        false => {
            table(sources.into_iter().map(line))
                + "\nTo take one: hermes-tools mcp import --from NAME"
        }
    })
}
