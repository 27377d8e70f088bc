//! `hermes-tools browser …`: each verb builds the arguments of its tool and prints the result.

mod doctor;
mod sessions;
mod setup;
mod state;
mod verbs;

use std::sync::Arc;

use hermes_browser_cli_bridge::Persist;
use hermes_tool_registry::{ErrorKind, ToolError, ToolOutput};

pub(crate) use self::doctor::checks;
pub(crate) use self::setup::setup;
use self::verbs::Verb;
use crate::app::{App, usage};
use crate::output::{Outcome, text_of};

#[derive(Debug, clap::Args)]
pub(crate) struct Command {
    #[command(subcommand)]
    verb: Verb,
    /// The browser session [default: $HERMES_TOOLS_SESSION, or "default"]
    #[arg(long, global = true, value_name = "NAME")]
    session: Option<String>,
    /// Keep the logins of a session that this command opens
    #[arg(long, global = true)]
    persist: bool,
}

impl Command {
    /// Whether it only closes sessions, which works whatever the configuration says.
    pub(crate) fn is_cleanup(&self) -> bool {
        matches!(self.verb, Verb::Close { .. })
    }

    pub(crate) async fn run(self, app: &Arc<App>) -> Outcome {
        let browser = if self.is_cleanup() {
            app.toolbox.browser_for_upkeep()
        } else {
            app.toolbox.browser()?
        };
        let session = app.session(self.session.as_deref());
        let mut context = app.context().with_session(session);
        if self.persist {
            context = context.with_extension(Persist);
        }
        let (mut verb, mut copy_to) = (self.verb, None);
        let tool = match &mut verb {
            Verb::Sessions => return sessions::list(app, browser).await,
            Verb::Close { all: true } => return sessions::close_all(app, browser).await,
            Verb::Close { all: false } => return sessions::close(app, browser, session).await,
            Verb::State { transfer, file } => {
                let session = browser.session_for(&context);
                return state::run(app, session, *transfer, file.clone()).await;
            }
            Verb::Navigate { snapshot, .. } => {
                // Plain output shows no snapshot, and one of a large page takes seconds.
                *snapshot = app.flags.json;
                "navigate"
            }
            Verb::Type { text, stdin, from_env, .. } => {
                if *stdin || from_env.is_some() {
                    (*text, *stdin) = (Some(secret_text(app, from_env.as_deref()).await?), true);
                }
                "type"
            }
            Verb::Screenshot { file, .. } => {
                copy_to = file.as_ref().map(|file| ("screenshot_path", app.path(file)));
                "screenshot"
            }
            Verb::Pdf { file, .. } => {
                copy_to = Some(("pdf_path", app.path(file)));
                "screenshot"
            }
            Verb::Snapshot { .. } => "snapshot",
            Verb::Find { .. } => "find",
            Verb::Read { .. } => "read",
            Verb::Click { .. } => "click",
            Verb::Fill { .. } => "fill",
            Verb::Select { .. } => "select",
            Verb::Press { .. } => "press",
            Verb::Hover(_) => "hover",
            Verb::Drag { .. } => "drag",
            Verb::Scroll { .. } => "scroll",
            Verb::Upload { .. } => "upload",
            Verb::Wait { .. } => "wait",
            Verb::Dialog { .. } => "dialog",
            Verb::Back {} | Verb::Forward { .. } | Verb::Reload { .. } => "back",
            Verb::Tabs { .. } | Verb::Resize { .. } => "tabs",
            Verb::Console { .. } => "console",
            Verb::Requests { .. } => "requests",
            Verb::Images {} => "get_images",
            Verb::Vision { .. } => "vision",
        };
        let arguments = serde_json::to_value(&verb).and_then(serde_json::from_value);
        let arguments = arguments.map_err(|cause| usage(cause.to_string()))?;
        let mut output =
            app.toolbox.call_unchecked(&format!("browser_{tool}"), arguments, &context).await?;
        if let Some((key, file)) = copy_to {
            output = saved_as(app, &output, key, &file)?;
        }
        let attachments = app.toolbox.attachments();
        if app.flags.json {
            app.console.print_json(&output.to_json(attachments));
        } else if matches!(verb, Verb::Read { .. })
            && output.to_json(attachments)["is_value"] == true
        {
            app.console.print_value(&output.to_text(attachments));
        } else {
            app.console.print(&output.to_text(attachments));
        }
        Ok(crate::output::Exit::Success)
    }
}

/// Text that should not be on the command line: a variable's value, or else stdin.
async fn secret_text(app: &App, variable: Option<&str>) -> Result<String, ToolError> {
    if let Some(name) = variable {
        let value = app.config.var(name).map(String::from);
        return value.ok_or_else(|| usage(format!("the variable {name} is not set")));
    }
    let text = app.read_stdin().await?;
    // `echo` ends a single line with a line end that nobody means. A file's last one is part of it.
    let line = text.strip_suffix("\r\n").or(text.strip_suffix('\n'));
    Ok(line.filter(|line| !line.contains('\n')).unwrap_or(&text).into())
}

/// Moves the picture or the PDF whose path is under `key` to the user's file. The tool takes no path, since models call it too.
fn saved_as(
    app: &App,
    output: &ToolOutput,
    key: &str,
    file: &std::path::Path,
) -> Result<ToolOutput, ToolError> {
    let mut fields = output.to_json(app.toolbox.attachments());
    let (taken, wanted) = (text_of(&fields[key]), file.to_string_lossy());
    std::fs::copy(&taken, file).map_err(|cause| {
        ToolError::new(ErrorKind::Failed, format!("cannot write {wanted}: {cause}"))
            .with_hint(format!("it is at {taken}"))
    })?;
    let _ = std::fs::remove_file(&taken);
    fields[key] = (*wanted).into();
    Ok(ToolOutput::report(
        output.to_text(app.toolbox.attachments()).replacen(&taken, &wanted, 1),
        fields,
    ))
}
