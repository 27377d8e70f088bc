//! Values without quotes, whose end is not marked and which may be code.

use std::ops::Range;

use super::names::Kind;
use super::value::{Label, Syntax};
use crate::classify::{HEAD, has_digit, is_noise, is_number, is_wordy, looks_random, parts};
use crate::scan::Found;
use crate::text::{
    Quote, among, byte, colour, has, has_folded, is_word, line_break, run, skip_blanks,
};

impl Label<'_> {
    pub(super) fn read_bare(self, text: &[u8], at: usize, found: &mut Found) {
        let in_query = b"?&".contains(&byte(text, at.wrapping_sub(self.name.len() + 2)));
        let stops: &[&str] = match self.syntax {
            Syntax::Encoded => &["%26", "%22", "%20", "%0A"],
            Syntax::Assigned if in_query && self.kind != Kind::Password => &["#", "&"],
            _ => &[],
        };
        // Judged on its head alone, so that a refusal is cheap.
        let end = bare_end(text, at, HEAD, stops);
        if self.is_secret(&text[at..end]) && !self.is_code(text, at..end) {
            found.add(at..bare_end(text, at, usize::MAX, stops));
        }
    }

    /// Whether an unquoted value is an expression, a type or the start of a sentence.
    fn is_code(self, text: &[u8], Range { start, end }: Range<usize>) -> bool {
        let value = &text[start..end];
        // Minified code: `password=!1,`, and `token:0,height:0`.
        let first = run(value, 0, HEAD, |byte| is_word(byte) || b".!".contains(&byte));
        let member = run(value, first + 1, HEAD, |byte| is_word(byte) || byte == b'.');
        let is_listed = byte(value, first) == b',' && b":=(".contains(&byte(value, member));
        if is_listed && !looks_random(&value[..first]) || matches!(&value[..first], b"!0" | b"!1") {
            return true;
        }
        let shouted = !self.name.iter().any(u8::is_ascii_lowercase);
        if shouted && self.syntax == Syntax::Assigned && !value.ends_with(b"(") {
            return false;
        }
        let random = looks_random(value);
        let name_start = run(text, start, 2, |byte| b"&*!@:$-".contains(&byte));
        let name_end = run(text, name_start, HEAD, |byte| is_word(byte) || b".:".contains(&byte))
            .min(end)
            .max(name_start);
        let name = &text[name_start..name_end];

        let is_applied = ["(", "[", "<", "{", "!(", "![", "?.", "!.", "->", "||", "&&"]
            .iter()
            .any(|sign| has(text, name_end, sign));
        if is_applied || name_end < end {
            let generated = is_noise(value) && !name.contains(&b'.');
            return is_applied && !generated && !byte(name, 0).is_ascii_digit();
        }
        // `Ed25519PrivateKey`
        let is_key_type = name.ends_with(b"PrivateKey") || name.ends_with(b"PublicKey");
        if is_key_type || name.windows(2).any(|pair| pair == b"::") {
            return true;
        }
        if name.contains(&b'.') || name.contains(&b':') || name_start > start {
            let chosen = self.kind == Kind::Password && name.last().is_some_and(u8::is_ascii_digit);
            return !chosen && !is_noise(value) && (!random || !has_digit(name));
        }
        let next = skip_blanks(text, end);
        let in_expression = b",);".contains(&byte(text, end)) || b"{=|".contains(&byte(text, next));
        let ends_line = line_break(text, next).is_some() || matches!(byte(text, next), 0 | b'#');
        match self.syntax {
            _ if is_noise(name)
                || random && (has_digit(name) || name.len() >= 16 && !name.contains(&b'_')) =>
            {
                false
            }
            Syntax::Assigned => {
                !has_digit(name) && (b",)".contains(&byte(text, end)) || name.contains(&b'_'))
            }
            Syntax::Flag => !has_digit(name) && is_common_word(name),
            Syntax::Encoded => false,
            _ if has_digit(name) => {
                self.kind != Kind::Password && (in_expression || self.syntax == Syntax::Spaced)
                    || is_type(name)
            }
            Syntax::Line => {
                !ends_line || !name.iter().all(u8::is_ascii_lowercase) && is_wordy(name)
            }
            _ => true,
        }
    }
}

/// `u32`, `Base64String`.
fn is_type(name: &[u8]) -> bool {
    let digits_are_sizes = parts(name)
        .filter(|part| is_number(part))
        .all(|part| among(part, &["8", "16", "32", "64", "256"]));
    digits_are_sizes
        && (name.len() <= 3
            || name.starts_with(b"__")
            || !name.last().is_some_and(u8::is_ascii_digit))
}

#[rustfmt::skip]
fn is_common_word(word: &[u8]) -> bool {
    word.len() < 6 || byte(word, 0).is_ascii_uppercase() && is_wordy(word) || among(word, &[
        "option", "options", "argument", "parameter", "instead", "should", "cannot", "requires", "switch",
        "specifies", "together", "unless", "before", "without",
    ])
}

/// The end of an unquoted value, looking at `limit` bytes at most.
fn bare_end(text: &[u8], start: usize, limit: usize, stops: &[&str]) -> usize {
    let last = start.saturating_add(limit).min(text.len());
    let starts_pair = |at: usize| {
        let end = run(text, at, 40, |byte| is_word(byte) || b"-.".contains(&byte));
        end > at && byte(text, end) == b'=' && byte(text, end + 1) != b'=' || has(text, at, "amp;")
    };
    let (mut at, mut open) = (start, 0usize);
    while at < last {
        let next = byte(text, at + 1);
        match text[at] {
            // Letters with accents belong to a value; Chinese text and typographic marks do not.
            ..=b' ' | b'"' | b'`' | 0x7f..=0xc2 | 0xe0.. => break,
            0xc3.. if (0x80..0xc0).contains(&next) => at += 1,
            0xc3.. => break,
            b'\'' if !next.is_ascii_alphanumeric() => break,
            b'\\'
                if line_break(text, at).is_some()
                    || Quote::at(text, at).is_some()
                    || colour(text, at).is_some() =>
            {
                break;
            }
            b'\\' if matches!(next, b't' | b'u' | ..=b' ' | 0x7f..) || has(text, at, "\\\\u00") => {
                break;
            }
            b'\\' => at += 1,
            b'&' | b';' | b','
                if next <= b' ' || starts_pair(at + 1) || Quote::at(text, at).is_some() =>
            {
                break;
            }
            b'<' if next == b'/' || has(text, at, "<br") => break,
            b'%' | b'#' | b'&' if stops.iter().any(|stop| has_folded(text, at, stop)) => break,
            b'(' | b'[' | b'{' | b'<' => open += 1,
            b')' | b']' | b'}' | b'>'
                if open == 0
                    && (!next.is_ascii_graphic() || b")]}>([{<,;.:\"'`\\".contains(&next)) =>
            {
                break;
            }
            b')' | b']' | b'}' | b'>' => open = open.saturating_sub(1),
            _ => {}
        }
        at += 1;
    }
    let at = at.min(text.len());
    let closing =
        text[start.min(at)..at].iter().rev().take_while(|byte| b".,;:".contains(byte)).count();
    // An ellipsis shows that the value is a stand-in.
    (if closing < 3 { at - closing } else { at }).max(start)
}
