//! Refusing wrong arguments before a tool sees them.

use jsonschema::error::ValidationErrorKind;
use jsonschema::{PatternOptions, ValidationError, Validator};
use serde_json::Value;

use super::{Schema, plain};
use crate::{Arguments, ErrorKind, ToolError, closest_name};

const MAX_PROBLEMS: usize = 5;

impl Schema {
    /// Checks `arguments` for a call to `tool`. The error names each problem without repeating the
    /// value, which may be a secret, and its hint holds the signature.
    ///
    /// On success it gives a warning for each key that the schema allows but does not name.
    pub fn check(&self, tool: &str, arguments: &Arguments) -> Result<Vec<String>, ToolError> {
        let unknown = self.unknown_keys(arguments);
        if plain::allows_object(&self.root, arguments) {
            return Ok(unknown);
        }
        let value = Value::Object(arguments.clone());
        let errors = self.errors(&value);
        if errors.is_empty() {
            return Ok(unknown);
        }
        // Our own sentence about an unknown key has a suggestion, so it replaces the validator's.
        let is_told = |error: &&ValidationError<'_>| {
            let is_about_keys =
                matches!(error.kind(), ValidationErrorKind::AdditionalProperties { .. });
            is_about_keys && error.instance_path().as_str().is_empty() && !unknown.is_empty()
        };
        let problems: Vec<_> =
            errors.iter().filter(|error| !is_told(error)).map(describe).collect();
        let message =
            format!("invalid arguments for '{tool}': {}", [problems, unknown].concat().join("; "));
        Err(ToolError::new(ErrorKind::Usage, message)
            .with_hint(format!("expected {}", self.signature(tool))))
    }

    /// How `value` departs from the schema, in up to five sentences. A schema that is itself invalid
    /// finds nothing.
    pub fn violations(&self, value: &Value) -> Vec<String> {
        if plain::allows(&self.root, value) {
            return Vec::new();
        }
        self.errors(value).iter().map(describe).collect()
    }

    fn errors<'a>(&'a self, value: &'a Value) -> Vec<ValidationError<'a>> {
        match self.validator.get_or_init(|| compile(&self.root)) {
            Some(validator) if !validator.is_valid(value) => {
                validator.iter_errors(value).take(MAX_PROBLEMS).collect()
            }
            _ => Vec::new(),
        }
    }

    fn unknown_keys(&self, arguments: &Arguments) -> Vec<String> {
        let shape = self.shape();
        let names = shape.properties();
        if shape.is_map() || (names.is_empty() && self.root["additionalProperties"] != false) {
            return Vec::new();
        }
        let unused =
            || names.iter().map(|(name, _)| *name).filter(|name| !arguments.contains_key(*name));
        (arguments.keys().filter(|key| !shape.names(key)))
            .map(|key| match closest_name(key, unused()) {
                Some(closest) => format!("'{key}' is not a parameter (did you mean '{closest}'?)"),
                None => format!("'{key}' is not a parameter"),
            })
            .collect()
    }
}

fn compile(schema: &Value) -> Option<Validator> {
    // The default engine backtracks, which a server's pattern could turn into a hang.
    let options = jsonschema::options().should_validate_formats(false);
    options
        .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(100_000))
        .build(schema)
        .ok()
}

fn describe(error: &ValidationError<'_>) -> String {
    let place = error.instance_path().as_str().trim_start_matches('/').replace('/', ".");
    match error.kind() {
        ValidationErrorKind::Required { property } => {
            let separator = if place.is_empty() { "" } else { "." };
            format!("'{place}{separator}{}' is missing", property.as_str().unwrap_or_default())
        }
        _ if place.is_empty() => error.masked_with("the value").to_string(),
        _ => error.masked_with(format!("'{place}'")).to_string(),
    }
}
