//! The user's three streams. stdout gets the result and nothing else.

mod bar;
mod escape;
mod input;
mod pipe;
mod stream;

use std::collections::{BTreeMap, VecDeque};
use std::convert::Infallible;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use hermes_os::stdio::Handle;
use hermes_redact::Redactor;
use hermes_tool_registry::{Cancellation, ErrorKind, Event, JsonText, ToolError};
use serde::Serialize;
use serde_json::Value;
use tokio::sync::Notify;

use bar::Bar;
use escape::escape_controls;
pub(crate) use input::Input;
use stream::{Stall, Stream};

use crate::sync::lock;

/// Events beyond this many are dropped, since a server must not be held up by our stderr.
const MAX_QUEUED_EVENTS: usize = 10_000;

pub(crate) struct Console {
    stdin: Arc<Handle>,
    stdout: Stream,
    stderr: Stream,
    colour: bool,
    quiet: AtomicBool,
    redactor: OnceLock<Redactor>,
    events: Mutex<VecDeque<Event>>,
    posted: Notify,
    bar: Mutex<Bar>,
}

impl Console {
    pub(crate) fn new(
        [stdin, stdout, stderr]: [Handle; 3],
        env: &BTreeMap<String, String>,
    ) -> Self {
        let stdout = Stream::new(stdout);
        let stderr = Stream::new(stderr).in_order_with(&stdout);
        let is_plain = env.get("NO_COLOR").is_some_and(|value| !value.is_empty())
            || env.get("TERM").is_some_and(|name| name == "dumb");
        Self {
            stdin: Arc::new(stdin),
            stdout,
            colour: stderr.is_terminal && !is_plain,
            stderr,
            quiet: AtomicBool::new(false),
            redactor: OnceLock::new(),
            events: Mutex::default(),
            posted: Notify::new(),
            bar: Mutex::default(),
        }
    }

    pub(crate) fn set_quiet(&self, quiet: bool) {
        self.quiet.store(quiet, Ordering::Relaxed);
    }

    /// Everything on stderr passes through `redactor` from now on.
    pub(crate) fn set_redactor(&self, redactor: Redactor) {
        let _ = self.redactor.set(redactor);
    }

    /// Whether there is a person to ask.
    pub(crate) fn is_interactive(&self) -> bool {
        self.stdin.is_terminal() && self.stderr.is_terminal
    }

    pub(crate) fn streams(&self) -> [&Handle; 3] {
        [&self.stdin, self.stdout.handle(), self.stderr.handle()]
    }

    pub(crate) fn input(&self) -> Input {
        Input::new(self.stdin.clone())
    }

    /// Prints `text` as lines on stdout. Into a file or pipe it goes byte for byte.
    pub(crate) fn print(&self, text: &str) {
        if self.stdout.is_terminal {
            self.finish();
        }
        let text = if self.stdout.is_terminal { escape_controls(text) } else { text.into() };
        match text.as_bytes() {
            [] => {}
            [.., b'\n'] => self.stdout.write(text.as_bytes()),
            // One write where that is cheap, so that lines of parallel commands do not mix.
            short if short.len() < 4096 => self.stdout.write(&[short, b"\n"].concat()),
            long => [long, b"\n"].into_iter().for_each(|part| self.stdout.write(part)),
        }
    }

    /// Like [`print`](Self::print), without a copy of what may be many megabytes.
    pub(crate) fn print_owned(&self, text: String) {
        if self.stdout.is_terminal || text.len() < 4096 {
            return self.print(&text);
        }
        let end: &[u8] = if text.ends_with('\n') { b"" } else { b"\n" };
        self.stdout.write_or_keep(text.into_bytes().into());
        self.stdout.write(end);
    }

    /// Like [`print`](Self::print). In a pipe, a value of several lines gets no line end that it
    /// lacks, so that it can be put back as it was.
    pub(crate) fn print_value(&self, text: &str) {
        if self.stdout.is_terminal || !text.contains('\n') {
            return self.print(text);
        }
        self.stdout.write(text.as_bytes());
    }

    /// Writes the user's own bytes to stdout as they are, as a filter does.
    pub(crate) fn pass_through(&self, bytes: &[u8]) {
        self.stdout.write(bytes);
    }

    pub(crate) fn print_json(&self, value: &impl Serialize) {
        let text = if self.stdout.is_terminal {
            serde_json::to_string_pretty(value)
        } else {
            serde_json::to_string(value)
        };
        self.print(&text.unwrap_or_default());
    }

    pub(crate) fn print_json_text(&self, json: &JsonText) {
        match self.stdout.is_terminal {
            true => self.print(&json.as_slice().to_pretty()),
            false => self.print(json.as_str()),
        }
    }

    /// From now on no write blocks, and [`close`](Self::close) must be awaited at the end.
    pub(crate) fn start_queueing(&self) {
        self.stdout.start_queueing();
        self.stderr.start_queueing();
    }

    /// Waits until stdout has taken what was printed, unless a signal comes or it takes nothing for `timeout`.
    pub(crate) async fn flush(
        &self,
        timeout: Option<Duration>,
        signal: &Cancellation,
    ) -> Result<(), ToolError> {
        self.stdout.drain(timeout, signal).await.map_err(|stall| match stall {
            Stall::Interrupted => ToolError::new(ErrorKind::Interrupted, "interrupted"),
            Stall::Unread(time) => {
                let time = humantime::format_duration(time);
                ToolError::new(
                    ErrorKind::Timeout,
                    format!("the result is cut off, since nobody read stdout for {time}"),
                )
            }
        })
    }

    /// The same for both streams, when there is nobody left to tell of a failure.
    pub(crate) async fn close(&self, timeout: Option<Duration>, signal: &Cancellation) {
        self.finish();
        let _ =
            tokio::join!(self.stdout.drain(timeout, signal), self.stderr.drain(timeout, signal));
    }

    /// Whether stdout takes no more, so that further work would be in vain.
    pub(crate) fn is_unread(&self) -> bool {
        self.stdout.failure().is_some() || self.stdout.is_abandoned()
    }

    /// Why stdout could not be written. A reader that has left is no failure.
    pub(crate) fn write_failure(&self) -> Option<String> {
        self.stdout
            .failure()
            .filter(|error| error.kind() != io::ErrorKind::BrokenPipe)
            .map(ToString::to_string)
    }

    pub(crate) fn error(&self, message: &str, hint: Option<&str>) {
        self.finish();
        self.labelled("error", "31", message);
        if let Some(hint) = hint {
            self.labelled("  hint", "36", hint);
        }
    }

    pub(crate) fn warn(&self, message: &str) {
        self.post(Event::Warning(message.to_owned()));
    }

    /// A line on stderr, whatever `--quiet` says.
    pub(crate) fn note(&self, text: &str) {
        self.finish();
        self.write_error_line("", text);
    }

    /// The start of a line on stderr, which the user completes.
    pub(crate) fn prompt(&self, text: &str) {
        self.finish();
        self.stderr.write(escape_controls(text).as_bytes());
    }

    /// Keeps the progress bar off the screen while the result is kept, so that it covers no question.
    pub(crate) fn hide_bar(&self) -> Arc<()> {
        self.finish();
        lock(&self.bar).hide()
    }

    pub(crate) fn redacted(&self, text: &str) -> String {
        self.redactor.get_or_init(Redactor::new).redact(text).into_owned()
    }

    pub(crate) fn redacted_json(&self, mut value: Value) -> Value {
        self.redactor.get_or_init(Redactor::new).redact_json(&mut value);
        value
    }

    /// Queues `event` without blocking, so it may be called from any task.
    pub(crate) fn post(&self, event: Event) {
        let is_unseen = matches!(event, Event::Progress(_)) && !self.stderr.is_terminal;
        let is_question = matches!(event, Event::Question { .. });
        let is_wanted = is_question || !(is_unseen || self.quiet.load(Ordering::Relaxed));
        let mut events = lock(&self.events);
        // A question that names no call is told to each one that is waiting.
        let is_repeat = is_question && events.back() == Some(&event);
        if is_wanted && !is_repeat && events.len() < MAX_QUEUED_EVENTS {
            events.push_back(event);
            self.posted.notify_one();
        }
    }

    /// Queues a line of `--trace`, whatever `--quiet` says.
    pub(crate) fn trace(&self, line: String) {
        let mut events = lock(&self.events);
        if events.len() < MAX_QUEUED_EVENTS {
            events.push_back(Event::Log(line));
            self.posted.notify_one();
        }
    }

    /// Shows events as they are posted.
    pub(crate) async fn show_events(&self) -> Infallible {
        loop {
            self.posted.notified().await;
            self.stderr.idle().await;
            self.flush_events();
        }
    }

    /// Shows the remaining events, and takes the progress bar off the screen.
    pub(crate) fn finish(&self) {
        self.flush_events();
        lock(&self.bar).clear(&self.stderr);
    }

    fn flush_events(&self) {
        let events = std::mem::take(&mut *lock(&self.events));
        for event in events {
            match event {
                Event::Progress(progress) => lock(&self.bar).draw(&progress, &self.stderr),
                Event::Warning(text) | Event::Question { text, accepted: false, .. } => {
                    self.labelled("warning", "33", &text)
                }
                Event::Notice(text) | Event::Log(text) | Event::Question { text, .. } => {
                    self.write_error_line("", &text)
                }
                _ => {}
            }
        }
    }

    fn labelled(&self, label: &str, colour: &str, text: &str) {
        let label = if self.colour {
            format!("\x1b[1;{colour}m{label}:\x1b[0m ")
        } else {
            format!("{label}: ")
        };
        self.write_error_line(&label, text);
    }

    fn write_error_line(&self, label: &str, text: &str) {
        lock(&self.bar).clear(&self.stderr);
        let text = self.redactor.get().map_or(text.into(), |redactor| redactor.redact(text));
        self.stderr.write(format!("{label}{}\n", escape_controls(&text)).as_bytes());
    }
}
