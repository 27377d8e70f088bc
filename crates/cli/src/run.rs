//! `hermes-tools run`

use hermes_tool_registry::{JsonSlice, JsonText};
use hermes_toolbox::{Persist, Script};

use crate::app::{App, usage};
use crate::arguments::{self, read_file};
use crate::output::{Exit, Outcome};
use crate::questions::ConsentFlags;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  hermes-tools run export.js month=2031-03
  hermes-tools run -e 'await page.goto(args.url); return page.read(\"table\", \"json\")' url=https://example.com")]
pub(crate) struct Command {
    /// The script's file, or - for stdin; then its args as key=value, key:=JSON or key@=FILE
    #[arg(value_name = "FILE|ARG", required_unless_present = "code")]
    words: Vec<String>,
    /// The script itself, in place of a file
    #[arg(short = 'e', long = "eval", value_name = "CODE", allow_hyphen_values = true)]
    code: Option<String>,
    /// The browser session [default: $HERMES_TOOLS_SESSION, or "default"]
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    /// Keep the logins of a browser session that the script opens
    #[arg(long)]
    persist: bool,
    #[command(flatten)]
    consent: ConsentFlags,
}

impl Command {
    pub(crate) async fn run(self, app: &App) -> Outcome {
        let (source, words) = match (self.code, self.words.split_first()) {
            (Some(code), _) => (code, &self.words[..]),
            (None, Some((file, words))) => (read_file(app, file).await?, words),
            (None, None) => return Err(usage("give a file, or the script with -e")),
        };
        let args = arguments::read_words(app, words).await?.untyped();
        let console = app.console.clone();
        let script = Script::new(source).with_args(args).with_log(move |entry| console.note(entry));
        let mut context =
            self.consent.context(app).with_session(app.session(self.session.as_deref()));
        if self.persist {
            context = context.with_extension(Persist);
        }
        let output = app.toolbox.run_script(script, &context).await?;
        let output = output.map_err(|failure| failure.to_error_without_log())?;
        match &output.value {
            value if app.flags.json => {
                let value = value.as_ref().map_or(JsonSlice::NULL, JsonText::as_slice);
                let logs = JsonText::from(app.console.redacted_json(output.logs.clone().into()));
                let fields =
                    [("success", JsonSlice::TRUE), ("result", value), ("logs", logs.as_slice())];
                app.console.print_json_text(&JsonText::object(fields));
            }
            Some(value) => match value.as_slice().text() {
                Some(text) => app.console.print(&text),
                None => app.console.print_json_text(value),
            },
            None => {}
        }
        Ok(Exit::Success)
    }
}
