//! Running the built command in a home of its own.

use std::fmt;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::thread::JoinHandle;

use serde_json::{Value, json};
use tempfile::TempDir;

/// A temporary Hermes home, which is also `HOME` and the current folder of the commands run in it.
/// Dropping it closes the browsers and the daemon that they started.
#[derive(Debug)]
pub struct Home {
    binary: PathBuf,
    folder: TempDir,
    env: Vec<(String, String)>,
}

impl Home {
    /// An empty home for `binary`. Commands see PATH, with the test tools first, and nothing else.
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        let tools = crate::tools_folder().join("node_modules/.bin");
        let path = format!("{}:{}", tools.display(), std::env::var("PATH").unwrap_or_default());
        // On macOS it is behind a link, which a command would not see in its current folder.
        let temporary = std::env::temp_dir().canonicalize().expect("a place for temporary files");
        Self {
            binary: binary.into(),
            folder: TempDir::new_in(temporary).expect("a temporary folder"),
            env: vec![("PATH".into(), path)],
        }
    }

    /// Sets a variable for every command.
    #[must_use]
    pub fn with_env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// The home's folder.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Writes a file into the home.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let file = self.path().join(name);
        std::fs::create_dir_all(file.parent().expect("a folder")).expect("the folder is created");
        std::fs::write(file, content).expect("the file is written");
    }

    /// Writes a `config.yaml` with these `mcp_servers`.
    pub fn set_servers(&self, servers: Value) {
        self.write("config.yaml", json!({"mcp_servers": servers}).to_string());
    }

    /// The command, not yet started.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.other_command(&self.binary);
        command.args(args);
        command
    }

    /// Another program, with the same environment and folder.
    pub fn other_command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(self.path());
        command
            .env("HOME", self.path())
            .env("HERMES_HOME", self.path())
            .envs(self.env.iter().cloned());
        command
    }

    /// Starts the command with pipes on all three streams.
    pub fn start(&self, args: &[&str]) -> Running {
        let mut command = self.command(args);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .expect("the command starts");
        let stdout = BufReader::new(child.stdout.take().expect("a pipe"));
        let stderr = child.stderr.take().expect("a pipe");
        let stderr = std::thread::spawn(move || read_all(stderr));
        Running {
            child,
            stdout,
            stderr,
            line: args.join(" "),
            home: self.path().display().to_string(),
        }
    }

    /// Runs the command to its end, with nothing on stdin.
    pub fn run(&self, args: &[&str]) -> Run {
        self.start(args).finish()
    }

    /// Runs the command to its end, with `input` on stdin.
    pub fn run_with_input(&self, args: &[&str], input: impl Into<Vec<u8>>) -> Run {
        let (mut running, input) = (self.start(args), input.into());
        let mut stdin = running.child.stdin.take().expect("a pipe");
        std::thread::spawn(move || stdin.write_all(&input));
        running.finish()
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        self.write("config.yaml", "");
        for args in [&["daemon", "stop"][..], &["browser", "close", "--all"]] {
            let _ = self.command(args).stdin(Stdio::null()).output();
        }
    }
}

fn read_all(mut stream: impl Read) -> String {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).expect("the stream is read");
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A command that is still running.
#[derive(Debug)]
pub struct Running {
    child: Child,
    stdout: BufReader<ChildStdout>,
    stderr: JoinHandle<String>,
    line: String,
    home: String,
}

impl Running {
    /// The process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Writes one line of JSON to stdin.
    pub fn send(&mut self, line: &Value) {
        self.child
            .stdin
            .as_mut()
            .expect("a pipe")
            .write_all(format!("{line}\n").as_bytes())
            .expect("the line is written");
    }

    /// Reads one line of JSON from stdout.
    pub fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.stdout.read_line(&mut line).expect("a line is read");
        serde_json::from_str(&line).unwrap_or_else(|error| panic!("{error}: {line:?}"))
    }

    /// Closes stdin, and waits for the end.
    pub fn finish(mut self) -> Run {
        drop(self.child.stdin.take());
        let stdout = read_all(self.stdout);
        let code = self.child.wait().expect("the command ends").code().unwrap_or(-1);
        Run {
            code,
            stdout,
            stderr: self.stderr.join().expect("stderr is read"),
            line: self.line,
            home: self.home,
        }
    }
}

/// A finished command. It displays as a transcript for snapshots, with the home written as `$HOME`.
#[derive(Debug, Clone)]
pub struct Run {
    /// The exit code, or -1 after a signal.
    pub code: i32,
    /// All of stdout.
    pub stdout: String,
    /// All of stderr.
    pub stderr: String,
    line: String,
    home: String,
}

impl Run {
    /// stdout, of a command that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self}");
        self.stdout
    }

    /// stdout, which must be exactly one JSON value.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}\n{self}"))
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = format!("$ hermes-tools {}\nexit {}\n", self.line, self.code);
        for (name, content) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            if !content.is_empty() {
                text += &format!("--- {name}\n{content}");
            }
        }
        f.write_str(&text.replace(&self.home, "$HOME"))
    }
}
