//! Redacts parsed JSON, where a value's label is its key or its neighbour.

use std::borrow::Cow;

use serde_json::{Map, Value};

use crate::Redactor;
use crate::context::Field;

pub(crate) fn redact(redactor: &Redactor, root: &mut Value) {
    // A stack of our own, since the caller's JSON may nest deeper than the thread's stack allows.
    let mut pending = vec![(Cow::Borrowed(""), root)];
    while let Some((label, value)) = pending.pop() {
        match value {
            Value::String(text) => {
                if let Cow::Owned(redacted) =
                    redactor.redact_field(Some((&label, Field::Data)), text)
                {
                    *text = redacted;
                }
            }
            Value::Number(number) => {
                if let Cow::Owned(redacted) =
                    redactor.redact_field(Some((&label, Field::Data)), &number.to_string())
                {
                    *value = redacted.into();
                }
            }
            Value::Array(items) => {
                let mut flag = None;
                for item in items {
                    let own_label = flag.take().map_or_else(|| label.clone(), Cow::Owned);
                    flag = item
                        .as_str()
                        .filter(|word| word.starts_with("--") && !word.contains('='))
                        .map(String::from);
                    pending.push((own_label, item));
                }
            }
            Value::Object(fields) => {
                redact_keys(redactor, fields);
                let mut name = ["name", "key"]
                    .iter()
                    .find_map(|key| fields.get(*key)?.as_str().map(String::from));
                for (key, field) in fields {
                    let named = name.take_if(|_| key == "value");
                    pending.push((named.map_or(Cow::Borrowed(key.as_str()), Cow::Owned), field));
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }
}

fn redact_keys(redactor: &Redactor, fields: &mut Map<String, Value>) {
    if fields.keys().all(|key| matches!(redactor.redact(key), Cow::Borrowed(_))) {
        return;
    }
    for (position, (key, value)) in std::mem::take(fields).into_iter().enumerate() {
        let key = redactor.redact(&key).into_owned();
        // Two secrets become the same key, and neither value may be lost.
        let key = if fields.contains_key(&key) { format!("{key} {}", position + 1) } else { key };
        fields.insert(key, value);
    }
}
