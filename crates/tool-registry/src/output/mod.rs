//! What a call returns.

mod render;
mod repeats;

use std::borrow::Cow;
use std::sync::OnceLock;

use serde_json::Value;

use crate::{Content, JsonSlice, JsonText};

/// Content blocks, structured content and the tool's own error flag.
///
/// They are kept as text. [`content`](Self::content), [`structured`](Self::structured) and the
/// methods that give a [`Value`] build a tree, which for many small records is far larger.
#[derive(Debug, Clone, PartialEq)]
pub struct ToolOutput {
    /// An array.
    content: JsonText,
    structured: Option<JsonText>,
    is_error: bool,
    /// The structured content is the whole result, and the text only repeats it for people.
    is_report: bool,
    /// Fields of an MCP result that we pass on without reading them.
    other_fields: Option<JsonText>,
    warnings: Vec<String>,
    trees: Trees,
}

/// Built on first use. They say nothing new, so they take no part in comparisons.
#[derive(Debug, Clone, Default)]
struct Trees {
    content: OnceLock<Vec<Content>>,
    structured: OnceLock<Box<Value>>,
}

impl PartialEq for Trees {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Default for ToolOutput {
    fn default() -> Self {
        Self {
            content: JsonText::empty_array(),
            structured: None,
            is_error: false,
            is_report: false,
            other_fields: None,
            warnings: Vec::new(),
            trees: Trees::default(),
        }
    }
}

impl ToolOutput {
    /// One block of text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::default().with_content(Content::text(text))
    }

    /// One result in two forms: `text` for people, and `fields`, which are the whole JSON form.
    pub fn report(text: impl Into<String>, fields: Value) -> Self {
        Self { structured: Some(fields.into()), is_report: true, ..Self::text(text) }
    }

    /// A [report](Self::report) whose text is the JSON of its fields.
    pub fn from_fields(fields: JsonText) -> Self {
        let text = Self::text(fields.as_str());
        Self { structured: Some(fields), is_report: true, ..text }
    }

    /// Reads an MCP `ReadResourceResult`, with one block for each of its contents.
    pub fn from_resource(result: JsonSlice<'_>) -> Self {
        let kind = JsonText::string("resource");
        let block = |part| JsonText::object([("type", kind.as_slice()), ("resource", part)]);
        Self {
            content: JsonText::array(result.get("contents").items().map(block)),
            ..Self::default()
        }
    }

    /// Reads an MCP `CallToolResult`, as a [`Value`] or a [`JsonText`]. Nothing is dropped, however
    /// loosely it is written.
    pub fn from_mcp(result: impl Into<JsonText>) -> Self {
        let result = result.into();
        match result.as_slice() {
            whole if whole.is_object() => Self::from_object(result),
            whole if whole.is_null() => Self::default(),
            whole => match whole.text() {
                Some(text) => Self::text(text),
                None => Self { structured: Some(result), ..Self::default() },
            },
        }
    }

    fn from_object(result: JsonText) -> Self {
        let mut output = Self::default();
        let mut blocks = JsonSlice::NULL;
        let others = JsonText::object(result.as_slice().members().filter(|(key, value)| {
            match &**key {
                "content" => blocks = *value,
                "structuredContent" => {
                    output.structured = (!value.is_null()).then(|| (*value).into())
                }
                "isError" => output.is_error = matches!(value.as_str(), "true" | "\"true\""),
                "resultType" | "ttlMs" | "cacheScope" => {}
                _ => return true,
            }
            false
        }));
        if blocks.is_array() && blocks.items().all(JsonSlice::is_object) {
            output.content = result.into_member("content");
        } else {
            let lone = Some(blocks).filter(|block| !block.is_array() && !block.is_null());
            for block in blocks.items().chain(lone) {
                match block.text() {
                    Some(text) => output = output.with_content(Content::text(text)),
                    None => output.content.push(block),
                }
            }
        }
        // Some servers put their answer straight into the result.
        let is_bare = output.content == JsonText::empty_array() && output.structured.is_none();
        if is_bare && others.as_slice().members().any(|(key, _)| key != "_meta") {
            output.structured = Some(others);
        } else if others.as_str() != "{}" {
            output.other_fields = Some(others);
        }
        output
    }

    /// Appends a block.
    #[must_use]
    pub fn with_content(mut self, block: Content) -> Self {
        self.content.push(JsonText::from(block.as_json()).as_slice());
        self.trees.content.take();
        self
    }

    /// Adds a warning about the result, for the model that is given it.
    #[must_use]
    pub fn with_warning(mut self, warning: impl Into<String>) -> Self {
        self.warnings.push(warning.into());
        self
    }

    /// Passes every key, string and number through `replace`; see [`JsonText::replace_text`].
    pub fn replace_text(&mut self, replace: impl Fn(&str) -> Cow<'_, str>) {
        self.parts_mut().for_each(|part| part.replace_text(&replace));
    }

    /// Puts `note` in the place of each image, sound or binary resource whose base64 `is_unwanted`.
    pub fn withhold_files(&mut self, is_unwanted: impl Fn(&str) -> bool, note: &str) {
        let is_withheld = |block: JsonSlice<'_>| {
            let [data, resource] = block.pick(["data", "resource"]);
            data.text().or(resource.get("blob").text()).is_some_and(|data| is_unwanted(&data))
        };
        if self.content.as_slice().items().any(is_withheld) {
            let note = JsonText::from(Content::text(note).as_json());
            let keep = |block| if is_withheld(block) { note.clone() } else { block.into() };
            self.content = JsonText::array(self.content.as_slice().items().map(keep));
            self.trees.content.take();
        }
    }

    /// Lets `edit` change the result as a tree; see [`JsonText::edit_in_pieces`].
    pub fn edit_in_pieces(&mut self, edit: impl Fn(&mut Value)) {
        self.parts_mut().for_each(|part| part.edit_in_pieces(&edit));
    }

    fn parts_mut(&mut self) -> impl Iterator<Item = &mut JsonText> {
        self.trees = Trees::default();
        [Some(&mut self.content), self.structured.as_mut(), self.other_fields.as_mut()]
            .into_iter()
            .flatten()
    }

    /// The content blocks.
    pub fn content(&self) -> &[Content] {
        let block = |block: JsonSlice<'_>| Content::from_json(block.to_value());
        self.trees.content.get_or_init(|| self.content.as_slice().items().map(block).collect())
    }

    /// The structured content.
    pub fn structured(&self) -> Option<&Value> {
        let text = self.structured.as_ref()?;
        Some(self.trees.structured.get_or_init(|| Box::new(text.to_value())))
    }

    /// The bytes of the blocks and the structured content, as JSON.
    pub fn size(&self) -> usize {
        self.content.as_str().len() + self.structured.as_ref().map_or(0, |all| all.as_str().len())
    }

    /// What [`with_warning`](Self::with_warning) added.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether the tool says that it failed.
    pub fn is_error(&self) -> bool {
        self.is_error
    }

    /// As an MCP `CallToolResult`, in which each warning is a further block of text.
    pub fn into_mcp(self) -> Value {
        self.into_mcp_text().to_value()
    }

    /// What [`into_mcp`](Self::into_mcp) gives, as text.
    pub fn into_mcp_text(mut self) -> JsonText {
        for warning in std::mem::take(&mut self.warnings) {
            self = self.with_content(Content::text(format!("warning: {warning}")));
        }
        let own = [
            ("content", Some(self.content.as_slice())),
            ("structuredContent", self.structured.as_ref().map(JsonText::as_slice)),
            ("isError", self.is_error.then_some(JsonSlice::TRUE)),
        ];
        let own = own.into_iter().filter_map(|(key, value)| Some((key.into(), value?)));
        let others = self.other_fields.iter().flat_map(|fields| fields.as_slice().members());
        JsonText::object(own.chain(others))
    }
}
