//! Reads server entries, in Hermes Agent's spelling and in those of other programs.

use url::Url;

use super::entry::{ServerConfig, ServerEntry};
use super::options::{Limits, Protocol, SamplingConfig};
use super::{read_endpoint, read_guards};
use crate::node::Node;
use crate::section::{parse_flag, parse_number};
use crate::{Error, Section};

/// Ours; then those that only Hermes Agent acts on; then other programs'.
const SERVER_KEYS: &str = "
    command args env cwd pass_env env_file url headers transport ssl_verify client_cert client_key
    auth oauth enabled timeout connect_timeout tools protocol roots limits elicitation sampling
    trust idle_timeout_seconds max_lifetime_seconds lifecycle supports_parallel_tool_calls

    keepalive_interval skip_preflight lazy

    type disabled arguments environment working_directory server_url http_url http_headers
    env_http_headers env_vars bearer_token_env_var startup_timeout_sec tool_timeout_sec
    include_tools exclude_tools enabled_tools disabled_tools name description required
    auto_approve always_allow default_tools_approval_mode sandbox sandbox_enabled";
const SAMPLING_KEYS: &str =
    "enabled model max_rpm timeout max_tokens_cap max_tool_rounds allowed_models log_level";

/// The keys under which the servers are, or else belong, as the file spells them.
pub(crate) fn container(root: &Node) -> Vec<String> {
    let look_up = |keys: &[&str]| {
        keys.iter().try_fold((Vec::new(), root), |(mut spelt, node), key| {
            let (name, node) = node.entry(key)?;
            spelt.push(name.clone());
            Some((spelt, node))
        })
    };
    let ours = look_up(&["mcp_servers"]);
    let theirs = [look_up(&["mcp", "servers"]), look_up(&["servers"])];
    let theirs = theirs.into_iter().flatten().find(|(_, node)| !node.entries().is_empty());
    let theirs = theirs.filter(|_| ours.as_ref().is_none_or(|(_, node)| node.is_null()));
    theirs.or(ours).map_or_else(|| vec!["mcp_servers".to_owned()], |(keys, _)| keys)
}

pub(crate) fn read_all(root: &Section<'_>, warnings: &mut Vec<String>) -> Vec<ServerEntry> {
    if root.context.vars.filled("HERMES_SAFE_MODE").and_then(parse_flag) == Some(true) {
        warnings.push("HERMES_SAFE_MODE is set, so no configured MCP server is used".into());
        return Vec::new();
    }
    let keys = container(root.node);
    let section =
        keys[1..].iter().fold(root.section(&keys[0]), |section, key| section.section(key));
    let mut named: Vec<(&str, &Node)> = Vec::new();
    let items = match section.node {
        Node::List(items) => items.as_slice(),
        node => std::slice::from_ref(node),
    };
    for item in items {
        match (item, item.get("name")) {
            (_, Some(Node::Scalar { text, .. })) if !text.is_empty() => named.push((text, item)),
            (Node::Map(entries), _) => {
                named.extend(entries.iter().map(|(name, node)| (name.as_str(), node)))
            }
            (Node::Scalar { text, .. }, _) if item.is_null() || text.is_empty() => {}
            _ => warnings
                .push("mcp_servers should hold a section for each server, under its name".into()),
        }
    }
    named
        .into_iter()
        .filter(|(_, node)| !node.is_null())
        .map(|(name, node)| read_entry(name, &section.child(name, node).apart()))
        .collect()
}

pub(crate) fn read_entry(name: &str, entry: &Section<'_>) -> ServerEntry {
    let mut warnings = entry.unknown_keys(SERVER_KEYS);
    read_guards::refuse_unknown(entry, SERVER_KEYS);
    let switch = [("enabled", false), ("disabled", true)]
        .into_iter()
        .find(|(key, off)| entry.flag(key) == Some(*off));
    let disabled_by = switch.map(|(key, _)| entry.name_of(key));
    let endpoint = read_endpoint::read(entry, &mut warnings);
    let config = endpoint.map(|endpoint| {
        let mut server = ServerConfig::new(name, endpoint);
        read_options(entry, &mut server, &mut warnings);
        server
    });
    // An unset variable is the cause of whatever else seems to be missing, and is reported first.
    let config = match (entry.problems().into_iter().next(), config) {
        (Some(problem), _) => Err(problem),
        (None, Some(server)) => Ok(server),
        (None, None) => Err(Error::Invalid {
            key: entry.name_of(""),
            reason: "has neither a command nor a url".into(),
            hint: "indent 'command: PROGRAM' or 'url: https://...' under the server's name".into(),
        }),
    };
    ServerEntry { name: name.to_owned(), disabled_by, warnings, config }
}

fn read_options(entry: &Section<'_>, server: &mut ServerConfig, warnings: &mut Vec<String>) {
    set(&mut server.timeout, entry.timeout(entry.spelling(&["timeout", "tool_timeout_sec"])));
    let connect_key = entry.spelling(&["connect_timeout", "startup_timeout_sec"]);
    server.connect_timeout = entry.timeout(connect_key);
    let protocols = "auto, legacy, modern, or a revision such as 2025-11-25";
    set(&mut server.protocol, entry.parsed("protocol", protocols, parse_protocol));
    server.roots = read_roots(entry);
    read_guards::read(entry, server, warnings);

    let limits = entry.section("limits");
    warnings.extend(limits.unknown_keys("max_message_bytes max_depth max_pages max_input_rounds"));
    let limit = |key, least| count(&limits, key, least).map(|value| value as usize);
    server.limits = Limits {
        max_message_bytes: limit("max_message_bytes", 1),
        max_depth: limit("max_depth", 1),
        max_pages: limit("max_pages", 1),
        max_input_rounds: limit("max_input_rounds", 0),
    };

    let elicitation = entry.section("elicitation");
    warnings.extend(elicitation.unknown_keys("enabled timeout"));
    set(&mut server.elicitation.enabled, switch(entry, "elicitation"));
    server.elicitation.timeout = elicitation.timeout("timeout");

    server.sampling = read_sampling(entry, warnings);
}

fn set<T>(setting: &mut T, value: Option<T>) {
    if let Some(value) = value {
        *setting = value;
    }
}

fn count(section: &Section<'_>, key: &str, least: u32) -> Option<u32> {
    section.parsed(key, &format!("a whole number, {least} or more"), |text| {
        parse_number(text).filter(|number| *number >= least.into()).map(|number| number as u32)
    })
}

/// `key: false` or `key: {enabled: false}`.
fn switch(entry: &Section<'_>, key: &str) -> Option<bool> {
    match entry.node.get(key)? {
        Node::Scalar { .. } => entry.flag(key),
        _ => entry.section(key).flag("enabled"),
    }
}

fn parse_protocol(text: &str) -> Option<Protocol> {
    let shape = text.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
    match text.to_ascii_lowercase().as_str() {
        // Hermes Agent's `stateless` probes first and falls back, as we always do.
        "auto" | "stateless" => Some(Protocol::Auto),
        "legacy" => Some(Protocol::Legacy),
        "modern" => Some(Protocol::Modern),
        _ => shape.eq(*b"0000-00-00").then(|| Protocol::Revision(text.to_owned())),
    }
}

fn read_roots(entry: &Section<'_>) -> Vec<String> {
    let uri = |root: String| {
        let url = if root.contains("://") {
            Url::parse(&root).ok().filter(|url| url.scheme() == "file")
        } else {
            let path = std::path::absolute(entry.context.resolve(&root)).ok();
            path.and_then(|path| Url::from_file_path(path).ok())
        };
        if url.is_none() {
            entry.invalid(
                "roots",
                "holds something that is not a folder",
                "give paths or file:// URIs",
            );
        }
        url.map(String::from)
    };
    entry.list("roots").unwrap_or_default().into_iter().filter_map(uri).collect()
}

fn read_sampling(entry: &Section<'_>, warnings: &mut Vec<String>) -> SamplingConfig {
    let mut sampling = SamplingConfig::default();
    let section = entry.section("sampling");
    warnings.extend(section.unknown_keys(SAMPLING_KEYS));
    set(&mut sampling.enabled, switch(entry, "sampling"));
    sampling.model = section.text("model");
    set(&mut sampling.allowed_models, section.list("allowed_models"));

    // Each number has a safe default, so junk in one does not cost the user the server.
    let numbers = section.apart();
    let at_least_one = |key| count(&numbers, key, 0).map(|value| value.max(1));
    sampling.max_rpm = at_least_one("max_rpm");
    sampling.max_tokens_cap = at_least_one("max_tokens_cap");
    sampling.max_tool_rounds = count(&numbers, "max_tool_rounds", 0);
    sampling.timeout = numbers.timeout("timeout");
    warnings
        .extend(numbers.problems().iter().map(|problem| format!("{problem}; using the default")));
    sampling
}
