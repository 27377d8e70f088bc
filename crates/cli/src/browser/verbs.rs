//! The words of `hermes-tools browser …`.

use std::path::PathBuf;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Verb {
    /// Open a URL
    #[command(after_help = "Example:\n  hermes-tools browser navigate https://example.com")]
    Navigate {
        /// An http or https address
        url: String,
    },
    /// Print the page as text, with a ref for each control
    #[command(
        after_help = "Example:\n  hermes-tools browser snapshot https://example.com --interactive"
    )]
    Snapshot {
        /// Open this address first
        url: Option<String>,
        /// Only the controls
        #[arg(short, long)]
        interactive: bool,
        /// Tokens a page; 0 for everything [default: 8000]
        #[arg(long, value_name = "TOKENS")]
        budget: Option<usize>,
        /// A later page of the last snapshot
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
        page: Option<u32>,
        /// Only what changed since the last snapshot
        #[arg(long)]
        diff: bool,
        /// Have a model condense a long page for this task
        #[arg(long, value_name = "TEXT")]
        task: Option<String>,
    },
    /// Print the lines that hold some text
    #[command(after_help = "Example:\n  hermes-tools browser find \"add to cart\"")]
    Find {
        /// The text, in any case
        text: String,
    },
    /// Click an element
    #[command(after_help = "Example:\n  hermes-tools browser click @e4")]
    Click {
        /// A ref from a snapshot
        #[arg(value_name = "REF")]
        target: String,
        #[command(flatten)]
        force: Force,
    },
    /// Replace the content of a field
    #[command(after_help = "Example:\n  hermes-tools browser type @e2 \"green tea\"")]
    Type {
        /// A ref from a snapshot
        #[arg(value_name = "REF")]
        target: String,
        /// The new content; a date is 2031-03-14
        #[arg(allow_negative_numbers = true, required_unless_present_any = ["stdin", "from_env"])]
        text: Option<String>,
        /// Read the text from stdin, and never print it
        #[arg(long, conflicts_with_all = ["text", "from_env"])]
        stdin: bool,
        /// Read the text from a variable, and never print it
        #[arg(long, value_name = "VARIABLE", conflicts_with = "text")]
        from_env: Option<String>,
        #[command(flatten)]
        force: Force,
    },
    /// Choose options in a drop-down list
    #[command(after_help = "Example:\n  hermes-tools browser select @e6 Norway")]
    Select {
        /// A ref from a snapshot
        #[arg(value_name = "REF")]
        target: String,
        /// The options' labels or values
        #[arg(required = true, value_name = "VALUE", allow_negative_numbers = true)]
        values: Vec<String>,
        #[command(flatten)]
        force: Force,
    },
    /// Press a key
    #[command(after_help = "Example:\n  hermes-tools browser press Enter")]
    Press {
        /// Such as Enter, Tab, Escape, ArrowDown or Control+a
        key: String,
    },
    /// Move the pointer over an element
    #[command(after_help = "Example:\n  hermes-tools browser hover @e4")]
    Hover {
        /// A ref from a snapshot
        #[arg(value_name = "REF")]
        target: String,
        #[command(flatten)]
        force: Force,
    },
    /// Scroll up, down, or to an element
    #[command(after_help = "Example:\n  hermes-tools browser scroll down")]
    Scroll {
        /// The direction, or a ref
        #[arg(value_name = "up|down|REF")]
        to: String,
        #[command(flatten)]
        force: Force,
    },
    /// Give files to a file input, or to a button that asks for some
    #[command(after_help = "Example:\n  hermes-tools browser upload @e9 report.pdf")]
    Upload {
        /// A ref from a snapshot
        #[arg(value_name = "REF")]
        target: String,
        /// The files
        #[arg(required = true, value_name = "FILE")]
        files: Vec<String>,
        #[command(flatten)]
        force: Force,
    },
    /// Wait until the page shows some text
    #[command(after_help = "Example:\n  hermes-tools browser wait \"Order placed\" --timeout 10s")]
    Wait {
        /// The text, in any case
        text: String,
    },
    /// Answer a confirm or prompt dialog
    #[command(after_help = "Example:\n  hermes-tools browser dialog accept")]
    Dialog {
        /// OK or Cancel
        answer: Answer,
        /// The text for a prompt
        #[arg(allow_negative_numbers = true)]
        text: Option<String>,
    },
    /// Go back one page
    #[command(after_help = "Example:\n  hermes-tools browser back")]
    Back,
    /// List the tabs, or switch to one
    #[command(after_help = "Example:\n  hermes-tools browser tabs t1")]
    Tabs {
        /// The tab to switch to
        id: Option<String>,
    },
    /// Print the console's log, or run JavaScript
    #[command(after_help = "Example:\n  hermes-tools browser console document.title")]
    Console {
        /// JavaScript whose last value is printed
        expression: Option<String>,
        /// Empty the log after printing it
        #[arg(long, conflicts_with = "expression")]
        clear: bool,
    },
    /// List the page's images
    #[command(after_help = "Example:\n  hermes-tools browser images")]
    Images,
    /// Save a picture of the page
    #[command(after_help = "Example:\n  hermes-tools browser screenshot page.png --full")]
    Screenshot {
        /// Where to save the PNG [default: in the state folder]
        file: Option<PathBuf>,
        /// The whole page, not only the window
        #[arg(long)]
        full: bool,
        /// Number the controls by their refs
        #[arg(long)]
        annotate: bool,
    },
    /// Ask a model about a picture of the page
    #[command(
        after_help = "Example:\n  hermes-tools browser vision \"Which plan is highlighted?\""
    )]
    Vision {
        /// What you want to know
        question: String,
        /// Number the controls by their refs
        #[arg(long)]
        annotate: bool,
    },
    /// List the open sessions
    #[command(after_help = "Example:\n  hermes-tools browser sessions")]
    Sessions,
    /// End a session and its browser
    #[command(after_help = "Example:\n  hermes-tools browser close --all")]
    Close {
        /// Every session
        #[arg(long)]
        all: bool,
    },
}

#[derive(Debug, clap::Args)]
pub(super) struct Force {
    /// Act on the element even if its text has changed; replace a value marked as partial
    #[arg(long)]
    pub(super) force: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Answer {
    Accept,
    Dismiss,
}
