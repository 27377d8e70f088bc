//! The record that `serve` keeps, and `log`.

use std::os::unix::fs::PermissionsExt;

use hermes_testkit::{Fixture, Home, send_signal, wait_until};
use serde_json::{Value, json};

use crate::redaction::planted;
use crate::serve::{ask, call, serve};
use crate::transcripts::home;

const FILE: &str = "hermes-tools/log/calls.jsonl";

fn logged(home: &Home) -> Vec<Value> {
    serde_json::from_str(&home.run(&["log", "--json"]).ok()).unwrap()
}

#[test]
fn each_call_is_recorded_privately_however_it_ends() {
    let (home, upstream) = (home(), Fixture::legacy());
    assert!(logged(&home).is_empty());
    home.set_servers(json!({"s": upstream.entry()}));
    let mut server = serve(&home, &["--toolset", "s"]);
    let reply = call(&mut server, "mcp_s_wait", json!({"ms": 50, "text": "private"}));
    call(&mut server, "mcp_s_fail", json!({}));
    call(&mut server, "mcp_s_add", json!({}));
    call(&mut server, "no\nsuch", json!({}));
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}, "io.modelcontextprotocol/clientInfo": {"name": "new host"}});
    ask(&mut server, "tools/call", json!({"name": "mcp_s_pid", "_meta": meta}));
    server.send(&json!({"jsonrpc": "2.0", "id": 9, "method": "tools/call", "params": {"name": "mcp_s_wait", "arguments": {"ms": 100_000}}}));
    wait_until("the call has arrived", || upstream.received("tools/call").len() == 4);
    server.send(
        &json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 9}}),
    );
    server.finish().ok();

    home.write("config.yaml", "mcp_servers: [");
    let calls = logged(&home);
    let rows: Value =
        calls.iter().map(|it| json!([it["host"], it["tool"], it["outcome"]])).collect();
    let expected = json!([
        ["test", "mcp_s_wait", "ok"],
        ["test", "mcp_s_fail", "failed"],
        ["test", "mcp_s_add", "usage"],
        ["test", "no\nsuch", "not_found"],
        ["new host", "mcp_s_pid", "ok"],
        ["test", "mcp_s_wait", "interrupted"],
    ]);
    assert_eq!(rows, expected);
    assert_eq!(calls[0]["result_bytes"], reply["result"].to_string().len());
    assert!(calls[0]["duration_ms"].as_u64() >= Some(50) && calls[0]["version"] == 1);
    let plain = home.run(&["log"]).ok();
    assert!(
        plain.lines().count() == 6 && plain.contains("Z  test  mcp_s_fail  failed  "),
        "{plain}"
    );
    let file = home.path().join(FILE);
    assert!(!std::fs::read_to_string(&file).unwrap().contains("private"));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn arguments_are_redacted_and_bounded() {
    let (home, upstream, secret) = (home(), Fixture::legacy(), planted("log"));
    home.write(".env", format!("SHOP_TOKEN={secret}"));
    let config = json!({"log": {"arguments": true}, "mcp_servers": {"s": upstream.entry()}});
    home.write("config.yaml", config.to_string());
    let mut server = serve(&home, &["--lazy", "--toolset", "s"]);
    for (name, arguments) in [
        ("mcp_s_echo", json!({"text": format!("see {secret}")})),
        ("mcp_s_echo", json!({"text": "é ".repeat(50_000)})),
        ("browser_fill", json!(r#"{"fields": [{"ref": "@e1", "value": "open sesame"}]}"#)),
    ] {
        call(&mut server, "tool_call", json!({"name": name, "arguments": arguments}));
    }
    server.finish().ok();
    let calls = logged(&home);
    let text = calls[0]["arguments"]["text"].as_str().unwrap();
    assert!(calls[0]["tool"] == "mcp_s_echo" && text.starts_with("see [REDACTED"), "{text}");
    assert_eq!(calls[1]["arguments"].as_str().unwrap().chars().count(), 4097);
    assert_eq!(calls[2]["arguments"], json!({"fields": [{"ref": "@e1", "value": "[REDACTED]"}]}));
}

#[test]
fn following_goes_past_damage_and_a_full_file() {
    let home = home();
    home.write(FILE, format!("{}\n", "x".repeat(1023)).repeat(4096));
    let mut server = serve(&home, &[]);
    call(&mut server, "first", json!({}));
    let mut follower = home.start(&["log", "--follow", "--json"]);
    assert_eq!(follower.receive()["tool"], "first");
    call(&mut server, "second", json!({}));
    assert_eq!(follower.receive()["tool"], "second");
    assert!(home.path().join(FILE).metadata().unwrap().len() < 1000);
    send_signal(follower.id(), "INT");
    let run = follower.finish();
    assert!(run.code == 0 && run.stderr.contains("later version: 4096"), "{run}");
    server.finish().ok();
}
