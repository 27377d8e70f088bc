//! Tokens that are more than a prefix and a body.

use std::ops::Range;

use super::{Body, stands_alone};
use crate::classify::{is_generated, is_placeholder, looks_random, parts};
use crate::text::{among, before, byte, has, run, run_back, starts_word, word_start};

type Span = Range<usize>;

fn segment(text: &[u8], at: usize, limit: usize) -> usize {
    run(text, at, limit, |byte| Body::UrlSafe.holds(byte))
}

/// A JWT or JWE. Encoded JSON without further parts is a cursor, and stays.
pub(super) fn jwt(text: &[u8], anchor: Span) -> Option<Span> {
    if !starts_word(text, anchor.start) {
        return None;
    }
    let in_longer_word = matches!(before(text, anchor.start), b'-' | b'_');
    let header = segment(text, anchor.start, if in_longer_word { 128 } else { 4096 });
    if header - anchor.start < 12 || byte(text, header) != b'.' {
        return None;
    }
    let second = segment(text, header + 1, 1024);
    let has_third = byte(text, second) == b'.' && segment(text, second + 1, 12) == second + 13;
    (has(text, header + 1, "eyJ") || has_third)
        .then(|| anchor.start..Body::Dotted.end(text, header))
}

pub(super) fn aws_key_id(text: &[u8], anchor: Span) -> Option<Span> {
    let end = run(text, anchor.end, 16, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    let range = anchor.start..end;
    let body = &text[anchor.end..end];
    let is_sample = body.ends_with(b"EXAMPLE") || is_placeholder(body);
    (body.len() == 16 && stands_alone(text, &range) && !is_sample).then_some(range)
}

pub(super) fn azure_client_secret(text: &[u8], anchor: Span) -> Option<Span> {
    let holds = |byte| Body::Dotted.holds(byte) || byte == b'~';
    let length = run(text, anchor.end, 34, holds) - anchor.end;
    (length >= 31).then(|| run_back(text, anchor.start, 3, holds)..anchor.end + length)
}

pub(super) fn telegram(text: &[u8], anchor: Span) -> Option<Span> {
    let start = word_start(text, anchor.start, 18, |byte| byte.is_ascii_digit());
    let length = segment(text, anchor.end, 40) - anchor.end;
    (anchor.start - start >= 6 && (30..40).contains(&length)).then_some(start..anchor.end + length)
}

/// The bot's number in base64, a time and a signature.
pub(super) fn discord(text: &[u8], anchor: Span) -> Option<Span> {
    if !starts_word(text, anchor.start) {
        return None;
    }
    let id = segment(text, anchor.start, 28);
    if id - anchor.start < 23 || byte(text, id) != b'.' || segment(text, id + 1, 7) != id + 7 {
        return None;
    }
    let end = segment(text, id + 8, 64);
    let plausible =
        byte(text, id + 7) == b'.' && end >= id + 35 && looks_random(&text[id + 8..end]);
    plausible.then_some(anchor.start..end)
}

pub(super) fn airtable(text: &[u8], anchor: Span) -> Option<Span> {
    let dot = anchor.end + 14;
    let plausible = byte(text, dot) == b'.'
        && run(text, dot + 1, 65, |byte| byte.is_ascii_hexdigit()) == dot + 65
        && segment(text, anchor.end, 14) == dot;
    plausible.then_some(anchor.start..dot + 65)
}

pub(super) fn terraform(text: &[u8], anchor: Span) -> Option<Span> {
    let start = run_back(text, anchor.start, 14, |byte| byte.is_ascii_alphanumeric());
    (segment(text, anchor.end, 40) == anchor.end + 40)
        .then(|| start..Body::UrlSafe.end(text, anchor.end))
}

/// 32 hexadecimal digits and the number of a data centre.
pub(super) fn mailchimp(text: &[u8], anchor: Span) -> Option<Span> {
    let end = run(text, anchor.end, 2, |byte| byte.is_ascii_digit());
    let range = run_back(text, anchor.start, 32, |byte| byte.is_ascii_hexdigit())..end;
    (end > anchor.end && anchor.start - range.start == 32 && stands_alone(text, &range))
        .then_some(range)
}

/// A prefix and exactly `LENGTH` hexadecimal digits.
pub(super) fn exact_hex<const LENGTH: usize>(text: &[u8], anchor: Span) -> Option<Span> {
    let range = anchor.start..run(text, anchor.end, LENGTH, |byte| byte.is_ascii_hexdigit());
    let body = &text[anchor.end..range.end];
    // `cache-key-<digest>` is a name.
    let joined = matches!(before(text, range.start), b'-' | b'_');
    (body.len() == LENGTH && stands_alone(text, &range) && !joined && !is_placeholder(body))
        .then_some(range)
}

pub(super) fn braintree(text: &[u8], anchor: Span) -> Option<Span> {
    let end = run(text, anchor.end, 49, |byte| byte.is_ascii_alphanumeric() || byte == b'$');
    (end == anchor.end + 49).then_some(anchor.start..end)
}

pub(super) fn resend(text: &[u8], anchor: Span) -> Option<Span> {
    let (gap, range) = (anchor.end + 8, anchor.start..anchor.end + 33);
    let plausible = byte(text, gap) == b'_'
        && segment(text, anchor.end, 34) == range.end
        && stands_alone(text, &range)
        && looks_random(&text[gap..range.end]);
    plausible.then_some(range)
}

/// An account's number and a short code.
pub(super) fn zapier(text: &[u8], anchor: Span) -> Option<Span> {
    let slash = run(text, anchor.end, 12, |byte| byte.is_ascii_digit());
    let end = segment(text, slash + 1, 16);
    (slash > anchor.end && byte(text, slash) == b'/' && end > slash + 4).then_some(anchor.end..end)
}

/// A prefix that says what follows, as many vendors' do: `key_…`, `acme_pat_…`, `acme_live_…`.
pub(super) fn self_described(text: &[u8], anchor: Span) -> Option<Span> {
    // One more word or number may come first: `key_live_…`, `live_4711_…`.
    let gap = run(text, anchor.end, 12, |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    let body = if byte(text, gap) == b'_' { gap + 1 } else { anchor.end };
    let drawn = &text[body..run(text, body, 64, |byte| byte.is_ascii_alphanumeric())];
    if drawn.len() < 20 || !is_generated(drawn) || is_placeholder(drawn) {
        return None;
    }
    let start =
        word_start(text, anchor.start, 32, |byte| byte.is_ascii_lowercase() || byte == b'_');
    // Publishable keys, checkout sessions, and the names of things in a store.
    let public =
        ["pk", "cs", "pub", "public", "publishable", "cache", "row", "object", "partition"];
    let is_public = parts(&text[start..body]).any(|part| among(part, &public));
    // Tests name their files and tables after a hash.
    let is_fixture = has(text, anchor.start, "test_") && !drawn.iter().any(u8::is_ascii_uppercase);
    let is_whole = starts_word(text, start)
        && byte(text, start) != b'_'
        && (start == anchor.start || before(text, anchor.start) == b'_');
    (is_whole && !is_public && !is_fixture).then(|| start..Body::UrlSafe.end(text, body))
}

/// Microsoft's keys carry a signature somewhere within: Azure DevOps, OpenAI, Storage and others.
pub(super) fn azure_signed(text: &[u8], anchor: Span) -> Option<Span> {
    let holds = |byte: u8| Body::Base64.holds(byte) && byte != b'=';
    let start = word_start(text, anchor.start, 80, holds);
    let end = run(text, run(text, anchor.end, 40, holds), 2, |byte| byte == b'=');
    // Each signature has its place, which a line of other base64 seldom hits.
    let places: &[usize] = if anchor.len() > 4 { &[52, 53] } else { &[33, 42, 44, 75, 76] };
    let is_in_place = places.contains(&(anchor.start - start))
        && (anchor.len() > 4 || (4..=8).contains(&(end - anchor.end)));
    (is_in_place && !holds(byte(text, end))).then_some(start..end)
}

/// The organisation's id, `!` and a signature.
pub(super) fn salesforce(text: &[u8], anchor: Span) -> Option<Span> {
    let mark = run(text, anchor.end, 15, |byte| byte.is_ascii_alphanumeric());
    let is_signed = mark >= anchor.end + 12
        && byte(text, mark) == b'!'
        && run(text, mark + 1, 40, |byte| Body::Dotted.holds(byte)) == mark + 41;
    is_signed.then(|| anchor.start..Body::Dotted.end(text, mark + 1))
}

/// A short id of the sender before the anchor, and a long body after it.
pub(super) fn firebase(text: &[u8], anchor: Span) -> Option<Span> {
    let start = word_start(text, anchor.start, 24, |byte| Body::UrlSafe.holds(byte));
    (segment(text, anchor.end, 100) == anchor.end + 100)
        .then(|| start..Body::UrlSafe.end(text, anchor.end))
}

/// Groups of capitals and digits.
pub(super) fn one_password(text: &[u8], anchor: Span) -> Option<Span> {
    let holds = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'-';
    let range = anchor.start..run(text, anchor.end, 38, holds);
    let is_grouped = byte(text, anchor.end + 6) == b'-' && (39..=40).contains(&range.len());
    (is_grouped && stands_alone(text, &range) && !is_placeholder(&text[anchor.end..range.end]))
        .then_some(range)
}

/// Its prefix is hexadecimal, so the rest must show that it is no hash.
pub(super) fn clickhouse(text: &[u8], anchor: Span) -> Option<Span> {
    let range = anchor.start..run(text, anchor.end, 38, |byte| byte.is_ascii_alphanumeric());
    let is_hash = text[range.clone()].iter().all(u8::is_ascii_hexdigit);
    (range.len() == 42 && !is_hash && stands_alone(text, &range)).then_some(range)
}

/// Twice 32 hexadecimal digits.
pub(super) fn zoho(text: &[u8], anchor: Span) -> Option<Span> {
    let is_half = |at| run(text, at, 33, |byte| byte.is_ascii_hexdigit()) == at + 32;
    let dot = anchor.end + 32;
    (is_half(anchor.end) && byte(text, dot) == b'.' && is_half(dot + 1))
        .then_some(anchor.start..dot + 33)
}
