//! Where a script's engine runs: on a thread, or in a process that can be killed.

use std::io::{self, BufRead, Write};
use std::path::PathBuf;
use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use crate::engine::Engine;
use crate::protocol::Start;

/// Few, so that an engine which outruns its host has to wait.
const QUEUED_MESSAGES: usize = 4;

/// A running engine. Dropping this ends it.
pub(crate) struct Link {
    pub(crate) messages: mpsc::Receiver<String>,
    place: Place,
}

enum Place {
    Thread(Engine),
    Process { input: mpsc::UnboundedSender<String>, child: Child, _pipes: JoinSet<()> },
}

impl Link {
    /// `held` is dropped when the engine has really ended.
    pub(crate) fn open(
        start: Start,
        program: Option<&(PathBuf, Vec<String>)>,
        held: impl Send + 'static,
    ) -> io::Result<Self> {
        let (outbox, messages) = mpsc::channel(QUEUED_MESSAGES);
        let Some((program, arguments)) = program else {
            let engine = Engine::spawn(start, move |message| {
                let _held = &held;
                let _ = outbox.blocking_send(message);
            })?;
            return Ok(Self { messages, place: Place::Thread(engine) });
        };
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        // A script sees the user's time zone, and nothing else of theirs.
        command.env_clear().envs(std::env::var_os("TZ").map(|zone| ("TZ", zone)));
        hermes_os::process::detach(&mut command);
        let mut child = command.kill_on_drop(true).spawn()?;
        let (mut stdin, stdout) =
            child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let (input, mut lines) = mpsc::unbounded_channel::<String>();
        let _ = input.send(serde_json::to_string(&start)?);
        let mut pipes = JoinSet::new();
        pipes.spawn(async move {
            while let Some(line) = lines.recv().await
                && stdin.write_all((line + "\n").as_bytes()).await.is_ok()
            {}
        });
        pipes.spawn(async move {
            let (_held, mut lines) = (held, BufReader::new(stdout).lines());
            while let Ok(Some(line)) = lines.next_line().await
                && outbox.send(line).await.is_ok()
            {}
        });
        Ok(Self { messages, place: Place::Process { input, child, _pipes: pipes } })
    }

    pub(crate) fn send(&self, message: String) {
        match &self.place {
            Place::Thread(engine) => engine.send(message),
            Place::Process { input, .. } => drop(input.send(message)),
        }
    }

    pub(crate) async fn close(self) {
        if let Place::Process { mut child, .. } = self.place {
            let _ = child.kill().await;
        }
    }
}

/// Runs one script for the [`Runner`](crate::Runner) that started this process, on stdin and stdout.
/// The process must exit when this returns, which it does at the latest when that runner is gone.
pub fn run_engine() -> io::Result<()> {
    let mut lines = io::stdin().lock().lines();
    let start = serde_json::from_str(&lines.next().ok_or(io::ErrorKind::UnexpectedEof)??)?;
    let engine = Engine::spawn(start, |message| drop(writeln!(io::stdout(), "{message}")))?;
    lines.try_for_each(|line| line.map(|line| engine.send(line)))
}
