//! `serve --read-only`, and the lazy list's read-only call.

use hermes_testkit::{Fixture, Home};
use serde_json::json;

use crate::serve::{ask, names, said, serve};
use crate::transcripts::home;

const REFUSED: &str = "only reading is allowed here; nothing ran";

fn reader_and_writer() -> (Home, Fixture) {
    let tool = |name, annotations| json!({"name": name, "inputSchema": {"type": "object"}, "annotations": annotations});
    let tools = [
        tool("echo", json!({"readOnlyHint": true})),
        tool("pid", json!({"readOnlyHint": "true"})),
        tool("grow", json!({})),
    ];
    let upstream = Fixture::legacy().on("tools/list", json!([{"result": {"tools": tools}}]));
    let home = home();
    home.set_servers(json!({"s": upstream.entry()}));
    (home, upstream)
}

#[test]
fn read_only_offers_and_runs_only_what_reads() {
    let (home, upstream) = reader_and_writer();
    let mut server = serve(&home, &["--read-only"]);
    assert_eq!(said(&mut server, "mcp_s_echo", json!({"text": "hi"})), "hi");
    let (browser, others): (Vec<_>, Vec<_>) =
        names(&mut server).into_iter().partition(|name| name.starts_with("browser_"));
    assert_eq!(
        browser.join(" ").replace("browser_", ""),
        "back console find get_images navigate read requests screenshot scroll snapshot tabs vision wait"
    );
    let has = |name: &str| others.contains(&format!("mcp_s_{name}"));
    assert!(has("echo") && has("read_resource") && !has("pid") && !has("grow"), "{others:?}");
    let back = &ask(&mut server, "tools/list", json!({}))["result"]["tools"][0]["inputSchema"];
    assert_eq!(back["properties"].as_object().unwrap().keys().collect::<Vec<_>>(), ["action"]);
    for (name, arguments) in [
        ("mcp_s_grow", json!({})),
        ("mcp__s__pid", json!({})),
        ("browser_click", json!({"ref": "@e1"})),
        ("browser_back", json!({"action": "reload", "force": true})),
        ("browser_back", json!({"action": "reload", "force": "true"})),
        ("browser_tabs", json!({"close": "t1"})),
        ("browser_console", json!({"expression": "1"})),
    ] {
        assert!(said(&mut server, name, arguments).ends_with(REFUSED), "{name}");
    }
    // The browser itself answers, as it has no page.
    let harmless = said(&mut server, "browser_back", json!({"action": "reload", "force": false}));
    assert!(harmless.contains("navigate"), "{harmless}");
    server.finish().ok();
    assert_eq!(upstream.received("tools/call").len(), 1);
}

#[test]
fn a_lazy_list_has_a_call_that_a_host_can_approve_once() {
    let (home, _upstream) = reader_and_writer();
    let (read, write) =
        (json!({"name": "mcp_s_echo", "arguments": {"text": "hi"}}), json!({"name": "mcp_s_pid"}));
    let mut server = serve(&home, &["--lazy"]);
    let list = ask(&mut server, "tools/list", json!({}));
    let marks = [2, 3].map(|at| list["result"]["tools"][at]["annotations"]["readOnlyHint"].clone());
    assert_eq!(marks, [false, true]);
    assert_eq!(said(&mut server, "tool_call_read_only", read), "hi");
    let script = json!({"name": "browser_console", "arguments": "{\"expression\": \"1\"}"});
    for refused in [write.clone(), script] {
        assert!(said(&mut server, "tool_call_read_only", refused).ends_with(REFUSED));
    }
    assert!(said(&mut server, "tool_call", write.clone()).parse::<u32>().is_ok());
    server.finish().ok();

    let mut server = serve(&home, &["--lazy", "--read-only"]);
    assert!(said(&mut server, "tool_call", write).ends_with(REFUSED));
    let found = said(&mut server, "tool_search", json!({"query": "echo grow click"}));
    assert!(
        found.contains("mcp_s_echo")
            && !found.contains("mcp_s_grow")
            && !found.contains("browser_click("),
        "{found}"
    );
    server.finish().ok();
}
