//! Text that was typed as a secret, and is hidden whether or not anything else is redacted.

use std::borrow::Cow;
use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use hermes_redact::REDACTED;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A shorter secret is hidden only as a whole word.
const SHORT: usize = 8;

/// The secrets typed in one session.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Secrets(Vec<String>);

impl Secrets {
    /// Hides `secret` from now on.
    pub fn add(&mut self, secret: &str) {
        let secret = secret.trim();
        if !secret.is_empty() && !self.0.iter().any(|known| known == secret) {
            self.0.push(secret.into());
            // The longest first, since one may hold another.
            self.0.sort_by_key(|known| std::cmp::Reverse(known.len()));
        }
    }

    /// Whether nothing has been added.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each secret, and whether it could be an ordinary word, which stays in running text.
    pub fn iter(&self) -> impl Iterator<Item = (&str, bool)> {
        let is_word = |text: &str| text.len() <= 10 && text.bytes().all(|c| c.is_ascii_lowercase());
        self.0.iter().map(move |secret| (secret.as_str(), is_word(secret)))
    }

    /// Running text without the secrets. An ordinary word goes only from an address within it.
    pub fn hide_in_text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.hide(text, false)
    }

    /// A field's content or an address, without the secrets.
    pub fn hide_in_field<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.hide(text, true)
    }

    /// A script's value without the secrets. It may have come from a field, so words go too, where
    /// they are all of a string.
    pub fn hide_in_json(&self, root: &mut Value) {
        let hide = |text: &str| match self.0.iter().any(|secret| secret == text.trim()) {
            true => REDACTED.to_owned(),
            false => self.hide_in_text(text).into(),
        };
        let mut pending = Vec::from_iter((!self.is_empty()).then_some(root));
        while let Some(value) = pending.pop() {
            if value.as_number().is_some_and(|number| self.0.contains(&number.to_string())) {
                *value = REDACTED.into();
            }
            match value {
                Value::String(text) => *text = hide(text),
                Value::Array(items) => pending.extend(items),
                Value::Object(fields) => {
                    let renamed = |(key, field): (String, Value)| {
                        (self.hide_in_text(&key).into_owned(), field)
                    };
                    *fields = std::mem::take(fields).into_iter().map(renamed).collect();
                    pending.extend(fields.values_mut());
                }
                _ => {}
            }
        }
    }

    fn hide<'a>(&self, text: &'a str, is_field: bool) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for (secret, is_word) in self.iter() {
            let counts = |before: &str, after: &str| {
                let token = before.rsplit(char::is_whitespace).next().unwrap_or_default();
                let is_whole = !before.ends_with(char::is_alphanumeric)
                    && !after.starts_with(char::is_alphanumeric);
                (is_whole || (secret.len() >= SHORT && !is_word))
                    && (is_field || !is_word || token.contains("://") || token.contains('?'))
            };
            for form in forms(secret) {
                if let Some(hidden) = replace(&text, &form, counts) {
                    text = hidden.into();
                }
            }
            if let Some(hidden) = replace_encoded(&text, secret).filter(|_| is_field || !is_word) {
                text = hidden.into();
            }
        }
        text
    }
}

/// As typed, as a page lays it out, in JSON, in HTML, in capitals, and in base64 at each offset.
fn forms(secret: &str) -> Vec<String> {
    let json = Value::from(secret).to_string();
    let html = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let mut forms = vec![
        secret.to_owned(),
        crate::text::single_spaced(secret),
        json[1..json.len() - 1].to_owned(),
        html.replace('"', "&quot;"),
        html,
    ];
    if secret.len() >= SHORT {
        forms.extend([secret.to_uppercase(), secret.to_lowercase()]);
        for offset in 0..3 {
            let shifted = [&[0, 0][..offset], secret.as_bytes()].concat();
            let whole_letters = (offset * 4).div_ceil(3)..shifted.len() * 4 / 3;
            forms.push(STANDARD_NO_PAD.encode(&shifted)[whole_letters].into());
        }
    }
    forms.dedup();
    forms
}

/// `None` if there is nothing to replace. `counts` is given the text on either side of a match.
fn replace(text: &str, form: &str, counts: impl Fn(&str, &str) -> bool) -> Option<String> {
    let (mut hidden, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(form) {
        if counts(&text[..at], &text[at + form.len()..]) {
            hidden.extend([&text[done..at], REDACTED]);
            done = at + form.len();
        }
    }
    (done > 0).then(|| hidden + &text[done..])
}

/// Hides each part of an address that holds `secret` once it is decoded, up to two times.
fn replace_encoded(text: &str, secret: &str) -> Option<String> {
    if !text.contains(['%', '+']) {
        return None;
    }
    let decode = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
    let wanted = secret.replace('+', " ");
    let holds = |part: &&str| {
        let once = decode(part);
        [decode(&once), once].iter().any(|decoded| {
            let decoded = decoded.replace('+', " ");
            let is_hidden_by_encoding = decoded != *part;
            let holds_word = || decoded.split(['=', ' ']).any(|word| word == wanted);
            is_hidden_by_encoding
                && if secret.len() < SHORT && wanted.chars().all(char::is_alphanumeric) {
                    holds_word()
                } else {
                    decoded.contains(&wanted)
                }
        })
    };
    // The smallest parts first. A secret may hold these separators itself, unencoded.
    let small = text.split(|c: char| c.is_whitespace() || "&=?#/\"".contains(c));
    let part = small.chain(text.split_whitespace()).find(holds)?;
    let hidden = text.replace(part, REDACTED);
    Some(replace_encoded(&hidden, secret).unwrap_or(hidden))
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}
