//! After any crash, the next command gives a true answer and nothing is left behind.

use std::path::PathBuf;

use hermes_testkit::{Home, is_alive, send_signal, wait_until};
use serde_json::Value;

use super::{Visit, home};

/// The default session's runtime folder, and the process ids of its holder and its Chromium.
pub(super) fn processes(home: &Home) -> Option<(PathBuf, Vec<u32>)> {
    processes_of(home, "default")
}

fn processes_of(home: &Home, session: &str) -> Option<(PathBuf, Vec<u32>)> {
    let path = format!("hermes-tools/browser/sessions/{session}.json");
    let file = std::fs::read(home.path().join(path)).ok()?;
    let record = &serde_json::from_slice::<Value>(&file).ok()?["data"];
    Some((record["runtime"].as_str()?.into(), serde_json::from_value(record["pids"].clone()).ok()?))
}

#[track_caller]
fn assert_nothing_left(runtime: &std::path::Path) {
    let mark = runtime.to_string_lossy();
    wait_until("the session's processes are gone", || {
        let all = std::process::Command::new("ps").args(["axeww"]).output().unwrap().stdout;
        !String::from_utf8_lossy(&all).contains(&*mark)
    });
    assert!(!runtime.exists());
}

#[test]
fn a_killed_browser_or_holder_is_reported_as_a_lost_page() {
    let visit = Visit::to("<button>Go</button>");
    for (victim, signal) in [(1, "KILL"), (0, "KILL"), (0, "TERM")] {
        let [go] = visit.refs(["Go"]);
        let (runtime, pids) = processes(&visit.home).unwrap();
        send_signal(pids[victim], signal);
        wait_until("it has died", || !is_alive(pids[victim]));
        for args in [&["snapshot"][..], &["click", &go], &["console", "1"]] {
            visit.refuses(args, 4, "the page was lost");
        }
        assert_nothing_left(&runtime);
        assert!(visit.open("/").stderr.contains("starting a new browser"));
        visit.refuses(&["click", &go], 3, "new snapshot");
    }
}

#[test]
fn a_crashed_tab_is_reported_as_a_lost_page() {
    let visit = Visit::to("<p>Hello");
    let (_, pids) = processes(&visit.home).unwrap();
    // Chromium leads a process group, so these are the renderers of this test's browser alone.
    let mut find = std::process::Command::new("pgrep");
    let renderers =
        find.args(["-g", &pids[1].to_string(), "-f", "type=renderer"]).output().unwrap().stdout;
    for pid in String::from_utf8_lossy(&renderers).lines().map(|line| line.parse().unwrap()) {
        send_signal(pid, "KILL");
        wait_until("it has died", || !is_alive(pid));
    }
    visit.refuses(&["snapshot", "--timeout", "20s"], 4, "the page was lost");
}

#[test]
fn an_idle_session_ends_by_itself_and_says_so() {
    let home = home();
    home.write("config.yaml", "browser: {inactivity_timeout: 1}");
    let visit = Visit::with(home, &[("/", "<p>Hello")]);
    let (runtime, pids) = processes(&visit.home).unwrap();
    wait_until("the browser exits", || !pids.iter().any(|&pid| is_alive(pid)));
    visit.refuses(&["snapshot"], 4, "expired after 1 s");
    assert_nothing_left(&runtime);
}

#[test]
fn the_browser_of_a_killed_gateway_ends() {
    let home = home();
    home.write("config.yaml", "browser: {inactivity_timeout: 86400}");
    let mut gateway = crate::serve::serve(&home, &[]);
    crate::serve::call(&mut gateway, "browser_navigate", serde_json::json!({"url": "about:blank"}));
    let sessions = home.browser(&["sessions", "--json"]).json();
    let name = sessions["sessions"][0]["name"].as_str().unwrap_or_else(|| panic!("{sessions}"));
    let (runtime, pids) = processes_of(&home, name).unwrap();
    assert!(pids.iter().all(|&pid| is_alive(pid)));
    send_signal(gateway.id(), "KILL");
    gateway.finish();
    wait_until("the browser exits", || !pids.iter().any(|&pid| is_alive(pid)));
    assert_nothing_left(&runtime);
}

#[test]
fn a_command_killed_while_opening_leaves_nothing_after_close() {
    let home = home();
    let opening = home.start(&["browser", "navigate", "about:blank"]);
    wait_until("the holder starts", || {
        processes(&home).is_some_and(|(runtime, _)| runtime.join("session.sock").exists())
    });
    send_signal(opening.id(), "KILL");
    opening.finish();
    let (runtime, _) = processes(&home).unwrap();
    home.browser(&["close", "--all"]).ok();
    assert_nothing_left(&runtime);
}

#[test]
fn commands_at_once_take_turns() {
    let fields: String = (0..5).map(|n| format!("<input aria-label=f{n}>")).collect();
    let visit = Visit::to(&fields);
    let targets = visit.refs(["f0", "f1", "f2", "f3", "f4"]);
    let running: Vec<_> = targets
        .iter()
        .map(|target| visit.home.start(&["browser", "type", target, target]))
        .collect();
    running.into_iter().for_each(|command| drop(command.finish().ok()));
    assert_eq!(
        visit.eval("[...document.querySelectorAll('input')].map(i => i.value).join()"),
        targets.join(",")
    );

    let (runtime, _) = processes(&visit.home).unwrap();
    visit.run(&["close", "--all"]).ok();
    assert_nothing_left(&runtime);
}

#[test]
fn a_crash_after_the_click_was_sent_is_an_unknown_outcome() {
    let visit = Visit::to("<button onclick='fetch(`/paid`); for (;;);'>Pay</button>");
    let (_, pids) = processes(&visit.home).unwrap();
    let clicking = visit.home.start(&["browser", "click", &visit.refs(["Pay"])[0]]);
    wait_until("the click arrives", || {
        visit.site.requests().iter().any(|seen| seen.path == "/paid")
    });
    send_signal(pids[0], "KILL");
    super::assert_fails(&clicking.finish(), 6, "may have run");
}
