//! `run` and `run_script`, and that each guard holds from inside a script.

use hermes_testkit::{Fixture, Home, Running, is_alive, send_signal, wait_until};
use serde_json::{Value, json};

use crate::redaction::planted;
use crate::serve::{ask, names, said, serve};
use crate::transcripts::home;

fn with_server(extra: Value) -> (Home, Fixture) {
    let (home, upstream) = (home(), Fixture::legacy());
    let mut entry = upstream.entry();
    entry.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    home.set_servers(json!({"s": entry}));
    (home, upstream)
}

fn script(server: &mut Running, code: &str) -> String {
    said(server, "run_script", json!({"code": code}))
}

/// What a call gives, or the code of its error.
fn attempt(call: &str) -> String {
    format!("return await {call}.catch(error => error.code)")
}

#[test]
fn run_prints_the_value_and_exits_with_the_code_of_an_uncaught_error() {
    let transcripts = [false, true].map(|with_daemon| {
        let (home, _upstream) = with_server(json!({}));
        if with_daemon {
            home.run(&["daemon", "start"]).ok();
        }
        home.write("sum.js", "\u{feff}#!/usr/bin/env -S hermes-tools run\r\nconsole.log('adding', args);\r\nreturn tools.mcp_s_add({a: args.a, b: 2})\r\n");
        let failing = "await tools.mcp_s_echo({text: 'a'});\nconsole.log('half');\nawait tools.mcp_s_ecko()";
        let runs = [
            home.run(&["run", "sum.js", "a=40"]),
            home.run(&["run", "-e", "return {id: args.id + 1n, zip: args.zip}", "id:=18446744073709551616", "zip=007"]),
            home.run_with_input(&["run", "-", "--json"], "console.log(1); return (await tools.search('sum'))[0].name"),
            home.run(&["run", "-e", failing]),
            home.run(&["run", "-e", failing, "--json"]),
            home.run(&["run", "-e", "await tools.mcp_s_fail({text: 'no'})"]),
            home.run(&["run", "-e", "for (;;);", "--timeout", "1s", "--json"]),
            home.run(&["run", "gone.js"]),
        ];
        // Whether the engine got to say its line depends on the machine's load.
        let text = runs.map(|run| run.to_string()).join("\n");
        text.replace("line 1: the script did", "the script did").replace("\"line\":1,\"logs\":[]", "\"line\":null,\"logs\":[]")
    });
    assert_eq!(transcripts[0], transcripts[1]);
    insta::assert_snapshot!(transcripts[0]);
}

#[test]
fn the_tool_is_offered_only_when_it_is_named_or_the_list_is_lazy() {
    let (home, _upstream) = with_server(json!({}));
    let listed = |flags: &[&str]| {
        home.run(&[&["tools", "list"], flags].concat()).ok().contains("run_script")
    };
    assert_eq!(
        [listed(&[]), listed(&["--toolset", "all"]), listed(&["--toolset", "script"])],
        [false, false, true]
    );
    assert_eq!(
        home.run(&["tools", "call", "run_script", "code=return 1"]).json(),
        json!({"result": "1"})
    );
    let mut server = serve(&home, &[]);
    assert!(!names(&mut server).contains(&"run_script".into()));
    assert!(script(&mut server, "return 1").starts_with("unknown tool"));
    server.finish().ok();

    home.write("config.yaml", "agent: {disabled_toolsets: [script]}");
    assert!(home.run(&["run", "-e", ""]).stderr.contains("agent.disabled_toolsets"));
    let mut server = serve(&home, &["--lazy"]);
    assert_eq!(names(&mut server).len(), 4);
    server.finish().ok();
}

#[test]
fn filters_approval_and_redaction_hold_in_a_script() {
    let (home, upstream) = with_server(json!({"tools": {"exclude": ["p*"]}, "trust": "untrusted"}));
    let secret = planted("script");
    home.write(".env", format!("SHOP_TOKEN={secret}"));
    let echo = "tools.mcp_s_echo({text: args.text ?? 'a'})";
    let mut server = serve(&home, &["--lazy"]);
    for (call, code) in [
        ("tools.mcp_s_pid()", "not_found"),
        (echo, "approval"),
        ("tools.run_script({code: ''})", "usage"),
    ] {
        assert_eq!(script(&mut server, &attempt(call)), code);
        assert_eq!(home.run(&["run", "-e", &attempt(call)]).ok().trim(), code);
    }
    server.finish().ok();
    assert_eq!(home.run(&["run", "-e", &format!("await {echo}")]).code, 5);
    assert_eq!(upstream.received("tools/call").len(), 0);

    // The script never has the secret, so it cannot disguise it.
    let spell = format!("return [...await {echo}].join('')");
    let spelt = home.run(&["run", "--approve", "-e", &spell, &format!("text={secret}")]).ok();
    assert_eq!(spelt, "[REDACTED:SHOP_TOKEN]\n");
    let passed_back =
        home.run(&["run", "--approve", "-e", &attempt(echo), &format!("text={spelt}")]);
    assert_eq!(passed_back.ok(), "usage\n");
}

#[test]
fn toolsets_read_only_and_the_record_hold_in_a_script() {
    let (home, upstream) = with_server(json!({}));
    let echo = attempt("tools.mcp_s_echo({text: 'a'})");
    let mut server = serve(&home, &["--toolset", "browser", "--toolset", "script"]);
    assert_eq!(script(&mut server, &echo), "not_found");
    assert_eq!(script(&mut server, "return tools.search('sum')"), "[]");
    server.finish().ok();

    let mut server = serve(&home, &["--lazy", "--read-only"]);
    assert_eq!(
        ask(&mut server, "tools/list", json!({}))["result"]["tools"][4]["annotations"]["readOnlyHint"],
        true
    );
    assert_eq!(script(&mut server, &echo), "usage");
    let wrapped =
        json!({"name": "run_script", "arguments": {"code": attempt("page.evaluate('1')")}});
    assert_eq!(said(&mut server, "tool_call", wrapped.clone()), "usage");
    server.finish().ok();
    let config = json!({"mcp_servers": {"s": upstream.entry()}, "log": {"arguments": true}});
    home.write("config.yaml", config.to_string());
    let mut server = serve(&home, &["--lazy"]);
    assert!(said(&mut server, "tool_call_read_only", wrapped).contains("not marked read-only"));
    assert_eq!(upstream.received("tools/call").len(), 0);
    assert_eq!(script(&mut server, &echo), "a");
    server.finish().ok();

    let log = home.run(&["log", "--json"]).json();
    let rows: Vec<_> = log
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["host"], it["tool"], it["outcome"]]))
        .collect();
    assert_eq!(
        rows[rows.len() - 2..],
        [json!(["test", "mcp_s_echo", "ok"]), json!(["test", "run_script", "ok"])]
    );
    let arguments = [2, 1].map(|back| log[rows.len() - back]["arguments"].clone());
    assert_eq!(arguments, [json!({"text": "a"}), json!({"code": "[REDACTED]"})]);
    assert!(rows.contains(&json!(["test", "mcp_s_echo", "usage"])), "{rows:?}");
}

#[test]
fn an_edit_holds_for_a_script_that_is_running() {
    let (home, upstream) = with_server(json!({}));
    home.write(
        "config.yaml",
        json!({"mcp_servers": {"s": upstream.entry()}, "script": {"max_calls": 1e6}}).to_string(),
    );
    let mut server = serve(&home, &["--lazy"]);
    let code = "for (;;) { await tools.mcp_s_pid(); await sleep(20) }";
    server.send(&json!({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "run_script", "arguments": {"code": code}}}));
    wait_until("the script is calling", || !upstream.received("tools/call").is_empty());
    home.set_servers(json!({}));
    assert_eq!(crate::serve::next(&mut server, |it| it["id"] == 7)["result"]["isError"], true);
    server.finish().ok();
}

#[test]
fn a_script_that_cannot_be_interrupted_stalls_nobody_and_is_killed() {
    let (home, upstream) = with_server(json!({}));
    let mut server = serve(&home, &["--lazy"]);
    let code = "await tools.mcp_s_pid(); Array.prototype.join.call({length: 2 ** 53 - 1}, '')";
    server.send(&json!({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "run_script", "arguments": {"code": code}}}));
    wait_until("the script has begun", || !upstream.received("tools/call").is_empty());
    let engines = std::process::Command::new("pgrep")
        .args(["-P", &server.id().to_string(), "-f", "__script-engine"])
        .output();
    let engine: u32 = String::from_utf8(engines.expect("pgrep, from procps").stdout)
        .unwrap()
        .trim()
        .parse()
        .unwrap();
    assert_eq!(script(&mut server, "return tools.mcp_s_echo({text: 'still here'})"), "still here");
    server.send(
        &json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}}),
    );
    wait_until("the engine has ended", || !is_alive(engine));
    server.finish().ok();
}

#[test]
fn a_timeout_or_an_interrupt_cancels_the_calls_in_flight() {
    for (flags, code) in [(&["--timeout", "3s"][..], 124), (&[], 130)] {
        let (home, upstream) = with_server(json!({}));
        home.run(&["daemon", "start"]).ok();
        home.run(&["tools", "call", "mcp_s_pid"]).ok();
        let running =
            home.start(&[&["run", "-e", "await tools.mcp_s_wait({ms: 1e5})"], flags].concat());
        wait_until("the call has arrived", || upstream.received("tools/call").len() == 2);
        if code == 130 {
            send_signal(running.id(), "INT");
        }
        let run = running.finish();
        assert!(run.code == code && run.stderr.contains("line 1: mcp_s_wait interrupted"), "{run}");
        wait_until("the server has heard", || {
            !upstream.received("notifications/cancelled").is_empty()
        });
    }
}

#[test]
fn the_limits_are_the_users_to_set() {
    let (home, _upstream) = with_server(json!({}));
    for (setting, code, exit, words) in [
        ("timeout: 100ms", "for (;;);", 124, "script.timeout"),
        ("max_memory_mb: 4", "'x'.repeat(5e6)", 1, "more than 4 MiB of memory"),
        ("max_stack_mb: 0.25", "(function down() { down() })()", 1, "0.25 MiB of stack"),
        ("max_calls: 2", "for (;;) await tools.search('')", 1, "more than 2 calls"),
        ("max_output_mb: 0.001", "return 'x'.repeat(2000)", 1, "script.max_output_mb"),
        ("max_calls: none", "", 2, "script.max_calls"),
        ("max_calls: 0", "", 2, "above zero"),
        ("max_stack_mb: 64", "", 2, "at most 16"),
    ] {
        home.write("config.yaml", format!("script:\n  {setting}"));
        let run = home.run(&["run", "-e", code]);
        assert!(run.code == exit && run.stderr.contains(words), "{setting}: {run}");
    }
}
