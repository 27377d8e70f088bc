//! Reads the part of a server's entry that restricts it. What cannot be honoured stops the server.

use super::endpoint::Endpoint;
use super::entry::ServerConfig;
use super::options::ToolFilter;
use crate::Section;
use crate::node::{Node, same_key};
use crate::section::parse_flag;

const TOOLS_KEYS: [&str; 4] = ["include", "exclude", "resources", "prompts"];
/// Keys that restrict a server, here or in another program, in lower case and without separators.
const RESTRICTING: &str = "tools include exclude trust trusted untrusted enabled disabled
    includetools excludetools enabledtools disabledtools allowedtools blockedtools deniedtools
    disallowedtools defaulttoolsapprovalmode sandbox sandboxenabled";

/// Whether `key` is one that restricts a server, or is one typo away from such a key.
pub(crate) fn is_restricting(key: &str) -> bool {
    let letters = key.replace(['_', '-', ' '], "").to_lowercase();
    RESTRICTING.split_whitespace().any(|name| strsim::osa_distance(name, &letters) <= 1)
}

/// A guard that is misspelt, or indented wrongly, must not leave the server unguarded.
pub(super) fn refuse_unknown(entry: &Section<'_>, known: &str) {
    for (key, _) in entry.node.entries().iter().filter(|(_, value)| !value.is_null()) {
        if is_restricting(key) && !known.split_whitespace().any(|name| same_key(name, key)) {
            entry.invalid(
                key,
                "is not a known setting, and seems meant to restrict the server",
                "write enabled or trust, or put include and exclude under tools",
            );
        }
    }
}

pub(super) fn read(entry: &Section<'_>, server: &mut ServerConfig, warnings: &mut Vec<String>) {
    server.trusted = is_trusted(entry, warnings);
    server.tools = read_filter(entry);
    read_single_tools(entry, server);
    server.parallel_calls = entry.flag("supports_parallel_tool_calls") != Some(false);
    if matches!(server.endpoint, Endpoint::Stdio(_)) {
        let limit = |key| {
            let time = entry.seconds(key).or_else(|| entry.section("lifecycle").seconds(key));
            time.filter(|time| !time.is_zero())
        };
        (server.idle_timeout, server.max_lifetime) =
            (limit("idle_timeout_seconds"), limit("max_lifetime_seconds"));
    }
    if entry.flag("sandbox_enabled").unwrap_or_else(|| entry.has("sandbox")) {
        let key = entry.spelling(&["sandbox_enabled", "sandbox"]);
        entry.invalid(
            key,
            "asks for a sandbox, and there is none here",
            "remove it to run the server with your own rights",
        );
    }
}

fn is_trusted(entry: &Section<'_>, warnings: &mut Vec<String>) -> bool {
    let is_trusted = match entry.text("trust").map(|word| word.to_ascii_lowercase()).as_deref() {
        // A blank, as from an empty variable, is no word that we know either.
        None => !entry.has("trust"),
        Some("full") => true,
        Some("untrusted") => false,
        // Gemini CLI's is a switch.
        Some(word) => parse_flag(word).unwrap_or_else(|| {
            warnings.push(format!(
                "{} is neither full nor untrusted, so it counts as untrusted",
                entry.name_of("trust")
            ));
            false
        }),
    };
    is_trusted
        && !entry.text("default_tools_approval_mode").is_some_and(|mode| asks_for_approval(&mode))
}

/// Whether one of Codex's approval modes puts calls to the user.
pub(crate) fn asks_for_approval(mode: &str) -> bool {
    !["auto", "approve"].iter().any(|free| free.eq_ignore_ascii_case(mode))
}

fn read_filter(entry: &Section<'_>) -> ToolFilter {
    let tools = entry.section("tools");
    let own = match tools.node {
        Node::Map(_) => tools.list("include"),
        _ => entry.list("tools").filter(|names| names != &["*"]),
    };
    let mut includes =
        [own, entry.list("include_tools"), entry.list("enabled_tools")].into_iter().flatten();
    let include = includes.next();
    if includes.next().is_some() {
        entry.invalid(
            "tools",
            "has more than one list of the tools to include",
            "keep only tools.include",
        );
    }
    let excludes =
        [tools.list("exclude"), entry.list("exclude_tools"), entry.list("disabled_tools")];
    ToolFilter {
        include,
        exclude: excludes.into_iter().flatten().flatten().collect(),
        resources: tools.flag("resources") != Some(false),
        prompts: tools.flag("prompts") != Some(false),
    }
}

/// Other programs switch one tool off under its name, or ask before it runs.
fn read_single_tools(entry: &Section<'_>, server: &mut ServerConfig) {
    let tools = entry.section("tools");
    let is_ours = |key: &str| TOOLS_KEYS.iter().any(|ours| same_key(ours, key));
    for (name, node) in
        tools.node.entries().iter().filter(|(key, node)| !is_ours(key) && !node.is_null())
    {
        let tool = tools.child(name, node);
        let is_on = match node {
            Node::Map(_) => Some(tool.flag("enabled") != Some(false)),
            _ => node.as_text().and_then(parse_flag),
        };
        match is_on {
            Some(true) => {}
            Some(false) => server.tools.exclude.push(name.clone()),
            None => tools.invalid(
                name,
                "is not a known setting, and may be meant to leave tools out",
                "write include, exclude, resources or prompts",
            ),
        }
        server.trusted &= !tool.text("approval_mode").is_some_and(|mode| asks_for_approval(&mode));
    }
}
