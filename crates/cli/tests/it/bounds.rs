//! Large, deep and endless input, each under a cap on memory.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use hermes_testkit::{
    Background, Fixture, Home, HttpServer, Reply, WellBehavedServer, is_alive, reserve_port,
    send_signal, wait_until,
};
use serde_json::{Value, json};

use crate::guards::{configure, scripted};
use crate::transcripts::home;

/// Ten times the large result below.
const CAP_KILOBYTES: usize = 150_000;

fn capped(home: &Home, args: &[&str]) -> Command {
    let mut command = home.other_command("sh");
    // macOS refuses so low a limit, so there only the results are checked.
    let cap = if cfg!(target_os = "linux") { "ulimit -d" } else { ":" };
    let script = format!("{cap} {CAP_KILOBYTES} && exec \"$0\" \"$@\"");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_hermes-tools")]).args(args);
    command
}

fn request(name: &str, arguments: &Value) -> String {
    let params = json!({"name": name, "arguments": arguments});
    json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).to_string()
}

/// The first line of output that is no notification, after one line of input.
fn reply_to(mut command: Command, line: &str) -> String {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    writeln!(child.stdin.as_ref().unwrap(), "{line}").unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let reply = lines.find(|line| !line.contains("notifications/")).unwrap_or_default();
    drop(child.stdin.take());
    assert!(child.wait().unwrap().code().is_some(), "it was aborted");
    reply
}

#[test]
fn one_wrong_leaf_in_a_deep_filter_is_found() {
    let inner = json!({"$ref": "#/$defs/filter"});
    let branch = |key: &str, schema: &Value| json!({"type": "object", "properties": {key: schema}, "required": [key]});
    let list = json!({"type": "array", "items": inner});
    let leaf = branch("field", &json!({"enum": ["name"]}));
    for union in ["anyOf", "oneOf"] {
        let filter = json!({union: [branch("and", &list), branch("or", &list), branch("not", &inner), leaf]});
        let schema =
            json!({"type": "object", "properties": {"filter": inner}, "$defs": {"filter": filter}});
        let server = scripted(
            json!([{"name": "find", "inputSchema": schema}]),
            WellBehavedServer::text("found"),
        );
        let home = home();
        configure(&home, &server, json!({}));
        for (field, expected) in [("nmae", "filter"), ("name", "found")] {
            let filter = (0..30).fold(json!({"field": field}), |inner, depth| match depth % 3 {
                0 => json!({"and": [inner]}),
                1 => json!({"or": [{"field": "name"}, inner]}),
                _ => json!({"not": inner}),
            });
            let served = capped(&home, &["serve", "--toolset", "mcp_s"]);
            let reply = reply_to(served, &request("mcp_s_find", &json!({"filter": filter})));
            assert!(reply.contains(expected), "{reply}");
        }
        assert_eq!(server.received("tools/call").len(), 1);
    }
}

#[test]
fn a_result_of_many_small_records_takes_at_most_ten_times_its_size() {
    let rows = format!(r#"{}{{"a":"last"}}"#, r#"{"a":1,"b":[2]},"#.repeat(15_000_000 / 16));
    let server = HttpServer::start(move |request| {
        let schema =
            json!({"type": "object", "properties": {"rows": {"items": {"required": ["a"]}}}});
        let result = match request.json()["method"].as_str() {
            Some("tools/call") => format!(r#"{{"content":[],"structuredContent":{{"rows":[{rows}]}}}}"#),
            Some("resources/read") => {
                let parts = r#"{"uri":"a","text":"b"},"#.repeat(15_000_000 / 23);
                format!(r#"{{"contents":[{parts}{{"uri":"a","text":"last"}}]}}"#)
            }
            Some("tools/list") => json!({"tools": [{"name": "rows", "inputSchema": {"type": "object"}, "outputSchema": schema}]}).to_string(),
            _ => return request.usual(WellBehavedServer::default()),
        };
        let body =
            format!(r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#, request.json()["id"]);
        Reply::new(200, "application/json", body)
    });
    let home = home();
    home.set_servers(json!({"s": {"url": server.url("/mcp")}}));
    for args in [
        &["mcp", "call", "s", "rows"][..],
        &["tools", "call", "mcp_s_rows"],
        &["mcp", "read", "s", "a"],
    ] {
        let output = capped(&home, args).output().unwrap();
        assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        assert!(String::from_utf8(output.stdout).unwrap().contains("last"), "{args:?}");
    }
    let served = capped(&home, &["serve", "--toolset", "mcp_s"]);
    assert!(reply_to(served, &request("mcp_s_rows", &json!({}))).contains("last"));
}

#[test]
fn an_error_or_a_log_of_many_small_records_is_cut_down() {
    let data = format!("[{}0]", r#"{"a":1},"#.repeat(10_000_000 / 8));
    let server = HttpServer::start(move |request| {
        if request.json()["method"] != "tools/call" {
            return request.usual(WellBehavedServer::default());
        }
        let log = format!(r#""method":"notifications/message","params":{{"data":{data}}}"#);
        let error = format!(r#"{{"code":-1,"message":"too many rows","data":{data}}}"#);
        let reply = format!(r#""id":{},"error":{error}"#, request.json()["id"]);
        let events = [log, reply].map(|it| format!("data: {{\"jsonrpc\":\"2.0\",{it}}}\n\n"));
        Reply::new(200, "text/event-stream", events.concat())
    });
    let home = home();
    home.set_servers(json!({"s": {"url": server.url("/mcp")}}));
    let output = capped(&home, &["mcp", "call", "s", "pid", "--json"]).output().unwrap();
    let shown = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1), "{shown}");
    assert!(shown.contains("too many rows") && shown.contains("bytes left out"), "{shown}");
}

#[test]
fn a_server_that_asks_without_reading_fills_no_queue() {
    // All with one id, and more than the cap would hold.
    let script = r#"read -r line; id=${line#*\"id\":}; id=${id%%[,\}]*}
        echo '{"jsonrpc":"2.0","id":'$id',"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}}'
        yes '{"jsonrpc":"2.0","id":7,"method":"ping"}' | head -n 300000"#;
    let home = home();
    home.write("flood.sh", script);
    home.set_servers(json!({"s": {"command": "sh", "args": ["flood.sh"], "protocol": "legacy"}}));
    let output = capped(&home, &["mcp", "tools", "s"]).output().unwrap();
    assert_eq!(output.status.code(), Some(4), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn a_hung_server_and_idle_connections_lock_nobody_out() {
    let (home, hung, well, port) =
        (home(), Fixture::legacy().on("tools/call", json!([])), Fixture::legacy(), reserve_port());
    let token = crate::redaction::planted("serve");
    let home = home.with_env("HERMES_TOOLS_TOKEN", &token);
    home.set_servers(json!({"hung": hung.entry(), "well": well.entry()}));
    let address = format!("127.0.0.1:{port}");
    let words = ["serve", "--http", &address, "--toolset", "mcp_hung", "--toolset", "mcp_well"];
    let _server = Background::listening(&mut capped(&home, &words), port);
    let post = |headers: &str, body: String| {
        let mut socket = TcpStream::connect(&address).unwrap();
        let usual = format!(
            "Host: {address}\r\nAuthorization: Bearer {token}\r\nContent-Type: application/json\r\nConnection: close"
        );
        write!(
            socket,
            "POST /mcp HTTP/1.1\r\n{usual}\r\n{headers}Content-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        socket
    };
    let send = |tool: &str| {
        let params = json!({"protocolVersion": "2025-06-18", "capabilities": {}});
        let hello = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params});
        let reply = std::io::read_to_string(post("", hello.to_string())).unwrap();
        let session = reply.lines().find(|line| line.starts_with("mcp-session-id")).expect(&reply);
        post(&format!("{session}\r\n"), request(tool, &json!({"text": "well"})))
    };
    let assert_answers = || {
        let reply = std::io::read_to_string(send("mcp_well_echo")).unwrap();
        assert!(reply.contains(r#""text":"well""#), "{reply}");
    };
    assert_answers();
    let waiting: Vec<_> = (0..600).map(|_| send("mcp_hung_echo")).collect();
    wait_until("the calls hang", || !hung.received("tools/call").is_empty());
    assert_answers();
    drop(waiting);
    let _idle: Vec<_> = (0..850).map(|_| TcpStream::connect(&address).unwrap()).collect();
    assert_answers();
}

#[test]
fn signals_and_the_timeout_work_while_nobody_reads() {
    let code_of = |mut child: Child| {
        wait_until("the command has ended", || child.try_wait().unwrap().is_some());
        child.wait().unwrap().code()
    };
    let log = json!({"jsonrpc": "2.0", "method": "notifications/message", "params": {"level": "error", "data": "word ".repeat(200)}});
    let blocks_stderr = Value::from(vec![json!({"send": log}); 500]);
    for steps in [json!(["usual"]), blocks_stderr] {
        let (home, server) = (home(), Fixture::legacy().on("tools/call", steps));
        configure(&home, &server, json!({}));
        let start = |flags: &[&str]| {
            let mut command = capped(
                &home,
                &[&["mcp", "call", "s", "big", "bytes=1000000", "-vv"], flags].concat(),
            );
            command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
        };
        let child = start(&[]);
        let unread = |pipe: std::os::fd::BorrowedFd<'_>| rustix::io::ioctl_fionread(pipe).unwrap();
        wait_until("a pipe is nearly full", || {
            use std::os::fd::AsFd;
            unread(child.stdout.as_ref().unwrap().as_fd())
                .max(unread(child.stderr.as_ref().unwrap().as_fd()))
                > 30_000
        });
        send_signal(child.id(), "INT");
        assert_eq!(code_of(child), Some(130));
        assert_eq!(code_of(start(&["--timeout", "1s"])), Some(124));
        assert!(!server.pids("start").into_iter().any(is_alive));
    }
}
