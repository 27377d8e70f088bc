//! `tools call`, and the result shape that `tools batch` shares.

use hermes_tool_registry::{Arguments, CallContext, Entry, ErrorKind, JsonText, ToolError};
use hermes_toolbox::Persist;

use crate::app::App;
use crate::arguments::ArgumentWords;
use crate::output::{Exit, Outcome};
use crate::questions::ConsentFlags;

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
    pub(super) consent: ConsentFlags,
}

/// What a model is given for a call that ran.
pub(super) struct Reply {
    pub(super) json: JsonText,
    /// The tool says that it failed, and `json` is an error object.
    pub(super) is_error: bool,
}

impl Options {
    pub(super) fn session<'a>(&'a self, app: &'a App) -> &'a str {
        app.session(self.session.as_deref())
    }

    /// `context` with what these options say.
    pub(super) fn apply(&self, context: CallContext, session: &str) -> CallContext {
        let mut context = context.with_session(session);
        if self.persist {
            context = context.with_extension(Persist);
        }
        if let Some(task) = &self.task {
            context = context.with_task(task);
        }
        context
    }

    /// Calls the tool, and gives what a model is given.
    pub(super) async fn dispatch(
        &self,
        app: &App,
        entry: &Entry,
        arguments: Arguments,
        check: bool,
        context: &CallContext,
    ) -> Result<Reply, ToolError> {
        let output = match check {
            true => app.toolbox.call(entry.name(), arguments, context).await?,
            false => app.toolbox.call_unchecked(entry.name(), arguments, context).await?,
        };
        let (mut json, is_error) =
            (output.to_json_text(app.toolbox.attachments()), output.is_error());
        if let Some(limit) =
            self.max_result_chars.filter(|limit| !is_error && length(&json) > *limit)
        {
            match output.to_file(app.toolbox.attachments(), limit) {
                Ok(short) => json = short,
                // The call has run, so its result must not be lost.
                Err(error) => app
                    .console
                    .warn(&format!("cannot save the long result, so here it is whole: {error}")),
            }
        }
        Ok(Reply { json, is_error })
    }
}

/// The characters of a result: of its text, if that is all that it has.
fn length(result: &JsonText) -> usize {
    let is_alone = result.as_slice().members().count() == 1;
    let text = result.as_slice().get("result").text().filter(|_| is_alone);
    text.as_deref().unwrap_or(result.as_str()).chars().count()
}

pub(super) async fn call(
    app: &App,
    name: &str,
    words: &ArgumentWords,
    options: &Options,
) -> Outcome {
    let untyped = words.read(app).await?;
    let context = options.apply(options.consent.context(app), options.session(app));
    let entry = app.find_tool(name, &context).await?;
    let arguments = untyped.typed_by(entry.spec().parameters());
    let reply = options.dispatch(app, &entry, arguments, !words.no_check, &context).await?;
    if reply.is_error && !app.flags.json {
        let cause = reply.json.as_slice().get("error").text().unwrap_or_default();
        return Err(ToolError::new(ErrorKind::Failed, cause));
    }
    app.console.print_json_text(&reply.json);
    Ok(Exit::failed_if(reply.is_error))
}
