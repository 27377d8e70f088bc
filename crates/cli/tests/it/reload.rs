//! Edits of `config.yaml` and `.env` while `serve` or the daemon runs.

use hermes_testkit::{Fixture, Running, is_alive, wait_until};
use serde_json::json;

use crate::serve::{names, said, serve};
use crate::transcripts::home;

fn pid(server: &mut Running, name: &str) -> Option<u32> {
    said(server, &format!("mcp_{name}_pid"), json!({})).parse().ok()
}

#[test]
fn an_edit_takes_effect_and_spares_the_servers_that_it_leaves_alone() {
    for mode in [&[][..], &["--shared"]] {
        let (home, fixture) = (home(), Fixture::legacy());
        let entry = fixture.entry();
        home.set_servers(json!({"kept": entry, "cut": entry, "spoilt": entry, "gone": entry}));
        let mut server = serve(&home, mode);
        let [kept, others @ ..] =
            ["kept", "cut", "spoilt", "gone"].map(|name| pid(&mut server, name).unwrap());
        names(&mut server);

        let (mut cut, mut spoilt) = (entry.clone(), entry.clone());
        cut["tools"] = json!({"exclude": ["echo"]});
        spoilt["enabled"] = json!("perhaps");
        home.set_servers(json!({"kept": entry, "cut": cut, "spoilt": spoilt, "new": entry}));
        while server.receive()["method"] != "notifications/tools/list_changed" {}
        wait_until("the new server answers", || pid(&mut server, "new").is_some());
        wait_until("the old servers have stopped", || !others.into_iter().any(is_alive));
        assert!(
            said(&mut server, "mcp_cut_echo", json!({"text": "a"})).starts_with("unknown tool")
        );
        assert!(said(&mut server, "mcp_spoilt_pid", json!({})).contains("spoilt.enabled"));
        assert!(pid(&mut server, "cut").is_some() && pid(&mut server, "gone").is_none());
        assert_eq!(pid(&mut server, "kept"), Some(kept));
        server.finish().ok();
    }
}

#[test]
fn a_file_that_does_not_parse_refuses_calls_until_it_is_corrected() {
    let (home, fixture) = (home(), Fixture::legacy());
    home.set_servers(json!({"s": fixture.entry()}));
    let mut server = serve(&home, &[]);
    let first = pid(&mut server, "s").unwrap();
    home.write("config.yaml", "mcp_servers: [");
    wait_until("calls are refused", || pid(&mut server, "s").is_none());
    let refusal = said(&mut server, "browser_navigate", json!({"url": "about:blank"}));
    assert!(
        refusal.starts_with("calls are refused") && refusal.contains("config.yaml"),
        "{refusal}"
    );
    assert_eq!(home.run(&["browser", "close"]).ok(), "Nothing to close\n");
    assert_eq!(home.run(&["browser", "navigate", "about:blank"]).code, 2);

    home.set_servers(json!({"s": fixture.entry()}));
    wait_until("the same server answers", || pid(&mut server, "s") == Some(first));
    server.finish().ok();
}

#[test]
fn a_new_variable_reaches_its_server_after_the_call_in_flight() {
    let (home, fixture) = (home(), Fixture::legacy());
    let mut entry = fixture.entry();
    entry["env"] = json!({"TEA": "${TEA}"});
    home.write(".env", "TEA=green");
    home.set_servers(json!({"s": entry}));
    let mut server = serve(&home, &[]);
    let first = pid(&mut server, "s").unwrap();
    server.send(&json!({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "mcp_s_wait", "arguments": {"ms": 2000, "text": "done"}}}));
    wait_until("the call has arrived", || fixture.received("tools/call").len() == 2);
    home.write(".env", "TEA=oolong");
    let reply = std::iter::repeat_with(|| server.receive()).find(|it| it["id"] == 7).unwrap();
    assert_eq!(reply["result"]["content"][0]["text"], "done");
    wait_until("it has the new value", || {
        said(&mut server, "mcp_s_env", json!({})).contains("oolong")
    });
    wait_until("the old one has stopped", || !is_alive(first));
    server.finish().ok();
}

#[test]
fn no_call_of_a_shared_host_is_lost_to_an_edit() {
    let (home, fixture) = (home(), Fixture::legacy());
    let mut entry = fixture.entry();
    home.set_servers(json!({"s": entry}));
    let mut server = serve(&home, &["--shared"]);
    for seconds in [7, 88, 999] {
        let before = pid(&mut server, "s").unwrap();
        entry["timeout"] = seconds.into();
        home.set_servers(json!({"s": entry}));
        wait_until("a new server answers", || pid(&mut server, "s").unwrap() != before);
    }
    server.finish().ok();
}

#[test]
fn the_daemon_stops_an_edited_server_without_being_called() {
    let (home, fixture) = (home(), Fixture::legacy());
    home.set_servers(json!({"a": fixture.entry(), "b": fixture.entry()}));
    home.run(&["daemon", "start"]).ok();
    let pid = |name| home.run(&["mcp", "call", name, "pid"]).ok().trim().parse::<u32>().unwrap();
    let (kept, removed) = (pid("a"), pid("b"));
    home.set_servers(json!({"a": fixture.entry()}));
    wait_until("it has stopped", || !is_alive(removed));
    assert_eq!(pid("a"), kept);
    home.write("config.yaml", "mcp_servers: [");
    assert_eq!(home.run(&["mcp", "call", "a", "pid"]).code, 2);
    home.run(&["daemon", "stop"]).ok();
    assert!(!is_alive(kept));
}
