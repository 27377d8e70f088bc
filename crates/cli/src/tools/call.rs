//! `tools call`, and the result shape that `tools batch` shares.

use hermes_browser_cli_bridge::Persist;
use hermes_tool_registry::{Arguments, CallContext, Entry, ErrorKind, ToolError};
use serde_json::Value;

use crate::app::App;
use crate::arguments::ArgumentWords;
use crate::compose::Toolbox;
use crate::mcp::as_data;
use crate::output::{Done, Outcome, text_of};
use crate::questions::AnswerFlags;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// The browser session [default: $HERMES_TOOLS_SESSION, or "default"]
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    /// Keep the logins of a browser session that a call opens
    #[arg(long)]
    persist: bool,
    /// What you are trying to do, for tools that summarise
    #[arg(long, value_name = "TEXT")]
    task: Option<String>,
    /// Save a longer result to a file, and give its start and the path
    #[arg(long, value_name = "N")]
    max_result_chars: Option<usize>,
    #[command(flatten)]
    answers: AnswerFlags,
}

impl Options {
    pub(super) fn session<'a>(&'a self, app: &'a App) -> &'a str {
        app.session(self.session.as_deref())
    }

    pub(super) fn context(&self, app: &App, session: &str) -> CallContext {
        let mut context = self.answers.context(app).with_session(session);
        if self.persist {
            context = context.with_extension(Persist);
        }
        self.task.as_deref().into_iter().fold(context, CallContext::with_task)
    }

    /// Calls the tool, and gives what a model is given. A tool's own failure is an error here.
    pub(super) async fn dispatch(
        &self,
        app: &App,
        toolbox: &Toolbox,
        entry: &Entry,
        arguments: Arguments,
        check: bool,
        context: &CallContext,
    ) -> Result<Value, ToolError> {
        let output = match check {
            true => toolbox.registry.call_checked(entry.name(), arguments, context).await?,
            false => toolbox.registry.call(entry.name(), arguments, context).await?,
        };
        let mut shape = output.to_json(&app.attachments);
        if output.is_error() {
            let error = ToolError::new(ErrorKind::Failed, text_of(&shape["error"]));
            return Err(shape
                .get_mut("structuredContent")
                .into_iter()
                .fold(error, |error, value| error.with_detail("structuredContent", value.take())));
        }
        drop(output);
        let mut shape = as_data(app, shape);
        if let Some(limit) = self.max_result_chars
            && let Err(error) = app.attachments.spill(&mut shape, limit)
        {
            // The call has run, so its result must not be lost.
            app.console.warn(&format!("cannot save the long result, so here it is whole: {error}"));
        }
        Ok(shape)
    }
}

pub(super) async fn call(
    app: &App,
    toolbox: &Toolbox,
    name: &str,
    words: &ArgumentWords,
    options: &Options,
) -> Outcome {
    let untyped = words.read(app).await?;
    let context = options.context(app, options.session(app));
    let entry = toolbox.find(name, &context).await?;
    let arguments = untyped.typed_by(entry.spec().parameters());
    app.console.print_json(
        &options.dispatch(app, toolbox, &entry, arguments, !words.no_check, &context).await?,
    );
    Ok(Done::Well)
}
