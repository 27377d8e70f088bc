//! A schema in one line, for people.

use super::Schema;
use super::shape::Shape;

const MAX_CHOICES: usize = 8;

impl Schema {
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
