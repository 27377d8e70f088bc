//! Hermes Agent's lists that switch whole toolsets off.

use crate::{Error, Section, ServerEntry};

const DISABLED: &str = "agent.disabled_toolsets";
/// Of Hermes Agent's platforms, the command line is the one that we stand for.
const ENABLED: &str = "platform_toolsets.cli";

#[derive(Clone)]
pub(crate) struct Toolsets {
    disabled: Vec<String>,
    enabled: Option<Vec<String>>,
}

impl Toolsets {
    /// A list that cannot be read is an error, since going on without it would switch things on.
    pub(crate) fn read(root: &Section<'_>) -> Result<Self, Error> {
        let root = root.clone().apart();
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

    pub(crate) fn switch_off(&self, servers: &mut [ServerEntry]) {
        let names: Vec<_> = servers.iter().map(ServerEntry::name).collect();
        let keys: Vec<_> = names.iter().map(|name| self.server_disabled_by(name, &names)).collect();
        for (server, key) in servers.iter_mut().zip(keys) {
            server.disabled_by = server.disabled_by.take().or(key.map(String::from));
        }
    }
}

fn is_all(name: &str) -> bool {
    matches!(name, "all" | "*")
}

/// Whether `toolset` is the server's name, or its toolset's in any spelling.
fn names_server(toolset: &str, server: &str) -> bool {
    let portable = server.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    let name = toolset.strip_prefix("mcp-").or(toolset.strip_prefix("mcp_")).unwrap_or(toolset);
    // Servers whose names collide are listed with a hash.
    let hash = name.strip_prefix(&portable).and_then(|rest| rest.strip_prefix('_'));
    let is_hash = |hash: &str| hash.len() == 8 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    toolset == server || name == server || name == portable || hash.is_some_and(is_hash)
}
