//! Secrets that are known by their value, in each form in which programs print them.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use memchr::memmem;

use crate::REDACTED;
use crate::judge::{is_wordy, looks_random};
use crate::scan::Found;
use crate::text::{backslashes_before, before, byte, run, starts_word};

/// Anything shorter would hide ordinary text.
const MIN_LENGTH: usize = 4;
/// Below this size, searching for each form in turn is quicker than building an automaton.
const LONG_TEXT: usize = 32 << 10;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Edges {
    Any,
    /// A short or wordlike secret counts only as a whole word.
    Word,
    /// The letters on either side may hold a few of the secret's bits too.
    Base64 {
        left: bool,
        right: bool,
    },
}

#[derive(Default)]
pub(crate) struct Known {
    secrets: BTreeSet<String>,
    /// Made on first use, since most commands never redact anything.
    forms: OnceLock<Vec<(String, Edges)>>,
    automaton: OnceLock<Option<AhoCorasick>>,
}

impl Known {
    pub(crate) fn add(&mut self, secret: &str) {
        let secret = secret.trim();
        if secret.len() >= MIN_LENGTH
            && !REDACTED.contains(secret)
            && self.secrets.insert(secret.to_owned())
        {
            self.forms.take();
            self.automaton.take();
        }
    }

    pub(crate) fn find(&self, text: &[u8], found: &mut Found) {
        if self.secrets.is_empty() {
            return;
        }
        let forms = self
            .forms
            .get_or_init(|| self.secrets.iter().flat_map(|secret| forms(secret)).collect());
        let build = || AhoCorasick::new(forms.iter().map(|(form, _)| form)).ok();
        let automaton = if text.len() < LONG_TEXT {
            self.automaton.get()
        } else {
            Some(self.automaton.get_or_init(build))
        };
        if let Some(Some(automaton)) = automaton {
            for hit in automaton.find_overlapping_iter(text) {
                add(text, hit.start(), &forms[hit.pattern().as_usize()], found);
            }
            return;
        }
        for form in forms {
            let mut from = 0;
            while let Some(offset) = memmem::find(&text[from..], form.0.as_bytes()) {
                add(text, from + offset, form, found);
                from += offset + 1;
            }
        }
    }
}

fn add(text: &[u8], mut start: usize, (form, edges): &(String, Edges), found: &mut Found) {
    let mut end = start + form.len();
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(&byte);
    match *edges {
        Edges::Word if !starts_word(text, start) || byte(text, end).is_ascii_alphanumeric() => {
            return;
        }
        Edges::Base64 { left, right } => {
            start -= usize::from(left && is_base64(before(text, start)));
            end += usize::from(right && is_base64(byte(text, end)));
            end = run(text, end, 2, |byte| byte == b'=');
        }
        _ => {}
    }
    // Taking the `n` of `\n` alone would leave a broken escape.
    let splits_escape =
        b"nrtbfu\"\\/".contains(&text[start]) && backslashes_before(text, start) % 2 == 1;
    found.add(start - usize::from(splits_escape)..end);
}

fn forms(secret: &str) -> BTreeSet<(String, Edges)> {
    let json = escape_json(secret);
    let percent = percent_encode(secret, b"-._~", false);
    let mut texts = vec![
        escape_json(&json),
        json.replace('/', "\\/"),
        escape_unicode(&json, |letter| !letter.is_ascii()),
        escape_unicode(&json, |letter| "<>&".contains(letter)),
        json,
        percent.replace("%20", "+"),
        percent.replace('%', "%25"),
        percent,
        percent_encode(secret, b"-._~", true),
        percent_encode(secret, b"-._~/", false),
        percent_encode(secret, b"-._~!*'()", false),
        percent_encode(secret, b"-._*", false).replace("%20", "+"),
        secret
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;")
            .replace('"', "&quot;"),
    ];
    // A writer passes each line on as it comes, so each must be known alone.
    texts.retain(|text| !text.contains('\n'));
    let lines = secret
        .lines()
        .map(str::trim)
        .filter(|line| line.len() >= MIN_LENGTH && !line.starts_with("-----"));
    texts.extend(lines.map(str::to_owned));
    let bytes = secret.as_bytes();
    let wordlike = bytes.len() < 8 || bytes.len() < 12 && is_wordy(bytes) && !looks_random(bytes);
    let edges = if wordlike { Edges::Word } else { Edges::Any };
    let mut forms: BTreeSet<_> = texts.into_iter().map(|text| (text, edges)).collect();

    // Base64 spells the same bytes in three ways, by where they start in a group of three.
    for offset in 0..if bytes.len() >= 8 { 3 } else { 0 } {
        let shifted = [&[0, 0][..offset], bytes].concat();
        let whole_letters = (offset * 4).div_ceil(3)..shifted.len() * 4 / 3;
        let edges = Edges::Base64 { left: offset > 0, right: shifted.len() % 3 > 0 };
        for engine in [&STANDARD_NO_PAD, &URL_SAFE_NO_PAD] {
            forms.insert((engine.encode(&shifted)[whole_letters.clone()].to_owned(), edges));
        }
    }
    forms
}

fn escape_json(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

fn escape_unicode(text: &str, escaped: impl Fn(char) -> bool) -> String {
    let mut out = String::new();
    for letter in text.chars() {
        if escaped(letter) {
            for unit in letter.encode_utf16(&mut [0; 2]) {
                let _ = write!(out, "\\u{unit:04x}");
            }
        } else {
            out.push(letter);
        }
    }
    out
}

fn percent_encode(text: &str, kept: &[u8], lower_case: bool) -> String {
    let mut out = String::with_capacity(text.len());
    for byte in text.bytes() {
        let _ = match byte {
            _ if byte.is_ascii_alphanumeric() || kept.contains(&byte) => {
                out.write_char(byte.into())
            }
            _ if lower_case => write!(out, "%{byte:02x}"),
            _ => write!(out, "%{byte:02X}"),
        };
    }
    out
}

/// `text` with its `%XX` escapes decoded, if it has any and the result is text.
pub(crate) fn percent_decode(text: &str) -> Option<String> {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        bytes.push(u8::from_str_radix(piece.get(..2)?, 16).ok()?);
        bytes.extend_from_slice(&piece.as_bytes()[2..]);
    }
    String::from_utf8(bytes).ok().filter(|decoded| decoded != text)
}
