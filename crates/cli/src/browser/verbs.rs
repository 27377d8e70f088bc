//! The words of `hermes-tools browser …`. A verb's fields serialise as the arguments of its tool.

use std::path::PathBuf;

use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};

use super::state::Transfer;

#[derive(Debug, clap::Subcommand, Serialize)]
#[command(defer = true)]
#[serde(untagged)]
pub(super) enum Verb {
    /// Open a URL
    #[command(after_help = "Example:\n  hermes-tools browser navigate https://example.com")]
    Navigate {
        /// An http or https address
        url: String,
        #[arg(skip)]
        snapshot: bool,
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
        /// Only this part of the page
        #[arg(long, value_name = "TARGET")]
        r#in: Option<String>,
        /// With the addresses of links
        #[arg(long)]
        urls: bool,
        /// With x, y, width and height of each ref
        #[arg(long)]
        boxes: bool,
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
    /// Print the bare content of an article, a field, an editor or a table
    #[command(after_help = "Example:\n  hermes-tools browser read css=table --format csv")]
    Read {
        /// What to read [default: the page]
        #[serde(rename = "ref")]
        target: Option<String>,
        /// In json, a table is a list of objects
        #[arg(long, value_parser = ["text", "json", "csv", "html"], default_value = "text")]
        format: String,
        /// Give what there is of content that is only partly rendered
        #[arg(long)]
        force: bool,
    },
    /// Click an element
    #[command(after_help = "Example:\n  hermes-tools browser click 'text=Sign Up'")]
    Click {
        #[command(flatten)]
        #[serde(flatten)]
        target: Target,
        /// The mouse button [default: left]
        #[arg(long, value_parser = ["left", "right", "middle"])]
        button: Option<String>,
        /// Click twice
        #[arg(long)]
        double: bool,
        /// Hold Shift, Control, Alt or Meta meanwhile, or several as in Control+Shift
        #[arg(long, value_name = "KEYS")]
        hold: Option<String>,
    },
    /// Replace the content of a field or an editor
    #[command(
        after_help = "Example:\n  hermes-tools browser type label=Search \"green tea\" --submit"
    )]
    Type {
        #[command(flatten)]
        #[serde(flatten)]
        target: Target,
        /// The new content; a date is 2031-03-14
        #[arg(allow_negative_numbers = true, required_unless_present_any = ["stdin", "from_env", "secret"])]
        text: Option<String>,
        /// Read the text from stdin; a single line is never printed
        #[arg(long, conflicts_with_all = ["text", "from_env"])]
        #[serde(rename = "hide")]
        stdin: bool,
        /// Read the text from a variable; a single line is never printed
        #[arg(long, value_name = "VARIABLE", conflicts_with = "text")]
        #[serde(skip)]
        from_env: Option<String>,
        /// Type this entry of browser.secrets, if the field is on one of its hosts
        #[arg(long, value_name = "NAME", conflicts_with_all = ["text", "stdin", "from_env"])]
        secret: Option<String>,
        /// Type at the caret, and keep the content
        #[arg(long)]
        insert: bool,
        /// Key by key, however long the text
        #[arg(long)]
        keys: bool,
        /// Then press Enter
        #[arg(long)]
        submit: bool,
    },
    /// Fill in a form: text, lists, checkboxes, radio buttons, sliders and dates
    #[command(
        after_help = "Example:\n  hermes-tools browser fill label=Name Ann label=Size Large label=Milk true"
    )]
    Fill {
        /// Each field's target, and then its value
        #[arg(required = true, value_name = "TARGET VALUE", allow_negative_numbers = true)]
        #[serde(serialize_with = "in_pairs")]
        fields: Vec<String>,
        /// Act on each element even if its text has changed; replace a value marked as partial
        #[arg(long)]
        force: bool,
    },
    /// Choose options in a drop-down list
    #[command(after_help = "Example:\n  hermes-tools browser select @e6 Norway")]
    Select {
        #[command(flatten)]
        #[serde(flatten)]
        target: Target,
        /// The options' labels or values
        #[arg(required = true, value_name = "VALUE", allow_negative_numbers = true)]
        values: Vec<String>,
    },
    /// Press a key
    #[command(after_help = "Example:\n  hermes-tools browser press Enter")]
    Press {
        /// Such as Enter, Tab, Escape, ArrowDown or Control+a
        key: String,
    },
    /// Move the pointer over an element
    #[command(after_help = "Example:\n  hermes-tools browser hover @e4")]
    Hover(Target),
    /// Drag an element to another, or draw or select between two points
    #[command(after_help = "Example:\n  hermes-tools browser drag text=Milk text=Basket")]
    Drag {
        /// The target to pick up
        from: String,
        /// The target to drop it on
        to: String,
        /// Act on the elements even if their text has changed
        #[arg(long)]
        force: bool,
    },
    /// Scroll the page or a part of it, or to an element
    #[command(after_help = "Example:\n  hermes-tools browser scroll down --in role=grid --by 2000")]
    Scroll {
        /// The direction, or a target
        #[arg(value_name = "up|down|left|right|TARGET")]
        direction: String,
        /// The pane, list or canvas to scroll
        #[arg(long, value_name = "TARGET")]
        r#in: Option<String>,
        /// How far [default: 500]
        #[arg(long, value_name = "PIXELS")]
        by: Option<u32>,
        /// Act on the element even if its text has changed
        #[arg(long)]
        force: bool,
    },
    /// Give files to a file input, or to a button that asks for some
    #[command(after_help = "Example:\n  hermes-tools browser upload @e9 report.pdf")]
    Upload {
        #[command(flatten)]
        #[serde(flatten)]
        target: Target,
        /// The files
        #[arg(required = true, value_name = "FILE")]
        files: Vec<String>,
    },
    /// Wait until the page shows some text, or is in another state
    #[command(after_help = "Example:\n  hermes-tools browser wait \"Order placed\" --timeout 10s")]
    Wait {
        /// The text, in any case
        #[arg(required_unless_present_any = ["gone", "url", "for", "idle"])]
        text: Option<String>,
        /// Until the page no longer shows this text
        #[arg(long, value_name = "TEXT")]
        gone: Option<String>,
        /// Until the address holds this, or matches it whole if it has a *
        #[arg(long, value_name = "PATTERN")]
        url: Option<String>,
        /// Until this element is there to see
        #[arg(long, value_name = "TARGET")]
        r#for: Option<String>,
        /// Until no request has been under way for half a second
        #[arg(long)]
        idle: bool,
    },
    /// Answer a confirm or prompt dialog
    #[command(after_help = "Example:\n  hermes-tools browser dialog accept")]
    Dialog {
        /// OK or Cancel
        #[arg(value_name = "ANSWER", value_parser = ["accept", "dismiss"])]
        action: String,
        /// The text for a prompt
        #[arg(value_name = "TEXT", allow_negative_numbers = true)]
        prompt_text: Option<String>,
    },
    /// Go back one page
    #[command(after_help = "Example:\n  hermes-tools browser back")]
    Back {},
    /// Go forward one page
    #[command(after_help = "Example:\n  hermes-tools browser forward")]
    Forward {
        #[arg(skip = "forward")]
        action: String,
    },
    /// Load the page again
    #[command(after_help = "Example:\n  hermes-tools browser reload")]
    Reload {
        #[arg(skip = "reload")]
        action: String,
        /// Even if that sends a form again
        #[arg(long)]
        force: bool,
    },
    /// List the tabs, or switch, open or close one
    #[command(after_help = "Example:\n  hermes-tools browser tabs t1")]
    Tabs {
        /// The tab to switch to
        #[arg(group = "change")]
        id: Option<String>,
        /// Open a tab
        #[arg(long, group = "change", value_name = "URL", num_args = 0..=1, default_missing_value = "about:blank")]
        new: Option<String>,
        /// Close a tab
        #[arg(long, group = "change", value_name = "ID")]
        close: Option<String>,
    },
    /// Set the size of the window
    #[command(after_help = "Example:\n  hermes-tools browser resize 390x844")]
    Resize {
        /// Width and height in pixels
        #[arg(value_name = "WxH")]
        size: String,
    },
    /// Print the console's log, or run JavaScript
    #[command(after_help = "Example:\n  hermes-tools browser console document.title")]
    Console {
        /// JavaScript whose last value is printed
        expression: Option<String>,
        /// Run it in this element's frame
        #[arg(long, value_name = "TARGET", requires = "expression")]
        r#in: Option<String>,
        /// Empty the log after printing it
        #[arg(long, conflicts_with = "expression")]
        clear: bool,
    },
    /// List the requests, or print one's headers and bodies
    #[command(after_help = "Example:\n  hermes-tools browser requests --failed")]
    Requests {
        /// A number from the list
        id: Option<u32>,
        /// Only those that failed
        #[arg(long, conflicts_with = "id")]
        failed: bool,
    },
    /// List the page's images
    #[command(after_help = "Example:\n  hermes-tools browser images")]
    Images {},
    /// Save a picture of the page
    #[command(after_help = "Example:\n  hermes-tools browser screenshot page.png --full")]
    Screenshot {
        /// Where to save the PNG [default: in the state folder]
        #[serde(skip)]
        file: Option<PathBuf>,
        /// The whole page, not only the window
        #[arg(long)]
        full: bool,
        /// Only this element
        #[arg(long, value_name = "TARGET", conflicts_with = "full")]
        r#in: Option<String>,
        /// Number the controls by their refs
        #[arg(long)]
        annotate: bool,
    },
    /// Save the page as it would be printed
    #[command(after_help = "Example:\n  hermes-tools browser pdf invoice.pdf")]
    Pdf {
        /// Where to save it
        #[serde(skip)]
        file: PathBuf,
        #[arg(skip = true)]
        pdf: bool,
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
    /// Save or load cookies and storage, in Playwright's format
    #[command(after_help = "Example:\n  hermes-tools browser state save login.json")]
    #[serde(skip)]
    State {
        /// Which way
        transfer: Transfer,
        /// The file, which only you can read once it is saved
        file: PathBuf,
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

#[derive(Debug, clap::Args, Serialize)]
pub(super) struct Target {
    /// A ref such as @e4, text=TEXT, label=TEXT, role=ROLE:NAME, css=SELECTOR, X,Y or @e4:X,Y
    #[serde(rename = "ref")]
    target: String,
    /// Act on the element even if its text has changed; replace a value marked as partial
    #[arg(long)]
    force: bool,
}

fn in_pairs<S: Serializer>(words: &[String], to: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Field<'a> {
        r#ref: &'a str,
        value: &'a str,
    }
    let (pairs, []) = words.as_chunks() else {
        return Err(serde::ser::Error::custom("each target needs a value after it"));
    };
    let mut fields = to.serialize_seq(Some(pairs.len()))?;
    for [target, value] in pairs {
        fields.serialize_element(&Field { r#ref: target, value })?;
    }
    fields.end()
}
