//! Finding messages in a byte stream that should hold one a line, and often does not.
//!
//! Bytes are gathered into lines. A line that is one clean object is parsed at once, which is nearly
//! always so. Any other is searched for documents: brackets are followed to their end, and what
//! stands between them is mended and parsed. A document that its line does not finish stays open,
//! until later lines do, or a whole message or silence shows that none will. A line over the limit
//! is not kept; only its outline is read, for the id of the request that it answers.

use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};

use super::scan::Scan;
use super::{Limits, document, repair};
use crate::{Incoming, Tracer};

/// Each false start rescans the line, so their number bounds the work.
const MAX_FALSE_STARTS: usize = 8;
const WAIT_FOR_NEWLINE: Duration = Duration::from_millis(20);
const WAIT_FOR_NEXT_LINE: Duration = Duration::from_secs(1);

type Emit<'a> = &'a mut dyn FnMut(Incoming);

/// Turns a stream of bytes into messages, however it is cut into chunks.
///
/// Besides one message a line it reads batches, several messages on a line, one message over
/// several lines, and text around any of them.
#[derive(Debug, Clone)]
pub struct Decoder {
    limits: Limits,
    tracer: Option<Tracer>,
    /// The line so far.
    line: Vec<u8>,
    /// The line has been tried as it stands, without its newline.
    tried: bool,
    /// A document that began on an earlier line.
    open: Option<(Vec<u8>, Scan)>,
    /// The rest of this line is over the limit. The flag says that its id has been reported.
    skipping: Option<(Scan, bool)>,
}

impl Decoder {
    /// A decoder at the start of a stream.
    pub fn new(limits: Limits) -> Self {
        Self { limits, tracer: None, line: Vec::new(), tried: false, open: None, skipping: None }
    }

    pub(crate) fn with_tracer(self, tracer: Tracer) -> Self {
        Self { tracer: Some(tracer), ..self }
    }

    /// Decodes `bytes` as one document that is valid as it stands, on any number of lines.
    pub fn exactly(bytes: &[u8], limits: Limits) -> Vec<Incoming> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let mut scan = Scan::default();
        scan.feed(bytes);
        let reason = match str::from_utf8(bytes) {
            _ if scan.deepest > limits.max_depth => limits.too_deep(),
            Ok(text) => match document::parse(text, limits) {
                Ok(document) => return document.found,
                Err(error) => format!("it is not valid JSON: {error}"),
            },
            Err(_) => "it is not UTF-8".into(),
        };
        vec![Incoming::Unreadable { id: scan.id(), reason }]
    }

    /// Decodes `source` to its end. Unlike [`push`](Self::push), this also notices when a message
    /// lacks its newline or will never be finished. A read error counts as the end.
    pub async fn read(
        mut self,
        mut source: impl AsyncRead + Unpin,
        mut emit: impl FnMut(Incoming),
    ) {
        let mut chunk = Vec::with_capacity(64 << 10);
        loop {
            chunk.clear();
            let read = match self.read_timeout() {
                Some(limit) => tokio::time::timeout(limit, source.read_buf(&mut chunk)).await,
                None => Ok(source.read_buf(&mut chunk).await),
            };
            match read {
                Ok(Ok(1..)) => self.push(&chunk, &mut emit),
                Ok(_) => return self.finish(&mut emit),
                Err(_) => self.idle(&mut emit),
            }
        }
    }

    /// Takes the next bytes, and emits what they complete.
    pub fn push(&mut self, mut bytes: &[u8], emit: &mut dyn FnMut(Incoming)) {
        self.tried = false;
        while let Some(end) = memchr::memchr(b'\n', bytes) {
            if self.line.is_empty() && self.skipping.is_none() && end <= self.limits.max_bytes {
                self.take_line(&bytes[..end], emit);
            } else {
                self.extend_line(&bytes[..end], emit);
                self.end_line(emit);
            }
            bytes = &bytes[end + 1..];
        }
        self.extend_line(bytes, emit);
    }

    /// Emits what the end of the stream completes or cuts off.
    pub fn finish(&mut self, emit: &mut dyn FnMut(Incoming)) {
        self.end_line(emit);
        self.abandon_open(emit);
    }

    fn trace(&self, line: &[u8]) {
        if let Some(tracer) = &self.tracer {
            tracer.received(line);
            tracer.audit.iter().for_each(|audit| audit.received(line));
        }
    }

    /// How long to wait for more before what is held is tried as it stands.
    fn read_timeout(&self) -> Option<Duration> {
        if !self.tried && matches!(self.line.trim_ascii_end().last(), Some(b'}' | b']')) {
            return Some(WAIT_FOR_NEWLINE);
        }
        (self.open.is_some() && self.line.is_empty()).then_some(WAIT_FOR_NEXT_LINE)
    }

    fn idle(&mut self, emit: Emit<'_>) {
        if self.line.is_empty() {
            return self.abandon_open(emit);
        }
        // A slow writer may only have paused, so the line counts only if it is whole as it stands.
        self.tried = true;
        let (mut trial, mut found) = (Self { tracer: None, ..self.clone() }, Vec::new());
        trial.end_line(&mut |incoming| found.push(incoming));
        if trial.open.is_none()
            && matches!(found.last(), Some(Incoming::Message(_) | Incoming::Result { .. }))
        {
            self.trace(&self.line);
            if let Some(audit) = self.tracer.as_ref().and_then(|tracer| tracer.audit.as_ref()) {
                audit.report("a message is not followed by a line end");
            }
            *self = Self { tracer: self.tracer.take(), ..trial };
            found.into_iter().for_each(emit);
        }
    }

    fn extend_line(&mut self, bytes: &[u8], emit: Emit<'_>) {
        if let Some((scan, _)) = &mut self.skipping {
            scan.feed(bytes);
        } else if self.line.len() + bytes.len() <= self.limits.max_bytes {
            self.line.extend_from_slice(bytes);
        } else {
            self.start_skipping(bytes, emit);
        }
    }

    /// Refuses what is held, which `bytes` would take over the limit.
    fn start_skipping(&mut self, bytes: &[u8], emit: Emit<'_>) {
        let mut scan = self.open.take().map(|(_, scan)| scan).unwrap_or_default();
        scan.feed(&std::mem::take(&mut self.line));
        scan.feed(bytes);
        self.trace(b"[a message over the size limit]");
        // Reported now, since the line may never end.
        let is_ignored = scan.is_request() && !self.limits.is_strict;
        if !is_ignored {
            emit(Incoming::Unreadable { id: scan.id(), reason: self.limits.too_large() });
        }
        let reported = scan.id().is_some() || is_ignored;
        self.skipping = Some((scan, reported));
    }

    fn end_line(&mut self, emit: Emit<'_>) {
        match self.skipping.take() {
            Some((scan, false)) if scan.id().is_some() => {
                emit(Incoming::Unreadable { id: scan.id(), reason: self.limits.too_large() });
            }
            Some(_) => {}
            None => {
                let line = std::mem::take(&mut self.line);
                self.take_line(&line, emit);
            }
        }
    }

    fn take_line(&mut self, line: &[u8], emit: Emit<'_>) {
        if self.open.is_none() && line.trim_ascii().is_empty() {
            return;
        }
        self.trace(line);
        if self.limits.is_strict {
            return Self::exactly(line, self.limits).into_iter().for_each(emit);
        }
        if let Some(document) = self.parse_clean(line)
            && (self.open.is_none() || document.is_tagged)
        {
            self.abandon_open(emit);
            return document.found.into_iter().for_each(emit);
        }
        // Only now does the line count towards the open document: it might have been a message.
        if self
            .open
            .as_ref()
            .is_some_and(|(text, _)| text.len() + line.len() > self.limits.max_bytes)
        {
            self.start_skipping(line, emit);
            return self.end_line(emit);
        }
        let Some((mut text, mut scan)) = self.open.take() else {
            return self.search(line, true, emit);
        };
        text.push(b'\n');
        text.extend_from_slice(line);
        match scan.feed(&text[text.len() - line.len() - 1..]) {
            Some(_) => self.search(&text, true, emit),
            None => self.open = Some((text, scan)),
        }
    }

    /// The fast path: a line that is one object, and needs no repair.
    fn parse_clean(&self, line: &[u8]) -> Option<document::Document> {
        let is_shallow = || {
            let mut scan = Scan::default();
            line.len() <= self.limits.max_depth
                || (scan.feed(line).is_some() && scan.deepest <= self.limits.max_depth)
        };
        if !line.starts_with(b"{") || repair::may_have_surrogates(line) || !is_shallow() {
            return None;
        }
        document::parse(str::from_utf8(line).ok()?, self.limits).ok()
    }

    fn abandon_open(&mut self, emit: Emit<'_>) {
        if let Some((text, _)) = self.open.take() {
            self.search(&text, false, emit);
        }
    }

    /// The slow path: looks for documents anywhere in `text`.
    fn search(&mut self, text: &[u8], may_go_on: bool, emit: Emit<'_>) {
        let (mut done, mut from, mut false_starts) = (0, 0, 0);
        // The first document since `done` that could not be read, and why.
        let mut broken: Option<(usize, Scan, Option<String>)> = None;
        while false_starts < MAX_FALSE_STARTS
            && let Some(start) = next_start(text, from, broken.is_some())
        {
            let mut scan = Scan::default();
            let end = scan.feed(&text[start..]).map(|length| start + length);
            let parsed = match end {
                Some(_) if scan.deepest > self.limits.max_depth => {
                    Err(Some(self.limits.too_deep()))
                }
                Some(end) => {
                    let mended = repair::mend(&String::from_utf8_lossy(&text[start..end]));
                    document::parse(&mended, self.limits)
                        .map_err(|error| Some(format!("it is not valid JSON: {error}")))
                }
                None => Err(None),
            };
            match (parsed, end) {
                // Inside something broken, only a tagged message is more than a part of it.
                (Ok(document), Some(end)) if broken.is_none() || document.is_tagged => {
                    emit_leftover(&text[done..start], broken.take(), emit);
                    document.found.into_iter().for_each(&mut *emit);
                    (done, from) = (end, end);
                }
                (Ok(_), end) => from = end.unwrap_or(text.len()),
                (Err(reason), _) => {
                    if broken
                        .as_ref()
                        .is_none_or(|(_, first, _)| !first.is_reply() && scan.is_reply())
                    {
                        broken = Some((start, scan, reason));
                    }
                    false_starts += 1;
                    from = start + 1;
                }
            }
        }
        match broken {
            Some((start, scan, None)) if may_go_on => {
                emit_leftover(&text[done..start], None, emit);
                self.open = Some((text[start..].to_vec(), scan));
            }
            broken => emit_leftover(&text[done..], broken, emit),
        }
    }
}

/// Where the next object or list of objects opens. With `tagged`, only one that starts as a message.
fn next_start(text: &[u8], from: usize, tagged: bool) -> Option<usize> {
    const FIRST_KEYS: [&[u8]; 5] =
        [b"\"jsonrpc\"", b"\"id\"", b"\"result\"", b"\"error\"", b"\"method\""];
    memchr::memchr2_iter(b'{', b'[', &text[from..]).map(|offset| from + offset).find(|&start| {
        let rest = text[start + 1..].trim_ascii_start();
        match text[start] {
            b'{' => !tagged || FIRST_KEYS.iter().any(|key| rest.starts_with(key)),
            _ => !tagged && (rest.is_empty() || rest.starts_with(b"{")),
        }
    })
}

fn emit_leftover(text: &[u8], broken: Option<(usize, Scan, Option<String>)>, emit: Emit<'_>) {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii();
    match broken {
        Some((_, scan, reason)) if scan.is_reply() => {
            emit(Incoming::Unreadable {
                id: scan.id(),
                reason: reason.unwrap_or_else(|| "it is cut off".into()),
            });
        }
        _ if text.is_empty() => {}
        _ => emit(Incoming::Noise(String::from_utf8_lossy(text).into_owned())),
    }
}
