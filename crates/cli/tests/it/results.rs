//! A call runs once, and what is printed is what happened.

use std::os::unix::ffi::OsStrExt;

use hermes_testkit::{Fixture, HttpServer, Reply, Request, WellBehavedServer};
use serde_json::{Value, json};

use crate::guards::{configure, on_every_path, scripted};
use crate::process::each_way;
use crate::transcripts::home;

const ECHO: [&str; 5] = ["mcp", "call", "s", "echo", "text=hi"];

fn tool(schemas: Value) -> Value {
    let mut tool = json!({"name": "t", "inputSchema": {"type": "object"}});
    tool.as_object_mut().unwrap().extend(schemas.as_object().unwrap().clone());
    json!([tool])
}

/// A server with sessions, which answers calls with `reply`.
fn answering(reply: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> HttpServer {
    HttpServer::start(move |request| match request.calls("tools/call") {
        true => reply(request),
        false => request.usual(WellBehavedServer::default()).with_header("Mcp-Session-Id", "one"),
    })
}

#[test]
fn a_call_is_sent_again_only_if_no_tool_can_have_run() {
    for (status, is_reply, is_resent) in [
        (400, true, false),
        (422, true, false),
        (422, false, false),
        (403, false, false),
        (500, false, false),
        (400, false, true),
        (404, false, true),
        (410, false, true),
    ] {
        let server = answering(move |request| {
            let id = if is_reply { request.json()["id"].clone() } else { Value::Null };
            let error = json!({"code": -32000, "message": "the checkout session has expired"});
            Reply::json(status, &json!({"jsonrpc": "2.0", "id": id, "error": error}))
        });
        let home = home();
        home.set_servers(json!({"s": {"url": server.url("/mcp")}}));
        let run = home.run(&ECHO);
        assert_ne!(run.code, 0);
        assert_eq!(server.received("tools/call").len() > 1, is_resent, "{status} {run}");
        assert!(is_resent || !run.stderr.contains("not run"), "{run}");
    }
}

#[test]
fn a_required_parameter_with_a_default_is_filled_in() {
    let properties =
        json!({"level": {"type": "string", "default": "info"}, "optional": {"default": 1}});
    let schema = json!({"type": "object", "properties": properties, "required": ["level"]});
    let server = || scripted(tool(json!({"inputSchema": schema})), WellBehavedServer::text(""));
    each_way(server, |home, server| {
        on_every_path(home, "t", &[]);
        let sent =
            server.received("tools/call").into_iter().map(|it| it["params"]["arguments"].clone());
        assert_eq!(sent.collect::<Vec<_>>(), vec![json!({"level": "info"}); 4]);
    });
}

#[test]
fn a_result_that_breaks_its_schema_is_reported_on_every_path() {
    let schema = json!({"type": "object", "properties": {"n": {"type": "integer"}}});
    for (n, is_reported) in [(json!("one"), true), (json!(1), false)] {
        let result = json!({"content": [], "structuredContent": {"n": n}});
        each_way(
            || scripted(tool(json!({"outputSchema": schema})), result.clone()),
            |home, _| {
                for outcome in on_every_path(home, "t", &[]) {
                    assert_eq!(
                        outcome.contains("departs from its own schema"),
                        is_reported,
                        "{outcome}"
                    );
                }
            },
        );
    }
}

#[test]
fn nothing_is_printed_twice() {
    let printed = |result: Value, words: &[&str]| {
        let (home, server) = (home(), scripted(tool(json!({})), result));
        configure(&home, &server, json!({}));
        home.run(words).ok()
    };
    for (text, times) in [("{ \"city\": \"Oslo\" }", 1), ("It rains in Oslo", 2)] {
        let result = json!({"content": [{"type": "text", "text": text}], "structuredContent": {"city": "Oslo"}});
        assert_eq!(printed(result, &["mcp", "call", "s", "t"]).matches("Oslo").count(), times);
    }
    let result = json!({"content": [{"type": "text", "text": "[\"Oslo\"]"}], "structuredContent": {"cities": ["Oslo"]}});
    assert_eq!(printed(result, &["mcp", "call", "s", "t"]).matches("Oslo").count(), 1);
    let data = "QUJD".repeat(100);
    let image = json!({"type": "image", "data": data, "mimeType": "image/png"});
    let result = json!({"content": [image], "structuredContent": {"content": [image]}});
    for words in [&["mcp", "call", "s", "t"][..], &["tools", "call", "mcp_s_t"]] {
        let shown = printed(result.clone(), words);
        assert!(shown.contains(".png") && !shown.contains(&data), "{shown}");
    }
}

#[test]
fn a_long_result_is_saved_with_its_lines() {
    let text = "a \"line\"\n".repeat(50_000);
    let (home, server) = (home(), scripted(tool(json!({})), WellBehavedServer::text(&text)));
    configure(&home, &server, json!({}));
    let shown = home.run(&["tools", "call", "mcp_s_t", "--max-result-chars", "1000"]).ok();
    let path = shown.split(['"', ' ']).find(|word| word.ends_with(".txt")).unwrap();
    assert!(std::fs::read_to_string(path).unwrap().trim_end() == text.trim_end());
}

#[test]
fn serve_repairs_nothing_that_its_caller_sends() {
    let (home, server) = (home(), Fixture::legacy());
    configure(&home, &server, json!({}));
    for (value, calls) in
        [("NaN", 0), ("-Infinity", 0), ("\"\\ud800\"", 0), ("\"a\tb\"", 0), ("1", 1)]
    {
        let mut command = home.command(&["serve", "--toolset", "mcp_s"]);
        let pipe = std::process::Stdio::piped;
        let mut child = command.stdin(pipe()).stdout(pipe()).spawn().unwrap();
        let params = format!(r#"{{"name":"mcp_s_pid","arguments":{{"x":{value}}}}}"#);
        let line = format!(
            "{{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{params}}}\n"
        );
        std::io::Write::write_all(child.stdin.as_mut().unwrap(), line.as_bytes()).unwrap();
        let mut replies = serde_json::Deserializer::from_reader(child.stdout.take().unwrap())
            .into_iter::<Value>();
        let reply = replies.find_map(|it| it.ok().filter(|it| it["method"].is_null())).unwrap();
        drop(child.stdin.take());
        child.wait().unwrap();
        assert_eq!(
            (reply["error"]["code"] == -32700, server.received("tools/call").len()),
            (calls == 0, calls),
            "{reply}"
        );
    }
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "its file system has no such names")]
fn a_home_whose_name_is_not_utf8_is_used() {
    let (home, server) = (home(), Fixture::legacy());
    let odd = home.path().join(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    std::fs::create_dir(&odd).unwrap();
    let config = json!({"mcp_servers": {"s": server.entry()}});
    std::fs::write(odd.join("config.yaml"), config.to_string()).unwrap();
    assert_eq!(home.command(&ECHO).env("HERMES_HOME", odd).output().unwrap().stdout, b"hi\n");
}

#[test]
fn a_child_gets_certificate_paths_and_expanded_variables() {
    let names = [
        "SSL_CERT_FILE",
        "SSL_CERT_DIR",
        "NODE_EXTRA_CA_CERTS",
        "REQUESTS_CA_BUNDLE",
        "CURL_CA_BUNDLE",
    ];
    let home = names.iter().fold(home(), |home, name| home.with_env(name, "/etc/corp"));
    home.write(".env", "REGION=eu");
    let server = format!("stdio:{}", Fixture::program());
    let seen = home.run(&["mcp", "call", &server, "env", "--env", "AT=${REGION}-1"]).json();
    assert!(names.iter().all(|name| seen[name] == "/etc/corp") && seen["AT"] == "eu-1", "{seen}");
    let run = home.run(&["mcp", "call", &server, "env", "--env", "AT=${UNSET}"]);
    assert!(run.code == 2 && run.stderr.contains("UNSET"), "{run}");

    let remote = HttpServer::start(|request| request.usual(WellBehavedServer::default()));
    home.run(&["mcp", "tools", &remote.url("/mcp"), "--header", "X-At: ${REGION}"]).ok();
    assert_eq!(remote.received("tools/list")[0].header("x-at"), Some("eu"));
}

#[test]
fn cookies_go_back_to_the_server_that_set_them_and_to_no_other() {
    let start = |cookie: &'static str| {
        HttpServer::start(move |request| {
            request.usual(WellBehavedServer::default()).with_header("Set-Cookie", cookie)
        })
    };
    let (home, a, b) = (home(), start("node=a; Path=/"), start("other=b; Path=/"));
    home.set_servers(json!({"a": {"url": a.url("/mcp")}, "b": {"url": b.url("/mcp")}}));
    home.run(&["tools", "list"]).ok();
    for (server, cookie) in [(a, "node=a"), (b, "other=b")] {
        assert_eq!(server.received("tools/list")[0].header("cookie"), Some(cookie));
    }
}

#[test]
fn a_server_that_dies_on_sub_capabilities_is_started_without_them() {
    let server =
        Fixture::legacy().on("initialize", json!([{"exit": 1}])).on("initialize", json!(["usual"]));
    let home = home();
    configure(&home, &server, json!({"protocol": "legacy"}));
    assert_eq!(home.run(&ECHO).ok(), "hi\n");
    let offered = server.received("initialize").into_iter();
    let offered: Vec<_> =
        offered.map(|it| it["params"]["capabilities"]["elicitation"].clone()).collect();
    assert!(offered[0]["form"].is_object() && offered[1] == json!({}), "{offered:?}");
}

#[test]
fn a_failed_fallback_or_an_undecodable_body_names_its_cause() {
    let compressed = answering(|_| {
        Reply::new(200, "application/json", b"\x1b\x03\0\xf8".to_vec())
            .with_header("Content-Encoding", "br")
    });
    let old = HttpServer::start(|request| match request.method.as_str() {
        "GET" => Reply::new(500, "text/plain", "the database is locked"),
        _ => Reply::status(405),
    });
    for (server, cause) in [(compressed, "br"), (old, "the database is locked")] {
        let run = home().run(&["mcp", "call", &server.url("/mcp"), "echo", "text=hi"]);
        assert!(run.code != 0 && run.stderr.contains(cause), "{run}");
    }
}

#[test]
fn the_newest_revision_is_taken_at_its_word() {
    let page = |name: &str, cursor: Value| json!([{"result": {"tools": [{"name": name, "inputSchema": {"type": "object"}}], "nextCursor": cursor}}]);
    let server = Fixture::modern()
        .on("tools/list", page("first", json!("")))
        .on("tools/list", page("second", Value::Null))
        .on("tools/call", json!([{"result": {"resultType": "postponed", "content": []}}]));
    let home = home();
    configure(&home, &server, json!({"protocol": "stateless"}));
    let listed = home.run(&["mcp", "tools", "s"]).ok();
    assert!(listed.contains("first") && listed.contains("second"), "{listed}");
    let run = home.run(&["mcp", "call", "s", "second"]);
    assert!(run.code != 0 && run.stderr.contains("postponed"), "{run}");
}

#[test]
fn more_tools_than_a_vendor_takes_draw_a_warning() {
    let home = home();
    home.set_servers(json!({"s": {"command": Fixture::program(), "args": ["--tools", "130"]}}));
    for (format, is_warned) in [("openai", true), ("gemini", false)] {
        let run = home.run(&["tools", "list", "--toolset", "mcp_s", "--format", format]);
        assert_eq!((run.code, run.stderr.contains("at most")), (0, is_warned), "{}", run.stderr);
    }
}
