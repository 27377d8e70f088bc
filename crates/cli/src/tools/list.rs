//! `tools list`, `search` and `show`

use std::collections::HashSet;

use hermes_tool_registry::{Dialect, Entry, ErrorKind, Parameter, ToolError};
use serde_json::{Value, json};

use crate::app::App;
use crate::hints;
use crate::output::{Exit, Outcome, summary, table};

#[derive(Debug, clap::Args)]
pub(crate) struct Listing {
    /// Only this toolset: browser, browser-extra, script, mcp_SERVER or all
    #[arg(long = "toolset", value_name = "NAME", default_value = "all", hide_default_value = true)]
    toolsets: Vec<String>,
    /// The form of the list
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Fail if a server is down, instead of warning
    #[arg(long)]
    strict: bool,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Openai,
    Anthropic,
    Gemini,
    Mcp,
}

impl Listing {
    pub(super) async fn list(&self, app: &App) -> Outcome {
        let listing =
            app.unless_cancelled(app.toolbox.list(&self.toolsets(), &app.context())).await??;
        self.print(app, &self.entries(app, listing)?)
    }

    pub(super) async fn search(
        &self,
        app: &App,
        query: &str,
        limit: usize,
        refresh: bool,
    ) -> Outcome {
        let (toolsets, context) = (self.toolsets(), app.context());
        let listing =
            app.unless_cancelled(app.toolbox.list_known(&toolsets, refresh, &context)).await??;
        let entries = self.entries(app, listing)?;
        let names: HashSet<_> = entries.iter().map(Entry::name).collect();
        let mut found = app.toolbox.registry().search(query);
        found.retain(|entry| names.contains(entry.name()));
        found.truncate(limit);
        if found.is_empty() {
            app.console.warn("no tool matches");
        }
        self.print(app, &found)
    }

    fn toolsets(&self) -> Vec<&str> {
        self.toolsets.iter().map(String::as_str).collect()
    }

    fn entries(
        &self,
        app: &App,
        listing: hermes_toolbox::Listing,
    ) -> Result<Vec<Entry>, ToolError> {
        let (entries, failures) = (listing.tools, listing.failures);
        if let (true, [first, ..]) = (self.strict, &failures[..]) {
            let causes: Vec<_> = failures.iter().map(ToString::to_string).collect();
            let error = ToolError::new(ErrorKind::Connection, causes.join("; "));
            return Err(match hints::hint(first) {
                Some(hint) => error.with_hint(hint),
                None => error,
            });
        }
        for failure in failures {
            let hint =
                hints::hint(&failure).map(|hint| format!("\n  hint: {hint}")).unwrap_or_default();
            app.console.warn(&format!("{failure}{hint}"));
        }
        crate::completions::remember_listed(app, &entries);
        Ok(entries)
    }

    fn print(&self, app: &App, entries: &[Entry]) -> Outcome {
        let dialect = match self.format {
            Format::Openai => Some(Dialect::OpenAi),
            Format::Anthropic => Some(Dialect::Anthropic),
            Format::Gemini => Some(Dialect::Gemini),
            Format::Mcp => Some(Dialect::Mcp),
            Format::Text => None,
        };
        if let Some(most) =
            dialect.and_then(Dialect::max_tools).filter(|most| entries.len() > *most)
        {
            app.console.warn(&format!(
                "these are {} tools, and the vendor takes at most {most} in a request; choose some with --toolset",
                entries.len()
            ));
        }
        let row = |entry: &Entry| match entry.tool().availability() {
            Ok(()) => [entry.name().to_owned(), summary(entry.spec().description())],
            Err(reason) => [entry.name().to_owned(), format!("(unavailable: {reason})")],
        };
        match dialect {
            Some(dialect) => app.console.print_json(
                &entries.iter().map(|entry| entry.definition(dialect)).collect::<Vec<_>>(),
            ),
            None if app.flags.json => {
                app.console.print_json(&entries.iter().map(describe).collect::<Vec<_>>())
            }
            None => app.console.print(&table(entries.iter().map(row))),
        }
        Ok(Exit::Success)
    }
}

fn describe(entry: &Entry) -> Value {
    let spec = entry.spec();
    json!({"name": entry.name(), "toolset": entry.toolset(), "description": spec.description(), "parameters": spec.parameters().as_json()})
}

pub(super) async fn show(app: &App, name: &str) -> Outcome {
    let entry = app.find_tool(name, &app.context()).await?;
    let availability = entry.tool().availability();
    let mut description = describe(&entry);
    description["available"] = availability.is_ok().into();
    let mut heading = format!("toolset: {}", entry.toolset());
    if let Err(reason) = &availability {
        description["reason"] = reason.to_string().into();
        description["hint"] = hints::hint(reason).into();
        heading += &format!(
            "\nunavailable: {reason}{}",
            hints::hint(reason).map(|hint| format!(" ({hint})")).unwrap_or_default()
        );
    }
    let schema = entry.spec().parameters();
    let parameters = schema.outline().into_iter().map(|parameter| {
        let Parameter { path, kind, is_required, description, default, .. } = parameter;
        let default = default.map(|value| format!(" (default {value})")).unwrap_or_default();
        // The signature has the types of the outermost ones.
        let name = match path.contains('.') {
            true => format!("  {path}{}: {kind}", if is_required { "" } else { "?" }),
            false => format!("  {path}"),
        };
        [name, description + &default]
    });
    let text = format!(
        "{}\n{heading}\n\n{}\n\n{}",
        schema.signature(entry.name()),
        entry.spec().description().trim(),
        table(parameters)
    );
    app.print(description, |_| text.trim_end().to_owned())
}
