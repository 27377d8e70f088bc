//! What the user has forbidden or kept secret stays so, on every path to a tool.

use hermes_testkit::{Fixture, Home, WellBehavedServer};
use serde_json::{Value, json};

use crate::process::{each_way, on_terminal};
use crate::redaction::planted;
use crate::serve::{ask, call, names, serve};
use crate::transcripts::home;

/// `fixture` as the server `s`, with further `keys` in its entry.
pub(crate) fn configure(home: &Home, fixture: &Fixture, keys: Value) {
    let mut entry = fixture.entry();
    entry.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    home.set_servers(json!({"s": entry}));
}

/// A server that lists `tools`, and answers each call with `result`.
pub(crate) fn scripted(tools: Value, result: Value) -> Fixture {
    Fixture::legacy()
        .on("tools/list", json!([{"result": {"tools": tools}}]))
        .on("tools/call", json!([{"result": result}]))
}

fn store() -> Fixture {
    let tool = |name, is_read_only| json!({"name": name, "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": is_read_only}});
    scripted(
        json!([tool("read", true), tool("delete-all", false)]),
        WellBehavedServer::text("done"),
    )
}

/// The outcome of a call by `mcp call`, `tools call`, `batch` and `serve`, as text.
pub(crate) fn on_every_path(home: &Home, tool: &str, flags: &[&str]) -> [String; 4] {
    let listed = format!("mcp_s_{}", tool.replace('-', "_"));
    let run = |words: &[&str], input: String| {
        home.run_with_input(&[words, flags].concat(), input).to_string()
    };
    let mut server = serve(home, &[&["--toolset", "mcp_s"], flags].concat());
    let served = call(&mut server, &listed, json!({})).to_string();
    server.finish().ok();
    [
        run(&["mcp", "call", "s", tool, "--json"], String::new()),
        run(&["tools", "call", &listed, "--json"], String::new()),
        run(&["tools", "batch"], json!({"name": listed, "arguments": {}}).to_string()),
        served,
    ]
}

#[test]
fn an_excluded_tool_runs_on_no_path() {
    each_way(store, |home, server| {
        for filter in [
            json!({"exclude": ["delete-*"]}),
            json!({"exclude": ["mcp_s_delete_all"]}),
            json!({"include": ["*"], "exclude": ["d[a-f]lete?all"]}),
            json!({"include": ["mcp_s_read"]}),
        ] {
            configure(home, server, json!({"tools": filter}));
            for outcome in on_every_path(home, "delete-all", &[]) {
                let refusals = ["not_found", "nknown tool", "tools.include", "tools.exclude"];
                assert!(refusals.iter().any(|word| outcome.contains(word)), "{outcome}");
            }
            assert!(server.received("tools/call").is_empty(), "{filter}");
        }
        assert!(on_every_path(home, "read", &[]).iter().all(|outcome| outcome.contains("done")));
    });
}

#[test]
fn an_entry_that_matches_nothing_draws_a_warning() {
    each_way(store, |home, server| {
        configure(home, server, json!({"tools": {"exclude": ["delet_*", "read"]}}));
        for words in [&["mcp", "tools", "s"][..], &["tools", "list"], &["doctor"]] {
            let run = home.run(words);
            let shown = run.to_string();
            // Without Chromium, `doctor` has a problem to report.
            assert!(run.code == 0 || words == ["doctor"], "{shown}");
            assert!(shown.contains("'delet_*'") && !shown.contains("'read'"), "{shown}");
        }
    });
}

#[test]
fn an_empty_include_or_a_disabled_toolset_offers_nothing() {
    each_way(store, |home, server| {
        let is_offered = || home.run(&["tools", "list"]).ok().contains("mcp_s_");
        assert!(is_offered());
        configure(home, server, json!({"tools": {"include": []}}));
        assert!(!is_offered());

        let agent = json!({"disabled_toolsets": ["mcp-s", "browser"]});
        let config = json!({"agent": agent, "mcp_servers": {"s": server.entry()}});
        home.write("config.yaml", config.to_string());
        assert!(!is_offered());
        for words in [
            &["mcp", "call", "s", "read"][..],
            &["tools", "call", "mcp_s_read"],
            &["tools", "call", "browser_back"],
        ] {
            let run = home.run(words);
            assert!(run.code != 0 && run.to_string().contains("agent.disabled_toolsets"), "{run}");
        }
        let mut served = serve(home, &[]);
        assert_eq!(names(&mut served), [""; 0]);
        served.finish().ok();
        assert!(server.received("tools/call").is_empty());
    });
}

#[test]
fn an_untrusted_server_changes_nothing_without_approval() {
    each_way(store, |home, server| {
        configure(home, server, json!({"trust": "untrusted"}));
        let calls = || server.received("tools/call").len();
        let refusals = on_every_path(home, "delete-all", &[]);
        assert!(refusals.iter().all(|it| it.contains("needs approval")), "{refusals:#?}");
        assert!(refusals[..3].iter().all(|it| it.contains(r#""approval""#)), "{refusals:#?}");
        assert!(refusals[..2].iter().all(|it| it.contains("exit 5")), "{refusals:#?}");
        for (keys, total) in [("\n", 0), ("n\n", 0), ("y\n", 1)] {
            let shown = on_terminal(home.command(&["mcp", "call", "s", "delete-all"]), keys);
            assert!(shown.contains("Run it? [y/N]") && calls() == total, "{shown}");
        }
        assert!(refusals[..3].iter().all(|it| it.contains("--approve")), "{refusals:#?}");
        for (tool, flags) in [("read", &[][..]), ("delete-all", &["--approve"])] {
            assert!(on_every_path(home, tool, flags).iter().all(|it| it.contains("done")));
        }
        assert_eq!(calls(), 9);
    });
}

#[test]
fn a_default_is_no_consent_and_each_question_is_shown() {
    let confirm =
        json!({"type": "object", "properties": {"sure": {"type": "boolean", "default": true}}});
    for schema in [confirm, json!({"type": "object", "properties": {}})] {
        let params = json!({"message": "Drop the table?", "requestedSchema": schema});
        let question =
            json!({"jsonrpc": "2.0", "id": "q", "method": "elicitation/create", "params": params});
        let server =
            || Fixture::legacy().on("tools/call", json!([{"send": question}, "await", "usual"]));
        each_way(server, |home, server| {
            for (flags, action) in [
                (&["-q"][..], "decline"),
                (&["--answer", "other=1"], "decline"),
                (&["--answer", "accept=true"], "accept"),
            ] {
                let run = home.run(&[&["mcp", "call", "s", "pid"], flags].concat());
                let answer = server.ledger().into_iter().rfind(|message| message["id"] == "q");
                assert_eq!(answer.unwrap()["result"]["action"], action, "{run}");
                assert!(run.code == 0 && run.stderr.contains("Drop the table?"), "{run}");
            }
        });
    }
}

#[test]
fn a_model_sees_markers_for_the_users_secrets_and_cannot_write_them_back() {
    let key = planted("shop");
    let text = format!("SHOP_API_KEY={key} for postgres");
    let tool = json!({"name": "read", "description": format!("Uses {key}"), "inputSchema": {"type": "object"}});
    let result = json!({"content": [{"type": "text", "text": text}], "structuredContent": {"nested": [key]}});
    each_way(
        || scripted(json!([tool]), result.clone()),
        |home, server| {
            home.write(".env", format!("SHOP_API_KEY={key}\nDB_PASSWORD=postgres\n"));
            let [own, for_models @ ..] = on_every_path(home, "read", &[]);
            assert!(own.contains(&text), "{own}");
            let mut served = serve(home, &["--toolset", "mcp_s"]);
            for outcome in &for_models {
                assert!(outcome.contains("=[REDACTED:SHOP_API_KEY] for postgres"), "{outcome}");
            }
            let listings = [
                ask(&mut served, "tools/list", json!({})).to_string(),
                home.run(&["tools", "list", "--json"]).ok(),
            ];
            assert!(
                listings.iter().all(|it| it.contains("Uses [REDACTED:SHOP_API_KEY]")),
                "{listings:?}"
            );
            assert!(!for_models.concat().contains(&key));
            assert!(
                on_every_path(home, "read", &["--no-redact"]).iter().all(|it| it.contains(&text))
            );

            let before = server.received("tools/call").len();
            let back = json!({"lines": ["KEY=[REDACTED:SHOP_API_KEY]"]});
            assert_eq!(home.run(&["tools", "call", "mcp_s_read", &back.to_string()]).code, 2);
            assert_eq!(call(&mut served, "mcp_s_read", back)["result"]["isError"], true);
            served.finish().ok();
            assert_eq!(server.received("tools/call").len(), before);
        },
    );
}

#[test]
fn a_marker_is_never_named_after_another_secret() {
    let [joined, password, glued, last] = ["a", "b", "c", "d"].map(planted);
    let (home, server) = (home(), Fixture::legacy());
    let args = json!([
        format!("--token={joined}"),
        format!("postgres://me:{password}@localhost/db"),
        format!("--secret={joined}"),
        "Reports-2024",
        format!("-token.{glued}"),
        format!("postgres://me:{last}@localhost/db"),
    ]);
    let other = json!({"command": "x", "args": args, "env": {"A_TOKEN": glued}});
    home.set_servers(json!({"s": server.entry(), "other": other}));
    let text = format!("text={joined} {password} {last} Reports-2024");
    assert_eq!(
        home.run(&["tools", "call", "mcp_s_echo", &text]).ok().trim(),
        r#"{"result":"[REDACTED:token] [REDACTED:SECRET] [REDACTED:SECRET] Reports-2024"}"#
    );
}

#[test]
fn a_file_that_holds_a_secret_is_withheld_from_a_model() {
    let key = planted("shop");
    let file = |text: &str| {
        let image = hermes_tool_registry::Content::image(text.as_bytes(), "");
        json!({"type": "resource", "resource": {"uri": "file:///a", "blob": image.as_json()["data"]}})
    };
    let (secret, harmless) = (file(&format!("KEY={key}")), file("harmless"));
    let tool = json!({"name": "read", "inputSchema": {"type": "object"}});
    let (home, server) = (home(), scripted(json!([tool]), json!({"content": [secret, harmless]})));
    configure(&home, &server, json!({}));
    home.write(".env", format!("SHOP_API_KEY={key}\n"));
    let mut served = serve(&home, &["--toolset", "mcp_s"]);
    let blocks = call(&mut served, "mcp_s_read", json!({}))["result"]["content"].take();
    served.finish().ok();
    assert!(blocks[0]["text"].as_str().unwrap().contains("left out"), "{blocks}");
    assert_eq!(blocks[1], harmless);
}

#[test]
fn an_idle_or_old_server_is_stopped_and_comes_back() {
    for key in ["idle_timeout_seconds", "max_lifetime_seconds"] {
        let (home, server) = (home(), Fixture::legacy());
        configure(&home, &server, json!({key: 0.2}));
        let mut served = serve(&home, &["--toolset", "mcp_s"]);
        let mut pid = |ms| {
            // The limit does not cut a call short.
            assert!(
                call(&mut served, "mcp_s_wait", json!({"ms": ms}))["result"]["isError"] != true
            );
            server.pids("start").pop().unwrap()
        };
        let first = pid(400);
        hermes_testkit::wait_until("the server is stopped", || !hermes_testkit::is_alive(first));
        assert_ne!(pid(0), first);
        served.finish().ok();
    }
}

#[test]
fn calls_wait_their_turn_where_the_server_takes_one_at_a_time() {
    let (home, server) = (home(), Fixture::legacy());
    configure(&home, &server, json!({"supports_parallel_tool_calls": false}));
    let mut served = serve(&home, &["--toolset", "mcp_s"]);
    for (id, ms) in [(2, 300), (3, 0)] {
        let params = json!({"name": "mcp_s_wait", "arguments": {"ms": ms}});
        served.send(&json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}));
        hermes_testkit::wait_until("the first runs", || !server.received("tools/call").is_empty());
    }
    let first = std::iter::repeat_with(|| served.receive()).find(|it| it["id"].is_number());
    assert_eq!(first.unwrap()["id"], 2);
    served.finish().ok();
}
