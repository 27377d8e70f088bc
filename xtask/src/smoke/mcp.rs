//! The reference servers, and a modern-era server on the Python SDK.

use std::process::Command;

use hermes_testkit::{
    Background, Home, Running, modern_server, npm_program, reserve_port, wait_until,
};
use serde_json::{Value, json};

use super::{Options, Test};

pub(super) const TESTS: &[Test] = &[
    ("server-everything on stdio", everything_on_stdio),
    ("server-everything on Streamable HTTP", |home, _| {
        everything_on(&home, "streamableHttp", "/mcp", "http")
    }),
    ("server-everything on HTTP+SSE", |home, _| everything_on(&home, "sse", "/sse", "sse")),
    ("server-everything restarts between two calls", restart_between_calls),
    ("server-filesystem", filesystem),
    ("the Python SDK on stdio", python_on_stdio),
    ("the Python SDK on HTTP", python_on_http),
];

/// server-everything would listen on every interface.
const ONLY_LOOPBACK: &str = "data:text/javascript,import net from 'node:net'; const listen = net.Server.prototype.listen; \
    net.Server.prototype.listen = function (port, ...rest) { return listen.call(this, Number(port), '127.0.0.1', ...rest) }";

fn start_everything(mode: &str, port: u16) -> Background {
    let mut node = Command::new("node");
    node.args(["--import", ONLY_LOOPBACK, &npm_program("mcp-server-everything"), mode])
        .env("PORT", port.to_string());
    Background::listening(&mut node, port)
}

#[track_caller]
fn expect(home: &Home, args: &[&str], text: &str) {
    let output = home.run(args).ok();
    assert!(output.contains(text), "{args:?} gave no '{text}' but:\n{output}");
}

/// What must hold on every transport.
fn exercise_everything(home: &Home, transport: &str) {
    let server = &home.run(&["mcp", "list", "--json"]).json()[0];
    assert_eq!(
        (&server["transport"], &server["era"]),
        (&json!(transport), &json!("legacy")),
        "{server}"
    );
    expect(home, &["mcp", "call", "every", "get-sum", "a=40", "b=2"], "42");
    expect(
        home,
        &["mcp", "call", "every", "trigger-elicitation-request", "--answer", "name=Ada"],
        "Ada",
    );
    expect(home, &["mcp", "call", "every", "get-roots-list"], "file:///tmp");
    expect(home, &["mcp", "info", "every"], "resources (");
    expect(
        home,
        &["mcp", "complete", "every", "completable-prompt", "department=E"],
        "Engineering",
    );
    let check = home.run(&["mcp", "check", "every"]);
    assert_eq!(check.code, i32::from(transport == "sse"), "{check}");
}

fn everything_on_stdio(home: Home, _: &Options) {
    let home = home.with_env("CALLERS_OWN", "kept-from-servers");
    home.set_servers(json!({"every": {"command": npm_program("mcp-server-everything"), "env": {"GIVEN": 1}, "roots": ["/tmp"]}}));
    exercise_everything(&home, "stdio");

    let definitions = home.run(&["tools", "list", "--format", "openai", "--strict"]).json();
    for name in ["mcp_every_get_sum", "mcp_every_read_resource", "mcp_every_get_prompt"] {
        assert!(
            definitions
                .as_array()
                .into_iter()
                .flatten()
                .any(|tool| tool["function"]["name"] == name),
            "{name} is not listed"
        );
    }
    expect(&home, &["tools", "call", "mcp__every__echo", "message=hi"], r#"{"result":"Echo: hi"}"#);
    let environment = home.run(&["mcp", "call", "every", "get-env"]).json();
    assert_eq!((&environment["GIVEN"], &environment["CALLERS_OWN"]), (&json!("1"), &Value::Null));

    let output = home.run(&["mcp", "call", "every", "get-tiny-image"]).ok();
    let image =
        output.lines().find_map(|line| line.strip_prefix("MEDIA:")).expect("the image's path");
    assert!(std::fs::read(image).expect("the image").starts_with(b"\x89PNG"));

    expect(&home, &["mcp", "call", "every", "simulate-research-query", "topic=owls"], "owls");
    expect(&home, &["mcp", "resources", "every"], "{resourceId}");
    expect(&home, &["mcp", "read", "every", "demo://resource/dynamic/text/7"], "Resource 7");
    expect(&home, &["mcp", "prompt", "every", "args-prompt", "city=Oslo"], "Oslo");
}

fn everything_on(home: &Home, mode: &str, path: &str, transport: &str) {
    let port = reserve_port();
    let _server = start_everything(mode, port);
    home.set_servers(
        json!({"every": {"url": format!("http://127.0.0.1:{port}{path}"), "roots": ["/tmp"]}}),
    );
    exercise_everything(home, transport);
}

/// One call through a running `tools batch`, which is one client for as long as it runs.
fn call(batch: &mut Running, name: &str, arguments: Value) -> Value {
    batch.send(&json!({"name": name, "arguments": arguments}));
    batch.receive()
}

fn restart_between_calls(home: Home, _: &Options) {
    for (mode, path) in [("streamableHttp", "/mcp"), ("sse", "/sse")] {
        let port = reserve_port();
        home.set_servers(json!({"every": {"url": format!("http://127.0.0.1:{port}{path}")}}));
        let mut batch = home.start(&["tools", "batch"]);
        for message in ["before", "after"] {
            let _server = start_everything(mode, port);
            let answer = call(&mut batch, "mcp_every_echo", json!({"message": message}));
            assert_eq!(answer["result"], format!("Echo: {message}"), "{mode}: {answer}");
        }
        batch.finish().ok();
    }
}

fn filesystem(home: Home, _: &Options) {
    home.set_servers(
        json!({"files": {"command": npm_program("mcp-server-filesystem"), "args": [home.path()]}}),
    );
    let path = format!("path={}", home.path().join("note.txt").display());
    home.run(&["mcp", "call", "files", "write_file", &path, "content=010 Grüße"]).ok();
    assert_eq!(home.run(&["mcp", "call", "files", "read_text_file", &path]).ok(), "010 Grüße\n");
    assert_eq!(
        home.run(&["mcp", "call", "files", "read_text_file", &format!("{path}.missing")]).code,
        1
    );
}

fn python_on_stdio(home: Home, _: &Options) {
    let [python, script] = modern_server();
    home.set_servers(json!({"py": {"command": python, "args": [script]}}));
    exercise_python(&home);
}

fn python_on_http(home: Home, _: &Options) {
    let ([python, script], port) = (modern_server(), reserve_port());
    let _server =
        Background::listening(Command::new(python).arg(script).arg(port.to_string()), port);
    home.set_servers(json!({"py": {"url": format!("http://127.0.0.1:{port}/mcp")}}));
    exercise_python(&home);
}

fn exercise_python(home: &Home) {
    let server = &home.run(&["mcp", "list", "--json"]).json()[0];
    assert_eq!(server["protocol"], "2026-07-28", "{server}");
    expect(home, &["mcp", "call", "py", "greet", "--answer", "name=Ada"], "Hello, Ada");

    let mut batch = home.start(&["tools", "batch"]);
    assert_eq!(call(&mut batch, "mcp_py_unlocked", json!({}))["code"], "not_found");
    assert_eq!(call(&mut batch, "mcp_py_unlock", json!({}))["result"], "done");
    wait_until("the new tool is registered", || {
        call(&mut batch, "mcp_py_unlocked", json!({}))["result"] == "here"
    });
    batch.finish();
}
