//! One block of a result.

use std::borrow::Cow;
use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use serde_json::{Value, json};

use crate::{Attachments, JsonSlice, JsonText};

/// A content block in MCP's form. It is kept as JSON, so unknown types and fields survive.
#[derive(Debug, Clone, PartialEq)]
pub struct Content(Value);

impl Content {
    /// A block of text.
    pub fn text(text: impl Into<String>) -> Self {
        let mut block = json!({"type": "text"});
        block["text"] = Value::String(text.into());
        Self(block)
    }

    /// An image, such as `image/png`.
    pub fn image(bytes: &[u8], mime_type: &str) -> Self {
        Self(json!({"type": "image", "data": STANDARD.encode(bytes), "mimeType": mime_type}))
    }

    /// Any block, as a server sent it.
    pub fn from_json(block: Value) -> Self {
        Self(block)
    }

    /// The block in MCP's form.
    pub fn as_json(&self) -> &Value {
        &self.0
    }

    /// The text of a text block or of an embedded text resource.
    pub fn as_text(&self) -> Option<&str> {
        match self.0["type"].as_str().unwrap_or_default() {
            "resource" => self.0["resource"]["text"].as_str(),
            "text" | "" => self.0["text"].as_str().or(self.0.as_str()),
            _ => None,
        }
    }

    /// The block as text. Binary data is saved in `attachments` and given by its path.
    pub fn render(&self, attachments: &Attachments) -> Cow<'_, str> {
        match self.as_text() {
            Some(text) => text.into(),
            None => {
                let block = JsonText::from(&self.0);
                render(block.as_slice(), attachments, &mut Saved::new()).into_owned().into()
            }
        }
    }
}

/// The path of each file that was saved, by the base64 that it came from.
pub(crate) type Saved<'a> = HashMap<Cow<'a, str>, String>;

/// What [`Content::as_text`] gives.
pub(crate) fn text_of(block: JsonSlice<'_>) -> Option<Cow<'_, str>> {
    let [kind, text, resource] = block.pick(["type", "text", "resource"]);
    match &*kind.text().unwrap_or_default() {
        "resource" => resource.get("text").text(),
        "text" | "" => text.text().or_else(|| block.text()),
        _ => None,
    }
}

/// What [`Content::render`] gives.
pub(crate) fn render<'a>(
    block: JsonSlice<'a>,
    attachments: &Attachments,
    saved: &mut Saved<'a>,
) -> Cow<'a, str> {
    if let Some(text) = text_of(block) {
        return text;
    }
    let mut save = |block: JsonSlice<'a>, field| {
        let data = block.get(field).text().ok_or("it has no data")?;
        let (path, size) = save(&data, &mime_type(block), attachments)?;
        saved.insert(data, path.clone());
        Ok::<_, String>((path, size))
    };
    let rendered = match &*block.get("type").text().unwrap_or_default() {
        kind @ ("image" | "audio") => match save(block, "data") {
            Ok((path, _)) => format!("MEDIA:{path}"),
            Err(cause) => format!("[{kind} not saved: {cause}]"),
        },
        "resource" => {
            let resource = block.get("resource");
            let uri = resource.get("uri").text().unwrap_or("without a URI".into());
            match save(resource, "blob") {
                Ok((path, size)) => {
                    format!(
                        "[resource {uri} ({}, {size} bytes) saved to {path}]",
                        mime_type(resource)
                    )
                }
                Err(cause) => format!("[resource {uri} not saved: {cause}]"),
            }
        }
        "resource_link" => {
            let known = block.pick(["uri", "name", "mimeType", "description"]).map(JsonSlice::text);
            format!(
                "[resource link: {}]",
                known.into_iter().flatten().collect::<Vec<_>>().join(", ")
            )
        }
        _ => return block.as_str().into(),
    };
    rendered.into()
}

fn mime_type(block: JsonSlice<'_>) -> Cow<'_, str> {
    block.get("mimeType").text().unwrap_or("application/octet-stream".into())
}

/// Saves the base64 in `data`, and gives the path and the size.
fn save(data: &str, mime_type: &str, attachments: &Attachments) -> Result<(String, usize), String> {
    // Servers also send data URLs, wrapped lines, the URL-safe alphabet, and no padding.
    let data = data.split_once(";base64,").map_or(data, |(_, rest)| rest);
    let digits: Vec<u8> =
        (data.bytes().filter(|byte| !byte.is_ascii_whitespace() && *byte != b'='))
            .map(|byte| match byte {
                b'-' => b'+',
                b'_' => b'/',
                other => other,
            })
            .collect();
    let bytes = STANDARD_NO_PAD.decode(digits).map_err(|_| "its data is not base64")?;
    let path = attachments.save(&bytes, extension(mime_type)).map_err(|error| error.to_string())?;
    Ok((path.display().to_string(), bytes.len()))
}

/// A closed list, so that a server cannot choose an extension that the desktop would run.
fn extension(mime_type: &str) -> &'static str {
    match mime_type.split(';').next().unwrap_or_default().trim() {
        "image/png" => "png",
        "image/jpeg" | "image/jpg" => "jpg",
        "image/gif" => "gif",
        "image/webp" => "webp",
        "image/bmp" => "bmp",
        "image/svg+xml" => "svg",
        "audio/wav" | "audio/x-wav" | "audio/wave" => "wav",
        "audio/mpeg" | "audio/mp3" => "mp3",
        "audio/ogg" => "ogg",
        "audio/flac" => "flac",
        "video/mp4" => "mp4",
        "application/pdf" => "pdf",
        "application/json" => "json",
        "application/zip" => "zip",
        "application/gzip" => "gz",
        "text/csv" => "csv",
        "text/plain" | "text/markdown" => "txt",
        _ => "bin",
    }
}
