//! `hermes-tools browser …`: each verb builds the arguments of its tool and prints the result.

mod doctor;
mod sessions;
mod setup;
mod verbs;

use std::sync::Arc;

use hermes_browser_cli_bridge::Persist;
use hermes_tool_registry::{ErrorKind, ToolError, ToolOutput};
use serde_json::{Value, json};

pub(crate) use self::doctor::checks;
pub(crate) use self::setup::setup;
use self::verbs::{Answer, Force, Verb};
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
    pub(crate) async fn run(self, app: &Arc<App>) -> Outcome {
        let (browser, session) = (app.toolbox.browser()?, app.session(self.session.as_deref()));
        let mut copy_to = None;
        let (tool, arguments) = match self.verb {
            Verb::Sessions => return sessions::list(app, browser).await,
            Verb::Close { all: true } => return sessions::close_all(app, browser).await,
            Verb::Close { all: false } => return sessions::close(app, browser, session).await,
            // Plain output shows no snapshot, and one of a large page takes seconds.
            Verb::Navigate { url } => ("navigate", json!({"url": url, "snapshot": app.flags.json})),
            Verb::Snapshot { url, interactive, budget, page, diff, task } => (
                "snapshot",
                json!({"url": url, "interactive": interactive, "budget": budget, "page": page, "diff": diff, "task": task}),
            ),
            Verb::Click { target, force: Force { force } } => {
                ("click", json!({"ref": target, "force": force}))
            }
            Verb::Hover { target, force: Force { force } } => {
                ("hover", json!({"ref": target, "force": force}))
            }
            Verb::Type { target, text, from_env, force: Force { force }, .. } => {
                let secret = text.is_none();
                let text = match text {
                    Some(text) => text,
                    None => secret_text(app, from_env.as_deref()).await?,
                };
                ("type", json!({"ref": target, "text": text, "secret": secret, "force": force}))
            }
            Verb::Scroll { to, force: Force { force } } => {
                ("scroll", json!({"direction": to, "force": force}))
            }
            Verb::Back => ("back", json!({})),
            Verb::Press { key } => ("press", json!({"key": key})),
            Verb::Images => ("get_images", json!({})),
            Verb::Vision { question, annotate } => {
                ("vision", json!({"question": question, "annotate": annotate}))
            }
            Verb::Console { expression, clear } => {
                ("console", json!({"expression": expression, "clear": clear}))
            }
            Verb::Find { text } => ("find", json!({"text": text})),
            Verb::Select { target, values, force: Force { force } } => {
                ("select", json!({"ref": target, "values": values, "force": force}))
            }
            Verb::Upload { target, files, force: Force { force } } => {
                ("upload", json!({"ref": target, "files": files, "force": force}))
            }
            Verb::Wait { text } => ("wait", json!({"text": text})),
            Verb::Dialog { answer, text } => {
                let action = if answer == Answer::Accept { "accept" } else { "dismiss" };
                ("dialog", json!({"action": action, "prompt_text": text}))
            }
            Verb::Tabs { id } => ("tabs", json!({"id": id})),
            Verb::Screenshot { file, full, annotate } => {
                copy_to = file.map(|file| app.path(file));
                ("screenshot", json!({"full": full, "annotate": annotate}))
            }
        };

        let mut context = app.context().with_session(session);
        if self.persist {
            context = context.with_extension(Persist);
        }
        let arguments =
            if let Value::Object(fields) = arguments { fields } else { Default::default() };
        let mut output =
            app.toolbox.call_unchecked(&format!("browser_{tool}"), arguments, &context).await?;
        if let Some(file) = copy_to {
            output = saved_as(app, &output, &file)?;
        }
        if app.flags.json {
            app.console.print_json(&output.to_json(app.toolbox.attachments()));
        } else {
            app.console.print(&output.to_text(app.toolbox.attachments()));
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
    // `echo` and editors end the text with a line end that nobody means.
    Ok(text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(&text).into())
}

/// Moves a screenshot to the user's file. The tool takes no path, since models call it too.
fn saved_as(
    app: &App,
    output: &ToolOutput,
    file: &std::path::Path,
) -> Result<ToolOutput, ToolError> {
    let mut fields = output.to_json(app.toolbox.attachments());
    let (taken, wanted) = (text_of(&fields["screenshot_path"]), file.to_string_lossy());
    std::fs::copy(&taken, file).map_err(|cause| {
        ToolError::new(ErrorKind::Failed, format!("cannot write {wanted}: {cause}"))
            .with_hint(format!("the screenshot is at {taken}"))
    })?;
    let _ = std::fs::remove_file(&taken);
    fields["screenshot_path"] = (*wanted).into();
    Ok(ToolOutput::report(
        output.to_text(app.toolbox.attachments()).replacen(&taken, &wanted, 1),
        fields,
    ))
}
