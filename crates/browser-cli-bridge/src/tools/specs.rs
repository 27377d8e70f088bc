//! What models read about the tools.

use hermes_tool_registry::ToolSpec;
use serde_json::{Map, Value, json};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Action {
    Navigate,
    Snapshot,
    Click,
    Type,
    Scroll,
    Back,
    Press,
    Images,
    Vision,
    Console,
    Find,
    Select,
    Hover,
    Upload,
    Wait,
    Dialog,
    Tabs,
    Screenshot,
}

/// A parameter's name, type and description. A name that ends in `*` is required.
type Parameter = (&'static str, &'static str, &'static str);

const REF: Parameter = ("ref*", "string", "The element's ref from a snapshot, such as @e4");
const FORCE: Parameter = ("force", "boolean", "Act even if the element's text has changed");
const ANNOTATE: Parameter =
    ("annotate", "boolean", "Number the controls in the picture; [7] stands for @e7");

fn tool(
    action: Action,
    name: &str,
    description: &str,
    parameters: &[Parameter],
) -> (Action, ToolSpec) {
    let property = |&(name, kind, description): &Parameter| {
        let mut schema = json!({"type": kind, "description": description});
        match (name, kind) {
            (_, "array") => schema["items"] = json!({"type": "string"}),
            (_, "integer") => schema["minimum"] = 0.into(),
            ("action*", _) => schema["enum"] = json!(["accept", "dismiss"]),
            _ => {}
        }
        (name.trim_end_matches('*').to_owned(), schema)
    };
    let properties: Map<_, _> = parameters.iter().map(property).collect();
    let required: Value =
        parameters.iter().filter_map(|(name, ..)| name.strip_suffix('*')).collect();
    let schema = json!({"type": "object", "properties": properties, "required": required});
    let only_reads = matches!(
        action,
        Action::Images | Action::Vision | Action::Find | Action::Wait | Action::Screenshot
    );
    let hints = json!({"readOnlyHint": only_reads, "openWorldHint": true});
    (
        action,
        ToolSpec::new(format!("browser_{name}"), description, schema)
            .with_metadata("annotations", hints),
    )
}

pub(super) fn basic() -> Vec<(Action, ToolSpec)> {
    vec![
        tool(
            Action::Navigate,
            "navigate",
            "Open a URL in the browser. Gives the final address, the title, the HTTP status and a snapshot.",
            &[
                ("url*", "string", "An http or https address"),
                ("snapshot", "boolean", "Whether to include a snapshot (default true)"),
            ],
        ),
        tool(
            Action::Snapshot,
            "snapshot",
            "Read the current web page as text. Controls carry refs such as @e4, and links read \
             [text](@e7); pass a ref to the other browser tools. A long page comes in pages.",
            &[
                ("url", "string", "Open this address first"),
                ("full", "boolean", "Text as well as controls, which is the default"),
                ("interactive", "boolean", "Only the controls"),
                ("diff", "boolean", "Only what changed since the last snapshot"),
                ("budget", "integer", "Tokens a page (default 8000; 0 for everything at once)"),
                ("page", "integer", "A later page of the last snapshot"),
                (
                    "task",
                    "string",
                    "What you are trying to do; a long page may be condensed for it",
                ),
            ],
        ),
        tool(
            Action::Click,
            "click",
            "Click an element of the web page. Reports what changed, with new refs, and any navigation, dialog, new tab or download.",
            &[REF, FORCE],
        ),
        tool(
            Action::Type,
            "type",
            "Type into a field of the web page, replacing its content. Give dates as 2031-03-14 and times as 17:45.",
            &[
                REF,
                ("text*", "string", "The new content; empty to clear the field"),
                (
                    "secret",
                    "boolean",
                    "Keep the text out of all later results, as is done for passwords",
                ),
                (
                    "force",
                    "boolean",
                    "Act even if the element's text has changed, or replace a [partial] value",
                ),
            ],
        ),
        tool(
            Action::Scroll,
            "scroll",
            "Scroll the web page up, down, or to an element. Snapshots cover the whole page without it.",
            &[
                ("direction", "string", "up or down"),
                ("ref", "string", "An element to bring into view, in place of a direction"),
                FORCE,
            ],
        ),
        tool(Action::Back, "back", "Go back to the previous web page.", &[]),
        tool(
            Action::Press,
            "press",
            "Press a key in the browser, for instance Enter to send a form.",
            &[("key*", "string", "Such as Enter, Tab, Escape, ArrowDown or Control+a")],
        ),
        tool(
            Action::Images,
            "get_images",
            "List the images on the web page, with address, alternative text and size.",
            &[],
        ),
        tool(
            Action::Vision,
            "vision",
            "Ask a vision model a question about a screenshot of the web page. Also gives the picture's path.",
            &[("question*", "string", "What you want to know about how the page looks"), ANNOTATE],
        ),
        tool(
            Action::Console,
            "console",
            "Read the browser's console log, uncaught errors and failed requests, or run JavaScript in the web page.",
            &[
                ("expression", "string", "JavaScript to run instead; its last value is returned"),
                ("clear", "boolean", "Empty the log after reading it"),
            ],
        ),
    ]
}

pub(super) fn extra() -> Vec<(Action, ToolSpec)> {
    vec![
        tool(
            Action::Find,
            "find",
            "Search the web page for text. Gives the matching lines with their refs and their place.",
            &[("text*", "string", "The text to look for, in any case")],
        ),
        tool(
            Action::Select,
            "select",
            "Choose options in a drop-down list of the web page.",
            &[REF, ("values*", "array", "The labels or values of the options"), FORCE],
        ),
        tool(
            Action::Hover,
            "hover",
            "Move the pointer over an element of the web page, to open a menu or a tooltip.",
            &[REF, FORCE],
        ),
        tool(
            Action::Upload,
            "upload",
            "Upload files through a file input of the web page, or a button that opens a file chooser.",
            &[REF, ("files*", "array", "The paths of the files"), FORCE],
        ),
        tool(
            Action::Wait,
            "wait",
            "Wait until the web page shows some text.",
            &[("text*", "string", "The text to wait for, in any case")],
        ),
        tool(
            Action::Dialog,
            "dialog",
            "Answer the confirm or prompt dialog that is open in the browser.",
            &[
                ("action*", "string", "What to answer"),
                ("prompt_text", "string", "The text for a prompt"),
            ],
        ),
        tool(
            Action::Tabs,
            "tabs",
            "List the browser's tabs, or switch to one.",
            &[("id", "string", "The tab to switch to, such as t2")],
        ),
        tool(
            Action::Screenshot,
            "screenshot",
            "Take a picture of the web page.",
            &[("full", "boolean", "The whole page, not only what is in the window"), ANNOTATE],
        ),
    ]
}
