//! The three pipes of a running child.

use std::process::ExitStatus;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use hermes_os::ProcessGroup;
use tokio::io::AsyncReadExt;
use tokio::process::ChildStderr;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::error::shorten;
use crate::lines::LineQueue;
use crate::{Error, ErrorKind, Inbox, Incoming, Outgoing, Transport, lock};

const STDERR_KEPT: usize = 32 << 10;
const LAST_LINES: usize = 12;
/// A grandchild may hold the pipes open, so their end is not waited for any longer than this.
const DRAIN_TIME: Duration = Duration::from_millis(200);

struct ChildTransport {
    queue: LineQueue,
    /// Set to ask for the end. Its receivers are gone when the end has come.
    stop: watch::Sender<bool>,
}

pub(super) fn attach(
    mut group: ProcessGroup,
    inbox: Inbox,
    watchdog_delay: Duration,
) -> Result<Box<dyn Transport>, Error> {
    let child = &mut group.leader;
    let (Some(stdin), Some(stdout), Some(stderr)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(Error::new(ErrorKind::Unreachable, "its pipes could not be opened"));
    };
    let (queue, writing) = LineQueue::new(stdin, inbox.clone());
    let (stop, mut stopped) = watch::channel(false);
    let tail = Arc::new(Mutex::new(Vec::new()));
    let mut writer = tokio::spawn(writing);
    let mut logger = tokio::spawn(drain(stderr, tail.clone(), inbox.clone()));
    let sink = inbox.clone();
    let mut reader =
        tokio::spawn(inbox.decoder().read(stdout, move |incoming| sink.deliver(incoming)));
    let mut watched = watchdog_delay.is_zero();
    if watched {
        group.watch();
    }

    tokio::spawn(async move {
        let ended_by_itself = loop {
            tokio::select! {
                _ = stopped.wait_for(|stop| *stop) => break false,
                _ = group.leader.wait() => break true,
                _ = &mut reader => break true,
                () = sleep(watchdog_delay), if !watched => watched = true,
            }
            group.watch();
        };
        if ended_by_itself {
            let last_output = async {
                if !reader.is_finished() {
                    let _ = (&mut reader).await;
                }
            };
            let (status, ..) = tokio::join!(
                timeout(DRAIN_TIME, group.leader.wait()),
                timeout(DRAIN_TIME, last_output),
                timeout(DRAIN_TIME, &mut logger),
            );
            let stderr = String::from_utf8_lossy(&lock(&tail)).into_owned();
            let report =
                exit_report(status.ok().and_then(Result::ok), &inbox.redactor.redact(&stderr));
            inbox.deliver(Incoming::Closed(Error::new(ErrorKind::Lost, report)));
        } else {
            // The last messages, such as a cancellation, still go out.
            let _ = timeout(DRAIN_TIME, &mut writer).await;
        }
        writer.abort();
        group.stop().await;
        reader.abort();
        logger.abort();
        drop(stopped);
    });
    Ok(Box::new(ChildTransport { queue, stop }))
}

#[async_trait]
impl Transport for ChildTransport {
    async fn send(&self, message: Outgoing) -> Result<(), Error> {
        self.queue.push(message).await
    }

    async fn close(&self) {
        self.queue.close();
        self.stop.send_replace(true);
        self.stop.closed().await;
    }
}

/// Reads stderr without pause, since a full pipe would stop the child, and keeps the end of it.
async fn drain(mut stderr: ChildStderr, tail: Arc<Mutex<Vec<u8>>>, inbox: Inbox) {
    let mut chunk = Vec::with_capacity(STDERR_KEPT);
    // Bytes at the end of the tail that have not been passed on.
    let mut unfinished = 0;
    while let Ok(1..) = stderr.read_buf(&mut chunk).await {
        let mut tail = lock(&tail);
        let start = tail.len().saturating_sub(unfinished);
        tail.append(&mut chunk);
        let end =
            memchr::memrchr(b'\n', &tail[start..]).map_or(start, |newline| start + newline + 1);
        let lines = String::from_utf8_lossy(&tail[start..end]).trim_end().to_owned();
        unfinished = tail.len() - end;
        if let Some(excess) =
            tail.len().checked_sub(STDERR_KEPT).filter(|excess| *excess > STDERR_KEPT)
        {
            // Cut between words: half a secret would not be recognised.
            let cut = tail[excess..]
                .iter()
                .position(u8::is_ascii_whitespace)
                .map_or(tail.len(), |blank| excess + blank);
            tail.drain(..cut);
        }
        drop(tail);
        if !lines.is_empty() {
            inbox.deliver(Incoming::Noise(lines));
        }
    }
}

fn exit_report(status: Option<ExitStatus>, stderr: &str) -> String {
    let mut report = match status.map(|status| (status.code(), status)) {
        Some((Some(code), _)) => format!("it exited with status {code}"),
        Some((None, status)) => format!("it was ended by {status}"),
        None => "it closed its output".to_owned(),
    };
    let lines: Vec<_> = stderr.lines().filter(|line| !line.trim().is_empty()).collect();
    // A long stack trace would push out the line that says what happened.
    let is_frame = |line: &&&str| {
        line.starts_with(char::is_whitespace) && line.trim_start().starts_with("at ")
    };
    let lines: Vec<_> =
        lines.iter().filter(|line| lines.len() <= LAST_LINES || !is_frame(line)).collect();
    if !lines.is_empty() {
        report.push_str("; its last lines on stderr:");
    }
    for line in &lines[lines.len().saturating_sub(LAST_LINES)..] {
        report.push_str(&format!("\n    {}", shorten(line.trim_end(), 500)));
    }
    report
}
