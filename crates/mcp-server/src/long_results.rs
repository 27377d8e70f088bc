//! Results that are too long for a model: it gets their start, and a tool that reads on.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use hermes_tool_registry::{Arguments, Content, ErrorKind, JsonSlice, Tool, ToolSpec, async_trait};
use serde_json::json;

use crate::random::random_hex;
use crate::sync::lock;
use crate::{CallContext, JsonText, ToolError, ToolOutput};

/// No server's toolset or alias is likely to be spelt so.
pub(crate) const TOOLSET: &str = "hermes-tools/results";
const TOOL: &str = "read_result";
/// Beyond this the oldest results make way.
const MAX_KEPT_BYTES: usize = 64 << 20;

pub(crate) struct LongResults {
    spec: ToolSpec,
    max_chars: usize,
    /// Each with its id, oldest first.
    kept: Mutex<VecDeque<(String, Arc<str>)>>,
}

impl LongResults {
    pub(crate) fn new(max_chars: usize) -> Self {
        let offset = json!({"type": "integer", "minimum": 0, "description": "Characters to skip"});
        let properties = json!({"id": {"type": "string"}, "offset": offset});
        let parameters = json!({"type": "object", "properties": properties, "required": ["id"]});
        let spec = ToolSpec::new(TOOL, "Read the rest of a result that was cut short.", parameters)
            .with_metadata("annotations", json!({"readOnlyHint": true}));
        Self { spec, max_chars: max_chars.max(1), kept: Mutex::default() }
    }

    /// A `CallToolResult` whose text and structured content fit the limit. Other blocks stay.
    pub(crate) fn cut(&self, result: JsonText) -> JsonText {
        if result.as_str().len() <= self.max_chars {
            return result;
        }
        let [content, structured] = result.as_slice().pick(["content", "structuredContent"]);
        let mut texts: Vec<_> = content.items().filter_map(text_of).collect();
        if !structured.is_null() && !texts.iter().any(|text| repeats(structured, text)) {
            texts.push(structured.as_str().into());
        }
        let whole = texts.join("\n");
        drop(texts);
        let is_long = whole.chars().nth(self.max_chars).is_some();
        let Some(id) = is_long.then(random_hex::<8>).and_then(Result::ok) else { return result };
        let start = JsonText::from(Content::text(self.page(&id, &whole, 0)).as_json());
        let others = content.items().filter(|block| text_of(*block).is_none()).map(JsonText::from);
        let content = JsonText::array([start].into_iter().chain(others));
        let mut kept = lock(&self.kept);
        let mut bytes = whole.len() + kept.iter().map(|(_, text)| text.len()).sum::<usize>();
        while let Some((_, oldest)) = kept.pop_front_if(|_| bytes > MAX_KEPT_BYTES) {
            bytes -= oldest.len();
        }
        kept.push_back((id, whole.into()));
        let rest = result.as_slice().members();
        let rest = rest.filter(|(key, _)| !matches!(&**key, "content" | "structuredContent"));
        JsonText::object([("content".into(), content.as_slice())].into_iter().chain(rest))
    }

    fn page(&self, id: &str, whole: &str, offset: usize) -> String {
        let page: String = whole.chars().skip(offset).take(self.max_chars).collect();
        let (end, total) = (offset.saturating_add(self.max_chars), whole.chars().count());
        if end >= total {
            return page;
        }
        let next = json!({"id": id, "offset": end});
        format!("{page}\n[cut at {end} of {total} characters; for more, call {TOOL} with {next}]")
    }
}

fn text_of(block: JsonSlice<'_>) -> Option<std::borrow::Cow<'_, str>> {
    let [text, resource] = block.pick(["text", "resource"]);
    text.text().or_else(|| resource.get("text").text())
}

/// Whether `structured` says no more than `text`, as its JSON or as its only member.
fn repeats(structured: JsonSlice<'_>, text: &str) -> bool {
    let is_wrapper = structured.members().count() == 1
        && structured.members().all(|(_, value)| value.text().is_some_and(|it| it == text));
    is_wrapper || JsonText::parse(text).is_some_and(|json| json.as_str() == structured.as_str())
}

#[async_trait]
impl Tool for LongResults {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, arguments: Arguments, _: &CallContext) -> Result<ToolOutput, ToolError> {
        let id = arguments.get("id").and_then(|id| id.as_str()).unwrap_or_default();
        let offset = arguments.get("offset").and_then(|it| it.as_f64()).unwrap_or(0.0) as usize;
        let kept = lock(&self.kept).iter().find(|(known, _)| known == id).map(|(_, it)| it.clone());
        let whole = kept.ok_or_else(|| {
            ToolError::new(ErrorKind::NotFound, "no result with this id is kept")
                .with_hint("old results make way for new ones, and none outlives the server")
        })?;
        let total = whole.chars().count();
        if offset >= total {
            return Err(ToolError::new(
                ErrorKind::Usage,
                format!("the result has only {total} characters"),
            ));
        }
        Ok(ToolOutput::text(self.page(id, &whole, offset)))
    }
}
