//! Turning page text into output: what is hidden in it, and how an element is described.

use std::borrow::Cow;
use std::fmt::Write;

use hermes_redact::{REDACTED, Redactor};

use crate::text::{quote, single_spaced};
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
    fn redact_value(&self, label: &str, value: &str) -> String {
        let value = self.secrets.map_or(value.into(), |known| known.hide_in_field(value));
        let Some(redactor) = self.redactor else { return value.into() };
        let label = label.trim_matches(|c: char| !c.is_alphanumeric()).replace(' ', "_");
        let mut field = serde_json::json!({"name": label, "value": value});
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
    pub(crate) fn states<'n>(&self, node: &'n Node) -> Vec<&'n str> {
        let is_safe = |state: &&str| {
            state.chars().all(|c| c.is_alphanumeric() || "-_= ".contains(c))
                && state.strip_prefix("icon=").is_none_or(|hint| self.redact(hint) == hint)
        };
        node.states.iter().map(String::as_str).filter(is_safe).collect()
    }
}
