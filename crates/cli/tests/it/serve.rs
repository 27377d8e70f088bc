//! `serve`, spoken to in raw JSON-RPC and raw HTTP.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use hermes_testkit::{Background, Fixture, Home, Running, is_alive, reserve_port, wait_until};
use serde_json::{Value, json};

use crate::transcripts::home;

pub(crate) fn serve(home: &Home, args: &[&str]) -> Running {
    serve_to(home, args, json!({}))
}

/// `params` as those of a modern request, from a host with these `capabilities`.
pub(crate) fn modern(mut params: Value, capabilities: Value) -> Value {
    params["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": capabilities});
    params
}

pub(crate) fn serve_to(home: &Home, args: &[&str], capabilities: Value) -> Running {
    let mut server = home.start(&[&["serve"], args].concat());
    let params = json!({"protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": {"name": "test", "version": "1"}});
    assert_eq!(ask(&mut server, "initialize", params)["result"]["protocolVersion"], "2025-06-18");
    server.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    server
}

pub(crate) fn next(server: &mut Running, wanted: impl Fn(&Value) -> bool) -> Value {
    std::iter::repeat_with(|| server.receive()).find(wanted).unwrap()
}

pub(crate) fn ask(server: &mut Running, method: &str, params: Value) -> Value {
    server.send(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
    next(server, |message| message["id"] == 1)
}

pub(crate) fn call(server: &mut Running, name: &str, arguments: Value) -> Value {
    ask(server, "tools/call", json!({"name": name, "arguments": arguments}))
}

/// The text of a call's result, or the message with which it was refused.
pub(crate) fn said(server: &mut Running, name: &str, arguments: Value) -> String {
    let reply = call(server, name, arguments);
    let text = reply["result"]["content"][0]["text"].as_str();
    text.or(reply["error"]["message"].as_str()).unwrap().to_owned()
}

pub(crate) fn names(server: &mut Running) -> Vec<String> {
    let list = ask(server, "tools/list", json!({}));
    list["result"]["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool["name"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn definitions_results_and_progress_pass_through() {
    let definition = json!({"name": "rich", "description": "d", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}});
    let result = json!({"content": [{"type": "image", "data": "aGk=", "mimeType": "image/png"}], "structuredContent": {"n": 1}});
    let progress = json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": {"progressToken": "$ID", "progress": 1}});
    let (home, upstream) =
        (home(), Fixture::legacy().on("tools/list", json!([{"result": {"tools": [definition]}}])));
    let upstream = upstream.on("tools/call", json!([{"send": progress}, {"result": result}]));
    home.set_servers(json!({"s": upstream.entry()}));
    let mut server = serve(&home, &["--toolset", "mcp_s"]);

    server.send(&json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "mcp_s_rich", "_meta": {"progressToken": "p"}}}));
    assert_eq!(
        next(&mut server, |message| message["method"] == "notifications/progress")["params"]["progressToken"],
        "p"
    );
    assert_eq!(next(&mut server, |message| message["id"] == 2)["result"], result);
    let listed = ask(&mut server, "tools/list", json!({}));
    assert_eq!(listed["result"]["tools"][4]["annotations"], definition["annotations"]);
    assert_eq!(call(&mut server, "browser_back", json!({}))["error"]["code"], -32602);
    server.finish().ok();
    assert!(!is_alive(upstream.pids("start")[0]));
}

#[test]
fn changes_and_cancellations_pass_through_and_a_stuck_server_holds_up_no_other() {
    let (home, upstream, stuck) =
        (home(), Fixture::legacy(), Fixture::legacy().on("start", json!([{"sleep": 100_000}])));
    home.set_servers(
        json!({"s": upstream.entry(), "stuck": stuck.entry(), "dead": {"command": "/nonexistent"}}),
    );
    let mut server = serve(&home, &[]);
    server.send(&json!({"jsonrpc": "2.0", "id": "slow", "method": "tools/call", "params": {"name": "mcp_s_wait", "arguments": {"ms": 100_000}}}));
    assert_eq!(call(&mut server, "mcp_dead_x", json!({}))["result"]["isError"], true);

    call(&mut server, "mcp_s_grow", json!({}));
    next(&mut server, |message| message["method"] == "notifications/tools/list_changed");
    // That notice may have been for the server's first list.
    wait_until("the new tool answers", || {
        said(&mut server, "mcp_s_extra_0", json!({})) == "extra_0"
    });
    server.send(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "slow"}}));
    wait_until("the call is cancelled upstream", || {
        upstream.received("notifications/cancelled").len() == 1
    });
    assert!(server.finish().stderr.contains("cannot start MCP server 'dead'"));
}

#[test]
fn lazy_offers_five_tools_that_reach_the_rest() {
    let (home, upstream) = (home(), Fixture::modern());
    home.set_servers(json!({"s": upstream.entry()}));
    let mut server = serve(&home, &["--lazy", "--toolset", "s"]);
    assert_eq!(
        names(&mut server),
        ["tool_search", "tool_describe", "tool_call", "tool_call_read_only", "run_script"]
    );
    let search = ask(&mut server, "tools/list", json!({}))["result"]["tools"][0].take();
    assert_eq!(
        search["description"],
        "Find tools for a task, among those of: s. Gives their signatures."
    );
    let mut text = |name, arguments| {
        call(&mut server, name, arguments)["result"]["content"][0]["text"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert_eq!(
        text("tool_call", json!({"name": "mcp_s_add", "arguments": "{\"a\": \"1\", \"b\": 2}"})),
        "3"
    );
    assert!(
        text("tool_search", json!({"query": "sum"})).starts_with("mcp_s_add(a: number, b: number)")
    );
    assert!(text("tool_describe", json!({"name": "mcp_s_add"})).contains("inputSchema"));
    assert_eq!(text("tool_call", json!({"name": "browser_back"})), "unknown tool 'browser_back'");
    server.finish().ok();
}

#[test]
fn a_config_that_lists_this_server_does_not_recurse() {
    let (home, port) = (home().with_env("HERMES_TOOLS_TOKEN", &"t".repeat(20)), reserve_port());
    let (url, header) =
        (format!("http://127.0.0.1:{port}/mcp"), format!("Bearer {}", "t".repeat(20)));
    let child = json!({"command": env!("CARGO_BIN_EXE_hermes-tools"), "args": ["serve"], "env": {"HERMES_HOME": home.path()}});
    home.set_servers(
        json!({"child": child, "me": {"url": url, "headers": {"Authorization": header}}}),
    );
    let _server =
        Background::listening(&mut home.command(&["serve", "--http", &port.to_string()]), port);
    let listed = home.run(&["mcp", "tools", "me"]).ok();
    assert!(listed.contains("browser_click") && !listed.contains("mcp_"), "{listed}");
}

#[test]
fn http_checks_token_host_origin_and_size() {
    let home = home();
    let mut child = home
        .command(&["serve", "--http", "0"])
        .stderr(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let mut said = BufReader::new(child.stderr.take().unwrap())
        .lines()
        .map(|line| line.unwrap().rsplit(' ').next().unwrap().to_owned());
    let (url, token) = (said.next().unwrap(), said.next().unwrap());
    let address = url.trim_start_matches("http://").trim_end_matches("/mcp");
    assert!(address.starts_with("127.0.0.1:"));

    let status = |change: (&str, &str)| {
        let body = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}"#;
        let (bearer, length) = (format!("Bearer {token}"), body.len().to_string());
        let usual = [
            ("Host", address),
            ("Authorization", &bearer),
            ("Content-Type", "application/json"),
            ("Content-Length", &length),
        ];
        let headers = usual.into_iter().filter(|(name, _)| *name != change.0).chain([change]);
        let headers: String = headers.map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut socket = TcpStream::connect(address).unwrap();
        socket.write_all(format!("POST /mcp HTTP/1.1\r\n{headers}\r\n{body}").as_bytes()).unwrap();
        BufReader::new(socket).lines().next().unwrap().unwrap()[9..12].to_owned()
    };
    let changes = [
        ("Origin", "http://localhost:3000"),
        ("Authorization", "Bearer wrong"),
        ("Host", "rebound.example"),
        ("Origin", "https://evil.example"),
        ("Origin", "null"),
        ("Content-Type", "text/plain"),
        ("Content-Length", "99999999"),
    ];
    let statuses = changes.map(status);
    hermes_testkit::send_signal(child.id(), "TERM");
    assert!(child.wait().unwrap().success());
    assert_eq!(statuses, ["200", "401", "403", "403", "403", "415", "413"]);
}

#[test]
fn modern_hosts_on_http_have_a_browser_for_each_name() {
    let (home, port) = (home(), hermes_testkit::reserve_port());
    let token = format!("token{}", std::process::id());
    let mut command = home.command(&["serve", "--http", &port.to_string(), "--token", &token]);
    let _server = hermes_testkit::Background::listening(&mut command, port);
    // The error for a browser without a page names its session.
    let session_of = |host: &str| {
        let mut params = modern(json!({"name": "browser_snapshot"}), json!({}));
        params["_meta"]["io.modelcontextprotocol/clientInfo"] =
            json!({"name": host, "version": "1"});
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
            .to_string();
        let mut socket = TcpStream::connect(("127.0.0.1", port)).unwrap();
        let head = format!(
            "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\nContent-Type: application/json\r\n\
             MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\nMcp-Name: browser_snapshot\r\nConnection: close"
        );
        write!(socket, "{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        let reply = std::io::read_to_string(socket).unwrap();
        reply.split("session '").nth(1).expect(&reply).split('\'').next().unwrap().to_owned()
    };
    let [first, other, again] = ["editor", "agent", "editor"].map(session_of);
    assert!(first == again && first != other, "{first} {other} {again}");
}

#[test]
fn a_session_has_one_stream_for_notifications() {
    let (port, token) = (reserve_port(), crate::redaction::planted("serve"));
    let home = home().with_env("HERMES_TOOLS_TOKEN", &token);
    let _server =
        Background::listening(&mut home.command(&["serve", "--http", &port.to_string()]), port);
    let send = |method: &str, header: &str, body: &str| {
        let mut socket = TcpStream::connect(("127.0.0.1", port)).unwrap();
        let usual = "Host: localhost\r\nContent-Type: application/json\r\nConnection: close";
        let length = body.len();
        write!(socket, "{method} /mcp HTTP/1.1\r\n{usual}\r\nAuthorization: Bearer {token}\r\n{header}\r\nContent-Length: {length}\r\n\r\n{body}").unwrap();
        socket.set_read_timeout(Some(std::time::Duration::from_secs(60))).unwrap();
        BufReader::new(socket).lines().map(Result::unwrap)
    };
    let hello = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {"protocolVersion": "2025-11-25"}});
    let mut reply = send("POST", "Accept: */*", &hello.to_string());
    let session = reply.find(|line| line.starts_with("mcp-session-id")).unwrap();
    let mut older = send("GET", &session, "");
    assert_eq!(older.next().unwrap(), "HTTP/1.1 200 OK");
    let mut newer = send("GET", &session, "");
    assert_eq!(newer.next().unwrap(), "HTTP/1.1 200 OK");
    assert!(older.any(|line| line == "0"), "the older stream ends with its last chunk");
}
