//! From the words of a command line to an exit code.

use std::sync::Arc;

use clap::Parser;
use hermes_mcp_client::Pool;
use hermes_redact::Redactor;
use hermes_tool_registry::{Cancellation, ErrorKind, ToolError};

use crate::app::{App, Invocation};
use crate::flags::Flags;
use crate::output::{Done, Outcome, report};
use crate::{browser, completions, daemon, doctor, mcp, serve, tools};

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

// Deferred, here and below: building the arguments of every command would cost each run a millisecond.
#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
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
    /// Offer the browser and all servers as one MCP server
    Serve(serve::Command),
    /// Keep servers warm between commands
    #[command(subcommand, after_help = "Example:\n  hermes-tools daemon start")]
    Daemon(daemon::Command),
    /// Print one page that teaches an agent this command line
    #[command(after_help = "Example:\n  hermes-tools guide >> AGENTS.md")]
    Guide,
    /// Copy stdin to stdout without its credentials
    #[command(after_help = "Example:\n  tail -f app.log | hermes-tools redact")]
    Redact,
    /// Install what the browser needs
    #[command(after_help = "Example:\n  hermes-tools setup")]
    Setup,
    /// Check the configuration, the browser, the models and every server
    #[command(after_help = "Example:\n  hermes-tools doctor")]
    Doctor,
    /// Print the completion script for a shell
    #[command(after_help = completions::EXAMPLES)]
    Completions {
        /// The shell to complete in
        shell: completions::Shell,
    },
    #[command(name = "__complete", hide = true)]
    Complete { words: Vec<String> },
}

impl CommandLine {
    /// Whether a running daemon should take this command.
    pub(crate) fn suits_daemon(&self) -> bool {
        !self.flags.no_daemon
            && matches!(self.command, Command::Tools(_) | Command::Mcp(_))
            && !matches!(self.command, Command::Mcp(mcp::Command::Manage(_)))
    }

    async fn run(
        self,
        invocation: Invocation,
        pool: Arc<Pool>,
        cancellation: Cancellation,
    ) -> Outcome {
        let Self { command, flags } = self;
        // Loaded only where it is needed, so that a broken configuration stops no other command.
        let load = |flags| App::new(flags, invocation.clone(), pool.clone(), cancellation.clone());
        let app = || load(flags.clone()).map(Arc::new);
        match command {
            Command::Tools(command) => command.run(&app()?).await,
            Command::Browser(command) => command.run(&app()?).await,
            Command::Mcp(command) => command.run(&app()?).await,
            Command::Serve(command) => command.run(&app()?).await,
            Command::Daemon(command) => command.run(&flags, &invocation, &cancellation).await,
            Command::Guide => {
                let guide = include_str!("guide.md");
                match flags.json {
                    true => invocation.console.print_json(&serde_json::json!({"guide": guide})),
                    false => invocation.console.print(guide),
                }
                Ok(Done::Well)
            }
            Command::Redact => crate::redact::run(&*app()?).await,
            Command::Doctor => doctor::run(load(flags.clone()), &flags, &invocation).await,
            Command::Completions { shell } => completions::script(shell, &flags, &invocation),
            Command::Complete { words } => {
                completions::complete(&words, flags.clone(), &invocation, load)
            }
            Command::Setup => browser::setup(&*app()?).await,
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
    let (console, json, timeout) =
        (invocation.console.clone(), line.flags.json, line.flags.timeout);
    console.set_quiet(line.flags.quiet);
    console.start_queueing();
    let outcome = tokio::select! {
        biased;
        outcome = line.run(invocation, pool, cancellation.clone()) => outcome,
        never = console.show_events() => match never {},
    };
    console.finish();
    let written =
        console.flush(timeout, &cancellation).await.and_then(|()| match console.write_failure() {
            Some(cause) => {
                Err(ToolError::new(ErrorKind::Failed, format!("cannot write the result: {cause}")))
            }
            None => Ok(()),
        });
    let code = match (outcome, written) {
        (Err(error), _) => report(&error, json && !console.is_unread(), &console),
        (Ok(_), Err(error)) => report(&error, false, &console),
        (Ok(Done::Well), Ok(())) => 0,
        (Ok(Done::Badly), Ok(())) => 1,
    };
    console.close(timeout, &cancellation).await;
    code
}
