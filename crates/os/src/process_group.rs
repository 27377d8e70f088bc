//! A child and everything that it starts.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use tokio::process::{Child, Command};
use tokio::time::{Instant, sleep, timeout};

const TIME_TO_EXIT: Duration = Duration::from_millis(500);
const TIME_AFTER_TERM: Duration = Duration::from_millis(1500);
const TIME_FOR_STRAGGLERS: Duration = Duration::from_millis(300);

/// Waits for its stdin to close, which the kernel does for us even on SIGKILL.
const WATCHDOG: &str = r#"read -r _; kill -s TERM -- "-$1" && sleep 1 && kill -s KILL -- "-$1""#;

/// A child and everything that it starts. Dropping this kills them all.
#[derive(Debug)]
pub struct ProcessGroup {
    /// The child itself.
    pub leader: Child,
    /// `None` once the group is gone, since its number may then be given to another.
    id: Option<Pid>,
    watchdog: Option<Child>,
}

impl ProcessGroup {
    /// Starts `command` as the leader of a new group. Needs a tokio runtime.
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let leader = command.process_group(0).kill_on_drop(true).spawn()?;
        let id = leader.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        Ok(Self { leader, id, watchdog: None })
    }

    /// Makes sure that the group ends with this process, however that ends.
    pub fn watch(&mut self) {
        let Some(id) = self.id else { return };
        let mut command = Command::new("/bin/sh");
        command.args(["-c", WATCHDOG, "mcp-watchdog", &id.as_raw_nonzero().to_string()]);
        command
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .current_dir("/")
            .process_group(0)
            .kill_on_drop(true);
        self.watchdog =
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
    }

    /// Ends the group, whose stdin has been closed: by waiting, then with TERM, then with KILL.
    pub async fn stop(&mut self) {
        if timeout(TIME_TO_EXIT, self.leader.wait()).await.is_err() {
            self.signal(Signal::TERM);
            let _ = timeout(TIME_AFTER_TERM, self.leader.wait()).await;
        }
        if self.signal(Signal::TERM) {
            let end = Instant::now() + TIME_FOR_STRAGGLERS;
            while Instant::now() < end
                && self.id.is_some_and(|id| test_kill_process_group(id).is_ok())
            {
                sleep(Duration::from_millis(5)).await;
            }
            self.signal(Signal::KILL);
        }
        self.id = None;
        for child in [Some(&mut self.leader), self.watchdog.as_mut()].into_iter().flatten() {
            let _ = timeout(TIME_AFTER_TERM, child.kill()).await;
        }
    }

    /// Says whether anybody was left to receive it.
    fn signal(&self, signal: Signal) -> bool {
        self.id.is_some_and(|id| kill_process_group(id, signal).is_ok())
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
    }
}
