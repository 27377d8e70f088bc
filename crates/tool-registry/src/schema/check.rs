//! Refusing wrong arguments before a tool sees them.

use jsonschema::error::ValidationErrorKind;
use jsonschema::{PatternOptions, ValidationError, Validator};
use serde_json::Value;

use super::Schema;
use crate::{Arguments, ErrorKind, ToolError, closest_name};

const MAX_PROBLEMS: usize = 5;

impl Schema {
    /// Checks `arguments` for a call to `tool`. The error names each problem without repeating the
    /// value, which may be a secret, and its hint holds the signature.
    ///
    /// On success it gives a warning for each key that the schema allows but does not name.
    pub fn check(&self, tool: &str, arguments: &Arguments) -> Result<Vec<String>, ToolError> {
        let unknown = self.unknown_keys(arguments);
        let mut problems = self.problems(&Value::Object(arguments.clone()));
        if problems.is_empty() {
            return Ok(unknown);
        }
        problems.retain(|problem| unknown.is_empty() || !problem.is_empty());
        problems.extend(unknown);
        problems
            .iter_mut()
            .filter(|problem| problem.is_empty())
            .for_each(|problem| *problem = "a key is not allowed".into());
        Err(ToolError::new(
            ErrorKind::Usage,
            format!("invalid arguments for '{tool}': {}", problems.join("; ")),
        )
        .with_hint(format!("expected {}", self.signature(tool))))
    }

    /// How `value` departs from the schema, in up to five sentences. A schema that is itself invalid
    /// finds nothing.
    pub fn violations(&self, value: &Value) -> Vec<String> {
        self.errors(value).iter().map(describe).collect()
    }

    /// Like `violations`, with an empty entry for keys that the root forbids: those are reported
    /// with a suggestion instead.
    fn problems(&self, value: &Value) -> Vec<String> {
        let forbids_key = |error: &ValidationError<'_>| {
            error.instance_path().as_str().is_empty()
                && matches!(error.kind(), ValidationErrorKind::AdditionalProperties { .. })
        };
        self.errors(value)
            .iter()
            .map(|error| if forbids_key(error) { String::new() } else { describe(error) })
            .collect()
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
