use std::borrow::Cow;
use std::fmt;
use std::io::Write;
use std::sync::{Arc, PoisonError, RwLock, RwLockWriteGuard};

use regex::bytes::Regex;
use serde_json::Value;

use crate::context::{self, Field};
use crate::judge::is_number;
use crate::known::{Known, percent_decode};
use crate::scan::{Found, Span, scan};
use crate::text::{backslashes_before, before, byte, has, is_blank, run_back};
use crate::{REDACTED, Writer, json};

/// Replaces credentials with `[REDACTED]`.
///
/// Clones share their known secrets and patterns, so a token that is obtained at run time is
/// hidden everywhere from then on.
#[derive(Clone, Default)]
pub struct Redactor {
    added: Arc<RwLock<Added>>,
}

#[derive(Default)]
struct Added {
    known: Known,
    patterns: Vec<Regex>,
}

/// A pattern is not a valid regular expression.
#[derive(Clone, Debug, thiserror::Error)]
#[error("invalid redaction pattern: {0}")]
pub struct PatternError(String);

impl Redactor {
    /// A redactor with the built-in rules and no known secrets.
    pub fn new() -> Self {
        Self::default()
    }

    /// Hides `value` from now on, also when it is URL-encoded, JSON-escaped or in base64.
    ///
    /// A value under four bytes is ignored, and a short one is hidden only as a whole word.
    pub fn add_secret(&self, value: &str) {
        self.added_mut().known.add(value);
    }

    /// Hides the secrets in a setting (a variable, header, URL or argument), if it holds any.
    ///
    /// `DEBUG=true` and a path hold none. In a URL, only the password or key is one.
    pub fn add_setting(&self, name: &str, value: &str) {
        if value.len() < 4 {
            return;
        }
        let mut found = scan(value.as_bytes());
        context::field(name, value, Field::Setting, &mut found);
        for secret in found.spans.iter().filter_map(|span| value.get(span.start..span.end)) {
            self.add_secret(secret);
            if let Some(decoded) = percent_decode(secret) {
                self.add_secret(&decoded);
            }
        }
    }

    /// Adds a rule of your own: a regular expression that matches within one line.
    ///
    /// If it has a group named `secret`, only that is hidden: `PIN (?<secret>\d{4})`.
    pub fn add_pattern(&self, pattern: &str) -> Result<(), PatternError> {
        let regex = Regex::new(pattern).map_err(|error| {
            // The lines above the last one quote the pattern, which may spell out a secret.
            let message = error.to_string();
            PatternError(
                message.lines().last().unwrap_or_default().trim_start_matches("error: ").into(),
            )
        })?;
        self.added_mut().patterns.push(regex);
        Ok(())
    }

    /// `text` without its credentials; borrowed when it has none.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.redact_field("", text)
    }

    /// As [`redact`](Self::redact), for bytes that need not be UTF-8.
    pub fn redact_bytes<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        replace(text, &self.find(text, scan(text)))
    }

    /// Redacts `value` in place: its strings, its keys, and whatever a secret's name labels.
    pub fn redact_json(&self, value: &mut Value) {
        json::redact(self, value);
    }

    /// A writer that redacts whatever passes through it to `inner`.
    pub fn writer<W: Write>(&self, inner: W) -> Writer<W> {
        Writer::new(self.clone(), inner)
    }

    pub(crate) fn redact_field<'a>(&self, name: &str, text: &'a str) -> Cow<'a, str> {
        let mut found = scan(text.as_bytes());
        context::field(name, text, Field::Data, &mut found);
        match replace(text.as_bytes(), &self.find(text.as_bytes(), found)) {
            Cow::Borrowed(_) => Cow::Borrowed(text),
            // Only a pattern over raw bytes can cut a character in two.
            Cow::Owned(bytes) => Cow::Owned(
                String::from_utf8(bytes)
                    .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
            ),
        }
    }

    /// Adds what the known secrets and the patterns find to `found`, and puts it all in order.
    pub(crate) fn find(&self, text: &[u8], mut found: Found) -> Vec<Span> {
        let added = self.added.read().unwrap_or_else(PoisonError::into_inner);
        added.known.find(text, &mut found);
        for captures in added.patterns.iter().flat_map(|pattern| pattern.captures_iter(text)) {
            let hit = captures.name("secret").unwrap_or_else(|| captures.get_match());
            let in_marker =
                (0..REDACTED.len()).any(|back| has(text, hit.start().wrapping_sub(back), REDACTED));
            if !in_marker {
                found.add(hit.range());
            }
        }
        found.merged()
    }

    fn added_mut(&self) -> RwLockWriteGuard<'_, Added> {
        self.added.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Redactor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Redactor").finish_non_exhaustive()
    }
}

fn replace<'a>(text: &'a [u8], spans: &[Span]) -> Cow<'a, [u8]> {
    if spans.is_empty() {
        return Cow::Borrowed(text);
    }
    let (mut out, mut done) = (Vec::with_capacity(text.len()), 0);
    for span in spans {
        out.extend_from_slice(&text[done..span.start]);
        push_marker(text, span, &mut out);
        done = span.end;
    }
    out.extend_from_slice(&text[done..]);
    Cow::Owned(out)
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
