//! Required parameters that have a default. Generators that describe what a parser gives, and not
//! what it takes, mark every such parameter as required.

use serde_json::{Map, Value};

use super::Schema;
use super::shape::Shape;
use crate::Arguments;

impl Schema {
    /// Adds each missing parameter that is required and has a default, also in nested objects.
    pub fn fill_defaults(&self, mut arguments: Arguments) -> Arguments {
        fill_fields(&self.shape(), &mut arguments);
        arguments
    }
}

fn fill_fields(shape: &Shape<'_>, fields: &mut Map<String, Value>) {
    for (key, value) in fields.iter_mut().filter(|(_, value)| is_container(value)) {
        fill(&shape.property(key), value);
    }
    for (name, _) in shape.properties() {
        if !fields.contains_key(name)
            && shape.requires(name)
            && let Some(default) = shape.property(name).default()
        {
            fields.insert(name.to_owned(), default.clone());
        }
    }
}

fn fill(shape: &Shape<'_>, value: &mut Value) {
    match value {
        Value::Object(fields) => fill_fields(shape, fields),
        Value::Array(items) => {
            for (position, item) in items.iter_mut().enumerate().filter(|(_, it)| is_container(it))
            {
                fill(&shape.item(position), item);
            }
        }
        _ => {}
    }
}

fn is_container(value: &Value) -> bool {
    value.is_object() || value.is_array()
}
