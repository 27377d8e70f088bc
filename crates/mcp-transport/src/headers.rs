//! The `Mcp-*` headers of the modern era, which repeat parts of the body for proxies.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::{Error, ErrorKind, Outgoing};

const MARK: &str = "x-mcp-header";

/// The parts of a request that are repeated in headers. By default those are its method and the
/// name of its target; a tool's schema can add arguments.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct MirroredHeaders(Vec<Mirror>);

#[derive(Debug, Clone, PartialEq)]
struct Mirror {
    name: String,
    path: Vec<String>,
}

impl MirroredHeaders {
    /// Finds the arguments that `schema` marks with `x-mcp-header`. An invalid marking is an error
    /// of kind [`ErrorKind::Config`].
    pub fn of_schema(schema: &Value) -> Result<Self, Error> {
        let mut found = Vec::new();
        walk(schema, Some(Vec::new()), &mut found)
            .map_err(|cause| Error::new(ErrorKind::Config, cause))?;
        Ok(Self(found))
    }

    /// `message` with the headers for its method and `params`.
    pub fn apply(&self, message: Outgoing, params: &Value) -> Outgoing {
        let expected = self.expected(message.method, params);
        (expected.into_iter().filter_map(|(name, text)| Some((name, encode(text?)))))
            .fold(message, |message, (name, value)| message.with_header(name, value))
    }

    /// The first header that disagrees with the body, for a server. `header` looks one up by its
    /// name in lower case.
    pub fn mismatch<'a>(
        &self,
        method: &str,
        params: &Value,
        header: impl Fn(&str) -> Option<&'a str>,
    ) -> Option<String> {
        let agrees = |(name, text): &(String, Option<String>)| match (header(name), text) {
            (Some(value), Some(text)) => decode(value.trim()).as_ref() == Some(text),
            (value, text) => value.is_none() && text.is_none(),
        };
        self.expected(method, params).into_iter().find(|pair| !agrees(pair)).map(|(name, _)| name)
    }

    /// Each header with its text, which is `None` where the header must be left out.
    fn expected(&self, method: &str, params: &Value) -> Vec<(String, Option<String>)> {
        let text = |value: &Value| {
            value
                .as_str()
                .map(str::to_owned)
                .or_else(|| (!value.is_null()).then(|| value.to_string()))
        };
        let mut headers = vec![("mcp-method".to_owned(), Some(method.to_owned()))];
        let target = ["name", "uri", "taskId"].into_iter().find_map(|key| params[key].as_str());
        headers.extend(target.map(|target| ("mcp-name".to_owned(), Some(target.to_owned()))));
        for Mirror { name, path } in &self.0 {
            let value = path.iter().fold(&params["arguments"], |value, key| &value[key]);
            headers.push((format!("mcp-param-{}", name.to_ascii_lowercase()), text(value)));
        }
        headers
    }
}

fn wrapped(value: &str) -> Option<&str> {
    value.strip_prefix("=?base64?")?.strip_suffix("?=")
}

/// `text` as it is if that is safe in a header, else in base64.
fn encode(text: String) -> String {
    let is_plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && text.trim() == text
        && wrapped(&text).is_none();
    if is_plain { text } else { format!("=?base64?{}?=", STANDARD.encode(text)) }
}

fn decode(value: &str) -> Option<String> {
    match wrapped(value) {
        Some(digits) => String::from_utf8(STANDARD.decode(digits).ok()?).ok(),
        None => Some(value.to_owned()),
    }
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
