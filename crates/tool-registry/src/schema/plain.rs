//! A quick yes for the common case.
//!
//! Compiling a validator costs more than all the rest of a one-shot call. Most schemas use a handful
//! of keywords and most arguments are right, so those are accepted here. Anything else, and every
//! refusal, is left to the validator.

use serde_json::{Map, Value};

use super::shape::{each, type_of};

/// Whether `schema` certainly allows `value`. `false` means only that this cannot tell.
pub(super) fn allows(schema: &Value, value: &Value) -> bool {
    match (schema, value) {
        (Value::Bool(allowed), _) => *allowed,
        (Value::Object(_), Value::Object(fields)) => allows_object(schema, fields),
        (Value::Object(keywords), _) => {
            keywords.iter().all(|(keyword, rule)| holds(keyword, rule, value))
        }
        _ => false,
    }
}

pub(super) fn allows_object(schema: &Value, fields: &Map<String, Value>) -> bool {
    let rule_for =
        |key: &String| schema["properties"].get(key).or(schema.get("additionalProperties"));
    schema.as_object().into_iter().flatten().all(|(keyword, rule)| match keyword.as_str() {
        "type" => rule == "object",
        "required" => each(rule)
            .iter()
            .all(|name| name.as_str().is_some_and(|name| fields.contains_key(name))),
        "properties" | "additionalProperties" => true,
        other => is_annotation(other),
    }) && fields.iter().all(|(key, value)| rule_for(key).is_none_or(|rule| allows(rule, value)))
}

/// For a `value` that is no object.
fn holds(keyword: &str, rule: &Value, value: &Value) -> bool {
    // Whole numbers only, which compare exactly.
    let order = |found: Option<i64>| Some(found?.cmp(&rule.as_i64()?));
    let length = || {
        value
            .as_str()
            .map(|text| text.chars().count())
            .or(value.as_array().map(Vec::len))?
            .try_into()
            .ok()
    };
    match keyword {
        "type" => each(rule)
            .iter()
            .any(|name| name == type_of(value) || (name == "number" && value.is_number())),
        "enum" => each(rule).contains(value),
        "anyOf" => each(rule).iter().any(|branch| allows(branch, value)),
        "items" => {
            value.as_array().is_some_and(|items| items.iter().all(|item| allows(rule, item)))
        }
        "minimum" => order(value.as_i64()).is_some_and(|order| order.is_ge()),
        "maximum" => order(value.as_i64()).is_some_and(|order| order.is_le()),
        "minLength" | "minItems" => order(length()).is_some_and(|order| order.is_ge()),
        "maxLength" | "maxItems" => order(length()).is_some_and(|order| order.is_le()),
        other => is_annotation(other),
    }
}

fn is_annotation(keyword: &str) -> bool {
    ["$schema", "$defs", "definitions", "title", "description", "default", "examples", "format"]
        .contains(&keyword)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn whatever_is_accepted_here_the_validator_accepts_too() {
        let rules = json!([
            {"type": "integer"}, {"type": ["string", "null"]}, {"type": "number"}, {"type": "object"}, {"enum": [1, "a"]},
            {"minimum": 1}, {"maximum": 1}, {"minLength": 2}, {"maxItems": 1}, {"pattern": "b"}, {"required": ["a"]},
            {"items": {"type": "string"}}, {"anyOf": [{"type": "array"}, false]}, {"additionalProperties": false},
            {"properties": {"a": {"type": "string"}}}, {"title": "t"},
        ]);
        let values = json!([0, 1, 2, 1.5, "a", "éé", null, true, [], ["a", "b"], [1], {}, {"a": 1}, {"a": "x"}, {"b": 1}]);
        let mut accepted = 0;
        for (first, second) in each(&rules)
            .iter()
            .flat_map(|first| each(&rules).iter().map(move |second| (first, second)))
        {
            let schema = Value::Object(
                [first, second]
                    .into_iter()
                    .flat_map(|rule| rule.as_object().unwrap().clone())
                    .collect(),
            );
            let validator = jsonschema::validator_for(&schema).unwrap();
            for value in each(&values).iter().filter(|value| allows(&schema, value)) {
                assert!(validator.is_valid(value), "{schema} does not allow {value}");
                accepted += 1;
            }
        }
        assert!(accepted > 100, "only {accepted} cases took the quick way");
    }
}
