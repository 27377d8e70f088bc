//! From the words of a command line to an exit code.

use std::sync::Arc;

use clap::Parser;
use hermes_mcp_client::Pool;
use hermes_redact::Redactor;
use hermes_tool_registry::{Cancellation, ErrorKind, ToolError};

use crate::app::{App, Invocation};
use crate::flags::Flags;
use crate::output::{Done, Outcome, report};
use crate::{browser, mcp, tools};

const EXAMPLES: &str = "\
Examples:
  hermes-tools tools list --format openai
  hermes-tools browser snapshot https://example.com
  hermes-tools mcp call files read_text_file path=/tmp/notes.txt";

/// A real browser and any MCP server, for agents and scripts
#[derive(Debug, Parser)]
#[command(name = "hermes-tools", bin_name = "hermes-tools", version, after_help = EXAMPLES, args_override_self = true)]
pub(crate) struct CommandLine {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) flags: Flags,
}

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// The browser's tools and all servers' tools as one list
    #[command(subcommand, after_help = "Example:\n  hermes-tools tools search read a file")]
    Tools(tools::Command),
    /// Drive a real browser
    #[command(after_help = "Example:\n  hermes-tools browser snapshot https://example.com")]
    Browser(browser::Command),
    /// Talk to one MCP server
    #[command(
        subcommand,
        after_help = "Example:\n  hermes-tools mcp call files list_directory path=/tmp"
    )]
    Mcp(mcp::Command),
    /// Install what the browser needs
    #[command(after_help = "Example:\n  hermes-tools setup")]
    Setup,
}

impl Command {
    async fn run(self, app: &Arc<App>) -> Outcome {
        match self {
            Self::Tools(command) => command.run(app).await,
            Self::Browser(command) => command.run(app).await,
            Self::Setup => browser::setup(app).await,
            Self::Mcp(command) => command.run(app).await,
        }
    }
}

/// Parses the arguments, or prints help or the mistake and gives the exit code.
pub(crate) fn parse(invocation: &Invocation) -> Result<CommandLine, u8> {
    use clap::error::ErrorKind::{
        DisplayHelp, DisplayHelpOnMissingArgumentOrSubcommand, DisplayVersion,
    };
    let console = &invocation.console;
    CommandLine::try_parse_from(&invocation.words).map_err(|error| {
        let text = error.to_string();
        let wants_json =
            invocation.words.iter().take_while(|word| *word != "--").any(|word| word == "--json");
        match error.kind() {
            DisplayHelp | DisplayVersion => {
                console.print(text.trim_end());
                0
            }
            DisplayHelpOnMissingArgumentOrSubcommand if !wants_json => {
                console.note(text.trim_end());
                2
            }
            _ => report(&usage_error(&Redactor::new().redact(&text)), wants_json, console),
        }
    })
}

/// Recasts clap's paragraphs as our message and hint.
fn usage_error(text: &str) -> ToolError {
    let one_line = |paragraph: &str| paragraph.split_whitespace().collect::<Vec<_>>().join(" ");
    let paragraphs: Vec<_> = text.split("\n\n").map(one_line).collect();
    let find = |label: &str| paragraphs.iter().find_map(|paragraph| paragraph.strip_prefix(label));
    let usage = || find("Usage: ").map(|usage| format!("usage: {usage}"));
    let hint = find("tip: ").map(|tip| tip.replace(" tip: ", "; ")).or_else(usage);
    ToolError::new(ErrorKind::Usage, find("error: ").unwrap_or("a command is missing"))
        .with_hint(hint.unwrap_or_else(|| "see --help".into()))
}

/// Runs a command to its end, here or in the daemon, and gives the exit code.
pub(crate) async fn run(
    line: CommandLine,
    invocation: Invocation,
    pool: Arc<Pool>,
    cancellation: Cancellation,
) -> u8 {
    let (console, json) = (invocation.console.clone(), line.flags.json);
    console.set_quiet(line.flags.quiet);
    let work = async {
        line.command.run(&Arc::new(App::new(line.flags, invocation, pool, cancellation)?)).await
    };
    let outcome = tokio::select! {
        biased;
        outcome = work => outcome,
        never = console.show_events() => match never {},
    };
    console.finish();
    match (outcome, console.write_failure()) {
        (Err(error), _) => report(&error, json, &console),
        (Ok(_), Some(cause)) => report(
            &ToolError::new(ErrorKind::Failed, format!("cannot write the result: {cause}")),
            false,
            &console,
        ),
        (Ok(Done::Well), None) => 0,
        (Ok(Done::Badly), None) => 1,
    }
}
