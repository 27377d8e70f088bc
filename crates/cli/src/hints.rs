//! The ways out that name this command's words and flags, which the libraries do not know.

use hermes_config::Config;
use hermes_tool_registry::{ErrorKind, Reason, ToolError, closest_name};
use hermes_toolbox::Toolbox;

use crate::flags::Flags;

/// Follows the number of values that redaction has taken from a page.
pub(crate) const UNREDACTED: &str = "hermes-tools --no-redact shows the page whole";

pub(crate) fn config_error(error: &hermes_config::Error) -> ToolError {
    let converted = hermes_toolbox::config_error(error);
    match error {
        hermes_config::Error::UnknownProfile { known, .. } => {
            converted.with_hint(format!("choose one with --profile: {}", known.join(", ")))
        }
        _ => converted,
    }
}

/// The way out of `error`, with the flag that leads there if there is one.
pub(crate) fn hint(error: &ToolError) -> Option<String> {
    let hint = match error.reason() {
        Some(Reason::NoApprover) => {
            "ask the user, who can run it on a terminal or allow it with --approve"
        }
        Some(Reason::HandshakeTimeout) => {
            "run again with -v to see what it prints; if it is only slow, raise connect_timeout"
        }
        Some(Reason::BusyWithQuestions) => {
            "a call from a terminal or with --answer runs alone on a server that speaks MCP up to 2025-11-25"
        }
        Some(Reason::NeedsForce) => {
            let own = error.hint().unwrap_or_default();
            return Some(format!("{own} (--force, or force=true for the tool)"));
        }
        _ => error.hint()?,
    };
    Some(hint.into())
}

/// `error` with that [`hint`].
pub(crate) fn with_flags(error: &ToolError) -> ToolError {
    match hint(error) {
        Some(hint) => error.clone().with_hint(hint),
        None => error.clone(),
    }
}

/// For an error of looking up the tool `name`: where to look, if no similar name is known.
pub(crate) fn for_unknown_tool(error: ToolError, name: &str, toolbox: &Toolbox) -> ToolError {
    if error.kind() != ErrorKind::NotFound || error.hint().is_some() {
        return error;
    }
    let prefix = name.match_indices('_').nth(1).map_or(name, |(end, _)| &name[..end]);
    let toolsets = toolbox.server_toolsets().map(|(_, toolset)| toolset);
    error.with_hint(match closest_name(prefix, toolsets) {
        Some(toolset) => format!("`hermes-tools tools list --toolset {toolset}` shows the names"),
        None => "`hermes-tools tools search WORDS` finds a tool".to_owned(),
    })
}

/// With the flags that it needs in order to find the same server.
pub(crate) fn login_command(server: &str, flags: &Flags, config: &Config) -> String {
    let file = flags.config.as_ref().map(|_| config.path().to_string_lossy());
    let mut words = vec!["hermes-tools", "mcp", "login", server];
    words.extend(file.iter().flat_map(|file| ["--config", file]));
    words.extend(flags.profile.iter().flat_map(|name| ["--profile", name]));
    shell_words::join(words)
}
