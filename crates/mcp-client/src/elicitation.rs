//! A server's questions to the user.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use hermes_mcp_transport::protocol::{ElicitParams, read};
use hermes_tool_registry::{Schema, async_trait};
use serde_json::{Map, Value, json};

use crate::{CallContext, ErrorKind, InputHandler, RpcError, ToolError};

/// Who answers the questions of one call. Attach it with [`CallContext::with_extension`].
///
/// A legacy server does not say which call a question belongs to, so a call that has an elicitor
/// runs alone there. Without one, a question is shown and declined.
#[derive(Clone)]
pub struct Elicitor(pub(crate) Arc<dyn InputHandler>);

impl Elicitor {
    /// Has `handler` answer `elicitation/create`.
    pub fn new(handler: impl InputHandler + 'static) -> Self {
        Self(Arc::new(handler))
    }
}

impl fmt::Debug for Elicitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Elicitor").finish_non_exhaustive()
    }
}

/// One field of a form.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Field {
    /// The key in the answer.
    pub name: String,
    /// The field's schema, with its `type`, `description` and `default`.
    pub schema: Value,
    /// Whether the form needs it.
    pub required: bool,
}

impl Field {
    /// The fields of an `elicitation/create` request.
    pub fn all_of(params: &Value) -> Vec<Self> {
        let form = read::<ElicitParams>(params).requested_schema;
        let is_required = |name: &str| {
            form["required"]
                .as_array()
                .is_some_and(|names| names.iter().any(|listed| listed == name))
        };
        (form["properties"].as_object().into_iter().flatten())
            .map(|(name, schema)| Self {
                name: name.clone(),
                schema: schema.clone(),
                required: is_required(name),
            })
            .collect()
    }

    /// The values to choose from, or none if the field is free.
    pub fn choices(&self) -> Vec<&Value> {
        let schema = self.schema.get("items").unwrap_or(&self.schema);
        let list = |key| schema[key].as_array().into_iter().flatten();
        list("enum")
            .chain(list("oneOf").chain(list("anyOf")).filter_map(|option| option.get("const")))
            .collect()
    }

    /// The value that `text` stands for. A list is JSON or separated by commas.
    pub fn parse(&self, text: &str) -> Result<Value, ToolError> {
        let kind = self.schema["type"].as_str().unwrap_or("string");
        let value = match kind {
            "string" => text.into(),
            "array" if !text.starts_with('[') => {
                text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect()
            }
            "boolean" if matches!(text, "y" | "n") => (text == "y").into(),
            _ => Schema::new(json!({"properties": {"value": self.schema}}))
                .parse_argument("value", text),
        };
        let fits = match kind {
            "boolean" => value.is_boolean(),
            "integer" => value.is_i64() || value.is_u64(),
            "number" => value.is_number(),
            "array" => value.is_array(),
            _ => true,
        };
        let bound = |key| self.schema[key].as_f64().zip(value.as_f64());
        let choices = self.choices();
        let given = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
        let flaw = if !fits {
            format!("must be of type {kind}")
        } else if bound("minimum").is_some_and(|(least, it)| it < least)
            || bound("maximum").is_some_and(|(most, it)| it > most)
        {
            "is out of range".into()
        } else if !choices.is_empty() && !given.iter().all(|item| choices.contains(&item)) {
            format!("must be one of {}", json!(choices))
        } else {
            return Ok(value);
        };
        Err(ToolError::new(ErrorKind::Usage, format!("'{}' {flaw}", self.name)))
    }
}

/// Answers that are given in advance, as a script does.
///
/// A default is no consent: a question is accepted only if these answer one of its fields, or hold
/// `accept=true`. Defaults then fill the other fields, and no required one may stay empty. Accepted
/// or declined, the question is shown, as an [`Event::Question`](hermes_tool_registry::Event).
#[derive(Clone, Default)]
pub struct Answers(BTreeMap<String, String>);

impl Answers {
    /// Field names with the text of their values.
    pub fn new(answers: impl IntoIterator<Item = (String, String)>) -> Self {
        Self(answers.into_iter().collect())
    }

    fn fill(&self, params: &Value) -> Result<Map<String, Value>, String> {
        let fields = Field::all_of(params);
        let is_answered = fields.iter().any(|field| self.0.contains_key(&field.name));
        // A field of that name is answered like any other.
        let consent =
            self.0.get("accept").filter(|_| fields.iter().all(|field| field.name != "accept"));
        match consent.map(|word| ["true", "yes", "y"].contains(&word.to_lowercase().as_str())) {
            Some(false) => return Err("the answer was not to accept".into()),
            None if !is_answered => {
                let is_needed =
                    |field: &&Field| field.required && field.schema["default"].is_null();
                let name = fields.iter().find(is_needed).map_or("accept", |field| &field.name);
                return Err(format!("no answer was given for '{name}'"));
            }
            _ => {}
        }
        let mut content = Map::new();
        for field in &fields {
            let value = match self.0.get(&field.name) {
                Some(text) => field.parse(text).map_err(|error| error.to_string())?,
                None if !field.schema["default"].is_null() => field.schema["default"].clone(),
                None if field.required => {
                    return Err(format!("no answer was given for '{}'", field.name));
                }
                None => continue,
            };
            content.insert(field.name.clone(), value);
        }
        Ok(content)
    }
}

#[async_trait]
impl InputHandler for Answers {
    async fn answer(
        &self,
        server: &str,
        params: Value,
        context: &CallContext,
    ) -> Result<Value, RpcError> {
        let content = match self.fill(&params) {
            Ok(content) => content,
            Err(reason) => return Ok(decline(server, &params, &reason, context)),
        };
        context.show_question(format!("accepted {}", describe(server, &params)), true);
        Ok(match read::<ElicitParams>(&params).mode == "url" {
            true => json!({"action": "accept"}),
            false => json!({"action": "accept", "content": content}),
        })
    }
}

/// Shows the question, and gives the answer that declines it.
pub(crate) fn decline(server: &str, params: &Value, reason: &str, context: &CallContext) -> Value {
    context.show_question(format!("declined {}: {reason}", describe(server, params)), false);
    json!({"action": "decline"})
}

fn describe(server: &str, params: &Value) -> String {
    const LONGEST: usize = 4000;
    let ElicitParams { message, url, .. } = read(params);
    let question: String = message.chars().take(LONGEST).collect();
    let url = url.filter(|url| url.len() <= LONGEST).map(|url| format!(" at {url}"));
    format!("the question of MCP server '{server}' (\"{question}\"{})", url.unwrap_or_default())
}

/// The values are left out, since they may be private.
impl fmt::Debug for Answers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
