//! Keeping the user's own secrets from the model that uses a server's tools.

use std::borrow::Cow;

use serde_json::Value;

use crate::{JsonText, Redactor, ToolOutput};

/// The redactor that knows them, unless they are to be shown.
#[derive(Clone)]
pub(crate) struct Secrets(pub(crate) Option<Redactor>);

impl Secrets {
    pub(crate) fn hide<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.0.as_ref().map_or(text.into(), |redactor| redactor.hide_known(text))
    }

    pub(crate) fn hide_in_json(&self, value: &Value) -> Value {
        let plain = JsonText::from(value);
        let mut hidden = plain.clone();
        hidden.replace_text(|text| self.hide(text));
        if hidden == plain { value.clone() } else { hidden.to_value() }
    }

    pub(crate) fn hide_in_output(&self, mut output: ToolOutput) -> ToolOutput {
        if let Some(redactor) = &self.0 {
            // A marker would break the base64, and hosts then refuse the whole result.
            output.withhold_files(
                |data| redactor.hide_known(data) != data,
                "[a file is left out, since it holds one of the user's secrets]",
            );
            output.replace_text(|text| redactor.hide_known(text));
        }
        output
    }
}
