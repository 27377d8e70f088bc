//! One output stream.
//!
//! A command runs on one thread, which must stay free for signals and deadlines. So what cannot be
//! written at once is queued for another thread, and the command waits for that in a way it can give up.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use hermes_os::stdio::Handle;
use hermes_tool_registry::Cancellation;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};

use crate::sync::lock;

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
    handle: Handle,
    failure: OnceLock<io::Error>,
}

#[derive(Default)]
struct Queue {
    state: Mutex<State>,
    /// While the thread is writing, when it last made progress.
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
    pub(super) fn new(handle: Handle) -> Self {
        let (is_terminal, is_file) = (handle.is_terminal(), handle.is_file());
        let target = Target { handle, failure: OnceLock::new() };
        Self { target: Arc::new(target), is_terminal, is_file, queue: Arc::default() }
    }

    /// Keeps the order of this stream's writes and `other`'s, if both go to one place.
    pub(super) fn in_order_with(mut self, other: &Self) -> Self {
        if self.handle().is_same_as(other.handle()) {
            self.queue = other.queue.clone();
        }
        self
    }

    pub(super) fn handle(&self) -> &Handle {
        &self.target.handle
    }

    /// From now on `write` does not block, and [`drain`](Self::drain) must follow it.
    pub(super) fn start_queueing(&self) {
        lock(&self.queue.state).mode = Mode::Queued;
    }

    /// Writes all of `bytes`, or nothing more after the first failure.
    pub(super) fn write(&self, bytes: &[u8]) {
        self.write_or_keep(bytes.into());
    }

    /// Like `write`, but bytes that are owned are queued without a copy.
    pub(super) fn write_or_keep(&self, bytes: Cow<'_, [u8]>) {
        let mut state = lock(&self.queue.state);
        let is_idle = self.queue.progress.borrow().is_none();
        match state.mode {
            Mode::Abandoned => {}
            Mode::Blocking => self.target.write(&bytes),
            Mode::Queued if is_idle && self.takes_at_once(&bytes) => self.target.write(&bytes),
            Mode::Queued => {
                state.chunks.push_back((self.target.clone(), bytes.into_owned()));
                if is_idle {
                    self.queue.progress.send_replace(Some(Instant::now()));
                    let queue = self.queue.clone();
                    if let Err(error) =
                        std::thread::Builder::new().spawn(move || queue.write_queued())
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
        self.is_file
            || self.failure().is_some()
            || (!self.is_terminal && self.handle().has_room_for(bytes.len()))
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
        self.handle().columns().unwrap_or(80)
    }
}

impl Queue {
    fn write_queued(&self) {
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
    fn write(&self, bytes: &[u8]) {
        if self.failure.get().is_none()
            && let Err(error) = self.handle.write_all(bytes)
        {
            let _ = self.failure.set(error);
        }
    }
}
