//! `hermes-tools tools …`

mod batch;
mod call;
mod list;

use std::sync::Arc;

use crate::app::App;
use crate::arguments::ArgumentWords;
use crate::output::Outcome;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// List the tools, or print their definitions for a model
    #[command(
        after_help = "Example:\n  hermes-tools tools list --toolset browser --format anthropic"
    )]
    List(list::Listing),
    /// Find tools by name, description and parameters
    #[command(after_help = "Example:\n  hermes-tools tools search read a file")]
    Search {
        /// What the tool should do
        #[arg(required = true)]
        words: Vec<String>,
        /// Show at most this many
        #[arg(long, value_name = "N", default_value_t = 10)]
        limit: usize,
        /// Start every server to fetch its catalogue, whatever is stored
        #[arg(long)]
        refresh: bool,
        #[command(flatten)]
        listing: list::Listing,
    },
    /// Show one tool with its parameters
    #[command(after_help = "Example:\n  hermes-tools tools show browser_click")]
    Show {
        /// The tool's name
        name: String,
    },
    /// Call a tool, and print the JSON that a model would be given
    #[command(
        after_help = "Example:\n  hermes-tools tools call mcp_files_read_text_file path=/tmp/notes.txt"
    )]
    Call {
        /// The tool's name
        name: String,
        #[command(flatten)]
        arguments: ArgumentWords,
        #[command(flatten)]
        options: call::Options,
    },
    /// Run the calls on stdin, one JSON object a line, and print one result a line
    #[command(
        after_help = "Example:\n  echo '{\"id\": 1, \"name\": \"browser_snapshot\", \"arguments\": {}}' | hermes-tools tools batch"
    )]
    Batch {
        /// Run this many calls at once
        #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
        jobs: u16,
        /// Send the arguments without checking them
        #[arg(long)]
        no_check: bool,
        #[command(flatten)]
        options: call::Options,
    },
}

impl Command {
    pub(crate) async fn run(self, app: &Arc<App>) -> Outcome {
        match self {
            Self::List(listing) => listing.list(app).await,
            Self::Search { words, limit, refresh, listing } => {
                listing.search(app, &words.join(" "), limit, refresh).await
            }
            Self::Show { name } => list::show(app, &name).await,
            Self::Call { name, arguments, options } => {
                call::call(app, &name, &arguments, &options).await
            }
            Self::Batch { jobs, no_check, options } => {
                batch::run(app, jobs.into(), !no_check, &options).await
            }
        }
    }
}
