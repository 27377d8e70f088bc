use std::borrow::Cow;
use std::fmt;
use std::io::Write;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use regex::bytes::Regex;
use serde_json::Value;

use crate::context::{self, Field};
use crate::known::{Entry, Known, percent_decode};
use crate::replace::{replace, settle};
use crate::scan::{Span, scan};
use crate::{Writer, json};

/// Replaces credentials with `[REDACTED]`.
///
/// Clones share their known secrets and patterns, so a token that is obtained at run time is
/// hidden everywhere from then on.
#[derive(Clone, Default)]
pub struct Redactor {
    added: Arc<RwLock<Added>>,
    /// On whose behalf secrets are added, if not for good.
    owner: Option<Arc<str>>,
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
        self.added_mut().known.add(value, Entry::new("", true, self.owner.as_deref()));
    }

    /// Like [`add_secret`](Self::add_secret), with the name for [`hide_known`](Self::hide_known).
    ///
    /// A value that may be an ordinary word, such as `postgres`, is hidden only after a label.
    pub fn add_named_secret(&self, name: &str, value: &str) {
        self.added_mut().known.add(value, Entry::new(name, false, self.owner.as_deref()));
    }

    /// Adds the secrets that `other` knows now.
    pub fn add_secrets_of(&self, other: &Self) {
        let secrets = other.added().known.secrets.clone();
        self.added_mut().known.add_all(secrets);
    }

    /// A clone for secrets that pass, such as the tokens of one sign-in. Of those that are added
    /// through it, the latest 16 stay known, until [`forget_owner`](Self::forget_owner) is called.
    #[must_use]
    pub fn owned_by(&self, owner: &str) -> Self {
        Self { added: self.added.clone(), owner: Some(owner.into()) }
    }

    /// Forgets the secrets that only [`owner`](Self::owned_by) has added.
    pub fn forget_owner(&self, owner: &str) {
        self.added_mut().known.forget_owner(owner);
    }

    /// Forgets `value`, whoever has added it.
    pub fn forget_secret(&self, value: &str) {
        self.added_mut().known.forget(value);
    }

    /// Hides the secrets in a setting (a variable, header, URL or argument), if it holds any.
    ///
    /// `DEBUG=true` and a path hold none. In a URL, only the password or key is one.
    pub fn add_setting(&self, name: &str, value: &str) {
        if value.len() < 4 {
            return;
        }
        let mut found = scan(value.as_bytes());
        context::field(name, value.as_bytes(), Field::Setting, &mut found);
        for secret in found.spans.iter().filter_map(|span| value.get(span.start..span.end)) {
            self.add_named_secret(name, secret);
            if let Some(decoded) = percent_decode(secret) {
                self.add_named_secret(name, &decoded);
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
        self.redact_field(None, text)
    }

    /// As [`redact`](Self::redact), for a table's cell under `heading`. Dates and versions stay.
    pub fn redact_cell<'a>(&self, heading: &str, text: &'a str) -> Cow<'a, str> {
        self.redact_field(Some((heading, Field::Cell)), text)
    }

    /// `text` with `[REDACTED:NAME]` for each known secret, and nothing else changed. This suits data,
    /// where a guess would do harm. A value of up to ten lower-case letters may be a word, and stays.
    pub fn hide_known<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.added().known.hide(text)
    }

    /// As [`redact`](Self::redact), for bytes that need not be UTF-8.
    pub fn redact_bytes<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        replace(text, &self.find(None, text))
    }

    /// Redacts `value` in place: its strings, its keys, and whatever a secret's name labels.
    pub fn redact_json(&self, value: &mut Value) {
        json::redact(self, value);
    }

    /// A writer that redacts whatever passes through it to `inner`.
    pub fn writer<W: Write>(&self, inner: W) -> Writer<W> {
        Writer::new(self.clone(), inner)
    }

    pub(crate) fn redact_field<'a>(
        &self,
        label: Option<(&str, Field)>,
        text: &'a str,
    ) -> Cow<'a, str> {
        match replace(text.as_bytes(), &self.find(label, text.as_bytes())) {
            Cow::Borrowed(_) => Cow::Borrowed(text),
            // Only a pattern over raw bytes can cut a character in two.
            Cow::Owned(bytes) => Cow::Owned(
                String::from_utf8(bytes)
                    .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
            ),
        }
    }

    /// The spans of the secrets in `text`, in order.
    pub(crate) fn find(&self, label: Option<(&str, Field)>, text: &[u8]) -> Vec<Span> {
        let added = self.added();
        settle(text, |text, is_whole| {
            let mut found = scan(text);
            if let Some((name, source)) = label.filter(|_| is_whole) {
                context::field(name, text, source, &mut found);
            }
            added.known.find(text, &mut found);
            for captures in added.patterns.iter().flat_map(|pattern| pattern.captures_iter(text)) {
                found.add(captures.name("secret").unwrap_or_else(|| captures.get_match()).range());
            }
            found.spans
        })
    }

    fn added(&self) -> RwLockReadGuard<'_, Added> {
        self.added.read().unwrap_or_else(PoisonError::into_inner)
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
