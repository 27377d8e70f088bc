//! Turning page text into output: what is hidden in it, and how an element is described.

use std::borrow::Cow;
use std::fmt::Write;

use hermes_redact::{REDACTED, Redactor};
use percent_encoding::{CONTROLS, utf8_percent_encode};

use crate::text::{disarm, quote, single_spaced};
use crate::{Node, Secrets, marks};

/// What a password field shows. One bullet a character would give away the length.
const MASK: &str = "••••";

/// Says what to hide in page text. The default hides nothing.
#[derive(Debug, Clone, Copy, Default)]
pub struct Printer<'a> {
    redactor: Option<&'a Redactor>,
    secrets: Option<&'a Secrets>,
}

impl<'a> Printer<'a> {
    /// Also hides credentials, if a redactor is given.
    #[must_use]
    pub fn with_redactor(self, redactor: Option<&'a Redactor>) -> Self {
        Self { redactor, ..self }
    }

    /// Also hides what was typed as a secret.
    #[must_use]
    pub fn with_secrets(self, secrets: &'a Secrets) -> Self {
        Self { secrets: Some(secrets), ..self }
    }

    /// Running text.
    pub fn redact<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.hide_credentials(self.secrets.map_or(text.into(), |known| known.hide_in_text(text)))
    }

    /// An address, or anything else that a form's content may have gone into.
    pub fn redact_address<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.hide_credentials(self.secrets.map_or(text.into(), |known| known.hide_in_field(text)))
    }

    fn hide_credentials<'t>(&self, text: Cow<'t, str>) -> Cow<'t, str> {
        match self.redactor.map(|redactor| redactor.redact(&text)) {
            Some(Cow::Owned(redacted)) => redacted.into(),
            _ => text,
        }
    }

    /// A field's content, which its label may show to be a credential.
    pub fn redact_value(&self, label: &str, value: &str) -> String {
        self.redact_under(
            label,
            &self.secrets.map_or(value.into(), |known| known.hide_in_field(value)),
        )
    }

    /// The cells of a row, of which one may be the label of a credential in the next.
    pub(crate) fn redact_row(&self, cells: &mut [String]) {
        if cells.len() < 2 || cells.iter().any(|cell| cell.contains('|')) {
            return;
        }
        if let Cow::Owned(line) = self.redact(&format!("| {} |", cells.join(" | "))) {
            let parts = line.split('|').skip(1).map(|part| part.trim().into());
            cells
                .iter_mut()
                .zip(parts.chain(std::iter::repeat(String::new())))
                .for_each(|(cell, part)| *cell = part);
        }
    }

    /// A cell under its column's header.
    pub(crate) fn redact_cell(&self, header: &str, cell: &str) -> String {
        self.redactor.map_or(cell.into(), |all| all.redact_cell(&as_name(header), cell)).into()
    }

    fn redact_under(&self, label: &str, value: &str) -> String {
        let Some(redactor) = self.redactor else { return value.into() };
        let mut field = serde_json::json!({"name": as_name(label), "value": value});
        redactor.redact_json(&mut field);
        field["value"].as_str().unwrap_or_default().into()
    }

    /// Text with [`marks`], as it is printed and as it is searched.
    pub(crate) fn styled(&self, text: &str) -> (String, String) {
        let printed = marks::printed(text);
        match self.redact(&printed) {
            Cow::Borrowed(same) => (same.into(), marks::plain(text).into()),
            Cow::Owned(redacted) => {
                let plain = redacted.replace(REDACTED, " ").replace('`', "");
                (redacted, plain)
            }
        }
    }

    /// `role "name" @e4 [state] = "value"`, and the page's own words in that.
    pub(crate) fn describe(&self, node: &Node, name: &str) -> (String, String) {
        let mut line = node.role.clone();
        let (name, mut plain) = self.styled(&single_spaced(&name.replace(marks::CODE, "")));
        if !name.is_empty() {
            line.extend([" ", &quote(&name)]);
        }
        if let Some(reference) = node.reference {
            let _ = write!(line, " @e{reference}");
        }
        if !node.states.is_empty() {
            let _ = write!(line, " [{}]", self.states(node).join(", "));
        }
        match node.value.as_deref() {
            None | Some("") => {}
            Some(value) if value.chars().all(|c| c == '•') => line.extend([" = ", MASK]),
            Some(value) => {
                let value = self.redact_value(&name, value);
                line.extend([" = ", &quote(&value)]);
                plain.extend([" ", &value.replace(REDACTED, " ")]);
            }
        }
        (line, plain)
    }

    /// An icon's hint comes from the page, so it is dropped unless it is a harmless word.
    pub(crate) fn states<'n>(&self, node: &'n Node) -> Vec<Cow<'n, str>> {
        let printed = |state: &'n String| match state.split_once('=') {
            Some(("url", address)) => {
                // These would end our brackets, or pass for a ref.
                let escaped = utf8_percent_encode(
                    address,
                    const { &CONTROLS.add(b' ').add(b'(').add(b')').add(b']') },
                );
                Some(format!("url={}", disarm(&self.redact_address(&escaped.to_string()))).into())
            }
            Some(("icon", hint)) if self.redact(hint) != hint => None,
            _ => state
                .chars()
                .all(|c| c.is_alphanumeric() || "-_=, ".contains(c))
                .then(|| state.into()),
        };
        node.states.iter().filter_map(printed).collect()
    }
}

fn as_name(label: &str) -> String {
    label.trim_matches(|c: char| !c.is_alphanumeric()).replace(' ', "_")
}
