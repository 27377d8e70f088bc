//! Private keys in PEM, OpenSSH, PGP and PuTTY form, whole or cut off.

use std::ops::Range;

use crate::classify::{HEAD, is_number, is_wordy, looks_random, parts};
use crate::replace::REACH;
use crate::scan::Found;
use crate::text::{byte, has, has_folded, is_blank, line_break, run, run_back, window, word_start};

/// The most that may stand before the key on a line, such as a log's time and level.
const MAX_LINE_PREFIX: usize = 120;
const FULL_LINE: usize = 40;

/// Wakes at `PRIVATE KEY`.
pub(crate) fn armoured(text: &[u8], at: usize, found: &mut Found) {
    let label = run_back(text, at, 32, |byte| {
        byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' '
    });
    let dashes = run(text, at, 20, |byte| byte.is_ascii_uppercase() || byte == b' ');
    if text[label..at].trim_ascii_start().starts_with(b"BEGIN") && has(text, dashes, "----") {
        body(text, run(text, dashes, 5, |byte| byte == b'-'), found);
    }
}

/// Wakes at PuTTY's `Private-Lines:`.
pub(crate) fn putty(text: &[u8], at: usize, found: &mut Found) {
    let count = at + "Private-Lines:".len();
    body(text, run(text, count, 6, |byte| byte.is_ascii_digit() || byte == b' '), found);
}

/// Wakes within base64 that holds a key: a whole key file, as Kubernetes keeps it, or a key's body.
pub(crate) fn encoded(text: &[u8], at: usize, found: &mut Found) {
    let start = word_start(text, at, REACH / 2, |byte| is_base64(byte) && byte != b'=');
    let end = base64_end(text, at);
    if end - start >= FULL_LINE {
        body(text, start, found);
    }
}

fn body(text: &[u8], mut at: usize, found: &mut Found) {
    let mut pending: Option<Range<usize>> = None;
    let mut previous_was_full = false;
    while let Some((line, adjoins)) = next_line(text, at, pending.is_none(), previous_was_full) {
        at = line.end;
        previous_was_full = line.len() >= FULL_LINE;
        match &mut pending {
            Some(range) if adjoins => range.end = line.end,
            _ => pending.replace(line).into_iter().for_each(|range| found.add_multiline(range)),
        }
    }
    pending.into_iter().for_each(|range| found.add_multiline(range));
}

/// The next piece of the key after `at`, and whether only white space comes before it.
fn next_line(
    text: &[u8],
    at: usize,
    first: bool,
    previous_was_full: bool,
) -> Option<(Range<usize>, bool)> {
    let mut start = skip_space(text, at);
    for _ in 0..if first { 4 } else { 0 } {
        if is_header(text, start) {
            start = skip_space(text, line_end(text, start, MAX_LINE_PREFIX));
        }
    }
    let line = start..base64_end(text, start);
    let head = window(text, start, line.len().min(HEAD));
    let is_full = head.len() >= FULL_LINE && !is_wordy(head);
    // The next line must not decide, since a writer has not seen it yet.
    let is_closing = match byte(text, run(text, line.end, MAX_LINE_PREFIX, is_blank)) {
        b'\n' | b'\r' => head.len() > 3 && !is_plain_word(head),
        _ => {
            let footer = skip_space(text, line.end);
            has(text, footer, "-----END")
                && !text[line.end..footer].iter().any(|byte| b"\r\n".contains(byte))
        }
    };
    let is_last = (first || previous_was_full)
        && (looks_random(head) || head.len() > 3 && head.ends_with(b"=") || is_closing && !first);
    let is_checksum = !first && head.len() == 5 && head[0] == b'=';
    // Or a second pass would take the `name=` before a marker for the key's last line.
    let is_label = has(text, line.end, crate::REDACTED);
    if !head.is_empty() && !is_label && (is_full || is_last || is_checksum) {
        return Some((line, true));
    }
    // In a comment, headers and an empty line have the comment's mark too.
    let ends = std::iter::successors(Some(at), |at| keyless_line_end(text, *at));
    let line = ends
        .take(if first { 5 } else { 1 })
        .find_map(|at| prefixed_line(text, at, previous_was_full));
    line.map(|line| (line, false))
}

/// The end of the line after `at`, if that has no words or is one of the armour's headers.
fn keyless_line_end(text: &[u8], at: usize) -> Option<usize> {
    let start = line_break(text, at)?;
    let end = line_end(text, start, MAX_LINE_PREFIX);
    let word = run(text, start, end - start, |byte| !byte.is_ascii_alphanumeric());
    (word == end || is_header(text, word)).then_some(end)
}

fn is_header(text: &[u8], at: usize) -> bool {
    ["Proc-Type:", "DEK-Info:", "Version:", "Comment:"]
        .iter()
        .any(|name| has_folded(text, at, name))
}

/// A line of the key behind something else: a quote, a diff's mark, a log's prefix.
fn prefixed_line(text: &[u8], at: usize, previous_was_full: bool) -> Option<Range<usize>> {
    // In source code a line ends as in `\n" +`.
    let tail = |at| run(text, at, 8, |byte| b"\"'+,. \\".contains(&byte));
    let mut start = line_break(text, at).or_else(|| line_break(text, tail(at)))?;
    start = line_break(text, tail(start)).unwrap_or(start);
    let end = line_end(text, start, MAX_LINE_PREFIX + 80);
    // A `+` that joins strings stands after the quote.
    let joiner = run_back(text, end, 4.min(end - start), |byte| b"+.& ".contains(&byte));
    let end = if joiner > start && b"\"'".contains(&text[joiner - 1]) { joiner } else { end };
    let end = run_back(text, end, 8.min(end - start), |byte| b"\"', ".contains(&byte));
    let line = run_back(text, end, end - start, is_base64)..end;
    let piece = &text[line.clone()];
    let plausible = piece.len() >= 60
        || previous_was_full && (piece.len().is_multiple_of(4) || piece.ends_with(b"="));
    (plausible && (looks_random(piece) || piece.ends_with(b"=")) && !is_base64(byte(text, end)))
        .then_some(line)
}

fn is_plain_word(text: &[u8]) -> bool {
    is_number(text) || parts(text).count() == 1 && is_wordy(text)
}

fn line_end(text: &[u8], at: usize, limit: usize) -> usize {
    let last = text.len().min(at + limit);
    (at..last).find(|at| matches!(text[*at], b'\n' | b'\r' | b'\\')).unwrap_or(last)
}

/// Skips what may part two pieces of a key.
pub(crate) fn skip_space(text: &[u8], mut at: usize) -> usize {
    for _ in 0..4 {
        at = run(text, at, MAX_LINE_PREFIX, is_blank);
        let encoded =
            ["%0A", "&#10;", "&#xA;", "<br>"].into_iter().find(|form| has_folded(text, at, form));
        at = line_break(text, at).unwrap_or(at + encoded.map_or(0, str::len));
    }
    at
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

fn base64_end(text: &[u8], mut at: usize) -> usize {
    loop {
        at = run(text, at, usize::MAX, is_base64);
        match ["\\/", "\\u002B", "\\u003d", "%2B", "%2F", "%3D"]
            .iter()
            .find(|form| has_folded(text, at, form))
        {
            Some(form) => at += form.len(),
            None => return at,
        }
    }
}
