//! Whole lists from stored catalogues, and no process until it is needed.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use hermes_testkit::{Fixture, Home, is_alive, wait_until};
use serde_json::{Value, json};

use crate::guards::configure;
use crate::serve::{ask, call, names, next, serve};
use crate::transcripts::home;

fn tools(names: &[&str]) -> Value {
    let tool = |name| json!({"name": name, "inputSchema": {"type": "object"}});
    json!([{"result": {"tools": names.iter().map(tool).collect::<Vec<_>>()}}])
}

/// The tools of a `serve` that is ended after its first list.
fn listed(home: &Home, flags: &[&str]) -> Vec<String> {
    let mut server = serve(home, flags);
    let names = names(&mut server);
    server.finish().ok();
    names.into_iter().filter(|name| name.starts_with("mcp_")).collect()
}

fn files(home: &Home) -> Vec<PathBuf> {
    let folder = fs::read_dir(home.path().join("hermes-tools/catalogues")).unwrap();
    folder.map(|entry| entry.unwrap().path()).collect()
}

fn age(file: &std::path::Path) {
    let long_ago = SystemTime::now() - Duration::from_secs(2 * 24 * 60 * 60);
    File::open(file).unwrap().set_modified(long_ago).unwrap();
}

#[test]
fn lists_and_searches_start_nothing_and_a_call_starts_only_its_server() {
    let (home, old, new) = (home(), Fixture::legacy(), Fixture::modern());
    home.set_servers(json!({"old": old.entry(), "new": new.entry()}));
    let starts = || [&old, &new].map(|server| server.pids("start").len());
    let cold = listed(&home, &[]);
    assert!(cold.contains(&"mcp_old_echo".into()) && cold.contains(&"mcp_new_get_prompt".into()));

    let mut server = serve(&home, &[]);
    assert!(names(&mut server).ends_with(&cold));
    assert_eq!(
        ask(&mut server, "prompts/list", json!({}))["result"]["prompts"][0]["name"],
        "old_greet"
    );
    assert!(home.run(&["tools", "search", "sum"]).ok().contains("mcp_new_add"));
    let described =
        call(&mut serve(&home, &["--lazy"]), "tool_describe", json!({"name": "mcp_old_add"}));
    assert!(described.to_string().contains("Sum two numbers"));
    assert_eq!(starts(), [1, 1]);
    assert_eq!(
        call(&mut server, "mcp_new_add", json!({"a": 1, "b": 2}))["result"]["content"][0]["text"],
        "3"
    );
    assert_eq!(starts(), [1, 2]);
    server.finish().ok();

    listed(&home, &["--refresh"]);
    home.run(&["tools", "search", "sum", "--refresh"]).ok();
    home.run(&["tools", "list"]).ok();
    assert_eq!(starts(), [4, 5]);
}

#[test]
fn a_server_that_only_gave_its_catalogue_is_stopped_and_one_that_was_called_stays() {
    let (home, listed, called) = (home(), Fixture::legacy(), Fixture::legacy());
    home.set_servers(json!({"called": called.entry(), "listed": listed.entry()}));
    let mut server = serve(&home, &[]);
    let pid = call(&mut server, "mcp_called_pid", json!({}));
    names(&mut server);
    wait_until("the unused server has gone", || !is_alive(listed.pids("start")[0]));
    assert_eq!(call(&mut server, "mcp_called_pid", json!({})), pid);
    assert_eq!(listed.pids("start").len(), 1);
    assert_eq!(
        call(&mut server, "mcp_listed_echo", json!({"text": "back"}))["result"]["content"][0]["text"],
        "back"
    );
    assert_eq!(server.finish().stderr, "");
}

#[test]
fn the_first_call_is_checked_against_the_live_list_and_a_difference_is_announced() {
    let upstream =
        Fixture::legacy().on("tools/list", tools(&["gone"])).on("tools/list", tools(&["echo"]));
    let home = home();
    configure(&home, &upstream, json!({}));
    assert!(listed(&home, &[]).contains(&"mcp_s_gone".into()));

    let mut server = serve(&home, &[]);
    assert!(names(&mut server).contains(&"mcp_s_gone".into()));
    server.send(&json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "mcp_s_gone"}}));
    let messages = [server.receive(), server.receive()];
    assert!(messages.iter().any(|it| it["error"]["code"] == -32602), "{messages:?}");
    assert!(messages.iter().any(|it| it["method"] == "notifications/tools/list_changed"));
    assert!(upstream.received("tools/call").is_empty());
    server.finish().ok();
    assert!(listed(&home, &[]).contains(&"mcp_s_echo".into()));
    assert_eq!(upstream.pids("start").len(), 2);
}

#[test]
fn another_definition_program_or_offer_and_a_damaged_file_are_fetched_first() {
    let (home, upstream) = (home(), Fixture::legacy());
    let script = format!("exec '{}' '{}'\n", Fixture::program(), upstream.args()[0]);
    let entry = |mode: &str| json!({"s": {"command": "sh", "args": ["server.sh"], "cwd": home.path(), "env": {"MODE": mode}}});
    let starts_after_list = || {
        assert!(listed(&home, &[]).contains(&"mcp_s_echo".into()));
        upstream.pids("start").len()
    };
    home.write("server.sh", &script);
    home.set_servers(entry("a"));
    assert_eq!([starts_after_list(), starts_after_list()], [1, 1]);
    home.write("server.sh", format!("# newer\n{script}"));
    assert_eq!([starts_after_list(), starts_after_list()], [2, 2]);
    let file = files(&home).remove(0);
    let later_format =
        fs::read_to_string(&file).unwrap().replace(r#""version":1"#, r#""version":2"#);
    for (damage, starts) in [(later_format.as_str(), 3), ("{", 4)] {
        fs::write(&file, damage).unwrap();
        assert_eq!(starts_after_list(), starts);
    }
    home.set_servers(entry("b"));
    assert_eq!(starts_after_list(), 5);
    let mut with_roots = crate::serve::serve_to(&home, &[], json!({"roots": {}}));
    names(&mut with_roots);
    with_roots.finish().ok();
    assert_eq!(upstream.pids("start").len(), 6);
}

#[test]
fn an_old_catalogue_is_renewed_in_the_background_and_by_any_contact() {
    let upstream =
        Fixture::legacy().on("tools/list", tools(&["first"])).on("tools/list", tools(&["second"]));
    let (home, upstream) = (home(), upstream.on("tools/list", tools(&["third"])));
    configure(&home, &upstream, json!({}));
    listed(&home, &[]);
    age(&files(&home)[0]);
    let mut server = serve(&home, &[]);
    wait_until("the new tool is listed", || names(&mut server).contains(&"mcp_s_second".into()));
    wait_until("the server has gone again", || !is_alive(upstream.pids("start")[1]));
    server.finish().ok();

    age(&files(&home)[0]);
    home.run(&["mcp", "tools", "s"]).ok();
    assert!(listed(&home, &[]).contains(&"mcp_s_third".into()));
    assert_eq!(upstream.pids("start").len(), 3);
}

#[test]
fn a_list_waits_for_a_slow_server_but_not_for_one_that_failed_and_names_that() {
    let slow = Fixture::legacy().on("start", json!([{"sleep": 4500}]));
    let (home, broken) = (home(), Fixture::legacy().on("start", json!([{"exit": 1}])));
    home.set_servers(json!({"slow": slow.entry(), "broken": broken.entry()}));
    let mut server = serve(&home, &[]);
    let list = ask(&mut server, "tools/list", json!({}))["result"].take();
    assert!(list["tools"].to_string().contains("mcp_slow_echo"));
    assert!(list["_meta"]["hermes-tools/missing"][0].as_str().unwrap().contains("'broken'"));
    server.finish().ok();

    // Now it hangs, so a list that waited would report that instead.
    let broken = broken.on("start", json!([{"sleep": 100_000}]));
    broken.args();
    let mut server = serve(&home, &["--lazy"]);
    let found = call(&mut server, "tool_search", json!({"query": "zebra"}))["result"].to_string();
    assert!(found.contains("not searched") && found.contains("when it was last tried"), "{found}");
    ask(&mut server, "logging/setLevel", json!({"level": "warning"}));
    server.send(&json!({"jsonrpc": "2.0", "id": 2, "method": "resources/list"}));
    let warning = next(&mut server, |message| message["method"] == "notifications/message");
    assert!(warning["params"]["data"].as_str().unwrap().contains("'broken'"));
    server.finish().ok();
    assert!(home.run(&["tools", "search", "sum"]).stderr.contains("'broken'"));
}

#[test]
fn a_server_that_never_answers_is_named_after_its_time_and_not_waited_for_again() {
    let (home, stuck) = (home(), Fixture::legacy().on("start", json!([{"sleep": 100_000}])));
    configure(&home, &stuck, json!({}));
    for ending in ["within 25s", "within 25s (when it was last tried)"] {
        let mut server = serve(&home, &[]);
        let missing = ask(&mut server, "tools/list", json!({}))["result"]["_meta"].take();
        assert!(
            missing["hermes-tools/missing"][0].as_str().unwrap().ends_with(ending),
            "{missing}"
        );
        server.finish().ok();
    }
}

#[test]
fn helpers_are_listed_only_for_what_a_server_has() {
    let upstream = Fixture::legacy().on("prompts/list", json!([{"result": {"prompts": []}}]));
    let home = home();
    configure(&home, &upstream, json!({}));
    for list in [listed(&home, &[]).join(" "), home.run(&["tools", "list"]).ok()] {
        assert!(list.contains("mcp_s_read_resource") && !list.contains("_prompt"), "{list}");
    }
}
