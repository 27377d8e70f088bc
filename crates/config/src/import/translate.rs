//! One entry of another program, in Hermes Agent's keys and units.

use std::path::Path;

use super::fields::{Fields, Settings};
use super::programs::Program;
use super::selection;
use super::source::Source;
use super::switches::Restrictions;
use crate::Draft;
use crate::node::Node;
use crate::section::parse_flag;

/// Our own settings, which a user may have added to another program's file.
const OURS: &str = "ssl_verify client_cert client_key protocol roots limits elicitation
    sampling supports_parallel_tool_calls idle_timeout_seconds max_lifetime_seconds lifecycle";
const OURS_IN_OAUTH: &str = "private_key grant_type client_metadata_url client_name issuer
    redirect_host redirect_port timeout flow token_endpoint_auth_method extra_params";

pub(super) fn server(
    source: &Source<'_>,
    name: &str,
    entry: &Node,
    restrictions: Restrictions,
) -> Result<Draft, String> {
    let entry = &flattened(entry);
    let mut fields = Fields::new(source, entry);
    let kind = fields.text(&["type", "transport"]).unwrap_or_default().to_lowercase();
    let is_streamable = entry.get("httpUrl").is_some();
    let url = fields.text(&["httpUrl", "serverUrl", "url"]).filter(|_| kind != "stdio");
    let mut settings = match url {
        Some(url) if !url.to_lowercase().starts_with("http") && !url.starts_with("${") => {
            return Err("only http and https addresses are supported".into());
        }
        Some(_) if kind == "ws" => return Err("WebSocket servers are not supported".into()),
        Some(url) => remote(&mut fields, url, kind == "sse" && !is_streamable),
        None => stdio(&mut fields).ok_or("it has neither a command nor a url")?,
    };
    settings.extend(timeouts(&mut fields));
    settings.extend(selection::translate(&mut fields, restrictions));
    settings.extend(fields.verbatim(OURS));
    Ok(Draft { notes: fields.finish(""), ..Draft::new(name, settings) })
}

/// Zed used to keep `path`, `args` and `env` under `command`.
fn flattened(entry: &Node) -> Node {
    let mut flat = entry.clone();
    if let Some(Node::Map(inner)) = entry.get("command") {
        let moved = |(key, value): &(String, Node)| {
            (if key == "path" { "command".into() } else { key.clone() }, value.clone())
        };
        flat.overlay(Node::Map(inner.iter().map(moved).collect()));
    }
    flat
}

fn stdio(fields: &mut Fields<'_>) -> Option<Settings> {
    let mut words = fields.list(&["command"])?;
    // Cursor takes a whole command line here. A path may hold spaces of its own.
    if let [line] = &words[..] {
        let is_path = line.split_whitespace().next()?.contains(['/', '\\', '$']);
        let split = shell_words::split(line).ok().filter(|split| !is_path && !split.is_empty());
        words = split.unwrap_or_else(|| vec![line.trim().to_owned()]);
    }
    words.first()?;
    let args = match fields.peek("args") {
        Some(Node::Scalar { .. }) => {
            shell_words::split(&fields.text(&["args"]).unwrap_or_default()).ok()?
        }
        _ => fields.list(&["args"]).unwrap_or_default(),
    };
    words.extend(args);
    let env = fields.pairs(&["env", "environment"]);
    // Codex passes these on if they are set.
    let passed = [fields.list(&["pass_env"]), fields.list(&["env_vars"])];
    let passed = Node::List(passed.iter().flatten().flatten().map(Node::text).collect());
    let source = fields.source;
    let anchored = |path: String| match path.starts_with(['$', '~']) {
        true => Node::text(path),
        false => Node::text(
            source
                .workspace()
                .join(path)
                .components()
                .collect::<std::path::PathBuf>()
                .to_string_lossy(),
        ),
    };
    // A project's server starts in the project, which matters if it names files there.
    let project = source.project.as_ref().filter(|project| {
        let is_there = |word: &String| {
            !word.is_empty() && Path::new(word).is_relative() && project.join(word).exists()
        };
        words.iter().any(is_there)
    });
    let cwd = fields.text(&["cwd"]).or(project.map(|folder| folder.to_string_lossy().into()));
    let args = Node::List(words[1..].iter().map(Node::text).collect());
    let mut settings = vec![
        ("command", Node::text(&words[0])),
        ("args", args),
        ("env", Node::Map(env)),
        ("pass_env", passed),
    ];
    settings.extend(fields.text(&["envFile"]).map(|file| ("env_file", anchored(file))));
    settings.extend(cwd.map(|folder| ("cwd", anchored(folder))));
    Some(settings)
}

fn remote(fields: &mut Fields<'_>, url: String, is_sse: bool) -> Settings {
    let mut headers = fields.pairs(&["headers", "http_headers"]);
    let mut set = |name: &str, value: String| {
        headers.retain(|(other, _)| !other.eq_ignore_ascii_case(name));
        headers.push((name.to_owned(), Node::text(value)));
    };
    for (name, variable) in fields.pairs(&["env_http_headers"]) {
        set(&name, format!("${{{}}}", variable.as_text().unwrap_or_default()));
    }
    if let Some(variable) = fields.text(&["bearer_token_env_var"]) {
        set("Authorization", format!("Bearer ${{{variable}}}"));
    }
    let mut settings = vec![("url", Node::text(url)), ("headers", Node::Map(headers))];
    settings.extend(is_sse.then(|| ("transport", Node::text("sse"))));

    let mut scopes = fields.list(&["scopes"]);
    let (mut details, mut is_wanted, mut is_refused) = (Vec::new(), scopes.is_some(), false);
    if let Some(section) = fields.take(&["oauth", "auth"]) {
        fields.take_as(&["auth"], Node::as_text);
        let mut oauth = Fields::new(fields.source, section);
        let switch = match section.as_text() {
            Some(word) if word.eq_ignore_ascii_case("oauth") => Some(true),
            Some(word) if word.eq_ignore_ascii_case("none") => Some(false),
            Some(word) => parse_flag(word),
            None => oauth.flag("enabled").or(Some(true)),
        };
        (is_wanted, is_refused) = (switch == Some(true), switch == Some(false));
        for key in ["client_id", "client_secret", "redirect_uri"] {
            details.extend(oauth.text(&[key]).map(|value| (key, Node::text(value))));
        }
        details.extend(oauth.verbatim(OURS_IN_OAUTH));
        // Claude Code's clients are registered with this host.
        if let Some(port) = oauth.number(&["callbackPort"]) {
            details.retain(|(key, _)| !["redirect_host", "redirect_port"].contains(key));
            details.push(("redirect_host", Node::text("localhost")));
            details.push(("redirect_port", Node::bare(port)));
        }
        scopes = oauth.list(&["scopes", "scope"]).or(scopes);
        fields.notes.extend(oauth.finish("oauth."));
    }
    details.extend(scopes.map(|scopes| ("scope", Node::text(scopes.join(" ")))));
    if is_wanted {
        settings.extend([("auth", Node::text("oauth")), ("oauth", Node::section(details))]);
    } else if is_refused {
        settings.push(("auth", Node::text("none")));
    }
    settings
}

fn timeouts(fields: &mut Fields<'_>) -> Settings {
    /// Some programs count `timeout` in seconds and others in milliseconds.
    const UNLIKELY_SECONDS: f64 = 3601.0;
    let source = fields.source;
    let in_milliseconds =
        [Program::Gemini, Program::ClaudeCode, Program::Opencode, Program::Copilot];
    let call = match fields.number(&["timeout"]) {
        // Other programs read `.mcp.json` too, and no call is meant to end within a second.
        Some(time) if source.is(Program::ClaudeCode) && time < 1000.0 => Some(time),
        Some(time) if in_milliseconds.into_iter().any(|it| source.is(it)) => Some(time / 1000.0),
        Some(time) if time >= UNLIKELY_SECONDS => {
            fields.notes.push(format!("timeout {time} is taken to be in milliseconds"));
            Some(time / 1000.0)
        }
        time => time.or_else(|| fields.number(&["tool_timeout_sec"])),
    };
    let milliseconds = fields.number(&["startup_timeout_ms"]).map(|time| time / 1000.0);
    let connect = fields.number(&["startup_timeout_sec", "connect_timeout"]).or(milliseconds);
    let times = [("timeout", call), ("connect_timeout", connect)];
    times.into_iter().filter_map(|(key, time)| Some((key, Node::bare(time?)))).collect()
}

/// What works here, but not in Hermes Agent, which shares the file.
pub(super) fn caveats(entry: &Node) -> Vec<String> {
    fn has_default(node: &Node) -> bool {
        match node {
            Node::Scalar { text, .. } => {
                text.split_once("${").is_some_and(|(_, rest)| rest.contains(":-"))
            }
            Node::List(items) => items.iter().any(has_default),
            Node::Map(entries) => entries.iter().any(|(_, value)| has_default(value)),
        }
    }
    let keys = ["cwd", "env_file", "pass_env"].into_iter().filter(|key| entry.get(key).is_some());
    keys.chain(has_default(entry).then_some("${NAME:-default}"))
        .map(|what| format!("{what} works here, but not in Hermes Agent"))
        .collect()
}
