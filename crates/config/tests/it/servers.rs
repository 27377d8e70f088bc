use std::time::Duration;

use hermes_config::{Auth, HttpTransport, Protocol, SamplingConfig, SslVerify};

use crate::{parse, remote, server, stdio};

#[test]
fn arguments_and_variables_stay_as_written() {
    let found = stdio(&server(
        "command: ~/bin/x, args: [010, yes, 1.10, ~, '', ~/notes, a~/b], env: {A: no, B: 0x1F, C: }",
    ));
    assert_eq!(found.command, "/home/ann/bin/x");
    assert_eq!(found.args, ["010", "yes", "1.10", "~", "", "/home/ann/notes", "a~/b"]);
    let env: Vec<_> = found.env.iter().map(|(name, value)| format!("{name}={value}")).collect();
    assert_eq!(env, ["A=no", "B=0x1F", "C="]);
}

#[test]
fn variables_expand_once() {
    for (written, expected) in [
        ("${SET}/${env:SET}/${ SET }", "a value/a value/a value"),
        ("${EMPTY}", ""),
        ("${SET:-x} ${EMPTY:-y} ${UNSET:-z} ${UNSET:-}", "a value y z "),
        ("${UNSET:-${SET}}", "a value"),
        ("${INNER}", "${SET}"),
        ("$SET $${SET} ${1} ${f%.txt} ${", "$SET $a value ${1} ${f%.txt} ${"),
        ("${userHome}", "/home/ann"),
    ] {
        assert_eq!(stdio(&server(&format!("command: x, args: ['{written}']"))).args, [expected]);
    }
}

#[test]
fn other_spellings_mean_the_same() {
    for (theirs, ours) in [
        ("command: [x, a], args: 'b \"c d\" ${SET}'", "command: x, args: [a, b, c d, a value]"),
        ("type: stdio, command: x, environment: [A=1=2]", "command: x, env: {A: 1=2}"),
        ("command: x, args: , env: , tools: , sampling: , url: ", "command: x"),
        (
            "command: x, connectTimeout: '5', timeout: 2m",
            "command: x, connect_timeout: 5, timeout: 120",
        ),
        (
            "command: x, startup_timeout_sec: 5.0, timeout: 1:30",
            "command: x, connect_timeout: 5, timeout: 90",
        ),
        (
            "command: x, includeTools: [a], excludeTools: b",
            "command: x, tools: {include: a, exclude: b}",
        ),
        ("command: x, sampling: off", "command: x, sampling: {enabled: 'false'}"),
        ("serverUrl: 'http://h', type: SSE", "url: 'http://h', transport: sse"),
        (
            "url: 'http://h', type: streamable-http, headers: ['A: b']",
            "url: 'http://h', transport: http, headers: {A: b}",
        ),
        (
            "url: 'http://h', bearer_token_env_var: SET",
            "url: 'http://h', headers: {Authorization: Bearer a value}",
        ),
    ] {
        assert_eq!(server(theirs), server(ours), "{theirs}");
    }
    for yaml in [
        r#"{"mcpServers": {"s": {"command": "x"}}}"#,
        "servers: {s: {command: x}}",
        "mcp_servers: [{name: s, command: x}]",
        "base: &base {command: y}\nmcp_servers: {s: {command: z}, gone: , s: {command: x, <<: *base}}",
    ] {
        let config = parse(yaml);
        assert_eq!(config.servers().len(), 1, "{yaml}");
        assert_eq!(config.server("s").unwrap().config().unwrap(), &server("command: x"), "{yaml}");
    }
}

#[test]
fn every_setting_is_read() {
    let found = server(
        "url: 'https://h/mcp', transport: sse, ssl_verify: ca.pem, client_cert: [~/c.pem, /k.pem], \
         auth: OAuth, oauth: {client_id: 7, scopes: [a, b], redirect_port: '8000'}, \
         protocol: 2025-06-18, roots: [~/my docs, 'file:///srv'], limits: {max_pages: 3}, \
         elicitation: {enabled: 0, timeout: 9}, tools: {prompts: no}",
    );
    let http = remote(&found);
    assert_eq!((http.transport, http.auth), (HttpTransport::Sse, Auth::OAuth));
    assert_eq!(http.ssl_verify, SslVerify::CaFile("/home/ann/.hermes/ca.pem".into()));
    assert_eq!(http.client_cert, Some("/home/ann/c.pem".into()));
    assert_eq!(http.client_key, Some("/k.pem".into()));
    assert_eq!((http.oauth.scope.as_deref(), http.oauth.redirect_port), (Some("a b"), Some(8000)));
    assert_eq!(found.protocol, Protocol::Revision("2025-06-18".into()));
    assert_eq!(found.roots, ["file:///home/ann/my%20docs", "file:///srv"]);
    assert_eq!((found.limits.max_pages, found.limits.max_depth), (Some(3), None));
    assert_eq!(
        (found.elicitation.enabled, found.elicitation.timeout.unwrap().as_secs()),
        (false, 9)
    );
    assert_eq!((found.tools.resources, found.tools.prompts), (true, false));
    assert_eq!(stdio(&server("command: x, cwd: ~")).cwd, Some("/home/ann".into()));
    assert_eq!(stdio(&server("command: x, cwd: ")).cwd, None);
}

#[test]
fn a_blank_include_is_missing_and_an_empty_one_is_not() {
    let lists = |tools: &str| {
        let filter = server(&format!("command: x, tools: {{{tools}}}")).tools;
        (filter.include.map(|names| names.concat()), filter.exclude.concat())
    };
    assert_eq!(lists("include: "), (None, "".into()));
    assert_eq!(lists("exclude: a"), (None, "a".into()));
    assert_eq!(lists("include: [a], exclude: [b]"), (Some("a".into()), "b".into()));
    assert_eq!(lists("include: []"), (Some("".into()), "".into()));
}

#[test]
fn a_server_is_switched_off_in_any_spelling() {
    for off in ["enabled: 0", "enabled: 'False'", "enabled: no", "disabled: true"] {
        assert!(
            !parse(&format!("mcp_servers: {{s: {{command: x, {off}}}}}")).servers()[0].enabled()
        );
    }
}

#[test]
fn a_bad_entry_fails_that_server_alone() {
    for (entry, message) in [
        ("{url: '${GONE}'}", "mcp_servers.bad.url needs the variable GONE, which is not set"),
        (
            "{command: x, env: {A: '${GONE}'}}",
            "mcp_servers.bad.env.A needs the variable GONE, which is not set",
        ),
        ("{args: [a]}", "mcp_servers.bad has neither a command nor a url"),
        ("npx", "mcp_servers.bad has neither a command nor a url"),
        ("{url: 'localhost:80'}", "mcp_servers.bad.url is not an http or https URL"),
        ("{command: x, timeout: soon}", "mcp_servers.bad.timeout cannot be 'soon'"),
        ("{command: x, timeout: -1}", "mcp_servers.bad.timeout cannot be '-1'"),
        ("{url: 'http://h', type: ws}", "mcp_servers.bad.type cannot be 'ws'"),
        (
            "{command: x, args: [a: b]}",
            "mcp_servers.bad.args holds a list or a section where text belongs",
        ),
    ] {
        let config = parse(&format!("mcp_servers:\n  bad: {entry}\n  good: {{command: x}}"));
        assert_eq!(config.server("bad").unwrap().config().unwrap_err().to_string(), message);
        assert!(config.server("good").unwrap().config().is_ok());
    }
}

#[test]
fn only_misspelt_keys_of_a_server_draw_a_warning() {
    let config = parse(
        "terminal: {whatever: 1}
mcp_servers:
  s: {command: x, timout: 3, colour: red, keepalive_interval: 5}",
    );
    assert!(config.warnings().is_empty());
    assert_eq!(
        config.servers()[0].warnings(),
        [
            "mcp_servers.s.timout is not a known setting; did you mean 'timeout'?",
            "mcp_servers.s.colour is not a known setting",
        ]
    );
}

#[test]
fn junk_in_a_sampling_number_gives_the_default_and_a_warning() {
    let config = parse(
        "mcp_servers: {s: {command: x, sampling: {max_rpm: many, max_tokens_cap: '50', max_tool_rounds: 0}}}",
    );
    let entry = &config.servers()[0];
    let mut expected = SamplingConfig::default();
    (expected.max_tokens_cap, expected.max_tool_rounds) = (Some(50), Some(0));
    assert_eq!(entry.config().unwrap().sampling, expected);
    assert_eq!(
        entry.warnings(),
        ["mcp_servers.s.sampling.max_rpm cannot be 'many'; using the default"]
    );
}

#[test]
fn other_sections_are_read_leniently() {
    let config = parse(
        "browser: {cdpUrl: ' ${SET} ', headed: 'yes', wait: 1500ms, size: big, deep: {hosts: 'a, b'}}",
    );
    let browser = config.section("browser");
    assert_eq!(browser.text("cdp_url").as_deref(), Some("a value"));
    assert_eq!(browser.flag("headed"), Some(true));
    assert_eq!(browser.seconds("wait"), Some(Duration::from_millis(1500)));
    assert_eq!(browser.section("deep").list("hosts").unwrap(), ["a", "b"]);
    assert_eq!((browser.number("size"), browser.number("absent")), (None, None));
    assert_eq!(
        browser.problems().iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["browser.size cannot be 'big'"]
    );
}

#[test]
fn configured_secrets_are_known_and_never_shown() {
    let [a, b, c, d] = [1, 2, 3, 4].map(|n| format!("planted{n}value{n}"));
    let config = parse(&format!(
        "model: {{api_key: {a}}}
mcp_servers:
  s: {{command: x, args: [--api-key, {b}], env: {{DB_PASSWORD: {c}, DEBUG: verbose}}}}
  r: {{url: 'http://h', headers: {{Authorization: Bearer {d}}}}}"
    ));
    let text = format!("{a} {b} {c} {d} verbose");
    assert_eq!(
        config.redactor().redact(&text),
        "[REDACTED] [REDACTED] [REDACTED] [REDACTED] verbose"
    );
    assert!(!format!("{config:?}").contains("planted"));
}
