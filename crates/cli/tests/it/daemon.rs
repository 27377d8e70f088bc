//! What only the daemon does. That commands behave the same through it is in `transcripts`.

use std::collections::BTreeSet;

use hermes_testkit::{Fixture, Home, is_alive, send_signal, wait_until};
use serde_json::json;

use crate::transcripts::home;

fn start(home: &Home) -> u32 {
    home.run(&["daemon", "start", "--json"]).json()["pid"].as_u64().unwrap() as u32
}

fn warm(server: &Fixture) -> (Home, u32) {
    let home = home();
    home.set_servers(json!({"s": server.entry()}));
    let pid = start(&home);
    (home, pid)
}

#[test]
fn two_hundred_commands_at_once_share_one_server() {
    let server = Fixture::legacy();
    let (home, _) = warm(&server);
    let commands: Vec<_> = (0..200)
        .map(|n| home.start(&["mcp", "call", "s", "wait", "ms=300", &format!("text={n}")]))
        .collect();
    for (n, command) in commands.into_iter().enumerate() {
        assert_eq!(command.finish().ok(), format!("{n}\n"));
    }
    assert_eq!(server.pids("start").len(), 1);
    let status = &home.run(&["daemon", "status", "--json"]).json()["servers"][0];
    assert_eq!(
        [&status["state"], &status["calls"], &status["restarts"]],
        [&json!("connected"), &json!(200), &json!(0)]
    );
}

#[test]
fn a_server_is_shared_only_while_its_definition_is_the_same() {
    let server = Fixture::legacy();
    let (home, _) = warm(&server);
    let call = ["mcp", "call", "s", "pid"];
    let first = home.run(&call).ok();
    assert_eq!(home.run(&call).ok(), first);
    assert_ne!(home.run(&["mcp", "call", "s", "pid", "--no-daemon"]).ok(), first);
    let elsewhere = home.command(&call).current_dir("/").output().unwrap();
    assert!(elsewhere.status.success() && elsewhere.stdout != first.as_bytes(), "{elsewhere:?}");
    let mut edited = server.entry();
    edited["env"] = json!({"EDITED": "1"});
    home.set_servers(json!({"s": edited}));
    assert_ne!(home.run(&call).ok(), first);
}

#[test]
fn racing_starts_give_one_daemon() {
    let home = home();
    let starts: Vec<_> = (0..10).map(|_| home.start(&["daemon", "start", "--json"])).collect();
    let pids: BTreeSet<_> =
        starts.into_iter().map(|start| start.finish().json()["pid"].as_u64().unwrap()).collect();
    home.run(&["daemon", "stop"]).ok();
    assert_eq!(pids.len(), 1);
}

#[test]
fn a_killed_daemon_takes_its_servers_along_and_its_socket_is_no_obstacle() {
    let server =
        Fixture::legacy().on("start", json!(["spawn"])).on("eof", json!([{"sleep": 100_000}]));
    let (home, pid) = warm(&server);
    home.run(&["mcp", "call", "s", "pid"]).ok();
    let waiting = home.start(&["mcp", "call", "s", "wait", "ms=100000"]);
    wait_until("the call has arrived", || server.received("tools/call").len() == 2);
    send_signal(pid, "KILL");
    assert_eq!(waiting.finish().code, 6);
    wait_until("its servers are gone", || {
        !is_alive(server.pids("start")[0]) && !is_alive(server.pids("spawn")[0])
    });

    let alone = home.run(&["mcp", "call", "s", "echo", "text=hi"]);
    assert_eq!((alone.stdout.as_str(), alone.stderr.as_str()), ("hi\n", ""));
    assert_ne!(start(&home), pid);
}

#[test]
fn another_build_is_bypassed_and_then_replaced() {
    let (home, server) = (home(), Fixture::legacy());
    home.set_servers(json!({"s": server.entry()}));
    let copy = home.path().join("older");
    // By `cp`: a file that we had open for writing could be inherited by another test's child.
    assert!(
        std::process::Command::new("cp")
            .arg(env!("CARGO_BIN_EXE_hermes-tools"))
            .arg(&copy)
            .status()
            .unwrap()
            .success()
    );
    let older = Home::new(copy).with_env("HERMES_HOME", home.path().to_str().unwrap());
    let old_pid = start(&older);
    let run = home.run(&["mcp", "call", "s", "echo", "text=hi"]);
    assert!(run.stdout == "hi\n" && run.stderr.contains("another build"), "{run}");
    assert_ne!(start(&home), old_pid);
    wait_until("the old daemon is gone", || !is_alive(old_pid));
}

#[test]
fn an_idle_daemon_exits() {
    let home = home();
    let pid = home.run(&["daemon", "start", "--idle-timeout", "2s", "--json"]).json()["pid"]
        .as_u64()
        .unwrap();
    wait_until("it has exited", || !is_alive(pid as u32));
    assert_eq!(home.run(&["daemon", "status"]).ok(), "the daemon is not running\n");
}
