//! The programs whose files we read, and where they keep them.

use std::path::{Path, PathBuf};

use crate::node::Node;
use crate::vars::Vars;

/// Another program that has MCP servers configured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Program {
    /// Claude Desktop.
    ClaudeDesktop,
    /// Claude Code.
    ClaudeCode,
    /// Cursor.
    Cursor,
    /// Visual Studio Code.
    VsCode,
    /// Windsurf.
    Windsurf,
    /// Codex.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// opencode.
    Opencode,
    /// Zed.
    Zed,
    /// GitHub Copilot CLI.
    Copilot,
}

impl Program {
    /// Every program.
    pub const ALL: &[Self] = &[
        Self::ClaudeDesktop,
        Self::ClaudeCode,
        Self::Cursor,
        Self::VsCode,
        Self::Windsurf,
        Self::Codex,
        Self::Gemini,
        Self::Opencode,
        Self::Zed,
        Self::Copilot,
    ];

    /// Its name in lower case, such as `claude-code`.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => "claude-desktop",
            Self::ClaudeCode => "claude-code",
            Self::Cursor => "cursor",
            Self::VsCode => "vscode",
            Self::Windsurf => "windsurf",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
            Self::Zed => "zed",
            Self::Copilot => "copilot",
        }
    }

    /// The program called `name`, in any case and with any separators.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_lowercase().replace("cli", "");
        Self::ALL.iter().copied().find(|program| crate::node::same_key(program.name(), &name))
    }

    pub(crate) fn user_files(self, vars: &Vars) -> Vec<PathBuf> {
        let Some(home) = vars.user_home().map(Path::new) else { return Vec::new() };
        let folder = |variable, default| home.join(vars.filled(variable).unwrap_or(default));
        let in_settings = |names: &[&str]| in_settings(vars, names);
        let mut files = match self {
            Self::ClaudeDesktop => in_settings(&["Claude/claude_desktop_config.json"]),
            Self::ClaudeCode => vec![folder("CLAUDE_CONFIG_DIR", "").join(".claude.json")],
            Self::Cursor => vec![home.join(".cursor/mcp.json")],
            Self::VsCode => in_settings(&[
                "Code/User/mcp.json",
                "Code - Insiders/User/mcp.json",
                "Code/User/settings.json",
            ]),
            Self::Windsurf => ["windsurf", "windsurf-next"]
                .map(|name| home.join(".codeium").join(name).join("mcp_config.json"))
                .into_iter()
                .chain(in_settings(&["devin/mcp_config.json"]))
                .collect(),
            Self::Codex => vec![folder("CODEX_HOME", ".codex").join("config.toml")],
            Self::Gemini => vec![home.join(".gemini/settings.json")],
            Self::Opencode => in_settings(&["opencode/opencode.json", "opencode/opencode.jsonc"]),
            Self::Zed => in_settings(&["zed/settings.json"]),
            Self::Copilot => vec![folder("COPILOT_HOME", ".copilot").join("mcp-config.json")],
        };
        files.retain(|file| file.is_file());
        files
    }
}

/// Each of `names` in each folder in which programs keep their settings.
fn in_settings(vars: &Vars, names: &[&str]) -> Vec<PathBuf> {
    let Some(home) = vars.user_home().map(Path::new) else { return Vec::new() };
    let folders = [("XDG_CONFIG_HOME", ".config"), ("APPDATA", "Library/Application Support")]
        .map(|(variable, default)| home.join(vars.filled(variable).unwrap_or(default)));
    names.iter().flat_map(|name| folders.iter().map(move |base| base.join(name))).collect()
}

/// Where the program of the file at `path` keeps switches in a form that we do not read, if it does.
pub(super) fn unread_switches(
    program: Option<Program>,
    path: &Path,
    vars: &Vars,
) -> Option<PathBuf> {
    let is_in = |folder| path.parent().is_some_and(|parent| parent.ends_with(folder));
    let editors: &[&str] = match program {
        Some(Program::Gemini) => {
            let policies = Path::new(vars.user_home()?).join(".gemini/policies");
            return Some(policies.read_dir().ok()?.next()?.ok()?.path());
        }
        _ if program == Some(Program::Cursor) || is_in(".cursor") => &["Cursor"],
        _ if program == Some(Program::VsCode) || is_in(".vscode") || is_in("User") => {
            &["Code", "Code - Insiders"]
        }
        _ => &[],
    };
    let databases = in_settings(vars, editors).into_iter();
    databases
        .map(|folder| folder.join("User/globalStorage/state.vscdb"))
        .find(|file| file.is_file())
}

/// The program that wrote a file, where that changes what its keys mean.
pub(super) fn author(path: &Path, root: &Node) -> Option<Program> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let has_servers = |key| root.get(key).is_some_and(has_servers_only);
    if root.get("context_servers").is_some() {
        Some(Program::Zed)
    } else if has_servers("mcp") || name.starts_with("opencode.") {
        Some(Program::Opencode)
    } else if name == "mcp-config.json" {
        Some(Program::Copilot)
    } else if name == ".claude.json" || name == ".mcp.json" || root.get("projects").is_some() {
        Some(Program::ClaudeCode)
    } else {
        looks_like_gemini(path, root).then_some(Program::Gemini)
    }
}

/// Whether `node` is a section of servers under their names, and not of other settings.
pub(super) fn has_servers_only(node: &Node) -> bool {
    let has = |entry: &Node, keys: &[&str]| {
        keys.iter().any(|key| entry.get(key).is_some_and(|it| !matches!(it, Node::Map(_))))
    };
    let entries =
        || node.entries().iter().filter(|(key, _)| key != "$schema").map(|(_, entry)| entry);
    entries().any(|entry| has(entry, &["command", "url"]))
        && entries().all(|entry| has(entry, &["command", "url", "enabled"]))
}

fn looks_like_gemini(path: &Path, root: &Node) -> bool {
    let Some(servers) = root.get("mcpServers") else { return false };
    let has_own_key = |(_, entry): &(String, Node)| {
        ["httpUrl", "trust", "includeTools", "excludeTools"]
            .iter()
            .any(|key| entry.get(key).is_some())
    };
    let is_in = |folder| path.parent().is_some_and(|parent| parent.ends_with(folder));
    is_in(".gemini") || path.ends_with("settings.json") || servers.entries().iter().any(has_own_key)
}
