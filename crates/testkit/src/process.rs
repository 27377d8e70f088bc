//! Watching and ending the processes that a test starts.

use std::net::TcpStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// Polls until `condition` holds. The limit only keeps a broken test from hanging.
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn pid(id: u32) -> Pid {
    Pid::from_raw(id.try_into().expect("a process id")).expect("a process id")
}

/// Whether the process exists and is no zombie.
pub fn is_alive(id: u32) -> bool {
    let state = Command::new("ps")
        .args(["-o", "stat=", "-p", &id.to_string()])
        .output()
        .expect("ps is installed");
    state.stdout.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

/// Sends `INT`, `TERM` or `KILL` to a process that the test started.
pub fn send_signal(id: u32, name: &str) {
    let signal = match name {
        "INT" => Signal::INT,
        "TERM" => Signal::TERM,
        "KILL" => Signal::KILL,
        other => panic!("unknown signal {other}"),
    };
    let _ = kill_process(pid(id), signal);
}

/// A server that is killed, with its children, when this is dropped.
#[derive(Debug)]
pub struct Background(Child);

impl Background {
    /// Starts `command`, and waits until it listens on `port`.
    pub fn listening(command: &mut Command, port: u16) -> Self {
        command.process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut server = Self(command.spawn().expect("the server starts"));
        wait_until("the server listens", || {
            assert!(matches!(server.0.try_wait(), Ok(None)), "{command:?} has exited");
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        server
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = kill_process_group(pid(self.0.id()), Signal::KILL);
        let _ = self.0.wait();
    }
}
