//! What a call returns, and its renderings.

use serde_json::{Map, Value, json};

use crate::{Attachments, Content, ErrorKind, ToolError};

/// Content blocks, structured content and the tool's own error flag.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ToolOutput {
    content: Vec<Content>,
    structured: Option<Value>,
    is_error: bool,
    /// The structured content is the whole result, and the text only repeats it for people.
    is_report: bool,
    /// Fields of an MCP result that we pass on without reading them.
    other_fields: Map<String, Value>,
}

impl ToolOutput {
    /// One block of text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::default().with_content(Content::text(text))
    }

    /// One result in two forms: `text` for people, and `fields`, which are the whole JSON form.
    pub fn report(text: impl Into<String>, fields: Value) -> Self {
        Self { structured: Some(fields), is_report: true, ..Self::text(text) }
    }

    /// Reads an MCP `CallToolResult`. Nothing is dropped, however loosely it is written.
    pub fn from_mcp(result: Value) -> Self {
        let mut fields = match result {
            Value::Object(fields) => fields,
            Value::Null => Map::new(),
            Value::String(text) => return Self::text(text),
            other => return Self { structured: Some(other), ..Self::default() },
        };
        let is_error = fields.remove("isError").is_some_and(|flag| flag == true || flag == "true");
        let mut structured = fields.remove("structuredContent").filter(|value| !value.is_null());
        let content = match fields.remove("content") {
            Some(Value::Array(blocks)) => blocks,
            None | Some(Value::Null) => Vec::new(),
            Some(block) => vec![block],
        };
        let content: Vec<_> = (content.into_iter())
            .map(|block| match block {
                Value::String(text) => Content::text(text),
                block => Content::from_json(block),
            })
            .collect();
        for protocol_field in ["resultType", "ttlMs", "cacheScope"] {
            fields.remove(protocol_field);
        }
        // Some servers put their answer straight into the result.
        if content.is_empty() && structured.is_none() && fields.keys().any(|key| key != "_meta") {
            structured = Some(Value::Object(std::mem::take(&mut fields)));
        }
        Self { content, structured, is_error, is_report: false, other_fields: fields }
    }

    /// Appends a block.
    #[must_use]
    pub fn with_content(mut self, block: Content) -> Self {
        self.content.push(block);
        self
    }

    /// The content blocks.
    pub fn content(&self) -> &[Content] {
        &self.content
    }

    /// The structured content.
    pub fn structured(&self) -> Option<&Value> {
        self.structured.as_ref()
    }

    /// Whether the tool says that it failed.
    pub fn is_error(&self) -> bool {
        self.is_error
    }

    /// For people: every block, then the structured content unless the text already holds it.
    pub fn to_text(&self, attachments: &Attachments) -> String {
        if self.is_report {
            return self.content.iter().filter_map(Content::as_text).collect::<Vec<_>>().join("\n");
        }
        let mut text = self.render_content(attachments);
        if let Some(structured) = self.structured.as_ref().filter(|value| !self.text_holds(value)) {
            let separator = if text.is_empty() { "" } else { "\n" };
            text.push_str(&format!("{separator}{structured:#}"));
        }
        text
    }

    /// For models, in Hermes Agent's shapes: `{"result": …}`, a report's fields, or an error object.
    pub fn to_json(&self, attachments: &Attachments) -> Value {
        if let (true, Some(fields)) = (self.is_report, &self.structured) {
            return fields.clone();
        }
        let text = self.render_content(attachments);
        let mut shape = match &self.structured {
            _ if self.is_error && text.is_empty() => {
                ToolError::new(ErrorKind::Failed, "the tool failed without saying why").to_json()
            }
            _ if self.is_error => ToolError::new(ErrorKind::Failed, text).to_json(),
            Some(structured) if text.is_empty() => return json!({"result": structured}),
            _ => Value::Object(Map::from_iter([("result".into(), Value::String(text))])),
        };
        if let Some(structured) = &self.structured {
            shape["structuredContent"] = structured.clone();
        }
        shape
    }

    /// As an MCP `CallToolResult`.
    pub fn into_mcp(self) -> Value {
        let mut fields = Map::new();
        fields.insert("content".into(), self.content.into_iter().map(Content::into_json).collect());
        fields.extend(self.structured.map(|value| ("structuredContent".into(), value)));
        if self.is_error {
            fields.insert("isError".into(), true.into());
        }
        fields.extend(self.other_fields);
        Value::Object(fields)
    }

    fn render_content(&self, attachments: &Attachments) -> String {
        self.content.iter().map(|block| block.render(attachments)).collect::<Vec<_>>().join("\n")
    }

    fn text_holds(&self, structured: &Value) -> bool {
        // SDKs wrap a plain return value as {"result": value} or {"content": value}.
        let wrapped = structured
            .as_object()
            .filter(|fields| fields.len() == 1)
            .and_then(|fields| fields.get("result").or(fields.get("content")));
        self.content.iter().filter_map(Content::as_text).any(|text| {
            wrapped.is_some_and(|value| value == text)
                || serde_json::from_str::<Value>(text)
                    .is_ok_and(|parsed| parsed == *structured || Some(&parsed) == wrapped)
        })
    }
}
