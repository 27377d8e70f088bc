//! A credential on a line of its own, below the words that announce it: "Your new token".

use crate::classify::{HEAD, is_generated, is_placeholder, is_public_address, is_reference};
use crate::scan::Found;
use crate::text::{
    among, before, byte, has, has_folded, is_word, line_break, run, run_back, window,
};

/// How far below its caption a credential may stand, in bytes and in lines that say something.
const REACH: usize = 400;
const LINES: usize = 3;
const MIN_LENGTH: usize = 20;

#[rustfmt::skip]
const ANNOUNCING: &[&str] = &[
    "your", "new", "following", "copy", "generated", "created", "temporary", "personal", "access",
    "api", "secret", "client", "auth", "recovery",
];

/// Wakes at a word of prose that ends at `end`.
pub(super) fn read(text: &[u8], at: usize, end: usize, found: &mut Found) {
    if before(text, at) != b' ' || !is_announced(text, at, end) {
        return;
    }
    let last = text.len().min(end + REACH);
    let (mut at, mut lines, mut has_words) = (end, 0, false);
    while at < last && lines < LINES {
        // In markup, each element may be a line.
        let after_tag = (text[at] == b'>').then_some(at + 1);
        let Some(next) = line_break(text, at).or(after_tag) else {
            let in_tag = text[at] == b'<';
            has_words |= text[at].is_ascii_alphabetic();
            at =
                if in_tag { run(text, at, HEAD, |byte| !b">\n\r".contains(&byte)) } else { at + 1 };
            continue;
        };
        lines += usize::from(std::mem::take(&mut has_words));
        let start = run(text, next, 64, |byte| b" \t`*>|".contains(&byte));
        let stop = run(text, start, REACH, |byte| is_word(byte) || b"-+/=.~".contains(&byte));
        if is_credential(window(text, start, HEAD.min(stop - start))) && ends_line(text, stop) {
            return found.add(start..stop);
        }
        at = next;
    }
}

/// Whether the word at `at..end` names a credential, and one of the two before it presents that.
fn is_announced(text: &[u8], at: usize, end: usize) -> bool {
    if !among(&text[at..end], &["token", "key", "password", "secret"]) {
        return false;
    }
    let word_before = |at: usize| {
        let start = run_back(text, at - 1, 16, |byte| byte.is_ascii_alphabetic());
        (start, &text[start + usize::from(before(text, start) == b'\\' && start < at - 1)..at - 1])
    };
    let (start, nearest) = word_before(at);
    let is_far = || before(text, start) == b' ' && among(word_before(start).1, &["your", "new"]);
    (among(nearest, ANNOUNCING) || is_far()) && !super::names::is_public(nearest)
}

fn is_credential(word: &[u8]) -> bool {
    // A line of an env file has a name of its own.
    let is_entry = word.windows(2).any(|pair| pair[0] == b'=' && pair[1] != b'=');
    word.len() >= MIN_LENGTH
        && is_generated(word)
        && !(is_entry || is_placeholder(word) || is_reference(word) || is_public_address(word))
}

/// Whether nothing but markup or a button for copying follows on the line.
fn ends_line(text: &[u8], at: usize) -> bool {
    let at = run(text, at, 16, |byte| b" \t`*|".contains(&byte));
    at == text.len()
        || line_break(text, at).is_some()
        || byte(text, at) == b'"'
        || has(text, at, "</")
        || has_folded(text, at, "copy")
}
