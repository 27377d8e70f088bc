//! Keeping `[REDACTED:NAME]` out of calls.
//!
//! A model that reads a file and writes it again would otherwise put the marker where the key was.

use serde_json::Value;

use crate::{Arguments, ErrorKind, ToolError};

const OPENING: &str = "[REDACTED:";

pub(crate) fn refuse(tool: &str, arguments: &Arguments) -> Result<(), ToolError> {
    for (parameter, value) in arguments {
        if let Some(marker) = find(value) {
            let message = format!(
                "'{tool}' was not called: '{parameter}' holds {marker}, which stands for a secret and would replace it"
            );
            return Err(ToolError::new(ErrorKind::Usage, message)
                .with_hint("change only the other parts, and leave the secret where it is"));
        }
    }
    Ok(())
}

fn find(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => find_in_text(text),
        Value::Array(items) => items.iter().find_map(find),
        Value::Object(fields) => {
            fields.iter().find_map(|(key, value)| find_in_text(key).or_else(|| find(value)))
        }
        _ => None,
    }
}

fn find_in_text(text: &str) -> Option<&str> {
    text.match_indices(OPENING).find_map(|(start, _)| {
        let rest = &text[start + OPENING.len()..];
        let length = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c))?;
        (length > 0 && rest[length..].starts_with(']'))
            .then(|| &text[start..=start + OPENING.len() + length])
    })
}
