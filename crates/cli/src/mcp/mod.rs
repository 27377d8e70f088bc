//! `hermes-tools mcp …`

mod call;
mod content;
mod inspect;
mod list;
mod results;
mod watch;

use std::sync::Arc;

use crate::app::App;
use crate::arguments::ArgumentWords;
use crate::output::Outcome;
use crate::questions::{AnswerFlags, ConsentFlags, key_and_value};
use crate::server_words::ServerWords;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Connect to the configured servers and show how each fares
    #[command(after_help = "Example:\n  hermes-tools mcp list --json")]
    List {
        /// Show the configuration without starting anything
        #[arg(long)]
        no_connect: bool,
    },
    /// List a server's tools
    #[command(after_help = "Example:\n  hermes-tools mcp tools https://mcp.example.com/mcp")]
    Tools(ServerWords),
    /// Call one of a server's tools
    #[command(
        after_help = "Example:\n  hermes-tools mcp call 'stdio:npx -y @modelcontextprotocol/server-everything' get-sum a=40 b=2"
    )]
    Call {
        #[command(flatten)]
        server: ServerWords,
        /// The server's own name for the tool
        tool: String,
        #[command(flatten)]
        arguments: ArgumentWords,
        #[command(flatten)]
        consent: ConsentFlags,
    },
    /// List a server's resources and resource templates
    #[command(after_help = "Example:\n  hermes-tools mcp resources docs")]
    Resources(ServerWords),
    /// Read a resource
    #[command(after_help = "Example:\n  hermes-tools mcp read docs file:///guide.md")]
    Read {
        #[command(flatten)]
        server: ServerWords,
        /// The resource's URI
        uri: String,
        #[command(flatten)]
        answers: AnswerFlags,
    },
    /// List a server's prompts
    #[command(after_help = "Example:\n  hermes-tools mcp prompts docs")]
    Prompts(ServerWords),
    /// Fill in a prompt
    #[command(after_help = "Example:\n  hermes-tools mcp prompt docs review code@=main.rs")]
    Prompt {
        #[command(flatten)]
        server: ServerWords,
        /// The prompt's name
        name: String,
        #[command(flatten)]
        arguments: ArgumentWords,
        #[command(flatten)]
        answers: AnswerFlags,
    },
    /// Show a server's version, capabilities and instructions
    #[command(after_help = "Example:\n  hermes-tools mcp info docs")]
    Info(ServerWords),
    /// Ask for the values of a prompt's or a resource template's argument
    #[command(after_help = "Example:\n  hermes-tools mcp complete docs review language=py")]
    Complete {
        #[command(flatten)]
        server: ServerWords,
        /// A prompt's name, or a resource template
        #[arg(value_name = "PROMPT|TEMPLATE")]
        subject: String,
        /// The argument to complete, with the start of its value
        #[arg(value_name = "NAME[=START]")]
        argument: String,
        /// The arguments that are known already
        #[arg(value_name = "NAME=VALUE", value_parser = key_and_value)]
        others: Vec<(String, String)>,
    },
    /// Print a line whenever a resource changes
    #[command(after_help = "Example:\n  hermes-tools mcp watch docs file:///guide.md --read")]
    Watch(watch::Watch),
    /// Find what other clients would trip over in a server, and exit 1 if there is any
    #[command(after_help = "Example:\n  hermes-tools mcp check 'stdio:python server.py'")]
    Check(ServerWords),
    #[command(flatten)]
    Manage(crate::manage::Command),
}

impl Command {
    pub(crate) async fn run(self, app: &Arc<App>) -> Outcome {
        match self {
            Self::List { no_connect } => list::servers(app, !no_connect).await,
            Self::Info(server) => inspect::info(app, &server.client(app)?).await,
            Self::Check(server) => inspect::check(app, &server.client(app)?).await,
            Self::Complete { server, subject, argument, others } => {
                inspect::complete(app, &server.client(app)?, &subject, &argument, others).await
            }
            Self::Watch(watch) => watch.run(app).await,
            Self::Manage(command) => command.run(app).await,
            Self::Tools(server) => call::tools(app, &server.client(app)?).await,
            Self::Call { server, tool, arguments, consent } => {
                call::call(app, &server.client(app)?, &tool, &arguments, &consent).await
            }
            Self::Resources(server) => content::resources(app, &server.client(app)?).await,
            Self::Read { server, uri, answers } => {
                content::read(app, &server.client(app)?, &uri, &answers).await
            }
            Self::Prompts(server) => content::prompts(app, &server.client(app)?).await,
            Self::Prompt { server, name, arguments, answers } => {
                content::prompt(app, &server.client(app)?, &name, &arguments, &answers).await
            }
        }
    }
}
