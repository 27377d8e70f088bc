//! `serve --shared`, the daemon's second copies, and `daemon restart`.

use std::os::unix::fs::symlink;

use hermes_testkit::{Fixture, is_alive, send_signal, wait_until};
use serde_json::json;

use crate::serve::{said, serve};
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
