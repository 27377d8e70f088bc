//! Refusing wrong arguments before a tool sees them.

use jsonschema::error::ValidationErrorKind;
use jsonschema::{PatternOptions, ValidationError, Validator};
use serde_json::{Value, json};

use super::instance::{Document, Text};
use super::{Schema, plain};
use crate::{Arguments, ErrorKind, JsonSlice, JsonText, ToolError, closest_name};

const MAX_PROBLEMS: usize = 5;
/// Up to this size a tree of the value costs less than compiling a validator.
const LONGEST_PLAIN: usize = 64 << 10;

struct Problem {
    sentence: String,
    is_unknown_parameter: bool,
}

impl Problem {
    fn of(error: &ValidationError<'_>) -> Self {
        let is_about_keys =
            matches!(error.kind(), ValidationErrorKind::AdditionalProperties { .. });
        let is_unknown_parameter = is_about_keys && error.instance_path().as_str().is_empty();
        Self { sentence: describe(error), is_unknown_parameter }
    }
}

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
        let mut problems = self.problems(JsonText::from(json!(arguments)).as_slice());
        if problems.is_empty() {
            return Ok(unknown);
        }
        // Our own sentence about an unknown key has a suggestion, so it replaces the validator's.
        problems.retain(|problem| !problem.is_unknown_parameter || unknown.is_empty());
        let problems: Vec<_> = problems.into_iter().map(|problem| problem.sentence).collect();
        let message =
            format!("invalid arguments for '{tool}': {}", [problems, unknown].concat().join("; "));
        Err(ToolError::new(ErrorKind::Usage, message)
            .with_hint(format!("expected {}", self.signature(tool))))
    }

    /// How `value` departs from the schema, in up to five sentences. A schema that is itself invalid
    /// finds nothing.
    pub fn violations(&self, value: &Value) -> Vec<String> {
        self.violations_in(JsonText::from(value).as_slice())
    }

    /// What [`violations`](Self::violations) gives, for a value that is kept as text.
    pub fn violations_in(&self, value: JsonSlice<'_>) -> Vec<String> {
        if value.as_str().len() <= LONGEST_PLAIN && plain::allows(&self.root, &value.to_value()) {
            return Vec::new();
        }
        self.problems(value).into_iter().map(|problem| problem.sentence).collect()
    }

    fn problems(&self, value: JsonSlice<'_>) -> Vec<Problem> {
        let Some(validator) = self.validator.get_or_init(|| build(&self.root).ok()) else {
            return Vec::new();
        };
        let document = Document::new(value);
        if validator.is_valid(document.root()) {
            return Vec::new();
        }
        let errors = validator.iter_errors(document.root()).take(MAX_PROBLEMS);
        let problems = errors.map(|error| Problem::of(&error)).collect();
        if !document.is_spent() {
            return problems;
        }
        // The first error is found before any of the allowance is used.
        validator.validate(document.root()).err().iter().map(Problem::of).collect()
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

pub(super) fn build(schema: &Value) -> Result<Validator<Text>, ValidationError<'static>> {
    // The default engine backtracks, which a server's pattern could turn into a hang.
    let options = jsonschema::options_for::<Text>().should_validate_formats(false);
    options
        .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(100_000))
        .build(schema)
}

fn describe(error: &ValidationError<'_>) -> String {
    let path = error.instance_path().as_str().trim_start_matches('/').replace('/', ".");
    match error.kind() {
        ValidationErrorKind::Required { property } => {
            let separator = if path.is_empty() { "" } else { "." };
            format!("'{path}{separator}{}' is missing", property.as_str().unwrap_or_default())
        }
        ValidationErrorKind::AdditionalItems { limit } => {
            format!("'{path}' has more than {limit} items")
        }
        _ if path.is_empty() => error.masked_with("the value").to_string(),
        _ => error.masked_with(format!("'{path}'")).to_string(),
    }
}
