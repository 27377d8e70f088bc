//! `serve --shared`, the daemon's second copies, and `daemon restart`.

use std::os::unix::fs::symlink;

use hermes_testkit::{Fixture, Home, Running, is_alive, send_signal, wait_until};
use serde_json::{Value, json};

use crate::serve::{ask, said, serve};
use crate::transcripts::home;

const PID: [&str; 4] = ["mcp", "call", "s", "pid"];

#[test]
fn shared_hosts_start_the_daemon_and_use_one_copy() {
    let (home, fixture) = (home(), Fixture::legacy());
    home.set_servers(json!({"s": fixture.entry()}));
    let mut hosts: Vec<_> = (0..5).map(|_| serve(&home, &["--shared"])).collect();
    let pid = said(&mut hosts[0], "mcp_s_pid", json!({}));
    let killed = hosts.remove(0);
    send_signal(killed.id(), "KILL");
    killed.finish();
    for mut host in hosts {
        assert_eq!(said(&mut host, "mcp_s_pid", json!({})), pid);
        assert_eq!(said(&mut host, "mcp_s_big", json!({"bytes": 1_200_000})).len(), 1_200_000);
        let run = host.finish();
        assert!(run.code == 0 && run.stderr.is_empty(), "{run}");
    }
    assert_eq!(home.run(&PID).ok().trim(), pid);
    assert_eq!(fixture.pids("start").len(), 1);
    assert_eq!(home.run(&["log"]).ok().lines().count(), 9);
}

#[test]
fn a_second_copy_needs_a_reason_and_gives_it() {
    let (home, fixture) = (home(), Fixture::legacy());
    for folder in ["one", "two"] {
        std::fs::create_dir(home.path().join(folder)).unwrap();
        symlink(Fixture::program(), home.path().join(folder).join("server")).unwrap();
    }
    home.set_servers(json!({"s": {"command": "server", "args": fixture.args()}}));
    home.run(&["daemon", "start"]).ok();
    let call = |path: &str, folder: &str| {
        let path = path.replace('~', home.path().to_str().unwrap());
        let mut command = home.command(&PID);
        let run =
            command.env("PATH", &path).env("TERM", &path).current_dir(folder).output().unwrap();
        assert!(run.status.success(), "{run:?}");
        (run.stdout, String::from_utf8(run.stderr).unwrap())
    };
    let (first, _) = call("~/one:/bin", "/");
    assert_eq!(call("/nowhere:~/one:~/two:/bin", "/"), (first.clone(), String::new()));
    let (second, why) = call("~/two:/bin", "/");
    assert!(second != first && why.contains("not with the same program on PATH"), "{why}");
    let (third, why) = call("~/one:/bin", "/usr");
    assert!(third != first && why.contains("same folder") && why.contains("runs in /,"), "{why}");
    assert_eq!(call("~/one:/bin", "/usr"), (third, String::new()));
}

#[test]
fn a_restart_replaces_one_server_under_its_hosts() {
    let (home, fixture) = (home(), Fixture::legacy());
    let program = home.path().join("server");
    symlink(Fixture::program(), &program).unwrap();
    home.set_servers(
        json!({"s": {"command": program, "args": fixture.args()}, "other": fixture.entry()}),
    );
    assert_eq!(home.run(&["daemon", "restart", "s"]).code, 4);
    let mut host = serve(&home, &["--shared"]);
    let mut pids = || ["mcp_s_pid", "mcp_other_pid"].map(|tool| said(&mut host, tool, json!({})));
    let before = pids();
    assert_eq!(home.run(&["daemon", "restart", "s"]).ok(), "restarted 's'\n");
    let after = pids();
    assert!(after[0].parse::<u32>().is_ok() && after[0] != before[0] && after[1] == before[1]);
    wait_until("the old one has ended", || !is_alive(before[0].parse().unwrap()));

    assert_eq!(home.run(&["daemon", "restart", "nothing"]).code, 3);
    std::fs::remove_file(program).unwrap();
    let failed = home.run(&["daemon", "restart", "s"]);
    assert!(failed.code == 4 && failed.stderr.contains("missing executable"), "{failed}");
    host.finish().ok();
}

/// A shared host with roots, which it gives when it is asked.
struct Editor {
    serve: Running,
    roots: Value,
}

impl Editor {
    fn open(home: &Home, roots: Value) -> Self {
        let mut serve = home.start(&["serve", "--shared"]);
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {"roots": {"listChanged": true}}});
        ask(&mut serve, "initialize", hello);
        serve.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        Self { serve, roots }
    }

    fn pid(&mut self) -> u32 {
        self.serve.send(&json!({"jsonrpc": "2.0", "id": "pid", "method": "tools/call", "params": {"name": "mcp_s_pid"}}));
        loop {
            let message = self.serve.receive();
            if message["method"] == "roots/list" {
                let result = json!({"roots": self.roots});
                self.serve.send(&json!({"jsonrpc": "2.0", "id": message["id"], "result": result}));
            } else if message["id"] == "pid" {
                return message["result"]["content"][0]["text"].as_str().unwrap().parse().unwrap();
            }
        }
    }
}

#[test]
fn hosts_share_a_server_only_while_their_roots_are_the_same() {
    let question = json!({"jsonrpc": "2.0", "id": "roots", "method": "roots/list"});
    let fixture = Fixture::legacy().on("tools/call", json!([{"send": question}, "await", "usual"]));
    let home = home();
    home.set_servers(json!({"s": fixture.entry()}));
    let told = || {
        let mut answers = fixture.ledger().into_iter().rev().map(|line| line.to_string());
        answers.find(|line| line.contains("file:///")).unwrap()
    };
    let (tea, cake) = (json!([{"uri": "file:///tea"}]), json!([{"uri": "file:///cake"}]));
    let [mut first, mut twin, mut other, mut silent] =
        [tea.clone(), tea, cake.clone(), json!("none")].map(|roots| Editor::open(&home, roots));
    let shared = first.pid();
    assert_eq!(twin.pid(), shared);
    let apart = other.pid();
    assert!(apart != shared && told().contains("cake"));
    let own = silent.pid();
    assert!(own != shared && own != apart);
    silent.serve.finish().ok();
    wait_until("its own copy has stopped", || !is_alive(own));

    twin.roots = cake;
    twin.serve.send(&json!({"jsonrpc": "2.0", "method": "notifications/roots/list_changed"}));
    assert_eq!(twin.pid(), apart);
    assert!(first.pid() == shared && told().contains("tea"));
    let said = [first, twin, other].map(|editor| editor.serve.finish().stderr);
    assert!(said[0].is_empty() && said[2].contains("not with the same roots"), "{said:?}");
}

#[test]
fn a_server_that_may_sample_does_not_keep_its_first_hosts_streams() {
    let (home, fixture) = (home(), Fixture::legacy());
    let model = json!({"provider": "custom", "default": "m", "base_url": "http://127.0.0.1:9/v1"});
    home.write(
        "config.yaml",
        json!({"model": model, "mcp_servers": {"s": fixture.entry()}}).to_string(),
    );
    let mut host = serve(&home, &["--shared"]);
    let pid = said(&mut host, "mcp_s_pid", json!({}));
    // This reads both streams to their end.
    host.finish().ok();
    assert_eq!(home.run(&PID).ok().trim(), pid);
}

#[test]
fn a_path_counts_if_it_finds_another_interpreter_or_is_asked_for() {
    let (home, fixture) = (home(), Fixture::legacy());
    let at = |name: &str| home.path().join(name).display().to_string();
    for folder in ["one", "two"] {
        std::fs::create_dir(at(folder)).unwrap();
        symlink("/bin/sh", at(&format!("{folder}/language"))).unwrap();
    }
    // By `sh`: a file that we had open for writing could be inherited by another test's child.
    let write = r#"printf '#!/usr/bin/env language\nexec "$@"\n' > "$0"; chmod +x "$0""#;
    assert!(
        std::process::Command::new("sh")
            .args(["-c", write, &at("script")])
            .status()
            .unwrap()
            .success()
    );
    let entry = json!({"command": at("script"), "args": [Fixture::program(), fixture.args()[0]]});
    let mut passing = entry.clone();
    passing["pass_env"] = json!(["PATH"]);
    home.set_servers(json!({"s": entry, "passing": passing}));
    home.run(&["daemon", "start"]).ok();
    let pids = |name| {
        [("one", "/bin"), ("one", "/bin:/nowhere"), ("two", "/bin")].map(|(first, rest)| {
            let mut command = home.command(&["mcp", "call", name, "pid"]);
            let run = command.env("PATH", format!("{}:{rest}", at(first))).output().unwrap();
            assert!(run.status.success(), "{run:?}");
            run.stdout
        })
    };
    let ([first, same, other], [passed, longer, _]) = (pids("s"), pids("passing"));
    assert!(first == same && first != other && passed != longer);
}
