//! Each program's file, at its usual place and as that program writes it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hermes_config::{Error, Loader, ModelTask, Program};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

fn loader(home: &Path) -> Loader {
    Loader::new([("HOME", home.to_str().unwrap()), ("REGION", "eu"), ("ZONE", "a")])
        .with_current_dir("/srv/shop")
}

fn place(path: &str, content: &str) -> (TempDir, PathBuf) {
    let home = TempDir::new().unwrap();
    let file = home.path().join(path);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, content).unwrap();
    (home, file)
}

#[track_caller]
fn check(program: Program, path: &str, content: &str, expected: &str) {
    let (home, file) = place(path, content);
    fs::write(home.path().join("team"), "blue\n").unwrap();
    let config = loader(home.path()).load().unwrap();
    assert_eq!(program.files(&config), std::slice::from_ref(&file));
    let import = config.import(&file, None).unwrap();
    let comments =
        |notes: &[String]| notes.iter().map(|note| format!("# {note}\n")).collect::<String>();
    let servers = import.servers.iter().map(|draft| draft.to_yaml() + &comments(draft.notes()));
    assert_eq!(format!("\n{}{}", servers.collect::<String>(), comments(&import.notes)), expected);

    // Saved, the servers are the same as when the file is read directly.
    config.add_servers(&import.servers, false).unwrap();
    let read = |loader: Loader| -> Vec<_> {
        loader
            .load()
            .unwrap()
            .servers()
            .iter()
            .map(|entry| (entry.enabled(), entry.config().cloned()))
            .collect()
    };
    assert_eq!(read(loader(home.path())), read(loader(home.path()).with_file(file)));
}

#[test]
fn claude_desktop() {
    let path = "Library/Application Support/Claude/claude_desktop_config.json";
    check(
        Program::ClaudeDesktop,
        path,
        include_str!("programs/claude-desktop.json"),
        r#"
files:
  command: npx
  args: ["-y", "@modelcontextprotocol/server-filesystem", "/Users/ann/My Files"]
  env:
    PORT: "8080"
    PRICE: "$HOME"
"#,
    );
}

#[test]
fn claude_code() {
    check(
        Program::ClaudeCode,
        ".claude.json",
        include_str!("programs/claude-code.json"),
        r#"
events:
  url: "${BASE:-https://events.example}/sse"
  transport: sse
# ${NAME:-default} works here, but not in Hermes Agent
notes:
  url: "https://notes.example/mcp"
  auth: oauth
  oauth:
    client_id: shop
    redirect_host: localhost
    redirect_port: 8123
# headersHelper is not carried over
# the servers of the project /srv/other apply only in that folder
# 'socket' is left out: only http and https addresses are supported
"#,
    );
}

#[test]
fn cursor() {
    check(
        Program::Cursor,
        ".cursor/mcp.json",
        include_str!("programs/cursor.json"),
        r#"
local:
  command: python
  args: ["-u", /srv/shop/server.py]
  env:
    REGION: "${REGION}"
# ${workspaceFolder} is taken to be the current folder
tracker:
  url: "https://tracker.example/mcp"
  auth: oauth
  oauth:
    client_id: cursor
    client_secret: "${TRACKER}"
    scope: "read write"
"#,
    );
}

#[test]
fn vs_code() {
    check(
        Program::VsCode,
        ".config/Code/User/mcp.json",
        include_str!("programs/vscode.jsonc"),
        r#"
search:
  url: "https://search.example/mcp"
  headers:
    Authorization: "Bearer ${SEARCH_KEY}"
# nobody is asked for the input 'search-key'; set SEARCH_KEY in .env
build:
  command: make
  env_file: /srv/shop/.env
  enabled: false
# ${workspaceFolder} is taken to be the current folder
# sandboxEnabled cannot be honoured here, so it is disabled
# env_file works here, but not in Hermes Agent
"#,
    );
}

#[test]
fn windsurf() {
    let path = ".codeium/windsurf/mcp_config.json";
    check(
        Program::Windsurf,
        path,
        include_str!("programs/windsurf.json"),
        r#"
design:
  url: "https://design.example/mcp"
  headers:
    X-Team: blue
  tools:
    exclude: [delete]
  enabled: false
# what ~/team holds now is copied in
"#,
    );
}

#[test]
fn codex() {
    check(
        Program::Codex,
        ".codex/config.toml",
        include_str!("programs/codex.toml"),
        r#"
docs:
  command: uvx
  args: [docs-server]
  env:
    MODE: "010"
  pass_env: [REGION, ZONE]
  timeout: 90
  connect_timeout: 2.5
  tools:
    include: [search]
# pass_env works here, but not in Hermes Agent
a.b:
  url: "https://ab.example/mcp"
  headers:
    X-Region: "${REGION}"
    Authorization: "Bearer ${AB}"
# required is not carried over
"#,
    );
}

#[test]
fn gemini_cli() {
    check(
        Program::Gemini,
        ".gemini/settings.json",
        include_str!("programs/gemini.json"),
        r#"
maps:
  url: "https://maps.example/mcp"
  headers:
    X-Region: "${REGION:-}, $5"
  timeout: 1.5
  trust: untrusted
  enabled: false
# none of its tools is allowed, so it is disabled
# ${NAME:-default} works here, but not in Hermes Agent
"#,
    );
}

#[test]
fn only_the_servers_of_another_program_are_read() {
    let (home, file) = place("backup", include_str!("programs/codex.toml"));
    let config = loader(home.path()).with_file(file).load().unwrap();
    assert_eq!(config.servers()[0].config().unwrap().timeout, Duration::from_secs(90));
    assert!(matches!(config.model(ModelTask::Vision, None), Ok(None)));
}

#[test]
fn what_restricts_a_server_is_not_lost() {
    let text =
        r#"{"mcp": {"excluded": ["s"]}, "mcpServers": {"s": {"command": "x", "sampling": false}}}"#;
    let (home, file) = place("settings.json", text);
    let config = loader(home.path()).with_file(file).load().unwrap();
    let entry = &config.servers()[0];
    assert!(!entry.enabled() && !entry.config().unwrap().sampling.enabled);
}

#[test]
fn a_project_is_the_workspace_of_its_file() {
    let entry =
        r#"{"servers": {"s": {"command": "${workspaceFolderBasename}", "args": [".vscode"]}}}"#;
    let (home, file) = place("shop/.vscode/mcp.json", entry);
    let config = loader(home.path()).with_file(file).load().unwrap();
    let server = crate::stdio(config.servers()[0].config().unwrap());
    let project = home.path().join("shop").canonicalize().ok();
    assert_eq!((server.command.as_str(), server.cwd), ("shop", project));
}

#[test]
fn a_broken_or_bottomless_file_names_its_line() {
    let deep = "[".repeat(100_000);
    for (name, content) in [
        ("a.json", "{\n\"a\": }".to_owned()),
        ("a.toml", "\na = ".to_owned()),
        ("a.json", format!("{{\n\"a\": {deep}")),
        ("a.toml", format!("\na = {deep}")),
    ] {
        let (home, file) = place(name, &content);
        let error = loader(home.path()).with_file(file).load().unwrap_err();
        assert!(matches!(error, Error::Syntax { line: 2, .. }), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Default::default() })]

    #[test]
    fn json_and_toml_give_the_same_server(word in r"(\$|\{|\}|env:|input:|A|é|:-| |/){0,10}") {
        let read = |name, content: String| {
            let (home, file) = place(name, &content);
            loader(home.path()).load().unwrap().import(&file, None).unwrap().servers[0].to_yaml()
        };
        let json = format!(r#"{{"mcpServers": {{"s": {{"command": "x", "args": ["{word}"]}}}}}}"#);
        let toml = format!("[mcp_servers.s]\ncommand = 'x'\nargs = ['{word}']");
        prop_assert_eq!(read("a.json", json), read("a.toml", toml));
    }
}
