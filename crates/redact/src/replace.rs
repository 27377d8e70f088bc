//! Puts markers in the place of secrets, and looks again at what that leaves.

use std::borrow::Cow;
use std::ops::Range;

use crate::REDACTED;
use crate::classify::is_number;
use crate::scan::{Span, merge};
use crate::text::{backslashes_before, before, byte, has, is_blank, run, run_back, word_start};

/// How far from a secret's own lines a rule may be swayed by it, or look for its label.
pub(crate) const REACH: usize = 1 << 10;
/// The most times that a stretch of text is read again. It keeps the time linear.
const ROUNDS: usize = 8;

pub(crate) fn replace<'a>(text: &'a [u8], spans: &[Span]) -> Cow<'a, [u8]> {
    if spans.is_empty() {
        return Cow::Borrowed(text);
    }
    Cow::Owned(Redacted::new(text, 0..text.len(), spans).bytes)
}

/// In the place of a JSON number, the marker needs quotes.
pub(crate) fn push_marker(text: &[u8], span: &Span, out: &mut Vec<u8>) {
    let colon = run_back(text, span.start, 8, is_blank);
    let is_json_number = text[..colon].ends_with(b"\":")
        && matches!(before(text, colon - 2), b'0'..=b'z')
        && b",} \r\n\\\0".contains(&byte(text, span.end))
        && is_number(&text[span.start..span.end]);
    let quote = if is_json_number {
        &text[colon - 2 - backslashes_before(text, colon - 2)..colon - 1]
    } else {
        b""
    };
    out.extend([quote, REDACTED.as_bytes(), quote].into_iter().flatten());
}

/// The secrets of `text`, in order, with those that `find` sees only once others are hidden.
///
/// A marker ends a word where a token did not, so it can lay bare a label or a second token. Reading
/// the lines around it again is what makes redacting twice change nothing. `find` is also told
/// whether it has the whole text.
pub(crate) fn settle(text: &[u8], find: impl Fn(&[u8], bool) -> Vec<Span>) -> Vec<Span> {
    let find = |text: &[u8], is_whole: bool| around_markers(text, find(text, is_whole));
    let mut spans = find(text, true);
    let mut unsettled = lines_around(text, &spans);
    for round in 0..ROUNDS {
        let mut fresh = Vec::new();
        for lines in unsettled {
            let first = spans.partition_point(|span| span.end <= lines.start);
            let within = &spans[first..spans.partition_point(|span| span.start < lines.end)];
            let is_whole = lines.len() == text.len();
            let redacted = Redacted::new(text, lines, within);
            fresh.extend(find(&redacted.bytes, is_whole).iter().map(|span| redacted.trace(span)));
        }
        if fresh.is_empty() {
            break;
        }
        if round >= ROUNDS / 2 {
            take_whole_words(text, &mut fresh);
        }
        unsettled = lines_around(text, &fresh);
        spans.append(&mut fresh);
        merge(&mut spans);
    }
    spans
}

/// Ends a chain of tokens in which each hides the next, and which would need a round for each.
fn take_whole_words(text: &[u8], spans: &mut Vec<Span>) {
    let in_word = |byte: u8| byte.is_ascii_graphic() && !b"\"'\\".contains(&byte);
    let mut done = 0;
    spans.retain_mut(|span| {
        if span.end <= done {
            return false;
        }
        span.start = word_start(text, span.start, usize::MAX, in_word);
        span.end = run(text, span.end, usize::MAX, in_word);
        span.anchor = span.anchor.min(span.start);
        done = span.end;
        true
    });
}

/// Merges `spans`, so that each takes the whole of a marker or none of it, and more than a marker.
fn around_markers(text: &[u8], mut spans: Vec<Span>) -> Vec<Span> {
    let marker_over = |at: usize| {
        (at.saturating_sub(REDACTED.len() - 1)..at).find(|start| has(text, *start, REDACTED))
    };
    spans.retain_mut(|span| {
        span.start = marker_over(span.start).unwrap_or(span.start);
        span.end = marker_over(span.end).map_or(span.end, |start| start + REDACTED.len());
        span.anchor = span.anchor.min(span.start);
        &text[span.start..span.end] != REDACTED.as_bytes()
    });
    merge(&mut spans);
    spans
}

/// The stretches of whole lines that are within reach of `spans`.
fn lines_around(text: &[u8], spans: &[Span]) -> Vec<Range<usize>> {
    let mut stretches: Vec<Range<usize>> = Vec::new();
    for span in spans {
        let covered = stretches.last().map_or(0, |last| last.end);
        let (from, to) = (span.anchor.saturating_sub(REACH), text.len().min(span.end + REACH));
        if to <= covered {
            continue;
        }
        let end = memchr::memchr(b'\n', &text[to..]).map_or(text.len(), |offset| to + offset + 1);
        let gap = memchr::memrchr(b'\n', &text[covered..from.max(covered)]);
        match (gap, stretches.last_mut()) {
            (Some(offset), _) => stretches.push(covered + offset + 1..end),
            (None, Some(last)) => last.end = end,
            (None, None) => stretches.push(0..end),
        }
    }
    stretches
}

/// A stretch of text with markers in it.
struct Redacted<'a> {
    bytes: Vec<u8>,
    /// Where it starts in the original.
    start: usize,
    spans: &'a [Span],
    /// Where the marker of each span stands in `bytes`.
    markers: Vec<Range<usize>>,
}

impl<'a> Redacted<'a> {
    fn new(text: &[u8], range: Range<usize>, spans: &'a [Span]) -> Self {
        let (mut bytes, mut markers) =
            (Vec::with_capacity(range.len() + spans.len() * REDACTED.len()), Vec::new());
        let mut done = range.start;
        for span in spans {
            bytes.extend_from_slice(&text[done..span.start.max(done)]);
            let start = bytes.len();
            push_marker(text, span, &mut bytes);
            markers.push(start..bytes.len());
            done = span.end;
        }
        bytes.extend_from_slice(&text[done..range.end.max(done)]);
        Self { bytes, start: range.start, spans, markers }
    }

    /// Where a span of `bytes` lies in the original.
    fn trace(&self, span: &Span) -> Span {
        Span {
            start: self.origin(span.start).start,
            end: self.origin(span.end - 1).end,
            anchor: self.origin(span.anchor).start,
            ..*span
        }
    }

    /// What the byte at `at` stands for: itself, or a whole secret.
    fn origin(&self, at: usize) -> Range<usize> {
        let offset = match self.markers.partition_point(|marker| marker.start <= at).checked_sub(1)
        {
            Some(last) if at < self.markers[last].end => {
                return self.spans[last].start..self.spans[last].end;
            }
            Some(last) => self.spans[last].end + (at - self.markers[last].end),
            None => self.start + at,
        };
        offset..offset + 1
    }
}
