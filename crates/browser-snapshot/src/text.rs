//! Printing page text so that it cannot pass for a ref or for a line of ours.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::Write;

/// `text` in quotes, on one line. Control characters are escaped as in JSON, and `@e7` is `@\\e7`.
pub fn quote(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push('"');
    for (at, c) in text.char_indices() {
        match c {
            '@' if starts_with_ref(&text[at..]) => quoted.push_str(r"@\\"),
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str(r"\n"),
            '\t' => quoted.push_str(r"\t"),
            _ if breaks_lines(c) => drop(write!(quoted, "\\u{:04x}", u32::from(c))),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

fn breaks_lines(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')
}

/// Without control characters other than line feed and tab, and with `@e7` as `@\e7`.
pub(crate) fn disarm(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        match c {
            '@' if starts_with_ref(&text[at..]) => safe.push_str("@\\"),
            '\n' | '\t' => safe.push(c),
            _ if breaks_lines(c) => safe.push(' '),
            _ => safe.push(c),
        }
    }
    safe
}

/// The start of `text`, at most `limit` characters and `…`. It ends between two words, so that no
/// half of a ref is left, nor of a credential that is still to be redacted.
pub fn excerpt(text: &str, limit: usize) -> Cow<'_, str> {
    let Some((end, _)) = text.char_indices().nth(limit) else { return text.into() };
    let head = text[..end].trim_end_matches(|c: char| c.is_ascii_graphic());
    format!("{head}…").into()
}

/// The refs in text that we printed.
pub fn refs_in(text: &str) -> impl Iterator<Item = u32> {
    let starts = text.match_indices('@').filter(|&(at, _)| starts_with_ref(&text[at..]));
    starts.filter_map(|(at, _)| {
        text[at + 2..].split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    })
}

/// A model's text with only the refs that exist, and no line that passes for a note of ours.
pub fn from_model(text: &str, exists: impl Fn(u32) -> bool) -> String {
    let mut pieces = text.split("@e");
    let mut safe = disarm(pieces.next().unwrap_or_default());
    for piece in pieces {
        let (number, rest) =
            piece.split_at(piece.find(|c: char| !c.is_ascii_digit()).unwrap_or(piece.len()));
        let is_ref = !number.is_empty() && !rest.starts_with(|c: char| c.is_ascii_alphabetic());
        if is_ref && !number.parse().is_ok_and(&exists) {
            safe.push_str("(no ref)");
        } else {
            safe.extend(["@e", number]);
        }
        safe.push_str(&disarm(rest));
    }
    let line = |line| {
        if str::trim_start(line).starts_with("--") { escape_start(line) } else { line.into() }
    };
    safe.lines().map(line).collect::<Vec<_>>().join("\n")
}

/// Leaves addresses such as `ann@e2open.example` alone.
pub(crate) fn starts_with_ref(text: &str) -> bool {
    let Some(number) = text.strip_prefix("@e") else { return false };
    let rest = number.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.len() < number.len() && !rest.starts_with(|c: char| c.is_ascii_alphabetic())
}

/// Puts a backslash before text that would start a line the way one of ours does.
pub(crate) fn escape_start(line: &str) -> Cow<'_, str> {
    let text = line.trim_start();
    let is_ours = ["- ", "--", "#", "|", "* ", "` "].iter().any(|start| text.starts_with(start));
    if is_ours { format!("\\{text}").into() } else { line.into() }
}

/// Whether `whole` holds every word of `part`. A number counts only as a whole: 15 does not hold 5.
pub(crate) fn covers(whole: &str, part: &str) -> bool {
    if whole == part {
        return true;
    }
    let known: HashSet<_> = words(whole).collect();
    // A search costs the length of `whole`, so only a few words get one.
    let mut unknown = words(part).filter(|word| !known.contains(word));
    let is_within = |word: &str| !word.contains(char::is_numeric) && whole.contains(word);
    unknown.by_ref().take(32).all(is_within) && unknown.next().is_none()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

pub(crate) fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
