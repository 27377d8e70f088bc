//! Server-sent events, as the HTML standard defines them.

use std::time::Duration;

use super::Limits;

/// Room for a field's name beside the largest data.
const LINE_OVERHEAD: usize = 16;

/// One event of a stream.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct StreamEvent {
    /// The event's type; `message` unless the server named another.
    pub name: String,
    /// The data lines, joined by newlines. Only the start of them, if `is_cut`.
    pub data: Vec<u8>,
    /// The data went over the limit. The event is emitted at that point, and its rest is skipped.
    pub is_cut: bool,
}

/// Turns a `text/event-stream` into events, however it is cut into chunks.
#[derive(Debug, Clone)]
pub struct EventDecoder {
    max_bytes: usize,
    line: Vec<u8>,
    line_has_text: bool,
    after_return: bool,
    is_first_line: bool,
    skipping: bool,
    name: String,
    data: Vec<u8>,
    id: Option<String>,
    last_id: Option<String>,
    retry: Option<Duration>,
}

impl EventDecoder {
    /// A decoder at the start of a stream.
    pub fn new(limits: Limits) -> Self {
        Self {
            max_bytes: limits.max_bytes,
            line: Vec::new(),
            line_has_text: false,
            after_return: false,
            is_first_line: true,
            skipping: false,
            name: String::new(),
            data: Vec::new(),
            id: None,
            last_id: None,
            retry: None,
        }
    }

    /// Takes the next bytes, and emits the events that they complete.
    pub fn push(&mut self, mut bytes: &[u8], emit: &mut dyn FnMut(StreamEvent)) {
        while !bytes.is_empty() {
            if std::mem::take(&mut self.after_return) && bytes[0] == b'\n' {
                bytes = &bytes[1..];
                continue;
            }
            let end = memchr::memchr2(b'\r', b'\n', bytes);
            self.extend_line(&bytes[..end.unwrap_or(bytes.len())], emit);
            let Some(end) = end else { return };
            self.after_return = bytes[end] == b'\r';
            self.end_line(emit);
            bytes = &bytes[end + 1..];
        }
    }

    /// Ends the stream, and gives the event that lacked its closing blank line, which the standard
    /// discards. The last id and the retry time stay, for the stream that resumes this one.
    pub fn finish(&mut self) -> Option<StreamEvent> {
        let (last_id, mut unfinished) = (self.last_id.clone(), None);
        self.after_return = false;
        self.push(b"\n\n", &mut |event| unfinished = Some(event));
        (self.id, self.last_id, self.is_first_line) = (last_id.clone(), last_id, true);
        unfinished
    }

    pub(crate) fn last_id(&self) -> Option<&str> {
        self.last_id.as_deref().filter(|id| !id.is_empty())
    }

    pub(crate) fn retry(&self) -> Option<Duration> {
        self.retry
    }

    fn extend_line(&mut self, bytes: &[u8], emit: &mut dyn FnMut(StreamEvent)) {
        self.line_has_text |= !bytes.is_empty();
        if self.skipping {
            return;
        }
        self.line.extend_from_slice(bytes);
        if self.data.len() + self.line.len() > self.max_bytes.saturating_add(LINE_OVERHEAD) {
            self.take_field();
            self.skipping = true;
            emit(self.take_event(true));
        }
    }

    fn end_line(&mut self, emit: &mut dyn FnMut(StreamEvent)) {
        if std::mem::take(&mut self.line_has_text) {
            return self.take_field();
        }
        self.is_first_line = false;
        self.skipping = false;
        self.last_id.clone_from(&self.id);
        let has_data = !self.data.is_empty();
        let event = self.take_event(false);
        if has_data {
            emit(event);
        }
    }

    fn take_field(&mut self) {
        let mut line = &self.line[..];
        if std::mem::take(&mut self.is_first_line) {
            line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        }
        let (field, value) = memchr::memchr(b':', line)
            .map_or((line, &[][..]), |colon| (&line[..colon], &line[colon + 1..]));
        let value = value.strip_prefix(b" ").unwrap_or(value);
        let text = || String::from_utf8_lossy(value).into_owned();
        match field {
            b"data" => {
                self.data.extend_from_slice(value);
                self.data.push(b'\n');
            }
            b"event" => self.name = text(),
            b"id" if !value.contains(&0) => self.id = Some(text()),
            b"retry" if value.iter().all(u8::is_ascii_digit) => {
                self.retry = text().parse().ok().map(Duration::from_millis).or(self.retry);
            }
            _ => {}
        }
        self.line.clear();
        self.line.shrink_to(64 << 10);
    }

    fn take_event(&mut self, is_cut: bool) -> StreamEvent {
        let (name, mut data) = (std::mem::take(&mut self.name), std::mem::take(&mut self.data));
        data.pop();
        StreamEvent { name: if name.is_empty() { "message".into() } else { name }, data, is_cut }
    }
}
