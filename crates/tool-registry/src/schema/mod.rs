//! A tool's JSON Schema: reading it, following it, and translating it.

#[cfg(feature = "check")]
mod check;
mod coerce;
mod defaults;
mod dialect;
mod gemini;
#[cfg(feature = "check")]
mod instance;
#[cfg(feature = "check")]
mod lint;
#[cfg(feature = "check")]
mod plain;
mod shape;
mod signature;

use std::sync::Arc;

use serde_json::{Value, json};

pub use dialect::Dialect;
use shape::Shape;
pub use signature::Parameter;

/// The JSON Schema of a tool's arguments. Any value is accepted: what cannot be understood allows
/// everything. A `$ref` to another document is never fetched. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Schema {
    root: Arc<Value>,
    #[cfg(feature = "check")]
    validator: Arc<std::sync::OnceLock<Option<jsonschema::Validator<instance::Text>>>>,
}

impl Schema {
    /// Wraps `schema`. Anything but an object stands for "any arguments".
    pub fn new(schema: Value) -> Self {
        let schema =
            if schema.is_object() { schema } else { json!({"type": "object", "properties": {}}) };
        Self {
            root: Arc::new(schema),
            #[cfg(feature = "check")]
            validator: Arc::default(),
        }
    }

    /// The schema as it was given.
    pub fn as_json(&self) -> &Value {
        &self.root
    }

    /// The name and schema of each parameter, including those behind `$ref` and in unions.
    pub fn parameters(&self) -> Vec<(&str, &Value)> {
        self.shape().properties()
    }

    fn shape(&self) -> Shape<'_> {
        Shape::new(&self.root, [&*self.root])
    }
}

impl From<Value> for Schema {
    fn from(schema: Value) -> Self {
        Self::new(schema)
    }
}
