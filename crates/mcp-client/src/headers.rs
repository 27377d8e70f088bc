//! The `Mcp-*` headers of the modern era, which repeat parts of the body for proxies.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

const MARK: &str = "x-mcp-header";

/// An argument that a tool's schema wants in a header as well.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Mirror {
    name: String,
    path: Vec<String>,
}

impl Mirror {
    /// The header for these arguments, unless the argument is absent or null.
    pub(crate) fn header(&self, arguments: &Value) -> Option<(String, String)> {
        let text = match self.path.iter().try_fold(arguments, |value, key| value.get(key))? {
            Value::Null => return None,
            Value::String(text) => encode(text),
            other => encode(&other.to_string()),
        };
        Some((format!("mcp-param-{}", self.name), text))
    }
}

/// `text` as a header value: as it is if that is safe, else in base64.
pub(crate) fn encode(text: &str) -> String {
    let is_plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && text.trim() == text
        && !(text.starts_with("=?base64?") && text.ends_with("?="));
    if is_plain { text.to_owned() } else { format!("=?base64?{}?=", STANDARD.encode(text)) }
}

/// The marked arguments of `schema`, or what is wrong with a marking.
pub(crate) fn mirrors(schema: &Value) -> Result<Vec<Mirror>, String> {
    let mut found = Vec::new();
    walk(schema, Some(Vec::new()), &mut found)?;
    Ok(found)
}

/// `path` is `None` once the way here has led through anything but `properties`.
fn walk(schema: &Value, path: Option<Vec<String>>, found: &mut Vec<Mirror>) -> Result<(), String> {
    if let Some(mark) = schema.get(MARK) {
        let is_token = |name: &&str| {
            !name.is_empty()
                && name
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
        };
        let name = mark
            .as_str()
            .filter(is_token)
            .ok_or_else(|| format!("{mark} cannot be the name of a header"))?;
        let types =
            schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
        let is_simple =
            |kind: &Value| ["string", "integer", "boolean"].iter().any(|simple| kind == simple);
        if !types.iter().any(is_simple)
            || !types.iter().all(|kind| is_simple(kind) || kind == "null")
        {
            return Err(format!("the header '{name}' is not of a string, an integer or a boolean"));
        }
        if found.iter().any(|mirror| mirror.name.eq_ignore_ascii_case(name)) {
            return Err(format!("the header '{name}' is used twice"));
        }
        let path = path.clone().filter(|path| !path.is_empty());
        found.push(Mirror {
            name: name.into(),
            path: path.ok_or_else(|| format!("the header '{name}' is not on a plain property"))?,
        });
    }
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        match (keyword.as_str(), value) {
            ("default" | "const" | "enum" | "examples", _) => {}
            ("properties", Value::Object(properties)) => {
                for (name, property) in properties {
                    walk(
                        property,
                        path.clone().map(|path| [path, vec![name.clone()]].concat()),
                        found,
                    )?;
                }
            }
            (_, Value::Array(branches)) => {
                branches.iter().try_for_each(|branch| walk(branch, None, found))?
            }
            _ => walk(value, None, found)?,
        }
    }
    Ok(())
}
