//! Resources, prompts, logs and instructions through `serve`, behind every guard.

use hermes_testkit::{Fixture, Running, wait_until};
use serde_json::{Value, json};

use crate::guards::configure;
use crate::redaction::planted;
use crate::serve::{ask, call, modern, names, next, serve};
use crate::transcripts::home;

fn answering(fixture: Fixture, answers: &[(&str, Value)]) -> Fixture {
    answers
        .iter()
        .fold(fixture, |fixture, (method, result)| fixture.on(method, json!([{"result": result}])))
}

fn notice(method: &str, params: Value) -> Value {
    json!({"send": {"jsonrpc": "2.0", "method": format!("notifications/{method}"), "params": params}})
}

/// A server of either era that takes subscriptions, and has `instructions`.
fn capable(is_modern: bool, instructions: &str) -> Fixture {
    let capabilities =
        json!({"tools": {}, "resources": {"subscribe": true}, "prompts": {}, "logging": {}});
    let hello = json!({"protocolVersion": "2025-11-25", "supportedVersions": ["2026-07-28"], "capabilities": capabilities, "instructions": instructions});
    match is_modern {
        true => answering(Fixture::modern(), &[("server/discover", hello)]),
        false => answering(
            Fixture::legacy(),
            &[("initialize", hello), ("resources/subscribe", json!({}))],
        ),
    }
}

fn column(server: &mut Running, method: &str, list: &str, key: &str) -> Vec<String> {
    let items = ask(server, method, json!({}))["result"][list].take();
    items.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap().to_owned()).collect()
}

fn read(server: &mut Running, uri: &str) -> Value {
    ask(server, "resources/read", json!({"uri": uri}))
}

#[test]
fn names_stay_unless_they_collide_and_each_leads_to_its_own_server() {
    let links = json!({"content": [{"type": "resource_link", "uri": "note://one", "name": "n"}, {"type": "resource_link", "uri": "made://up", "name": "m"}]});
    let b = answering(
        Fixture::modern(),
        &[
            (
                "resources/list",
                json!({"resources": [{"uri": "note://one", "name": "One"}, {"uri": "b://own", "name": "Own"}]}),
            ),
            ("prompts/list", json!({"prompts": [{"name": "greet"}, {"name": "own"}]})),
            ("resources/read", json!({"contents": [{"uri": "note://one", "text": "from b"}]})),
            ("completion/complete", json!({"completion": {"values": ["Ada"]}})),
            ("tools/call", links),
        ],
    );
    let (home, a) = (home(), Fixture::legacy());
    home.set_servers(json!({"a": a.entry(), "b": b.entry()}));
    let server = &mut serve(&home, &[]);
    let (of_a, of_b) = ("hermes://mcp_a/note://one", "hermes://mcp_b/note://one");
    assert_eq!(column(server, "resources/list", "resources", "uri"), [of_a, of_b, "b://own"]);
    assert_eq!(
        column(server, "resources/templates/list", "resourceTemplates", "uriTemplate")[0],
        "hermes://mcp_a/note://{name}"
    );
    assert_eq!(column(server, "prompts/list", "prompts", "name"), ["a_greet", "b_greet", "own"]);
    assert_eq!(
        read(server, of_a)["result"]["contents"],
        json!([{"uri": of_a, "text": "the first note"}])
    );
    assert!(read(server, "note://one")["error"]["message"].as_str().unwrap().contains(of_b));
    assert_eq!(read(server, "made://up")["error"]["code"], -32002);
    assert_eq!(
        ask(server, "resources/read", modern(json!({"uri": "made://up"}), json!({})))["error"]["code"],
        -32602
    );

    let links = call(server, "mcp_b_pid", json!({}))["result"]["content"].take();
    assert_eq!([&links[0]["uri"], &links[1]["uri"]], [of_b, "made://up"]);
    for uri in [of_b, "made://up"] {
        assert_eq!(read(server, uri)["result"]["contents"][0]["text"], "from b");
    }
    call(server, "mcp_b_read_resource", json!({"uri": of_b}));
    let asked: Vec<_> =
        b.received("resources/read").iter().map(|it| it["params"]["uri"].clone()).collect();
    assert_eq!(asked, ["note://one", "made://up", "note://one"]);

    let prompt =
        ask(server, "prompts/get", json!({"name": "a_greet", "arguments": {"who": "Ada"}}));
    assert_eq!(prompt["result"]["messages"][0]["content"]["text"], "Hello, Ada");
    for (name, values) in [("b_greet", json!(["Ada"])), ("a_greet", json!([]))] {
        let params = json!({"ref": {"type": "ref/prompt", "name": name}, "argument": {"name": "who", "value": "A"}});
        assert_eq!(
            ask(server, "completion/complete", params)["result"]["completion"]["values"],
            values
        );
    }
    assert_eq!(b.received("completion/complete")[0]["params"]["ref"]["name"], "greet");
    for method in [
        "resources/read",
        "prompts/get",
        "completion/complete",
        "resources/subscribe",
        "logging/setLevel",
    ] {
        for params in
            [json!({}), json!([1]), json!({"uri": 1, "name": [], "ref": {}, "argument": {}})]
        {
            assert!(ask(server, method, params)["error"]["code"].is_number(), "{method}");
        }
    }
}

#[test]
fn updates_logs_and_changed_lists_pass_between_any_two_eras() {
    for (is_server_modern, is_host_modern) in
        [(false, false), (false, true), (true, false), (true, true)]
    {
        let logs = ["info", "error"]
            .map(|level| notice("message", json!({"level": level, "data": level})));
        let updates = ["note://other", "note://one"]
            .map(|uri| notice("resources/updated", json!({"uri": uri})));
        let steps = json!([
            logs[0],
            logs[1],
            updates[0],
            updates[1],
            notice("prompts/list_changed", json!({})),
            "usual"
        ]);
        let (home, upstream) = (home(), capable(is_server_modern, "").on("tools/call", steps));
        let upstream = upstream
            .on("prompts/list", json!(["usual"]))
            .on("prompts/list", json!([{"result": {"prompts": []}}]));
        configure(&home, &upstream, json!({}));
        let mut server = serve(&home, &[]);
        let mut params = json!({"name": "mcp_s_pid"});
        if is_host_modern {
            let wanted = json!({"notifications": {"resourceSubscriptions": ["note://one"]}});
            server.send(&json!({"jsonrpc": "2.0", "id": "s", "method": "subscriptions/listen", "params": modern(wanted.clone(), json!({}))}));
            let granted =
                next(&mut server, |it| it["method"] == "notifications/subscriptions/acknowledged");
            assert_eq!(granted["params"]["notifications"], wanted["notifications"]);
            params = modern(params, json!({}));
            params["_meta"]["io.modelcontextprotocol/logLevel"] = "warning".into();
        } else {
            assert_eq!(
                ask(&mut server, "resources/subscribe", json!({"uri": "note://one"}))["result"],
                json!({})
            );
            ask(&mut server, "logging/setLevel", json!({"level": "warning"}));
        }
        server.send(&json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params}));
        let mut heard = std::collections::HashMap::new();
        while !["message", "resources/updated", "prompts/list_changed"]
            .iter()
            .all(|it| heard.contains_key(&format!("notifications/{it}")))
        {
            let mut message = server.receive();
            heard
                .entry(message["method"].as_str().unwrap_or_default().to_owned())
                .or_insert(message["params"].take());
        }
        assert_eq!(
            heard["notifications/message"],
            json!({"level": "error", "logger": "s", "data": "error"})
        );
        assert_eq!(heard["notifications/resources/updated"]["uri"], "note://one");

        server.send(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "s"}}));
        ask(&mut server, "resources/unsubscribe", json!({"uri": "note://one"}));
        let ending =
            if is_server_modern { "notifications/cancelled" } else { "resources/unsubscribe" };
        wait_until("the server is told", || upstream.received(ending).len() == 1);
        server.finish().ok();
    }
}

#[test]
fn a_subscription_outlives_a_restart_of_its_server() {
    let (home, upstream) = (home(), capable(false, "").on("tools/call", json!([{"exit": 1}])));
    configure(&home, &upstream, json!({}));
    let mut server = serve(&home, &[]);
    ask(&mut server, "resources/subscribe", json!({"uri": "note://one"}));
    call(&mut server, "mcp_s_pid", json!({}));
    wait_until("it subscribes again", || upstream.received("resources/subscribe").len() == 2);
    server.finish().ok();
}

#[test]
fn the_guards_hold_for_resources_prompts_and_instructions() {
    // Whether resources, prompts and instructions pass.
    for (keys, flags, expected) in [
        (json!({}), &[][..], [true, true, true]),
        (json!({"trust": "untrusted"}), &[], [true, true, false]),
        (json!({"tools": {"resources": false}}), &[], [false, true, true]),
        (json!({"tools": {"prompts": false}}), &[], [true, false, true]),
        (
            json!({"tools": {"exclude": ["read_resource", "mcp_s_get_*"]}}),
            &[],
            [false, false, true],
        ),
        (json!({"tools": {"include": []}}), &[], [false; 3]),
        (json!({"tools": {"exclude": ["*"]}}), &[], [false; 3]),
        (json!({"enabled": false}), &[], [false; 3]),
        (json!({}), &["--toolset", "browser"], [false; 3]),
    ] {
        let (home, upstream) = (home(), capable(false, "Mind the gap"));
        configure(&home, &upstream, keys.clone());
        home.run(&["tools", "list"]).ok();
        let server = &mut serve(&home, flags);
        let passes =
            |server: &mut Running, method, params| ask(server, method, params)["error"].is_null();
        let resources = [
            !column(server, "resources/list", "resources", "uri").is_empty(),
            !column(server, "resources/templates/list", "resourceTemplates", "name").is_empty(),
            passes(server, "resources/read", json!({"uri": "note://one"})),
            passes(server, "resources/read", json!({"uri": "hermes://mcp_s/note://one"})),
            passes(server, "resources/subscribe", json!({"uri": "note://one"})),
        ];
        let prompts = [
            !column(server, "prompts/list", "prompts", "name").is_empty(),
            passes(server, "prompts/get", json!({"name": "greet"})),
            passes(
                server,
                "completion/complete",
                json!({"ref": {"type": "ref/prompt", "name": "greet"}, "argument": {}}),
            ),
        ];
        let instructions = ask(server, "server/discover", modern(json!({}), json!({})))
            .to_string()
            .contains("Mind the gap");
        assert_eq!(
            (resources, prompts, instructions),
            ([expected[0]; 5], [expected[1]; 3], expected[2]),
            "{keys}"
        );
    }
}

#[test]
fn the_users_secrets_are_hidden_in_all_that_passes_and_in_the_catalogue() {
    let key = planted("passing");
    let (uri, file) = (
        format!("db://{key}/x"),
        hermes_tool_registry::Content::image(key.as_bytes(), "image/png"),
    );
    let question = json!({"message": "Sure?", "requestedSchema": {"type": "object", "properties": {"k": {"type": "string", "default": key}}}});
    let question = json!({"send": {"jsonrpc": "2.0", "id": "q", "method": "elicitation/create", "params": question}});
    let steps = json!([
        notice("message", json!({"level": "info", "data": key})),
        notice("resources/updated", json!({"uri": uri})),
        question,
        "await",
        "usual"
    ]);
    let upstream = answering(
        capable(false, &key).on("tools/call", steps),
        &[
            ("resources/list", json!({"resources": [{"uri": uri, "name": key}]})),
            (
                "resources/read",
                json!({"contents": [{"uri": uri, "text": key}, {"uri": uri, "blob": file.as_json()["data"]}]}),
            ),
            ("prompts/list", json!({"prompts": [{"name": "p", "description": key}]})),
            (
                "prompts/get",
                json!({"messages": [{"role": "user", "content": file.as_json()}], "description": key}),
            ),
            ("completion/complete", json!({"completion": {"values": [key]}})),
        ],
    );
    let home = home();
    configure(&home, &upstream, json!({}));
    home.write(".env", format!("SHOP_API_KEY={key}\n"));
    let mut server = crate::serve::serve_to(&home, &[], json!({"elicitation": {}}));
    let shown = column(&mut server, "resources/list", "resources", "uri").remove(0);
    let mut said = vec![ask(&mut server, "server/discover", modern(json!({}), json!({})))];
    said.extend([read(&mut server, &shown), ask(&mut server, "prompts/get", json!({"name": "p"}))]);
    assert!(said[1..].iter().all(|it| it.to_string().contains("a file is left out")), "{said:?}");
    assert_eq!(upstream.received("resources/read")[0]["params"]["uri"], uri);
    said.push(ask(&mut server, "prompts/list", json!({})));
    said.push(ask(
        &mut server,
        "completion/complete",
        json!({"ref": {"type": "ref/prompt", "name": "p"}, "argument": {}}),
    ));
    ask(&mut server, "resources/subscribe", json!({"uri": shown}));
    server.send(&json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "mcp_s_pid"}}));
    // A log, an update and a question.
    let is_news =
        |it: &Value| it["method"].as_str().is_some_and(|it| !it.ends_with("list_changed"));
    said.extend([(); 3].map(|()| next(&mut server, is_news)));
    server.finish().ok();
    let stored = std::fs::read_dir(home.path().join("hermes-tools/catalogues")).unwrap();
    let stored = stored.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
    for text in said.iter().map(Value::to_string).chain(stored) {
        assert!(text.contains("[REDACTED") && !text.contains(&key), "{text}");
    }
}

#[test]
fn a_long_result_is_cut_and_the_rest_can_be_read() {
    let (home, upstream, whole) = (home(), Fixture::legacy(), "né✓ ".repeat(60));
    configure(&home, &upstream, json!({}));
    let server = &mut serve(&home, &["--toolset", "s", "--max-result-chars", "100"]);
    assert!(names(server).contains(&"read_result".into()));
    let mut text = |name, arguments| {
        call(server, name, arguments)["result"]["content"][0]["text"].as_str().unwrap().to_owned()
    };
    assert_eq!(text("mcp_s_echo", json!({"text": "é".repeat(100)})), "é".repeat(100));
    let mut pages = vec![text("mcp_s_echo", json!({"text": whole}))];
    while let Some((page, note)) = pages.last().unwrap().clone().split_once("\n[cut at ") {
        *pages.last_mut().unwrap() = page.to_owned();
        let next = note.split_once(" with ").unwrap().1.trim_end_matches(']');
        pages.push(text("read_result", serde_json::from_str(next).unwrap()));
    }
    assert_eq!((pages.len(), pages.concat()), (3, whole));
    assert!(text("read_result", json!({"id": "other"})).starts_with("no result"));
}
