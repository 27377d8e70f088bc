//! A schema for people: in one line, or a line for each parameter.

use serde_json::Value;

use super::Schema;
use super::shape::Shape;

const MAX_CHOICES: usize = 8;
/// A schema may refer to itself, so its outline has to end somewhere.
const MAX_LEVELS: usize = 6;
const MAX_PARAMETERS: usize = 500;

/// One line of an [outline](Schema::outline).
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Parameter {
    /// Such as `filter.tags[].name`.
    pub path: String,
    /// Its type or its choices, as in a signature.
    pub kind: String,
    /// Whether it must be given if what it lies in is.
    pub is_required: bool,
    /// Its description, or nothing.
    pub description: String,
    /// Its default.
    pub default: Option<Value>,
}

impl Schema {
    /// Each parameter, followed by those within it. One that lies within itself is not entered again.
    pub fn outline(&self) -> Vec<Parameter> {
        let mut lines = Vec::new();
        outline(&self.shape(), "", &mut Vec::new(), &mut lines);
        lines
    }

    /// The call in one line, such as `add(a: number, unit?: "cm"|"in")`. `?` marks what is optional.
    pub fn signature(&self, tool: &str) -> String {
        let shape = self.shape();
        let parameter = |(name, _)| {
            let property = shape.property(name);
            let mark = if shape.requires(name) && property.default().is_none() { "" } else { "?" };
            format!("{name}{mark}: {}", describe(&property, 0))
        };
        format!(
            "{tool}({})",
            shape.properties().into_iter().map(parameter).collect::<Vec<_>>().join(", ")
        )
    }
}

fn outline<'a>(
    shape: &Shape<'a>,
    prefix: &str,
    around: &mut Vec<&'a Value>,
    lines: &mut Vec<Parameter>,
) {
    for (name, schema) in shape.properties() {
        let (mut inner, mut path) = (shape.property(name), format!("{prefix}{name}"));
        lines.push(Parameter {
            path: path.clone(),
            kind: describe(&inner, 0),
            is_required: shape.requires(name) && inner.default().is_none(),
            description: schema["description"].as_str().unwrap_or_default().into(),
            default: inner.default().cloned(),
        });
        let is_repeat = around.iter().any(|outer| std::ptr::eq(*outer, schema));
        if is_repeat || around.len() == MAX_LEVELS || lines.len() >= MAX_PARAMETERS {
            continue;
        }
        for _ in 0..2 {
            if inner.properties().is_empty() && inner.types().contains(&"array") {
                (inner, path) = (inner.item(0), path + "[]");
            }
        }
        around.push(schema);
        outline(&inner, &(path + "."), around, lines);
        around.pop();
    }
}

fn describe(shape: &Shape<'_>, depth: usize) -> String {
    let choices = shape.choices();
    if (1..=MAX_CHOICES).contains(&choices.len()) {
        return choices.iter().map(ToString::to_string).collect::<Vec<_>>().join("|");
    }
    let name = |kind: &str| match kind {
        "array" if depth < 2 => format!("[{}]", describe(&shape.item(0), depth + 1)),
        other => other.to_owned(),
    };
    let names: Vec<_> = shape.types().into_iter().map(name).collect();
    if names.is_empty() { "any".into() } else { names.join("|") }
}
