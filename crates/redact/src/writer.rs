use std::fmt;
use std::io::{self, Write};

use crate::Redactor;
use crate::private_key::skip_space;
use crate::replace::{REACH, push_marker};
use crate::scan::Span;

/// The end of an unfinished line that is held back, since a secret may have begun in it.
const LOOK_AHEAD: usize = 32 << 10;
/// A line is passed on in parts once this much of it has gathered.
const LONG_LINE: usize = 256 << 10;

/// Redacts a stream in bounded memory, however it is cut into writes. Made by [`Redactor::writer`].
///
/// Each line is passed on as soon as it is complete. An unfinished one is held back, by `flush`
/// too, until [`finish`](Self::finish) is called or the writer is dropped.
pub struct Writer<W: Write> {
    redactor: Redactor,
    /// `None` once finished.
    inner: Option<W>,
    buffer: Vec<u8>,
    /// How much of `buffer` has been passed on.
    done: usize,
    /// Whether the last thing passed on was a marker, whose secret may go on.
    in_secret: bool,
}

impl<W: Write> Writer<W> {
    pub(crate) fn new(redactor: Redactor, inner: W) -> Self {
        Self { redactor, inner: Some(inner), buffer: Vec::new(), done: 0, in_secret: false }
    }

    /// The inner writer, which has been given all that is not held back.
    pub fn get_mut(&mut self) -> &mut W {
        self.inner.as_mut().expect("only `finish` takes it")
    }

    /// Passes on what is held back, flushes, and returns the inner writer.
    pub fn finish(mut self) -> io::Result<W> {
        let ended = self.end();
        let inner = self.inner.take().ok_or(io::ErrorKind::BrokenPipe)?;
        ended.map(|()| inner)
    }

    fn end(&mut self) -> io::Result<()> {
        self.pass_on(self.buffer.len(), self.buffer.len(), true)?;
        self.flush()
    }

    /// Reads the buffer up to `seen`, and passes it on up to about `limit`.
    fn pass_on(&mut self, seen: usize, mut limit: usize, last: bool) -> io::Result<()> {
        let text = &self.buffer[..seen];
        let spans = self.redactor.find(None, text);
        let mut out = Vec::with_capacity(limit.saturating_sub(self.done));
        let mut latest = None;
        for span in spans.iter().take_while(|span| span.start < limit) {
            latest = Some(*span);
            if span.end <= self.done {
                continue;
            }
            if span.start > self.done || !self.in_secret {
                out.extend_from_slice(&text[self.done..span.start.max(self.done)]);
                push_marker(text, span, &mut out);
            }
            (self.done, self.in_secret) = (span.end, true);
        }
        // The line break after a piece of a key belongs to the key if another piece follows.
        if let Some(span) = latest.filter(|span| span.multiline && !last)
            && skip_space(text, span.end) == seen
        {
            limit = span.end;
        }
        if limit > self.done {
            out.extend_from_slice(&text[self.done..limit]);
            (self.done, self.in_secret) = (limit, false);
        }
        self.forget(latest);
        self.inner.as_mut().map_or(Ok(()), |inner| inner.write_all(&out))
    }

    /// Drops what is no longer needed to find `latest` again, or anything after it. Some text that
    /// has been passed on stays, since a label may stand before its secret's line.
    fn forget(&mut self, latest: Option<Span>) {
        let mut keep = self.done.saturating_sub(REACH);
        if let Some(span) = latest.filter(|span| span.end > keep) {
            // Of a long secret only the two ends matter. Cutting between letters splits no escape.
            let cut_near = |at: usize| {
                let plain =
                    |at: &usize| self.buffer[at - 6..at + 2].iter().all(u8::is_ascii_alphanumeric);
                (at..at + 256).find(plain).unwrap_or(at)
            };
            let head = span.anchor + LOOK_AHEAD / 4;
            if keep > head + REACH {
                let middle = cut_near(head)..cut_near(keep);
                self.done -= middle.len();
                self.buffer.drain(middle);
            }
            keep = keep.min(span.anchor.saturating_sub(REACH / 4));
        }
        self.buffer.drain(..keep);
        self.done -= keep;
    }
}

impl<W: Write> Write for Writer<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = &bytes[..bytes.len().min(LONG_LINE)];
        let start = self.buffer.len();
        self.buffer.extend_from_slice(bytes);
        if let Some(offset) = memchr::memrchr2(b'\n', b'\r', bytes) {
            self.pass_on(start + offset + 1, start + offset + 1, false)?;
        } else if self.buffer.len() - self.done > LONG_LINE {
            self.pass_on(self.buffer.len(), self.buffer.len() - LOOK_AHEAD, false)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.as_mut().map_or(Ok(()), Write::flush)
    }
}

impl<W: Write> Drop for Writer<W> {
    fn drop(&mut self) {
        if self.inner.is_some() {
            // As with `BufWriter`, only `finish` can report an error.
            let _ = self.end();
        }
    }
}

impl<W: Write> fmt::Debug for Writer<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer").finish_non_exhaustive()
    }
}
