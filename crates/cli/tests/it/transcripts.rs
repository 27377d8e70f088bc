//! What commands print and how they exit. Each transcript must be the same with the daemon.

use hermes_testkit::{Fixture, Home, Run};
use serde_json::json;

pub(crate) fn home() -> Home {
    Home::new(env!("CARGO_BIN_EXE_hermes-tools"))
}

/// Compares what `session` runs with its snapshot, once alone and once through the daemon.
fn both_ways(name: &str, session: impl Fn(&Home) -> Vec<Run>) {
    let transcripts = [false, true].map(|with_daemon| {
        let home = home();
        if with_daemon {
            home.run(&["daemon", "start"]).ok();
        }
        let transcript = session(&home).iter().map(Run::to_string).collect::<Vec<_>>().join("\n");
        let served =
            home.run(&["daemon", "status", "--json"]).json()["servers"].as_array().unwrap().len();
        assert_eq!(served > 0, with_daemon);
        transcript.replace(Fixture::program(), "FIXTURE")
    });
    assert_eq!(transcripts[0], transcripts[1]);
    insta::assert_snapshot!(name, transcripts[0]);
}

fn run_all(home: &Home, lines: &[&str]) -> Vec<Run> {
    let run = |line: &&str| {
        home.run(&shell_words::split(line).unwrap().iter().map(String::as_str).collect::<Vec<_>>())
    };
    lines.iter().map(run).collect()
}

#[test]
fn help() {
    let lines = [
        "--help",
        "mcp call --help",
        "tools list --help",
        "serve --help",
        "mcp",
        "tool list",
        "mcp call s --json",
        "tools list --timeout soon",
    ];
    insta::assert_snapshot!(
        run_all(&home(), &lines).iter().map(Run::to_string).collect::<Vec<_>>().join("\n")
    );
}

#[test]
fn results() {
    both_ways("results", |home| {
        let (old, new) = (Fixture::legacy(), Fixture::modern());
        let mut limited = new.entry();
        limited["tools"] = json!({"include": ["add", "ask"], "resources": false});
        home.set_servers(json!({"old": old.entry(), "new-era": limited, "off": {"command": "x", "enabled": false}}));
        home.write("note.txt", "\u{feff}from a file");
        let mut runs = run_all(
            home,
            &[
                "mcp list",
                "mcp tools new-era",
                "mcp call old add a=40 b=2",
                "mcp call new-era add --args '{\"a\": 1}' b:=2 --json",
                "mcp call old show zip=010 list=[1,2] id=9007199254740993 zap=@note.txt",
                "mcp call old echo text@=note.txt",
                "mcp call old echo -- text=--json",
                "mcp call old ask text=Who? --answer name=Ann",
                "mcp call new-era ask text=Who?",
                "mcp resources old",
                "mcp read old note://one",
                "mcp prompts old",
                "mcp prompt old greet who=Ann",
                "tools list --toolset mcp-new-era",
                "tools search --toolset old sum numbers --json",
                "tools search --toolset old sum --format openai",
                "tools search --toolset old sum --format anthropic",
                "tools show mcp_new_era_add",
                "tools call mcp__new_era__add --args '{\"a\": \"1\", \"b\": 2}'",
                "tools call mcp_old_read_resource uri=note://one",
                "tools call mcp_old_get_prompt name=greet 'arguments={\"who\": \"Bo\"}'",
                "tools call mcp_old_big bytes=120 --max-result-chars 40",
            ],
        );
        runs.push(home.run_with_input(
            &["mcp", "call", "old", "echo", "--args", "-"],
            r#"{"text": "from stdin"}"#,
        ));
        runs
    });
}

#[test]
fn failures() {
    both_ways("failures", |home| {
        let usual = Fixture::legacy();
        let dying = Fixture::legacy()
            .on("tools/call", json!([{"stderr": "out of \u{1b}[31mmemory\n"}, {"exit": 3}]));
        home.set_servers(json!({
            "ok": usual.entry(),
            "dying": dying.entry(),
            "files": {"command": "npx", "env": {"PATH": "/nonexistent"}},
            "unset": {"url": "${NOT_SET}", "haeders": {}},
        }));
        home.write("broken.yaml", "mcp_servers:\n  a: [1\n  b: 2\n");
        run_all(
            home,
            &[
                "mcp call ok fail text=no",
                "mcp call ok fail text=no --json",
                "tools call mcp_ok_fail text=no --json",
                "mcp call ok add a=one",
                "mcp call ok add 40 2",
                "mcp call ok add a=1 --no-check",
                "mcp call unset add",
                "mcp list --config broken.yaml",
                "mcp call okk add --json",
                "mcp call ok ad",
                "tools call mcp_ok_ad",
                "tools list --toolset mcp_okk",
                "mcp read ok note://two",
                "mcp call files read",
                "tools search --toolset ok --toolset files sum",
                "tools list --toolset files --strict",
                "mcp call dying echo text=x",
                "mcp call ok wait ms=100000 --timeout 4s",
            ],
        )
    });
}

#[test]
fn batches() {
    both_ways("batches", |home| {
        let server = Fixture::legacy();
        home.set_servers(json!({"s": server.entry()}));
        let lines = [
            "\u{feff}{\"id\": 1, \"name\": \"mcp_s_wait\", \"arguments\": {\"ms\": 200, \"text\": \"slow\"}}",
            r#"{"id": "two", "name": "mcp_s_add", "arguments": "{\"a\": 1, \"b\": \"2\"}"}"#,
            "",
            "{broken",
            r#"{"id": 4, "name": "mcp_s_add", "args": {"a": 1}}"#,
            r#"{"id": 5, "name": "mcp_s_fail"}"#,
            r#"{"id": 6, "name": "mcp_s_echo", "arguments": {"text": "last"}}"#,
        ];
        [&lines[..], &lines[6..]]
            .map(|lines| {
                home.run_with_input(&["tools", "batch", "--jobs", "4"], lines.join("\r\n"))
            })
            .into()
    });
}

#[test]
fn the_guide_is_also_a_skill() {
    let [guide, skill] = [&["guide"][..], &["guide", "--skill"]].map(|args| home().run(args).ok());
    let header = skill.strip_suffix(&guide).unwrap();
    assert!(
        header.starts_with("---\nname: hermes-tools\ndescription: ")
            && header.ends_with("\n---\n\n")
    );
    assert!(guide.lines().count() <= 56, "it must fit two screens");
}
