//! Turning text into the type that a schema asks for.

use serde_json::{Map, Value};

use super::dialect::anthropic_stand_in;
use super::shape::{Shape, type_of};
use super::{Schema, gemini};
use crate::Arguments;

/// A schema can describe endlessly nested arrays, into which a lone value would be wrapped forever.
const MAX_DEPTH: usize = 32;

impl Schema {
    /// The value that `text`, typed on a command line for the parameter `key`, stands for.
    ///
    /// Where the schema allows text too, or says nothing, `text` becomes a number only if it prints
    /// back the same. Text that fits no allowed type stays text, for the check to refuse.
    pub fn parse_argument(&self, key: &str, text: &str) -> Value {
        let shape = self.shape().property(key);
        let types = shape.types();
        if !types.is_empty() && !types.contains(&"string") {
            return coerce(&shape, text.into(), 0);
        }
        let is_exact = |value: &Value| match value {
            Value::Number(_) => prints_back(text),
            Value::String(_) => false,
            // An optional text is far more often the word than the absence.
            Value::Null => types.is_empty(),
            _ => text.trim() == text,
        };
        let fits = |value: &Value| is_exact(value) && (types.is_empty() || allows(&types, value));
        serde_json::from_str(text).ok().filter(fits).unwrap_or_else(|| text.into())
    }

    /// Repairs what models get wrong, where the schema leaves no doubt: a number or boolean as text
    /// and the reverse, JSON in a string, a lone value for a list, null for a parameter left out,
    /// and a name that a [`Dialect`](crate::Dialect) had to change. Valid values are not touched.
    pub fn coerce(&self, arguments: Arguments) -> Arguments {
        coerce_fields(&self.shape(), arguments, 0)
    }
}

fn restore_names(shape: &Shape<'_>, fields: &mut Map<String, Value>) {
    if fields.keys().all(|key| shape.names(key)) {
        return;
    }
    for (name, _) in shape.properties() {
        for stand_in in [anthropic_stand_in(name), gemini::stand_in(name)].into_iter().flatten() {
            if !fields.contains_key(name)
                && let Some(value) = fields.remove(&stand_in)
            {
                fields.insert(name.to_owned(), value);
            }
        }
    }
}

/// Whether a number survives the trip through a server that reads it as an integer or a double.
fn prints_back(text: &str) -> bool {
    text.parse::<i128>().is_ok_and(|whole| {
        whole.to_string() == text && (i64::MIN.into()..=u64::MAX.into()).contains(&whole)
    }) || (text.contains('.') && text.parse::<f64>().is_ok_and(|real| real.to_string() == text))
}

fn allows(types: &[&str], value: &Value) -> bool {
    match type_of(value) {
        "integer" => types.contains(&"integer") || types.contains(&"number"),
        "number"
            if value.as_f64().is_some_and(|real| real.fract() == 0.0)
                && types.contains(&"integer") =>
        {
            true
        }
        kind => types.contains(&kind),
    }
}

fn coerce_fields(
    shape: &Shape<'_>,
    mut fields: Map<String, Value>,
    depth: usize,
) -> Map<String, Value> {
    restore_names(shape, &mut fields);
    let coerce_field = |(key, value): (String, Value)| {
        let property = shape.property(&key);
        let types = property.types();
        let stands_for_absent = value.is_null()
            && !types.is_empty()
            && !types.contains(&"null")
            && !shape.requires(&key);
        (!stands_for_absent).then(|| (key, coerce(&property, value, depth + 1)))
    };
    fields.into_iter().filter_map(coerce_field).collect()
}

fn coerce(shape: &Shape<'_>, value: Value, depth: usize) -> Value {
    let types = shape.types();
    if types.is_empty() || depth > MAX_DEPTH {
        return value;
    }
    match if allows(&types, &value) { value } else { convert(&types, value) } {
        Value::Object(fields) => Value::Object(coerce_fields(shape, fields, depth)),
        Value::Array(items) => items
            .into_iter()
            .enumerate()
            .map(|(position, item)| coerce(&shape.item(position), item, depth + 1))
            .collect(),
        other => other,
    }
}

fn convert(types: &[&str], value: Value) -> Value {
    let converted = match &value {
        Value::String(text) => read(text.trim(), types),
        Value::Number(_) | Value::Bool(_) if types.contains(&"string") => {
            Some(value.to_string().into())
        }
        _ => None,
    };
    // Text that starts like a list is a broken list, not an item.
    let is_item =
        !value.is_null() && !value.as_str().is_some_and(|text| text.trim_start().starts_with('['));
    match converted {
        Some(converted) => converted,
        None if types.contains(&"array") && is_item => Value::Array(vec![value]),
        None => value,
    }
}

fn read(text: &str, types: &[&str]) -> Option<Value> {
    let flag = || match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true.into()),
        "false" | "no" | "off" | "0" => Some(false.into()),
        _ => None,
    };
    // JSON has no `+5`, `007` or `.5`, but people do.
    let whole = || text.parse::<i64>().ok().map(Value::from);
    let real = || text.parse::<f64>().ok().filter(|real| real.is_finite()).map(Value::from);
    [serde_json::from_str(text).ok(), whole(), real(), flag()]
        .into_iter()
        .flatten()
        .find(|value| allows(types, value))
}
