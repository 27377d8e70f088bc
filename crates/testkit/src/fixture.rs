//! A stdio server that departs from the usual as a test says.

use std::process::Command;
use std::sync::OnceLock;

use serde_json::{Value, json};
use tempfile::TempDir;

/// A stdio server that acts as [`WellBehavedServer`](crate::WellBehavedServer) unless scripted, and records what it is sent.
///
/// A script is a list of steps:
///
/// | Step | Does |
/// |---|---|
/// | `"usual"` | Answers as usual |
/// | `{"result": …}`, `{"error": …}` | Answers with this |
/// | `{"raw": "…"}` | Writes these bytes, one a character, with `$ID` as the request's id |
/// | `{"send": …}` | Writes this JSON and a newline, with `"$ID"` as the request's id |
/// | `{"flood": n}` | Writes n times `x` |
/// | `{"stderr": "…", "times": n}` | Writes to stderr |
/// | `{"sleep": ms}`, `{"exit": code}` | |
/// | `"await"` | Reads until a response comes |
/// | `"spawn"` | Starts a child that ignores TERM and holds our pipes |
#[derive(Debug)]
pub struct Fixture {
    folder: TempDir,
    script: Value,
}

impl Fixture {
    /// A server of 2025-11-25.
    pub fn legacy() -> Self {
        Self { folder: TempDir::new().expect("a temporary folder"), script: json!({}) }
    }

    /// A server that speaks only 2026-07-28.
    pub fn modern() -> Self {
        Self { script: json!({"modern": true}), ..Self::legacy() }
    }

    /// The same command, now speaking only 2026-07-28.
    #[must_use]
    pub fn upgraded(mut self) -> Self {
        self.script["modern"] = true.into();
        self
    }

    /// Scripts the next occurrence of `event`, counted over all starts; the last script repeats.
    /// An event is a method, `start` or `eof`.
    #[must_use]
    pub fn on(mut self, event: &str, steps: Value) -> Self {
        match &mut self.script[event] {
            Value::Array(turns) => turns.push(steps),
            none => *none = json!([steps]),
        }
        self
    }

    /// The fixture's program, which is built on first use.
    pub fn program() -> &'static str {
        static PROGRAM: OnceLock<String> = OnceLock::new();
        PROGRAM.get_or_init(|| {
            let mut cargo = Command::new(env!("CARGO"));
            cargo.args([
                "build",
                "--offline",
                "--package",
                "hermes-testkit",
                "--bin",
                "fixture-server",
                "--message-format=json",
            ]);
            let output = cargo.current_dir(crate::workspace()).output().expect("cargo runs");
            let messages = output
                .stdout
                .split(|byte| *byte == b'\n')
                .filter_map(|line| serde_json::from_slice::<Value>(line).ok());
            let built = messages
                .filter_map(|message| message["executable"].as_str().map(str::to_owned))
                .next_back();
            built.unwrap_or_else(|| {
                panic!("cannot build the fixture: {}", String::from_utf8_lossy(&output.stderr))
            })
        })
    }

    /// The program's arguments, which stay the same when the script changes.
    pub fn args(&self) -> [String; 1] {
        std::fs::write(self.folder.path().join("script"), self.script.to_string())
            .expect("the script is written");
        [self.folder.path().display().to_string()]
    }

    /// The entry for `mcp_servers`.
    pub fn entry(&self) -> Value {
        json!({"command": Self::program(), "args": self.args()})
    }

    /// Every message so far, of all starts. Starts and children appear as `start` and `spawn`.
    pub fn ledger(&self) -> Vec<Value> {
        let text = std::fs::read_to_string(self.folder.path().join("ledger")).unwrap_or_default();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// The messages with this method.
    pub fn received(&self, method: &str) -> Vec<Value> {
        self.ledger().into_iter().filter(|message| message["method"] == method).collect()
    }

    /// The ids of the processes that appear as `start` or `spawn`.
    pub fn pids(&self, event: &str) -> Vec<u32> {
        self.received(event)
            .iter()
            .filter_map(|entry| entry["pid"].as_u64()?.try_into().ok())
            .collect()
    }
}
