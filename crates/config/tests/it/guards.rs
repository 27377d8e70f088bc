//! Keys that restrict something are honoured, or stop what they restrict.

use std::fs;
use std::time::Duration;

use hermes_config::{Config, Loader, ServerEntry};
use serde_json::json;
use tempfile::TempDir;

use crate::{parse, server};

/// What may be done with a server, in a few words.
fn summary(entry: &ServerEntry) -> String {
    let Some(server) = entry.config().ok().filter(|_| entry.enabled()) else { return "off".into() };
    let mut words = vec![if server.trusted { "on" } else { "asks" }.to_owned()];
    words.extend(server.tools.include.iter().flatten().map(|name| format!("+{name}")));
    words.extend(server.tools.exclude.iter().map(|name| format!("-{name}")));
    words.join(" ")
}

#[test]
fn a_restriction_in_an_entry_holds_or_stops_the_server() {
    for (keys, expected) in [
        ("trust: full", "on"),
        ("trust: Untrusted", "asks"),
        ("trust: untrsuted", "asks"),
        ("trust: '${EMPTY}'", "asks"),
        ("trust: false", "asks"),
        ("default_tools_approval_mode: prompt", "asks"),
        ("tools: {drop: {approval_mode: prompt}}", "asks"),
        ("tools: {drop: {enabled: false}, wipe: off}", "on -drop -wipe"),
        ("tools: {include: [a], exclude: [a]}, disabledTools: [b]", "on +a -a -b"),
        ("tools: {exlcude: [drop]}", "off"),
        ("tools: {exclude: {drop: 1}}", "off"),
        ("tools: null, exclude: [drop]", "off"),
        ("tool: {exclude: [drop]}", "off"),
        ("trsut: untrusted", "off"),
        ("enabeld: false", "off"),
        ("blockedTools: [drop]", "off"),
        ("colour: red, timout: 5", "on"),
        ("sandboxEnabled: true", "off"),
        ("sandboxEnabled: false", "on"),
        ("enabled: nope", "off"),
    ] {
        let config = parse(&format!("mcp_servers:\n  s: {{command: x, {keys}}}"));
        assert_eq!(summary(&config.servers()[0]), expected, "{keys}");
    }
    let limited = server(
        "command: x, idle_timeout_seconds: 5, max_lifetime_seconds: 0, supports_parallel_tool_calls: no",
    );
    assert_eq!(
        (limited.idle_timeout, limited.max_lifetime, limited.parallel_calls),
        (Some(Duration::from_secs(5)), None, false)
    );
}

#[test]
fn toolsets_are_switched_off_under_each_of_their_names() {
    let left_on = |config: &Config| {
        let servers = config.servers().iter().filter(|entry| entry.enabled());
        let mut names: Vec<_> = servers.map(ServerEntry::name).collect();
        names.extend(config.toolset_disabled_by("browser").is_none().then_some("browser"));
        names.join(" ")
    };
    for (setting, expected) in [
        ("agent: {disabled_toolsets: [terminal]}", "my-db git browser"),
        ("agent: {disabled_toolsets: [browser, git]}", "my-db"),
        ("agent: {disabled_toolsets: [mcp-my-db]}", "git browser"),
        ("agent: {disabled_toolsets: mcp_my_db}", "git browser"),
        ("platform_toolsets: {cli: [hermes-cli], slack: []}", "my-db git browser"),
        ("platform_toolsets: {cli: [web, git]}", "git"),
        ("platform_toolsets: {cli: [browser, no_mcp]}", "browser"),
    ] {
        let servers = "mcp_servers: {my-db: {command: x}, git: {command: x}}";
        assert_eq!(left_on(&parse(&format!("{setting}\n{servers}"))), expected, "{setting}");
    }
    assert!(Loader::new([("A", "")]).parse("agent: {disabled_toolsets: {a: b}}").is_err());
}

#[test]
fn a_slip_in_the_disabled_toolsets_is_not_passed_over() {
    let load = |setting: &str| {
        let servers = "mcp_servers: {db: {command: x}, files: {command: x}}";
        Loader::new([("A", "")]).parse(&format!("{setting}\n{servers}"))
    };
    for setting in ["agent: {disabled_toolset: [db]}", "disabled_toolsets: [db]"] {
        let error = load(setting).unwrap_err().to_string();
        assert!(error.contains("seems meant to switch toolsets off"), "{error}");
    }
    let config = load("agent: {disabled_toolsets: [mcp-dbb, Browser, file, spotify, files]}");
    assert_eq!(
        config.unwrap().warnings(),
        [
            "'mcp-dbb' in agent.disabled_toolsets switches nothing off; did you mean 'db'?",
            "'Browser' in agent.disabled_toolsets switches nothing off; did you mean 'browser'?"
        ]
    );
    assert!(load("agent: {enabled_toolsets: [db], disabledToolsets: [db]}").is_ok());
}

#[test]
fn an_import_switches_nothing_on() {
    let servers = || json!({"s": {"command": "x"}});
    let claude = || (".mcp.json", json!({"mcpServers": servers()}));
    let gemini = || (".gemini/settings.json", json!({"mcpServers": servers()}));
    let permissions = |rules| (".claude/settings.local.json", json!({"permissions": rules}));
    let opencode = |key: &str, rules| {
        ("opencode.json", json!({"mcp": {"s": {"type": "local", "command": ["x"]}}, key: rules}))
    };
    let zed = |agent| (".zed/settings.json", json!({"context_servers": servers(), "agent": agent}));
    let tools = json!({"context_servers": {"s": {"tools": {"drop": false, "read": true}}}});
    let zed_rule = |mode| json!({"tool_permissions": {"tools": {"mcp:s:drop": {"default": mode}}}});
    let policy = |key: &str, item| (".claude/settings.json", json!({key: [item]}));
    let remote = || (".mcp.json", json!({"mcpServers": {"s": {"url": "https://a.example/mcp"}}}));
    let excluded = json!({"exclude": ["drop", "s__wipe", "t__read", "run_shell_command(rm)"]});
    let entry = |entry| ("mcp.json", json!({"mcpServers": {"s": entry}}));
    for (files, expected) in [
        (vec![claude()], "on"),
        (
            vec![claude(), (".claude/settings.json", json!({"disabledMcpjsonServers": ["s"]}))],
            "off",
        ),
        (
            vec![
                claude(),
                (".claude.json", json!({"projects": {"$HERE": {"disabledMcpServers": ["s"]}}})),
            ],
            "off",
        ),
        (vec![claude(), permissions(json!({"deny": ["mcp__s__drop", "mcp__t__a"]}))], "on -drop"),
        (vec![claude(), permissions(json!({"deny": ["mcp__s"]}))], "off"),
        (vec![claude(), permissions(json!({"ask": ["mcp__s__drop"]}))], "asks"),
        (
            vec![
                gemini(),
                (".gemini/mcp-server-enablement.json", json!({"s": {"enabled": false}})),
            ],
            "off",
        ),
        (vec![opencode("tools", json!({"s_drop*": false}))], "on -drop*"),
        (vec![opencode("permission", json!({"s_*": "ask"}))], "asks"),
        (
            vec![
                opencode("tools", json!({})),
                (".config/opencode/opencode.json", json!({"tools": {"s_drop": false}})),
            ],
            "on -drop",
        ),
        (vec![zed(json!({"profiles": {"write": tools}}))], "on -drop"),
        (vec![zed(json!({"default_profile": "own", "profiles": {"own": tools}}))], "on +read"),
        (vec![zed(json!({"default_profile": "minimal"}))], "off"),
        (vec![zed(zed_rule("deny"))], "on -drop"),
        (vec![zed(zed_rule("confirm"))], "asks"),
        (vec![claude(), permissions(json!({"deny": ["mcp__*__drop*", "mcp__t*"]}))], "on -drop*"),
        (vec![claude(), policy("allowedMcpServers", json!({"serverName": "t"}))], "off"),
        (vec![claude(), policy("allowedMcpServers", json!({"serverCommand": ["x"]}))], "on"),
        (vec![claude(), policy("deniedMcpServers", json!({"serverCommand": ["x"]}))], "off"),
        (vec![remote(), policy("deniedMcpServers", json!({"serverUrl": "https://*/**"}))], "off"),
        (vec![remote(), policy("deniedMcpServers", json!({"serverUrl": "https://b.*"}))], "on"),
        (
            vec![(".gemini/settings.json", json!({"mcpServers": servers(), "tools": excluded}))],
            "on -drop -wipe",
        ),
        (
            vec![
                (".copilot/mcp-config.json", json!({"mcpServers": servers()})),
                (".copilot/settings.json", json!({"disabledMcpServers": ["s"]})),
            ],
            "off",
        ),
        (vec![entry(json!({"command": "x", "blockedTools": ["drop"]}))], "off"),
        (vec![entry(json!({"command": "x", "tools": ["read"]}))], "on +read"),
        (vec![entry(json!({"command": "x", "tools": []}))], "off"),
        (vec![entry(json!({"command": "x", "disabled": "perhaps"}))], "off"),
    ] {
        let folder = TempDir::new().unwrap();
        let here = folder.path().canonicalize().unwrap();
        for (name, content) in &files {
            fs::create_dir_all(here.join(name).parent().unwrap()).unwrap();
            let text = content.to_string().replace("$HERE", here.to_str().unwrap());
            fs::write(here.join(name), text).unwrap();
        }
        let loader = Loader::new([("HOME", here.to_str().unwrap())]).with_current_dir(&here);
        let config = loader.clone().load().unwrap();
        let import = config.import(&here.join(files[0].0), None).unwrap();
        config.add_servers(&import.servers, false).unwrap();
        assert_eq!(summary(&loader.load().unwrap().servers()[0]), expected, "{files:?}");
    }
}
