//! A result as people and models are given it.

use std::borrow::Cow;
use std::io;

use serde_json::{Value, json};

use super::repeats::is_repeated;
use crate::content::{self, Saved};
use crate::{Attachments, ErrorKind, JsonText, ToolError, ToolOutput};

impl ToolOutput {
    /// For people: every block, then the structured content unless the blocks already say it.
    pub fn to_text(&self, attachments: &Attachments) -> String {
        let blocks = self.content.as_slice();
        if self.is_report {
            return blocks.items().filter_map(content::text_of).collect::<Vec<_>>().join("\n");
        }
        let (mut text, structured) = self.render(attachments);
        let is_new =
            self.structured.as_ref().is_some_and(|all| !is_repeated(all.as_slice(), blocks));
        if let Some(structured) = structured.filter(|_| is_new) {
            let separator = if text.is_empty() { "" } else { "\n" };
            text.extend([separator, &structured.as_slice().to_pretty()]);
        }
        text
    }

    /// For models, in Hermes Agent's shapes: `{"result": …}`, a report's fields, or an error object.
    pub fn to_json(&self, attachments: &Attachments) -> Value {
        self.to_json_text(attachments).to_value()
    }

    /// What [`to_json`](Self::to_json) gives, as text.
    pub fn to_json_text(&self, attachments: &Attachments) -> JsonText {
        let shape = match &self.structured {
            Some(fields) if self.is_report => fields.clone(),
            _ => self.shape(attachments),
        };
        self.with_warnings(shape)
    }

    /// For programs: the structured content if there is any, else the text. A result that says that
    /// it failed is an error.
    pub fn to_data(&self, attachments: &Attachments) -> Result<JsonText, ToolError> {
        match (self.is_error, self.render(attachments)) {
            (true, _) => Err(failure(self.to_text(attachments))),
            (false, (_, Some(structured))) => Ok(structured.into_owned()),
            (false, (text, None)) => Ok(JsonText::string(&text)),
        }
    }

    /// Saves the [text](Self::to_text), and gives `{"result", "truncated", "total_chars", "path"}`
    /// with a start of it that fits well within `max_chars`.
    pub fn to_file(&self, attachments: &Attachments, max_chars: usize) -> io::Result<JsonText> {
        let mut short = attachments.save_text(&self.to_text(attachments), max_chars)?;
        let report = self.structured.as_ref().filter(|_| self.is_report);
        if let Some(success) = report.map(|fields| fields.as_slice().get("success"))
            && !success.is_null()
        {
            short["success"] = success.to_value();
        }
        Ok(self.with_warnings(short.into()))
    }

    fn with_warnings(&self, shape: JsonText) -> JsonText {
        if self.warnings.is_empty() {
            return shape;
        }
        shape.as_slice().with(&[("warnings", JsonText::from(json!(self.warnings)).as_slice())])
    }

    fn shape(&self, attachments: &Attachments) -> JsonText {
        let (text, structured) = self.render(attachments);
        let structured = structured.as_deref().map(JsonText::as_slice);
        let head = match (self.is_error, text.is_empty(), structured) {
            (true, ..) => failure(text).to_json(),
            (false, true, Some(structured)) => return JsonText::object([("result", structured)]),
            (false, ..) => Value::from_iter([("result", text)]),
        };
        match structured {
            Some(value) => JsonText::from(head).as_slice().with(&[("structuredContent", value)]),
            None => head.into(),
        }
    }

    /// The blocks as lines of text, and the structured content with a path for what was saved.
    fn render(&self, attachments: &Attachments) -> (String, Option<Cow<'_, JsonText>>) {
        let (mut text, mut saved) = (String::new(), Saved::new());
        for (index, block) in self.content.as_slice().items().enumerate() {
            let separator = if index == 0 { "" } else { "\n" };
            text.extend([separator, &content::render(block, attachments, &mut saved)]);
        }
        saved.remove("");
        let mut structured = self.structured.as_ref().map(Cow::Borrowed);
        if let Some(structured) = structured.as_mut().filter(|_| !saved.is_empty()) {
            structured.to_mut().replace_text(|text| {
                let data = text.split_once(";base64,").map_or(text, |(_, data)| data);
                let path = saved.get(text).or_else(|| saved.get(data));
                path.map_or(text.into(), |path| format!("MEDIA:{path}").into())
            });
        }
        (text, structured)
    }
}

fn failure(text: String) -> ToolError {
    let text = if text.is_empty() { "the tool failed without saying why".into() } else { text };
    ToolError::new(ErrorKind::Failed, text)
}
