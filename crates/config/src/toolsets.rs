//! Hermes Agent's lists that switch whole toolsets off.

use crate::{Error, Section, ServerEntry};

const DISABLED: &str = "agent.disabled_toolsets";
/// Of Hermes Agent's platforms, the command line is the one that we stand for.
const ENABLED: &str = "platform_toolsets.cli";
/// Toolsets of Hermes Agent's own, which may resemble a server's name without being a typo of it.
const FOREIGN: &str = "clarify cronjob file memory search skills terminal todo tts vision web";

#[derive(Clone)]
pub(crate) struct Toolsets {
    disabled: Vec<String>,
    enabled: Option<Vec<String>>,
}

impl Toolsets {
    /// A list that cannot be read is an error, since going on without it would switch things on.
    pub(crate) fn read(root: &Section<'_>) -> Result<Self, Error> {
        let root = root.clone().apart();
        refuse_stray_keys(&root);
        let disabled = root.section("agent").list("disabled_toolsets").unwrap_or_default();
        let enabled = root.section("platform_toolsets").list("cli");
        root.problems().into_iter().next().map_or(Ok(Self { disabled, enabled }), Err)
    }

    pub(crate) fn disabled_by(&self, toolset: &str) -> Option<&'static str> {
        // `browser-extra` is a part of `browser`.
        let whole = toolset.split('-').next().unwrap_or(toolset);
        let names = |name: &String| is_all(name) || name == toolset || name == whole;
        // `hermes-cli` and its like are bundles of everything.
        let includes = |name: &String| names(name) || name.starts_with("hermes-");
        if self.disabled.iter().any(names) {
            return Some(DISABLED);
        }
        // Hermes Agent writes that list, and does not know `script`, which only uses what is on it.
        let enabled = self.enabled.as_ref().filter(|_| toolset != "script");
        enabled.filter(|list| !list.iter().any(includes)).map(|_| ENABLED)
    }

    /// `all` are the names of every server in the file.
    pub(crate) fn server_disabled_by(&self, server: &str, all: &[&str]) -> Option<&'static str> {
        if self.disabled.iter().any(|name| is_all(name) || names_server(name, server)) {
            return Some(DISABLED);
        }
        let enabled = self.enabled.as_deref().unwrap_or_default();
        let is_listed = |server: &str| enabled.iter().any(|name| names_server(name, server));
        // Naming any server there leaves out the others.
        let is_left_out = !is_listed(server) && all.iter().any(|other| is_listed(other));
        (is_left_out || enabled.iter().any(|name| name == "no_mcp")).then_some(ENABLED)
    }

    /// For each disabled entry that switches nothing off, though it seems meant to.
    pub(crate) fn warnings(&self, servers: &[ServerEntry]) -> Vec<String> {
        let ours = || servers.iter().map(ServerEntry::name).chain(["browser", "script"]);
        let is_known = |entry: &str| {
            is_all(entry)
                || FOREIGN.split(' ').any(|name| name == entry)
                || ours().any(|name| names_server(entry, name))
        };
        let warning = |entry: &String| {
            let name = without_prefix(entry).to_lowercase();
            let meant = ours().find(|own| strsim::osa_distance(&own.to_lowercase(), &name) <= 1)?;
            Some(format!("'{entry}' in {DISABLED} switches nothing off; did you mean '{meant}'?"))
        };
        self.disabled.iter().filter(|entry| !is_known(entry)).filter_map(warning).collect()
    }

    pub(crate) fn switch_off(&self, servers: &mut [ServerEntry]) {
        let names: Vec<_> = servers.iter().map(ServerEntry::name).collect();
        let keys: Vec<_> = names.iter().map(|name| self.server_disabled_by(name, &names)).collect();
        for (server, key) in servers.iter_mut().zip(keys) {
            server.disabled_by = server.disabled_by.take().or(key.map(String::from));
        }
    }
}

/// A list that is misspelt, or indented wrongly, must not leave its toolsets on.
fn refuse_stray_keys(root: &Section<'_>) {
    for (section, is_its_place) in [(root.clone(), false), (root.section("agent"), true)] {
        for (key, _) in section.node.entries().iter().filter(|(_, value)| !value.is_null()) {
            let letters = key.replace(['_', '-', ' '], "").to_lowercase();
            let distance = strsim::osa_distance("disabledtoolsets", &letters);
            if distance <= 2 && !(distance == 0 && is_its_place) {
                let reason = "is not a known setting, and seems meant to switch toolsets off";
                section.invalid(key, reason, "write disabled_toolsets under agent");
            }
        }
    }
}

fn without_prefix(toolset: &str) -> &str {
    toolset.strip_prefix("mcp-").or(toolset.strip_prefix("mcp_")).unwrap_or(toolset)
}

fn is_all(name: &str) -> bool {
    matches!(name, "all" | "*")
}

/// Whether `toolset` is the server's name, or its toolset's in any spelling.
fn names_server(toolset: &str, server: &str) -> bool {
    let portable = server.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    let name = without_prefix(toolset);
    // Servers whose names collide are listed with a hash.
    let hash = name.strip_prefix(&portable).and_then(|rest| rest.strip_prefix('_'));
    let is_hash = |hash: &str| hash.len() == 8 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    toolset == server || name == server || name == portable || hash.is_some_and(is_hash)
}
