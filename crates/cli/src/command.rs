//! From the words of a command line to an exit code.

use std::path::PathBuf;
use std::sync::Arc;

use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, Parser};
use hermes_mcp_client::Pool;
use hermes_redact::Redactor;
use hermes_tool_registry::{Cancellation, ErrorKind, ToolError};
use tokio::runtime::Handle;

use crate::app::{App, Invocation};
use crate::flags::Flags;
use crate::output::{Exit, Outcome, report};
use crate::{browser, completions, daemon, doctor, log, mcp, run, serve, tools, trace};

const EXAMPLES: &str = "\
Examples:
  hermes-tools tools list --format openai
  hermes-tools browser snapshot https://example.com
  hermes-tools mcp call files read_text_file path=/tmp/notes.txt";

const SKILL_HEADER: &str = "\
---
name: hermes-tools
description: Drive a real browser and call the user's MCP servers from the shell. Use it to read, fill in or click through web pages, to scrape tables, and to find and call MCP tools.
---

";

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
    /// Run one sandboxed script over the browser and all tools
    Run(run::Command),
    /// Offer the browser and all servers as one MCP server
    Serve(serve::Command),
    /// Print the calls that `serve` has recorded
    Log(log::Command),
    /// Keep servers warm between commands
    #[command(subcommand, after_help = "Example:\n  hermes-tools daemon start")]
    Daemon(daemon::Command),
    /// Print one page that teaches an agent this command line
    #[command(
        after_help = "Examples:\n  hermes-tools guide >> AGENTS.md\n  hermes-tools guide --skill > ~/.claude/skills/hermes-tools/SKILL.md"
    )]
    Guide {
        /// Print it as a SKILL.md
        #[arg(long)]
        skill: bool,
    },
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
    /// Write a man page for each command into a folder
    #[command(name = "__man", hide = true)]
    Man { folder: PathBuf },
}

impl CommandLine {
    /// Whether a running daemon should take this command.
    pub(crate) fn suits_daemon(&self) -> bool {
        !self.flags.no_daemon
            && (self.needs_daemon()
                || matches!(self.command, Command::Tools(_) | Command::Mcp(_) | Command::Run(_)))
            && !matches!(self.command, Command::Mcp(mcp::Command::Manage(_)))
    }

    /// Whether a daemon is to be started for it.
    pub(crate) fn needs_daemon(&self) -> bool {
        !self.flags.no_daemon && matches!(&self.command, Command::Serve(serve) if serve.shared)
    }

    async fn run(
        self,
        mut invocation: Invocation,
        pool: Arc<Pool>,
        cancellation: Cancellation,
    ) -> Outcome {
        let Self { command, flags } = self;
        invocation.ends_with_script =
            matches!(command, Command::Run(_)) && invocation.remote_pid.is_none();
        // Loaded only where it is needed, so that a broken configuration stops no other command.
        let load = |flags| App::new(flags, invocation.clone(), pool.clone(), cancellation.clone());
        let app = || load(flags.clone()).map(Arc::new);
        match command {
            Command::Tools(command) => command.run(&app()?).await,
            Command::Browser(command) if command.is_cleanup() => {
                command.run(&App::for_cleanup(flags, invocation, pool, cancellation)?.into()).await
            }
            Command::Browser(command) => command.run(&app()?).await,
            Command::Mcp(command) => command.run(&app()?).await,
            Command::Run(command) => command.run(&*app()?).await,
            Command::Serve(command) => command.run(&app()?).await,
            Command::Log(command) => command.run(&flags, &invocation, &cancellation).await,
            Command::Daemon(command) => {
                command.run(&flags, &invocation, &cancellation, run_for_caller).await
            }
            Command::Guide { skill } => {
                let guide =
                    [if skill { SKILL_HEADER } else { "" }, include_str!("guide.md")].concat();
                match flags.json {
                    true => invocation.console.print_json(&serde_json::json!({"guide": guide})),
                    false => invocation.console.print(&guide),
                }
                Ok(Exit::Success)
            }
            Command::Redact => crate::redact::run(&*app()?).await,
            Command::Doctor => doctor::run(load(flags.clone()), &flags, &invocation).await,
            Command::Completions { shell } => completions::script(shell, &flags, &invocation),
            Command::Complete { words } => completions::complete(
                CommandLine::command(),
                &words,
                flags.clone(),
                &invocation,
                load,
            ),
            Command::Man { folder } => {
                let command = CommandLine::command().disable_help_subcommand(true);
                clap_mangen::generate_to(command, folder).map(|()| Exit::Success).map_err(|cause| {
                    ToolError::new(ErrorKind::Failed, format!("cannot write the pages: {cause}"))
                })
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
            _ => report(&usage_error(&error), wants_json, console),
        }
    })
}

/// Recasts clap's error as our message and hint. It may repeat a word that is a credential.
fn usage_error(error: &clap::Error) -> ToolError {
    let redactor = Redactor::new();
    let one_line =
        |text: &str| redactor.redact(text).split_whitespace().collect::<Vec<_>>().join(" ");
    let message = match error.kind() {
        clap::error::ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            "a command is missing".into()
        }
        // clap gives its message only rendered, as the first paragraph.
        _ => one_line(
            error
                .to_string()
                .split("\n\n")
                .next()
                .unwrap_or_default()
                .trim_start_matches("error: "),
        ),
    };
    ToolError::new(ErrorKind::Usage, message).with_hint(one_line(&usage_hint(error)))
}

fn usage_hint(error: &clap::Error) -> String {
    let mut tips = Vec::new();
    for (kind, value) in error.context() {
        let what = match (kind, value) {
            (ContextKind::SuggestedSubcommand, _) => "subcommand",
            (ContextKind::SuggestedArg, _) => "argument",
            (ContextKind::SuggestedValue, _) => "value",
            (ContextKind::Suggested, ContextValue::StyledStrs(advice)) => {
                tips.extend(advice.iter().map(ToString::to_string));
                continue;
            }
            _ => continue,
        };
        tips.push(match value {
            ContextValue::Strings(names) if names.len() > 1 => {
                format!("some similar {what}s exist: '{}'", names.join("', '"))
            }
            name => format!("a similar {what} exists: '{name}'"),
        });
    }
    if !tips.is_empty() {
        return tips.join("; ");
    }
    match error.get(ContextKind::Usage) {
        Some(usage) => format!("usage: {}", usage.to_string().trim_start_matches("Usage: ")),
        None => "see --help".into(),
    }
}

/// Parses and runs a caller's command on a thread of the daemon's runtime, which it blocks.
fn run_for_caller(invocation: Invocation, pool: Arc<Pool>, cancellation: Cancellation) -> u8 {
    match parse(&invocation) {
        Ok(line) => Handle::current().block_on(run(line, invocation, pool, cancellation)),
        Err(code) => code,
    }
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
    let tracing = line.flags.trace.then(|| trace::start(&console));
    let outcome = tokio::select! {
        biased;
        outcome = line.run(invocation, pool, cancellation.clone()) => outcome,
        never = console.show_events() => match never {},
    };
    drop(tracing);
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
        (Ok(Exit::Success), Ok(())) => 0,
        (Ok(Exit::Failure), Ok(())) => 1,
    };
    console.close(timeout, &cancellation).await;
    code
}
