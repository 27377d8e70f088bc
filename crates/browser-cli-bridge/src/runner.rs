//! Running agent-browser once.

use std::fmt;
use std::path::Path;
use std::process::Stdio;

use async_trait::async_trait;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use crate::error::Result;
use crate::{Error, ErrorKind};

const MAX_OUTPUT_BYTES: u64 = 256 << 20;

/// Runs agent-browser. The default starts it as a child process; tests can stand in for it.
#[async_trait]
pub trait Runner: Send + Sync {
    /// Gives what the program printed on stdout, whatever its exit status. The future is dropped
    /// when the caller stops waiting.
    async fn run(&self, invocation: &Invocation) -> Result<String, Error>;
}

/// One run of agent-browser.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Invocation {
    /// Fixed words only. agent-browser takes flags from anywhere in its arguments, and has no `--`.
    pub args: Vec<String>,
    /// The whole environment. It may hold a CDP address, which is a secret.
    pub env: Vec<(String, String)>,
    /// The commands, as JSON. They may hold a password.
    pub stdin: String,
}

impl fmt::Debug for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Invocation").field("args", &self.args).finish_non_exhaustive()
    }
}

pub(crate) async fn run_agent_browser(
    runner: Option<&dyn Runner>,
    program: &Path,
    invocation: &Invocation,
) -> Result<String> {
    if let Some(runner) = runner {
        return runner.run(invocation).await;
    }
    let finished = run(program, invocation).await?;
    if finished.stdout.trim().is_empty() {
        let message = format!("agent-browser gave no answer: {}", finished.complaint());
        return Err(Error::new(ErrorKind::OutcomeUnknown, message));
    }
    Ok(finished.stdout)
}

pub(crate) struct Finished {
    pub(crate) status: std::process::ExitStatus,
    pub(crate) stdout: String,
    stderr: String,
}

impl Finished {
    /// The last lines of stderr, or else the exit status.
    pub(crate) fn complaint(&self) -> String {
        let lines: Vec<_> = self.stderr.lines().filter(|line| !line.trim().is_empty()).collect();
        match &lines[lines.len().saturating_sub(4)..] {
            [] => self.status.to_string(),
            last => last.join("; ").chars().take(600).collect(),
        }
    }
}

pub(crate) async fn run(program: &Path, invocation: &Invocation) -> Result<Finished> {
    let mut command = tokio::process::Command::new(program);
    command.args(&invocation.args).env_clear().envs(invocation.env.iter().cloned());
    // A daemon inherits the folder, and would keep the user's busy.
    command.current_dir("/").kill_on_drop(true);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    hermes_os::process::detach(&mut command);
    let problem =
        |kind, cause| Error::new(kind, format!("cannot run {}: {cause}", program.display()));
    let mut child = command.spawn().map_err(|cause| problem(ErrorKind::Connection, cause))?;

    let stdin = child.stdin.take();
    let feed = async {
        if let Some(mut stdin) = stdin {
            // A program that exits without reading has said why in its output.
            let _ = stdin.write_all(invocation.stdin.as_bytes()).await;
        }
    };
    let ((), stdout, stderr) =
        tokio::join!(feed, read(child.stdout.take()), read(child.stderr.take()));
    let status = child.wait().await.map_err(|cause| problem(ErrorKind::OutcomeUnknown, cause))?;
    Ok(Finished { status, stdout, stderr })
}

async fn read(pipe: Option<impl AsyncRead + Unpin>) -> String {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        // What is cut short fails to parse, which is reported.
        let _ = pipe.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes).await;
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
