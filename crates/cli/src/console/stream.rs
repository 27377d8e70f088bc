//! One output stream.
//!
//! A command runs on one thread, which must stay free for signals and deadlines. So what cannot be
//! written at once is queued for another thread, and the command waits for that in a way it can give up.

use std::collections::VecDeque;
use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use hermes_tool_registry::Cancellation;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, fstat};
use rustix::io::Errno;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};

use super::lock;

/// A pipe that has room takes this much without blocking.
const SURE_TO_FIT: usize = if cfg!(target_os = "linux") { 4096 } else { 512 };
/// Each piece that is taken shows that somebody is reading.
const PIECE: usize = 16 << 10;
/// How long what is queued may still take after a signal.
const TIME_AFTER_SIGNAL: Duration = Duration::from_millis(300);

pub(super) struct Stream {
    target: Arc<Target>,
    pub(super) is_terminal: bool,
    is_file: bool,
    queue: Arc<Queue>,
}

struct Target {
    fd: OwnedFd,
    failure: OnceLock<io::Error>,
}

#[derive(Default)]
struct Queue {
    state: Mutex<State>,
    /// While the thread is writing, when it last got on.
    progress: watch::Sender<Option<Instant>>,
}

#[derive(Default)]
struct State {
    mode: Mode,
    chunks: VecDeque<(Arc<Target>, Vec<u8>)>,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Mode {
    /// Nobody would wait for a queue, so a write blocks.
    #[default]
    Blocking,
    Queued,
    /// The reader was waited for in vain, and gets nothing more.
    Abandoned,
}

/// Why a stream was given up.
pub(super) enum Stall {
    Interrupted,
    Unread(Duration),
}

impl Stream {
    pub(super) fn new(fd: OwnedFd) -> Self {
        let is_file = fstat(&fd).is_ok_and(|it| FileType::from_raw_mode(it.st_mode).is_file());
        let (is_terminal, target) = (fd.is_terminal(), Target { fd, failure: OnceLock::new() });
        Self { target: Arc::new(target), is_terminal, is_file, queue: Arc::default() }
    }

    /// Keeps the order of this stream's writes and `other`'s, if both go to one place.
    pub(super) fn in_order_with(mut self, other: &Self) -> Self {
        let place = |stream: &Self| fstat(stream.fd()).map(|it| (it.st_dev, it.st_ino)).ok();
        if place(&self) == place(other) {
            self.queue = other.queue.clone();
        }
        self
    }

    pub(super) fn fd(&self) -> BorrowedFd<'_> {
        self.target.fd.as_fd()
    }

    /// From now on `write` does not block, and [`drain`](Self::drain) must follow it.
    pub(super) fn start_queueing(&self) {
        lock(&self.queue.state).mode = Mode::Queued;
    }

    /// Writes all of `bytes`, or nothing more after the first failure.
    pub(super) fn write(&self, bytes: &[u8]) {
        let mut state = lock(&self.queue.state);
        let is_idle = self.queue.progress.borrow().is_none();
        match state.mode {
            Mode::Abandoned => {}
            Mode::Blocking => self.target.write(bytes),
            Mode::Queued if is_idle && self.takes_at_once(bytes) => self.target.write(bytes),
            Mode::Queued => {
                state.chunks.push_back((self.target.clone(), bytes.to_vec()));
                if is_idle {
                    self.queue.progress.send_replace(Some(Instant::now()));
                    let queue = self.queue.clone();
                    if let Err(error) = std::thread::Builder::new().spawn(move || queue.work_off())
                    {
                        let _ = self.target.failure.set(error);
                        state.chunks.clear();
                        self.queue.progress.send_replace(None);
                    }
                }
            }
        }
    }

    fn takes_at_once(&self, bytes: &[u8]) -> bool {
        let mut watched = [PollFd::new(&self.target.fd, PollFlags::OUT)];
        self.is_file
            || self.failure().is_some()
            || (!self.is_terminal
                && bytes.len() <= SURE_TO_FIT
                && poll(&mut watched, Some(&Timespec::default())) == Ok(1))
    }

    /// Waits until nothing is queued.
    pub(super) async fn idle(&self) {
        let _ = self.queue.progress.subscribe().wait_for(Option::is_none).await;
    }

    /// Like `idle`, but gives the stream up after a signal, or when nothing was read for `timeout`.
    pub(super) async fn drain(
        &self,
        timeout: Option<Duration>,
        signal: &Cancellation,
    ) -> Result<(), Stall> {
        let mut progress = self.queue.progress.subscribe();
        let watching = async {
            loop {
                let Some(since) = *progress.borrow_and_update() else { return Ok(()) };
                let limit = timeout.unwrap_or_default();
                tokio::select! {
                    biased;
                    _ = progress.changed() => {}
                    () = sleep_until(since + limit), if timeout.is_some() => return Err(Stall::Unread(limit)),
                }
            }
        };
        let outcome = tokio::select! {
            biased;
            outcome = watching => outcome,
            () = async { signal.cancelled().await; sleep(TIME_AFTER_SIGNAL).await } => Err(Stall::Interrupted),
        };
        if outcome.is_err() {
            *lock(&self.queue.state) = State { mode: Mode::Abandoned, chunks: VecDeque::new() };
            self.queue.progress.send_replace(None);
        }
        outcome
    }

    pub(super) fn is_abandoned(&self) -> bool {
        lock(&self.queue.state).mode == Mode::Abandoned
    }

    pub(super) fn failure(&self) -> Option<&io::Error> {
        self.target.failure.get()
    }

    pub(super) fn width(&self) -> usize {
        rustix::termios::tcgetwinsize(self.fd())
            .ok()
            .map(|size| size.ws_col.into())
            .filter(|width| *width > 0)
            .unwrap_or(80)
    }
}

impl Queue {
    fn work_off(&self) {
        while let Some((target, bytes)) = self.next() {
            for piece in bytes.chunks(PIECE) {
                target.write(piece);
                let state = lock(&self.state);
                if state.mode == Mode::Abandoned {
                    return;
                }
                self.progress.send_replace(Some(Instant::now()));
            }
        }
    }

    fn next(&self) -> Option<(Arc<Target>, Vec<u8>)> {
        let mut state = lock(&self.state);
        if state.chunks.is_empty() {
            self.progress.send_replace(None);
        }
        state.chunks.pop_front()
    }
}

impl Target {
    fn write(&self, mut bytes: &[u8]) {
        while !bytes.is_empty() && self.failure.get().is_none() {
            match rustix::io::write(&self.fd, bytes) {
                Ok(written) => bytes = &bytes[written..],
                // Node hands its children pipes that do not block.
                Err(Errno::AGAIN) => drop(poll(&mut [PollFd::new(&self.fd, PollFlags::OUT)], None)),
                Err(Errno::INTR) => {}
                Err(error) => drop(self.failure.set(error.into())),
            }
        }
    }
}
