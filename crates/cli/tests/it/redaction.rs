//! The filter, and that no failure of any command shows a secret.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;

use hermes_testkit::{Fixture, Home, HttpServer, Reply, reserve_port};
use serde_json::json;

fn home() -> Home {
    Home::new(env!("CARGO_BIN_EXE_hermes-tools"))
}

#[test]
fn the_filter_answers_each_line_before_the_next_is_written() {
    let home = home();
    home.write(".env", "CAVE_PASSWORD=opensesame7\nDEBUG=true");
    let mut filter =
        home.command(&["redact"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) =
        (filter.stdin.take().unwrap(), BufReader::new(filter.stdout.take().unwrap()));
    let mut next_line = || {
        let mut line = Vec::new();
        output.read_until(b'\n', &mut line).unwrap();
        line
    };
    input.write_all(b"true \xff\x1b[1mopensesame7\r\ntoken=abc").unwrap();
    assert_eq!(next_line(), b"true \xff\x1b[1m[REDACTED]\r\n");
    input.write_all(b"123 task-list").unwrap();
    drop(input);
    assert_eq!(next_line(), b"token=[REDACTED] task-list");
    assert!(filter.wait().unwrap().success());
}

#[test]
fn the_filter_works_with_what_it_can_load_and_says_what_it_cannot() {
    let (home, secret) = (home(), planted("shop"));
    home.write(".env", format!("SHOP_KEY={secret}"));
    home.write("config.yaml", "model: [");
    let run = home.run_with_input(&["redact"], format!("{secret} token=abc123\n"));
    assert!(run.stderr.contains("cannot load the configuration, so"), "{run}");
    assert_eq!(run.ok(), "[REDACTED] token=[REDACTED]\n");

    let mut homeless = home.command(&["redact"]);
    homeless.env_clear().env("SHOP_KEY", &secret);
    home.write("input", &secret);
    let input = std::fs::File::open(home.path().join("input")).unwrap();
    let output = homeless.stdin(input).output().unwrap();
    assert!(output.status.success() && output.stdout == b"[REDACTED]", "{output:?}");
}

/// In every planted secret, none of which has a shape that would give it away.
const MARK: &str = "qzx7";

pub(crate) fn planted(place: &str) -> String {
    format!("{MARK}{place}9vk")
}

fn assert_no_file_holds_a_secret(folder: &Path) {
    for path in folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()) {
        assert_no_file_holds_a_secret(&path);
        if path.is_file() {
            let bytes = std::fs::read(&path).unwrap();
            assert!(
                !String::from_utf8_lossy(&bytes).contains(MARK),
                "{} holds a secret",
                path.display()
            );
        }
    }
}

#[test]
fn no_failure_shows_a_secret() {
    let places = ["header", "user", "query", "env", "arg", "model", "cdp", "dotenv", "oauth"];
    let [header, user, query, env, arg, model_key, cdp, dotenv, oauth] = places.map(planted);
    // Peers repeat the secrets with no label, so only knowing them helps.
    let all = places.map(planted).join(" ");

    // Fails as the first part of its path says, and repeats whatever it was sent.
    let remote = HttpServer::start(|request| {
        let words =
            request.headers.iter().map(|(_, value)| value.as_str()).chain([request.path.as_str()]);
        let echo = words
            .flat_map(|text| text.split([' ', '=', '&']))
            .filter(|word| word.contains(MARK))
            .collect::<Vec<_>>()
            .join(" ");
        let error = json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32000, "message": echo, "data": echo}});
        match request.path.split(['/', '?']).nth(1).unwrap_or_default() {
            "garbage" => Reply::new(200, "application/json", echo),
            "hangup" => Reply::hang_up(),
            "loop" => Reply::status(307).with_header("location", &request.path),
            "page" => Reply::new(500, "text/html", echo),
            status => Reply::json(status.parse().unwrap_or(404), &error),
        }
    });
    let closed = format!("127.0.0.1:{}", reserve_port());
    let mut urls: Vec<_> = ["garbage", "hangup", "loop", "page", "400", "401"]
        .map(|path| remote.url(&format!("/{path}")))
        .into();
    urls.extend([format!("http://{closed}/"), "http://[bad/".into()]);
    let urls: Vec<_> = urls
        .iter()
        .map(|url| format!("{}?token={query}", url.replace("://", &format!("://ann:{user}@"))))
        .collect();

    let log = json!({"jsonrpc": "2.0", "method": "notifications/message", "params": {"level": "error", "data": all}});
    let question = json!({"messages": [{"role": "user", "content": {"type": "text", "text": "hi"}}], "maxTokens": 9});
    let sample = json!({"jsonrpc": "2.0", "id": "s", "method": "sampling/createMessage", "params": question});
    let failed = json!({"result": {"content": [{"type": "text", "text": all}], "structuredContent": {"why": all}, "isError": true}});
    let fixtures = [
        ("start", json!([{"stderr": all, "times": 1}, {"exit": 3}])),
        ("initialize", json!([{"error": {"code": -32000, "message": all}}])),
        ("tools/call", json!([{"send": log}, {"raw": format!("{all}\n")}, {"error": {"code": -32000, "message": all, "data": all}}])),
        ("tools/call", json!([{"send": sample}, "await", failed])),
        ("tools/call", json!([{"stderr": all, "times": 1}, {"exit": 1}])),
    ].map(|(event, steps)| Fixture::legacy().on(event, steps));

    let mut entries: Vec<_> = fixtures.iter().map(Fixture::entry).collect();
    entries.extend([
        json!({"command": "no-such-program", "args": ["--api-key", arg], "env": {"DB_PASSWORD": env}}),
        json!({"command": "sh", "args": ["-c", "echo $1 $DB_PASSWORD >&2", "--token", arg], "env": {"DB_PASSWORD": env}}),
        json!({"command": "true", "timeout": "${SERVICE_TOKEN}"}),
    ]);
    entries.extend(urls.iter().map(|url| json!({"url": url, "headers": {"X-Api-Key": header}, "oauth": {"client_secret": oauth}})));
    let names: Vec<_> = (0..entries.len()).map(|place| format!("s{place}")).collect();
    let home = home();
    home.write(".env", format!("SERVICE_TOKEN={dotenv}\nnot a line {dotenv}"));
    let config = json!({
        "model": {"base_url": remote.url("/401"), "default": "m", "api_key": model_key},
        "browser": {"cdp_url": format!("ws://{closed}/?apiKey={cdp}")},
        "mcp_servers": names.iter().cloned().zip(entries).collect::<serde_json::Map<_, _>>(),
    });
    home.write("config.yaml", config.to_string());

    let check = |home: &Home, words: &[&str], fails: bool| {
        ["-v", "--json"]
            .map(|flag| {
                let run = home.run(&[&[flag, "--timeout", "20"], words].concat());
                let shown = format!("{}{}", run.stdout, run.stderr);
                assert!(!shown.contains(MARK) && (run.code != 0) == fails, "{run}");
                shown
            })
            .concat()
    };
    for name in &names {
        let shown = check(&home, &["mcp", "call", name, "echo", "text=hi"], true);
        // Proof that the secrets did come back, where a peer repeats them as text.
        assert!(
            !["s0", "s1", "s2", "s3", "s4", "s6"].contains(&name.as_str())
                || shown.contains("[REDACTED]"),
            "{shown}"
        );
        check(&home, &["tools", "call", &format!("mcp_{name}_echo"), "text=hi"], true);
    }
    check(&home, &["mcp", "list"], false);
    check(&home, &["tools", "list"], false);
    check(&home, &["doctor"], true);
    check(&home, &["browser", "snapshot"], true);
    check(&home, &["browser", "sessions"], false);
    check(&home, &["browser", "close", "--all"], false);
    home.run(&["daemon", "start"]).ok();
    let through_daemon =
        [&["mcp", "list"][..], &["daemon", "status", "--json"], &["daemon", "stop"]]
            .map(|words| home.run(words));
    for run in through_daemon {
        assert!(run.code == 0 && !run.to_string().contains(MARK), "{run}");
    }
    assert_no_file_holds_a_secret(&home.path().join("hermes-tools"));
    let answers = fixtures[3].ledger().into_iter().filter(|message| message["id"] == "s");
    let answers = json!(answers.collect::<Vec<_>>()).to_string();
    assert!(answers.contains("HTTP 401") && !answers.contains(MARK), "{answers}");

    // Tokens that only a sign-in knows.
    let (provider, signed_in) = crate::sign_in::Provider::start();
    provider.login(&signed_in);
    provider.blab();
    let shown = check(&signed_in, &["mcp", "call", "s", "echo", "text=hi"], true);
    assert!(shown.contains("[REDACTED] [REDACTED]"), "{shown}");

    // Secrets that only the command line holds, and a file that does not parse.
    let home = self::home();
    let (header, variable) = (format!("X-Api-Key: {header}"), format!("DB_PASSWORD={env}"));
    for url in &urls {
        check(&home, &["mcp", "tools", url, "--header", &header], true);
    }
    let command = format!("stdio:sh -c 'echo $1 $DB_PASSWORD >&2' --token {arg}");
    check(&home, &["mcp", "tools", &command, "--env", &variable], true);
    check(&home, &["mcp", "tools", "s", "--no-such-flag", &variable], true);
    check(&home, &["mcp", "tools", "s", &variable], true);
    home.write("config.yaml", format!("model:\n  api_key: \"{model_key}\n"));
    check(&home, &["mcp", "list"], true);
}
