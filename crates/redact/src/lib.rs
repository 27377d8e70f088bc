//! Keep credentials out of logs, errors and model input.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use regex::Regex;
use serde_json::Value;

static PATTERNS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u:\b)(?:ghp_|sk-)[A-Za-z0-9_-]{8,}|(Bearer |token=|password=)[^\s&,;"']+"#)
        .expect("the pattern is valid")
});

/// Replaces credentials with `[REDACTED]`. Clones share their known secrets.
#[derive(Clone, Default)]
pub struct Redactor {
    known: Arc<RwLock<Vec<String>>>,
}

impl Redactor {
    /// A redactor with the built-in rules and no known secrets.
    pub fn new() -> Self {
        Self::default()
    }

    /// Hides `value` from now on, in this redactor and its clones.
    pub fn add_secret(&self, value: &str) {
        if value.len() >= 4 {
            self.known.write().unwrap_or_else(PoisonError::into_inner).push(value.to_owned());
        }
    }

    /// Hides the secret in a setting (a variable, header, URL or argument), if it holds one.
    pub fn add_setting(&self, name: &str, value: &str) {
        let name = name.to_ascii_lowercase();
        if ["key", "token", "secret", "pass", "auth"].iter().any(|word| name.contains(word)) {
            self.add_secret(value.strip_prefix("Bearer ").unwrap_or(value));
        }
    }

    /// `text` without its credentials; borrowed when it has none.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = PATTERNS.replace_all(text, "${1}[REDACTED]");
        for secret in self.known.read().unwrap_or_else(PoisonError::into_inner).iter() {
            if text.contains(secret) {
                text = Cow::Owned(text.replace(secret, "[REDACTED]"));
            }
        }
        text
    }

    /// Redacts every string of `value` in place.
    pub fn redact_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.redact(text).into_owned(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact_json(item)),
            Value::Object(fields) => fields.values_mut().for_each(|item| self.redact_json(item)),
            _ => {}
        }
    }
}

impl fmt::Debug for Redactor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Redactor").finish_non_exhaustive()
    }
}

/// Text that masks itself when printed.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Secret(String);

impl Secret {
    /// Wraps `value`.
    pub fn new(value: impl Into<String>) -> Self {
        Self(value.into())
    }

    /// The real text.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[REDACTED]")
    }
}
