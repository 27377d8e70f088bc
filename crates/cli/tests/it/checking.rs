//! `mcp info`, `complete`, `watch` and `check`.

use hermes_testkit::{Fixture, Home, HttpServer, Reply, WellBehavedServer};
use serde_json::{Value, json};

use crate::transcripts::home;

fn with(fixture: &Fixture) -> Home {
    let home = home();
    home.set_servers(json!({"s": fixture.entry()}));
    home
}

fn hello(capabilities: Value) -> Value {
    let info = json!({"name": "shop", "version": "2.1"});
    json!([{"result": {"protocolVersion": "2025-11-25", "serverInfo": info, "capabilities": capabilities, "instructions": "Be brief."}}])
}

#[test]
fn info_and_completion_say_what_the_server_says() {
    let fixture = Fixture::legacy()
        .on("initialize", hello(json!({"resources": {"subscribe": true}, "completions": {}})))
        .on(
            "completion/complete",
            json!([{"result": {"completion": {"values": ["Ada", "Al"], "hasMore": true}}}]),
        );
    let home = with(&fixture);
    let runs = [
        home.run(&["mcp", "info", "s"]),
        home.run(&["mcp", "complete", "s", "note://{who}/{n}", "who=A", "n=1"]),
    ];
    insta::assert_snapshot!(runs.map(|run| run.to_string()).join("\n"), @r"
    $ hermes-tools mcp info s
    exit 0
    --- stdout
    name          shop
    version       2.1
    protocol      2025-11-25
    transport     stdio
    capabilities  completions, resources (subscribe)

    Be brief.

    $ hermes-tools mcp complete s note://{who}/{n} who=A n=1
    exit 0
    --- stdout
    Ada
    Al
    --- stderr
    warning: the server has more values; give more of the start
    ");
    let params = &fixture.received("completion/complete")[0]["params"];
    let expected = json!([{"type": "ref/resource", "uri": "note://{who}/{n}"}, {"name": "who", "value": "A"}, {"arguments": {"n": "1"}}]);
    assert_eq!(json!([params["ref"], params["argument"], params["context"]]), expected);
}

#[test]
fn watch_prints_each_change_and_ends_when_the_server_is_gone_for_good() {
    let changed = json!({"send": {"jsonrpc": "2.0", "method": "notifications/resources/updated", "params": {"uri": "note://one"}}});
    let subscribing =
        || Fixture::legacy().on("initialize", hello(json!({"resources": {"subscribe": true}})));
    let fixture =
        subscribing().on("resources/subscribe", json!([{"result": {}}, changed, changed]));
    let home = with(&fixture);
    let watch = |home: &Home, flags: &[&str]| {
        home.run(&[&["mcp", "watch", "s", "note://one"], flags].concat())
    };
    assert_eq!(
        watch(&home, &["--count", "2", "--json"]).ok(),
        "{\"uri\":\"note://one\"}\n".repeat(2)
    );
    assert_eq!(watch(&home, &["--count", "1", "--read"]).ok(), "the first note\n");
    assert_eq!(watch(&home, &["--timeout", "1s"]).code, 124);
    assert_eq!(watch(&with(&Fixture::legacy()), &[]).code, 2);

    let dying = (subscribing().on("resources/subscribe", json!([{"result": {}}, {"exit": 1}])))
        .on("start", json!([]))
        .on("start", json!([{"exit": 1}]));
    assert_eq!(watch(&with(&dying), &[]).code, 4);
}

#[test]
fn check_passes_a_sound_server_and_names_each_fault_of_another() {
    for fixture in [Fixture::legacy(), Fixture::modern()] {
        assert_eq!(with(&fixture).run(&["mcp", "check", "s"]).ok(), "no faults found\n");
        assert!(fixture.received("tools/call").is_empty());
    }
    let listing = |tools: Value| ("tools/list", json!([{"result": {"tools": tools}}]));
    let tool = |name: &str, schema: Value| listing(json!([{"name": name, "inputSchema": schema}]));
    let raw = |text: &str| ("tools/list", json!([{"raw": text}]));
    let object = json!({"type": "object"});
    for ((event, steps), fault) in [
        (
            tool("files.read", object.clone()),
            "tool 'files.read': OpenAI and Anthropic take only names",
        ),
        (
            tool("a", json!({"type": "object", "properties": {"n": {"type": "int"}}})),
            "no valid JSON Schema at /properties/n/type",
        ),
        (
            tool("a", json!({"type": "object", "properties": {"n": {"type": "array"}}})),
            "the array at /properties/n has no \"items\"",
        ),
        (tool("a", json!({})), "its \"type\" is not \"object\""),
        (listing(json!([{"name": "a"}])), "lacks inputSchema in 'a'"),
        (
            listing(json!([{"name": "a", "inputSchema": object, "description": null}])),
            "has description that is not text",
        ),
        (
            listing(
                json!([{"name": "a", "inputSchema": object}, {"name": "a", "inputSchema": object}]),
            ),
            "listed before",
        ),
        (listing(Value::Null), "has tools that is not a list"),
        (
            raw("{\"jsonrpc\":\"2.0\",\"id\":$ID,\"result\":{\"tools\":[],\"x\":NaN}}\n"),
            "not valid JSON",
        ),
        (
            raw("{\"jsonrpc\":\"2.0\",\"id\":$ID,\"result\":{\"tools\":[]}}"),
            "not followed by a line end",
        ),
        (
            raw("{\"jsonrpc\":\"2.0\",\"id\":\"$ID\",\"result\":{\"tools\":[]}}\n"),
            "the id in another type",
        ),
        (raw("{\"id\":$ID,\"result\":{\"tools\":[]}}\n"), "lacks \"jsonrpc\""),
        (("start", json!([{"raw": "Listening\n"}])), "text that is no message: \"Listening\""),
        (("server/discover", json!([{"exit": 1}])), "newer clients begin with server/discover"),
        (("initialize", hello(json!({}))), "does not declare the capability"),
        (
            ("prompts/list", json!([{"error": {"code": 1, "message": "broken"}}])),
            "prompts/list failed: broken",
        ),
    ] {
        let fixture = Fixture::legacy().on(event, steps);
        let (home, mut entry) = (home(), fixture.entry());
        entry["tools"] = json!({"include": []});
        home.set_servers(json!({"s": entry}));
        let run = home.run(&["mcp", "check", "s"]);
        assert!(run.code == 1 && run.stdout.contains(fault), "{fault}: {run}");
    }
}

#[test]
fn over_http_a_message_may_span_lines_but_must_have_its_content_type() {
    for (content_type, faults) in [("application/json", 0), ("text/plain", 1)] {
        let server = HttpServer::start(move |request| match request.json().get("id") {
            Some(_) => Reply::new(
                200,
                content_type,
                format!("{:#}\n", WellBehavedServer::default().respond(&request.json())),
            ),
            None => Reply::status(202),
        });
        let run = home().run(&["mcp", "check", &server.url("/mcp"), "--json"]);
        let found: Value = serde_json::from_str(&run.stdout).unwrap();
        assert_eq!(
            (run.code, found["faults"].as_array().unwrap().len() as i32),
            (faults, faults),
            "{run}"
        );
    }
}
