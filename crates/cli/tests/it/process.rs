//! Signals, terminals, pipes and environments.

use std::io::{Read, Write};
use std::process::{Command, Stdio};

use hermes_testkit::{Fixture, Home, HttpServer, Reply, is_alive, send_signal, wait_until};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use serde_json::json;

use crate::transcripts::home;

pub(crate) fn each_way(server: impl Fn() -> Fixture, test: impl Fn(&Home, &Fixture)) {
    for with_daemon in [false, true] {
        let (home, server) = (home(), server());
        home.set_servers(json!({"s": server.entry()}));
        if with_daemon {
            home.run(&["daemon", "start"]).ok();
        }
        test(&home, &server);
    }
}

/// All that a terminal shows of a command, into which `keys` were typed.
pub(crate) fn on_terminal(mut command: Command, keys: &str) -> String {
    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC)
        .and(grantpt(&master))
        .and(unlockpt(&master))
        .unwrap();
    let name = ptsname(&master, Vec::new()).unwrap();
    let open = || {
        rustix::fs::open(
            &name,
            rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY | rustix::fs::OFlags::CLOEXEC,
            rustix::fs::Mode::empty(),
        )
        .unwrap()
    };
    let mut child = command.stdin(open()).stdout(open()).stderr(open()).spawn().unwrap();
    drop(command);
    let (mut terminal, mut shown) = (std::fs::File::from(master), Vec::new());
    terminal.write_all(keys.as_bytes()).unwrap();
    // Ends with an error once nobody holds the other side.
    let _ = terminal.read_to_end(&mut shown);
    child.wait().unwrap();
    String::from_utf8(shown).unwrap()
}

#[test]
fn ctrl_c_cancels_the_call() {
    each_way(Fixture::legacy, |home, server| {
        let running = home.start(&["mcp", "call", "s", "wait", "ms=100000", "--json"]);
        wait_until("the call has arrived", || !server.received("tools/call").is_empty());
        send_signal(running.id(), "INT");
        let run = running.finish();
        assert_eq!((run.code, &run.json()["code"]), (130, &json!("interrupted")));
        wait_until("the server is told", || server.received("notifications/cancelled").len() == 1);
        home.run(&["daemon", "stop"]).ok();
        assert!(!is_alive(server.pids("start")[0]));
    });
}

#[test]
fn a_terminal_gets_prompts_a_progress_bar_and_no_control_characters() {
    let progress = json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": {"progressToken": "$ID", "progress": 1, "total": 2}});
    let server = || Fixture::legacy().on("tools/call", json!([{"send": progress}, "usual"]));
    each_way(server, |home, _| {
        let shown = on_terminal(
            home.command(&["mcp", "call", "s", "ask", "text=Who?"]),
            "y\nold\n41\n\nAnn\n",
        );
        for expected in [
            "MCP server 's' asks: Who?",
            "'age' must be of type integer",
            "[############------------] 1/2",
        ] {
            assert!(shown.contains(expected), "{shown}");
        }
        assert!(shown.contains(r#""age":41"#) && shown.contains(r#""name":"Ann""#), "{shown}");

        let title = ["mcp", "call", "s", "echo", "text=\x1b]0;title\x07"];
        assert!(on_terminal(home.command(&title), "").ends_with("\\u001b]0;title\\u0007\r\n"));
        assert_eq!(home.run(&title).ok(), "\x1b]0;title\x07\n");

        let mut mistake = home.command(&["mcp", "call", "nobody", "x"]);
        mistake.env("NO_COLOR", "1");
        assert!(on_terminal(mistake, "").starts_with("error: "));
    });
}

#[test]
fn a_closed_pipe_is_success_and_a_full_disk_is_not() {
    each_way(Fixture::legacy, |home, _| {
        let mut child = home
            .command(&["mcp", "call", "s", "big", "bytes=5000000"])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        drop(child.stdout.take());
        assert!(child.wait().unwrap().success());
        // Only Linux has a device that is always full.
        if cfg!(target_os = "linux") {
            let full = std::fs::File::create("/dev/full").unwrap();
            let output = home.command(&["mcp", "call", "s", "pid"]).stdout(full).output().unwrap();
            assert_eq!(output.status.code(), Some(1));
        }
    });
}

#[test]
fn stdin_that_cannot_be_read_is_not_taken_for_empty() {
    each_way(Fixture::legacy, |home, server| {
        for (words, code) in [("redact", 2), ("mcp call s echo text@=-", 2), ("tools batch", 1)] {
            let mut command = home.command(&words.split(' ').collect::<Vec<_>>());
            let output = command.stdin(std::fs::File::open("/").unwrap()).output().unwrap();
            let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert_eq!(output.status.code(), Some(code), "{words}: {said}");
            assert!(said.contains("cannot read stdin"), "{words}: {said}");
        }
        assert!(server.ledger().is_empty());
    });
}

#[test]
fn a_call_starts_only_its_own_server_which_inherits_only_what_is_named() {
    let (home, wanted, other) = (
        home().with_env("HTTPS_PROXY", "p").with_env("PRIVATE", "x"),
        Fixture::legacy(),
        Fixture::legacy(),
    );
    let mut entry = wanted.entry();
    entry["pass_env"] = json!(["HTTPS_PROXY"]);
    home.set_servers(json!({"a": entry, "ab": other.entry()}));
    let seen = home.run(&["tools", "call", "mcp_a_env"]).ok();
    assert!(seen.contains("HTTPS_PROXY") && !seen.contains("PRIVATE"), "{seen}");
    assert!(other.ledger().is_empty());
}

#[test]
fn servers_whose_names_collide_keep_all_their_tools() {
    let (home, first, second) = (home(), Fixture::legacy(), Fixture::legacy());
    home.set_servers(json!({"a-b": first.entry(), "a_b": second.entry()}));
    let listed = home.run(&["tools", "list", "--toolset", "mcp_a_b", "--json"]).json();
    let names = listed.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap());
    for name in names.filter(|name| name.starts_with("mcp_a_b_pid")) {
        home.run(&["tools", "call", name]).ok();
    }
    assert_eq!((first.received("tools/call").len(), second.received("tools/call").len()), (1, 1));
}

#[test]
fn a_refused_sign_in_exits_5() {
    let server = HttpServer::start(|_| Reply::status(401));
    let run = home().run(&["mcp", "tools", &server.url("/mcp"), "--header", "X-Key: 1", "--json"]);
    assert_eq!((run.code, &run.json()["code"]), (5, &json!("auth")));
    assert_eq!(server.requests()[0].header("x-key"), Some("1"));
}

#[test]
fn integers_keep_every_digit_both_ways() {
    const HUGE: &str = "123456789012345678901234567890";
    let server = HttpServer::start(|request| match request.calls("tools/call") {
        true => {
            Reply::new(200, "application/json", format!(r#"{{"id":1,"result":{{"n":{HUGE}}}}}"#))
        }
        false => request.usual(Default::default()),
    });
    let printed = home()
        .run(&["mcp", "call", &server.url("/"), "show", &format!("id={HUGE}"), "--json"])
        .ok();
    assert_eq!(printed, format!("{{\"n\":{HUGE}}}\n"));
    assert!(
        String::from_utf8_lossy(&server.received("tools/call")[0].body)
            .contains(&format!("\"id\":{HUGE}"))
    );
}

#[test]
fn the_example_calls_a_configured_server_and_stops_it() {
    let example =
        std::path::Path::new(env!("CARGO_BIN_EXE_hermes-tools")).with_file_name("examples/agent");
    assert!(example.exists(), "run `cargo build --example agent`, or the workspace's tests");
    let (home, server) = (Home::new(example), Fixture::legacy());
    home.set_servers(json!({"s": server.entry(), "broken": {"command": "/nonexistent"}}));
    let listed = home.run(&[]).ok();
    assert!(listed.contains("\"browser_click\"") && listed.contains("\"mcp_s_add\""));
    assert_eq!(home.run(&["mcp_s_add", r#"{"a": 1, "b": 2}"#]).ok(), "{\"result\":\"3\"}\n");
    assert!(!server.pids("start").into_iter().any(is_alive));
}

#[test]
fn a_second_block_of_servers_draws_a_warning() {
    let home = home();
    home.write("config.yaml", "mcp_servers:\n  a: {command: x}\nmcp_servers:\n  b: {command: y}\n");
    let run = home.run(&["mcp", "list", "--no-connect"]);
    assert!(run.stderr.contains("line 3: this mcp_servers replaces the one above"), "{run}");
}

#[test]
fn json_with_comments_is_read_but_never_edited() {
    let home = home();
    let commented = "{\n// my servers\n\"servers\": {\"a\": {\"command\": \"x\"}}}";
    home.write("host.json", commented);
    assert_eq!(
        home.run(&["--config", "host.json", "mcp", "list", "--no-connect", "--json"]).json()[0]["name"],
        "a"
    );
    let add = ["--config", "host.json", "mcp", "add", "n", "--no-check", "--", "y"];
    assert_eq!(home.run(&add).code, 2);
    assert_eq!(std::fs::read_to_string(home.path().join("host.json")).unwrap(), commented);

    home.write("host.json", "{\"theme\": \"dark\"}");
    home.run(&add).ok();
    assert!(
        std::fs::read_to_string(home.path().join("host.json")).unwrap().contains("\"mcpServers\"")
    );
}
