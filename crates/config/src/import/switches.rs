//! What other programs switch off outside a server's own entry, and in other files.

use std::path::{Path, PathBuf};

use glob::Pattern;

use super::programs::Program;
use super::source::Source;
use crate::format::Format;
use crate::node::Node;
use crate::section::parse_flag;
use crate::{Error, file};

/// How a server is restricted from outside its entry.
#[derive(Default)]
pub(super) struct Restrictions {
    pub(super) is_off: bool,
    pub(super) needs_approval: bool,
    /// Names and globs of tools.
    pub(super) exclude: Vec<String>,
    /// Lists of tools, of which each leaves out all that it does not name.
    pub(super) include: Vec<Vec<String>>,
}

/// The documents that may hold such switches.
pub(super) struct Switches {
    program: Option<Program>,
    /// The file itself, the program's other settings, and its records of this project.
    settings: Vec<Node>,
    /// Gemini CLI's `mcp-server-enablement.json`.
    enablement: Vec<Node>,
}

impl Switches {
    /// A file that is there but cannot be read is an error, since it may switch something off.
    pub(super) fn read(source: &Source<'_>, path: &Path, root: &Node) -> Result<Self, Error> {
        let vars = &source.context.vars;
        let home = vars.user_home().map(Path::new);
        let in_home = |name: &str| home.map(|home| home.join(name));
        let (mut files, mut enablement) = (Vec::new(), Vec::new());
        match source.program {
            Some(Program::ClaudeCode) => {
                let own = vars.filled("CLAUDE_CONFIG_DIR").map(PathBuf::from);
                files.extend(own.as_deref().or(home).map(|folder| folder.join(".claude.json")));
                files.extend(own.or(in_home(".claude")).map(|folder| folder.join("settings.json")));
                let project = source.workspace().join(".claude");
                files.extend(
                    ["settings.json", "settings.local.json"].map(|name| project.join(name)),
                );
            }
            Some(Program::Gemini) => {
                files.extend(in_home(".gemini/settings.json"));
                let folders =
                    path.parent().map(Path::to_owned).into_iter().chain(in_home(".gemini"));
                enablement.extend(folders.map(|folder| folder.join("mcp-server-enablement.json")));
            }
            Some(Program::Copilot) => {
                let beside = |name| path.with_file_name(name);
                files.extend(["settings.json", "config.json"].map(beside));
            }
            // The user's own rules hold in a project too.
            Some(program @ (Program::Opencode | Program::Zed)) => {
                files.extend(program.user_files(vars));
            }
            _ => {}
        }
        files.retain(|file| file != path);
        let mut settings = read_all(&files)?;
        settings.push(root.clone());
        let projects =
            settings.iter().filter_map(|root| root.get("projects")).flat_map(Node::entries);
        let here = projects.filter(|(folder, _)| source.is_workspace(Path::new(folder)));
        let here: Vec<_> = here.map(|(_, project)| project.clone()).collect();
        settings.extend(here);
        Ok(Self { program: source.program, settings, enablement: read_all(&enablement)? })
    }

    pub(super) fn of(&self, server: &str, entry: &Node) -> Restrictions {
        let mut found = Restrictions::default();
        for root in &self.settings {
            found.is_off |= is_listed_off(root, server, entry);
            match self.program {
                Some(Program::ClaudeCode) => claude_permissions(root, server, &mut found),
                Some(Program::Opencode) => opencode_rules(root, server, &mut found),
                Some(Program::Gemini) => gemini_exclusions(root, server, &mut found),
                Some(Program::Zed) => {
                    zed_profile(root, server, &mut found);
                    zed_permissions(root, server, &mut found);
                }
                _ => {}
            }
        }
        let states = self.enablement.iter().flat_map(Node::entries);
        found.is_off |= states
            .filter(|(name, _)| is_same_server(name, server))
            .any(|(_, state)| is_false(state.get("enabled")));
        found
    }
}

fn read_all(paths: &[PathBuf]) -> Result<Vec<Node>, Error> {
    let read = |path: &PathBuf| {
        let parse = |text: file::Text| Format::Json.parse(&text.content, path);
        file::read(path).and_then(|text| text.map(parse).transpose()).transpose()
    };
    paths.iter().filter_map(read).collect()
}

fn at<'a>(root: &'a Node, keys: &[&str]) -> Option<&'a Node> {
    keys.iter().try_fold(root, |node, key| node.get(key))
}

fn texts<'a>(root: &'a Node, keys: &[&str]) -> Option<Vec<&'a str>> {
    let Node::List(items) = at(root, keys)? else { return None };
    Some(items.iter().filter_map(Node::as_text).collect())
}

fn is_false(node: Option<&Node>) -> bool {
    node.and_then(Node::as_text).and_then(parse_flag) == Some(false)
}

fn is_same_server(a: &str, b: &str) -> bool {
    a.trim().eq_ignore_ascii_case(b.trim())
}

/// Whether an item of a list of servers means this one. Claude Code's also go by URL or command.
fn names_server(item: &Node, server: &str, entry: &Node) -> bool {
    if let Some(glob) = item.get("serverUrl").and_then(Node::as_text) {
        let url = entry.get("url").and_then(Node::as_text);
        return url.is_some_and(|url| star_matches(&glob.to_lowercase(), &url.to_lowercase()));
    }
    if let Some(words) = texts(item, &["serverCommand"]) {
        let command = entry.get("command").and_then(Node::as_text);
        return command.into_iter().chain(texts(entry, &["args"]).unwrap_or_default()).eq(words);
    }
    let name = item.get("serverName").unwrap_or(item).as_text();
    name.is_some_and(|name| is_same_server(name, server))
}

/// Whether `text` fits `glob`, in which only `*` has a meaning.
fn star_matches(glob: &str, text: &str) -> bool {
    let mut pattern = Pattern::escape(glob).replace("[*]", "*");
    // To this library `**` means folders.
    while pattern.contains("**") {
        pattern = pattern.replace("**", "*");
    }
    Pattern::new(&pattern).is_ok_and(|pattern| pattern.matches(text))
}

fn is_listed_off(root: &Node, server: &str, entry: &Node) -> bool {
    const DENIED: [&[&str]; 5] = [
        &["mcp", "excluded"],
        &["excludeMCPServers"],
        &["disabledMcpServers"],
        &["disabledMcpjsonServers"],
        &["deniedMcpServers"],
    ];
    const ALLOWED: [&[&str]; 3] =
        [&["mcp", "allowed"], &["allowMCPServers"], &["allowedMcpServers"]];
    let lists = |keys| match at(root, keys)? {
        Node::List(items) => Some(items.iter().any(|item| names_server(item, server, entry))),
        _ => None,
    };
    DENIED.into_iter().any(|keys| lists(keys) == Some(true))
        || ALLOWED.into_iter().any(|keys| lists(keys) == Some(false))
}

/// A rule is `mcp__SERVER`, or that and `__TOOL`. Either name may be a glob.
fn claude_permissions(root: &Node, server: &str, found: &mut Restrictions) {
    let spelt = server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    let tools = |list| {
        let rules = texts(root, &["permissions", list]).unwrap_or_default();
        rules.into_iter().filter_map(|rule| {
            let rule = rule.strip_prefix("mcp__")?;
            let own = rule.strip_prefix(&spelt).and_then(|rest| rest.strip_prefix("__"));
            let (servers, tool) = rule.split_once("__").unwrap_or((rule, "*"));
            own.or((rule == spelt).then_some("*")).or(star_matches(servers, &spelt).then_some(tool))
        })
    };
    found.exclude.extend(tools("deny").map(String::from));
    found.needs_approval |= tools("ask").next().is_some();
}

/// A rule is a glob of `SERVER_TOOL`. One that switches a part on again is not followed.
fn opencode_rules(root: &Node, server: &str, found: &mut Restrictions) {
    let for_all =
        root.get("permission").filter(|rule| rule.as_text().is_some()).map(|rule| ("*", rule));
    let named =
        ["tools", "permission"].into_iter().filter_map(|key| root.get(key)).flat_map(Node::entries);
    for (glob, rule) in named.map(|(glob, rule)| (glob.as_str(), rule)).chain(for_all) {
        let prefix = format!("{server}_");
        let tools = match (glob.strip_prefix(&prefix), glob.find('*')) {
            (Some(tools), _) => tools,
            (None, Some(star)) if prefix.starts_with(&glob[..star]) => &glob[star..],
            _ => continue,
        };
        match rule.as_text() {
            Some("ask") => found.needs_approval = true,
            word if word == Some("deny") || is_false(Some(rule)) => {
                // The server's name and its underscore may be what the star stands for.
                found
                    .exclude
                    .extend(tools.strip_prefix("*_").into_iter().chain([tools]).map(String::from));
            }
            _ => {}
        }
    }
}

/// A name without a server's in front excludes that tool of every server.
fn gemini_exclusions(root: &Node, server: &str, found: &mut Restrictions) {
    let names = [texts(root, &["tools", "exclude"]), texts(root, &["excludeTools"])];
    let prefixes = [format!("{server}__"), format!("mcp_{server}_")];
    for name in names.into_iter().flatten().flatten() {
        let own = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix));
        // Parentheses hold a command for Gemini's own shell.
        let is_bare = !name.starts_with("mcp_") && !name.contains("__") && !name.contains('(');
        let for_all = if name == "mcp_*" { Some("*") } else { is_bare.then_some(name) };
        found.exclude.extend(own.or(for_all).map(String::from));
    }
}

fn zed_profile(root: &Node, server: &str, found: &mut Restrictions) {
    let name = at(root, &["agent", "default_profile"]).and_then(Node::as_text).unwrap_or("write");
    let setting = |keys: &[&str]| at(at(root, &["agent", "profiles", name])?, keys);
    let tools = setting(&["context_servers", server, "tools"]).map_or(&[][..], Node::entries);
    let (off, on): (Vec<_>, Vec<_>) = tools.iter().partition(|(_, state)| is_false(Some(state)));
    found.exclude.extend(off.into_iter().map(|(name, _)| name.clone()));
    // Only the profile `write` starts with the tools of all servers.
    let has_all = setting(&["enable_all_context_servers"])
        .map_or(name == "write", |flag| !is_false(Some(flag)));
    if !has_all {
        found.include.push(on.into_iter().map(|(name, _)| name.clone()).collect());
    }
}

/// A rule is under `mcp:SERVER:TOOL`.
fn zed_permissions(root: &Node, server: &str, found: &mut Restrictions) {
    let Some(permissions) = at(root, &["agent", "tool_permissions"]) else { return };
    let prefix = format!("mcp:{server}:");
    let named = permissions.get("tools").into_iter().flat_map(Node::entries);
    let named = named.filter_map(|(name, rule)| Some((name.strip_prefix(&prefix)?, rule)));
    for (tool, rule) in named.chain([("*", permissions)]) {
        match rule.get("default").and_then(Node::as_text) {
            Some("deny") => found.exclude.push(tool.to_owned()),
            None | Some("allow") => {}
            Some(_) => found.needs_approval = true,
        }
    }
}
