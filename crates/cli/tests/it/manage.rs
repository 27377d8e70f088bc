//! `mcp add`, `remove` and `import`, and `doctor`.

use hermes_testkit::{Fixture, Home, HttpServer, Reply, WellBehavedServer};
use serde_json::{Value, json};

fn home() -> Home {
    Home::new(env!("CARGO_BIN_EXE_hermes-tools"))
}

fn config(home: &Home) -> String {
    std::fs::read_to_string(home.path().join("config.yaml")).unwrap_or_default()
}

fn names(home: &Home, more: &[&str]) -> Vec<String> {
    let rows = home.run(&[&["mcp", "list", "--no-connect", "--json"], more].concat()).json();
    rows.as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap().into()).collect()
}

#[test]
fn a_server_is_tried_saved_and_removed() {
    let (home, fixture) = (home().with_env("WHO", "ann"), Fixture::legacy());
    let before = "# mine\nmcp_servers:\n  old: {command: x}  # stays\n\nother: 1\n";
    home.write("config.yaml", before);
    let failed = home.run(&["mcp", "add", "new", "--", "no-such-program"]);
    assert_eq!((failed.code, config(&home).as_str()), (4, before), "{failed}");

    assert_eq!(home.run(&["mcp", "add", "new", "node", "server.js", "-v"]).code, 2);

    assert_eq!(home.run(&["mcp", "add", "new", "htps://host/mcp", "--no-check"]).code, 2);

    let [script] = fixture.args();
    let add = |name| {
        home.run(&["mcp", "add", name, "--env", "A=${WHO}: 010", "--", Fixture::program(), &script])
    };
    assert_eq!((add("old").code, fixture.pids("start").len()), (2, 0));
    assert!(add("new").ok().contains("tools"));
    assert!(config(&home).contains("${WHO}"));
    assert!(home.run(&["mcp", "call", "new", "env"]).ok().contains("ann: 010"));
    home.run(&["mcp", "remove", "new"]).ok();
    assert_eq!(config(&home), before);
    assert_eq!(home.run(&["mcp", "remove", "new"]).code, 3);
}

#[test]
fn a_wrong_header_is_not_saved() {
    let home = home();
    let server = HttpServer::start(|request| match request.header("x-team-key") {
        Some("blue") => request.usual(WellBehavedServer::default()),
        _ => Reply::status(401),
    });
    let add = |header| home.run(&["mcp", "add", "s", &server.url("/"), "--header", header]).code;
    assert_eq!((add("X-Team-Key: red"), config(&home).as_str()), (5, ""));
    assert_eq!(add("X-Team-Key: blue"), 0);
    home.run(&["mcp", "tools", "s"]).ok();
}

#[test]
fn edits_at_once_lose_nothing() {
    let home = home();
    let wanted: Vec<_> = ('a'..='p').map(String::from).collect();
    let adds: Vec<_> = wanted
        .iter()
        .map(|name| home.start(&["mcp", "add", name, "--no-check", "--", "x"]))
        .collect();
    adds.into_iter().for_each(|add| drop(add.finish().ok()));
    let mut saved = names(&home, &[]);
    saved.sort();
    assert_eq!(saved, wanted);
}

#[test]
fn import_lists_previews_and_overwrites_only_when_asked() {
    let home = home();
    let secret = crate::redaction::planted("import");
    let servers = json!({"mcpServers": {"a": {"command": "theirs"}, "b": {"command": "b", "env": {"API_KEY": secret}}}});
    home.write(".cursor/mcp.json", servers.to_string());
    home.write(".mcp.json", json!({"mcpServers": {"project": {"command": "p"}}}).to_string());
    let before = "mcp_servers:\n  a:\n    command: ours\n";
    home.write("config.yaml", before);

    let found = home.run(&["mcp", "import", "--json"]).json();
    assert_eq!(
        (found.as_array().unwrap().len(), &found[0]["servers"]),
        (1, &json!([{"name": "a"}, {"name": "b"}]))
    );
    let preview = home.run(&["mcp", "import", "--from", "cursor", "--dry-run"]).ok();
    assert!(preview.contains("b: would be added") && !preview.contains(&secret), "{preview}");
    assert_eq!(config(&home), before);

    assert!(home.run(&["mcp", "import", "--from", "cursor"]).ok().contains("a: skipped"));
    assert!(config(&home).starts_with(before) && config(&home).contains(&secret));
    let forced = home.run(&["mcp", "import", ".cursor/mcp.json", "--force"]).ok();
    assert_eq!(forced, "a: replaced\nb: unchanged\n");
    assert_eq!(names(&home, &[]), ["a", "b"]);
    assert_eq!(names(&home, &["--config", ".mcp.json"]), ["project"]);
    assert_eq!(home.run(&["mcp", "import", "--from", "codex"]).code, 3);
}

#[test]
fn doctor_gives_each_problem_a_fix_and_spends_nothing() {
    let paid = HttpServer::start(|_| Reply::status(500));
    let (home, fixture) = (home().with_env("BROWSER_CDP_URL", &paid.url("/")), Fixture::legacy());
    let examine = |servers: Value| {
        let model = json!({"base_url": paid.url("/v1"), "default": "small"});
        home.write("config.yaml", json!({"model": model, "mcp_servers": servers}).to_string());
        let run = home.run(&["doctor", "--json"]);
        (run.code, run.json()["checks"].as_array().unwrap().clone())
    };
    let (code, checks) = examine(json!({"good": fixture.entry()}));
    let check = |name: &str| checks.iter().find(|check| check["name"] == name).unwrap();
    assert_eq!(code, 0, "{checks:#?}");
    assert!(check("agent-browser")["version"].is_string());
    assert!(check("backend")["detail"].as_str().unwrap().starts_with("cdp, since"));
    assert!(check("vision model")["detail"].as_str().unwrap().starts_with("small at"));
    assert_eq!(["server", "era"].map(|key| &check("server good")[key]), ["good", "legacy"]);
    assert!(fixture.received("initialize")[0]["params"]["capabilities"]["sampling"].is_null());

    let (code, checks) = examine(json!({"bad": {"command": "no-such-program", "timeuot": 1}}));
    let statuses: Vec<_> = checks
        .iter()
        .filter(|check| check["hint"].is_string())
        .map(|check| &check["status"])
        .collect();
    assert_eq!((code, json!(statuses)), (1, json!(["problem", "warning"])));
    assert!(paid.requests().is_empty());

    home.write("config.yaml", "a: [");
    let broken = home.run(&["doctor"]);
    assert!(broken.code == 1 && broken.stdout.contains("fix: "), "{broken}");
}

#[test]
fn the_next_edit_removes_what_a_killed_one_left() {
    let home = home();
    home.write("config.yaml", "# mine\n");
    let files = || std::fs::read_dir(home.path()).unwrap().count();
    // The system kills a process that writes past its limit on the size of files.
    let mut killed = home.other_command("sh");
    killed.args(["-c", "ulimit -c 0; ulimit -f 0; exec \"$0\" mcp add a --no-check -- x"]);
    let output = killed.arg(env!("CARGO_BIN_EXE_hermes-tools")).output().unwrap();
    assert_eq!((output.status.code(), files()), (None, 2));
    assert_eq!(std::fs::read_to_string(home.path().join("config.yaml")).unwrap(), "# mine\n");

    home.run(&["mcp", "add", "a", "--no-check", "--", "x"]).ok();
    assert_eq!(files(), 1);
}

#[test]
fn ctrl_c_ends_an_edit_that_waits_for_another() {
    let (home, server) = (home(), Fixture::legacy());
    let other_edit = std::fs::File::open(home.path()).unwrap();
    other_edit.lock().unwrap();
    let adding = home.start(&["mcp", "add", "a", "--", Fixture::program(), &server.args()[0]]);
    // The tools' names are saved just before the edit.
    let names = home.path().join("hermes-tools/completions");
    hermes_testkit::wait_until("the server was tried", || names.exists());
    hermes_testkit::send_signal(adding.id(), "INT");
    assert_eq!(adding.finish().code, 130);
    assert!(!home.path().join("config.yaml").exists());
}

#[test]
fn every_report_of_a_silent_server_names_the_flag_for_its_log() {
    let (home, server) = (home(), Fixture::legacy().on("start", json!([{"sleep": 100_000}])));
    crate::guards::configure(&home, &server, json!({"connect_timeout": 0.1}));
    for (words, code) in
        [("mcp tools s", 4), ("mcp list --json", 0), ("tools list", 0), ("doctor", 1)]
    {
        let run = home.run(&words.split(' ').collect::<Vec<_>>());
        assert!(run.code == code && run.to_string().contains("run again with -v"), "{run}");
    }
}

#[test]
fn where_a_programs_switches_cannot_be_read_the_user_chooses_what_to_import() {
    for (file, switches) in [
        (".cursor/mcp.json", ".config/Cursor/User/globalStorage/state.vscdb"),
        (".vscode/mcp.json", ".config/Code/User/globalStorage/state.vscdb"),
        (".gemini/settings.json", ".gemini/policies/deny.toml"),
    ] {
        let home = crate::transcripts::home();
        home.write(file, r#"{"mcpServers": {"on": {"command": "a"}, "off": {"command": "b"}}}"#);
        home.write(switches, "");
        let import = |flags: &[&str]| home.run(&[&["mcp", "import", file], flags].concat());
        let saved = || {
            home.run(&["mcp", "list", "--no-connect", "--json"]).json().as_array().unwrap().len()
        };
        let refused = import(&[]);
        assert!(refused.code == 2 && refused.stderr.contains(switches), "{refused}");
        assert_eq!(
            (import(&["--dry-run"]).code, import(&["--only", "of"]).code, saved()),
            (0, 3, 0)
        );
        assert_eq!((import(&["--only", "on"]).code, saved()), (0, 1));
        assert_eq!((import(&["--all"]).code, saved()), (0, 2));
    }
}
