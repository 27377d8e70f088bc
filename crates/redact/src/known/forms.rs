//! The ways in which programs print a value.

use std::collections::BTreeSet;
use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use super::{Edges, MIN_LENGTH};
use crate::classify::{is_wordy, looks_random};

pub(super) fn forms(secret: &str) -> BTreeSet<(String, Edges)> {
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
