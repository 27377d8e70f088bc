//! One block of a result.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use serde_json::{Value, json};

use crate::Attachments;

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

    pub(crate) fn into_json(self) -> Value {
        self.0
    }

    /// The text of a text block or of an embedded text resource.
    pub fn as_text(&self) -> Option<&str> {
        match self.kind() {
            "resource" => self.0["resource"]["text"].as_str(),
            "text" | "" => self.0["text"].as_str().or(self.0.as_str()),
            _ => None,
        }
    }

    /// The block as text. Binary data is saved in `attachments` and given by its path.
    pub fn render(&self, attachments: &Attachments) -> Cow<'_, str> {
        if let Some(text) = self.as_text() {
            return text.into();
        }
        let block = &self.0;
        let rendered = match self.kind() {
            kind @ ("image" | "audio") => match save(block, "data", attachments) {
                Ok((path, _)) => format!("MEDIA:{path}"),
                Err(cause) => format!("[{kind} not saved: {cause}]"),
            },
            "resource" => {
                let resource = &block["resource"];
                let uri = resource["uri"].as_str().unwrap_or("without a URI");
                match save(resource, "blob", attachments) {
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
                let known =
                    ["uri", "name", "mimeType", "description"].map(|key| block[key].as_str());
                format!(
                    "[resource link: {}]",
                    known.into_iter().flatten().collect::<Vec<_>>().join(", ")
                )
            }
            _ => block.to_string(),
        };
        rendered.into()
    }

    fn kind(&self) -> &str {
        self.0["type"].as_str().unwrap_or_default()
    }
}

fn mime_type(block: &Value) -> &str {
    block["mimeType"].as_str().unwrap_or("application/octet-stream")
}

/// Saves the base64 in `block[field]`, and gives the path and the size.
fn save(block: &Value, field: &str, attachments: &Attachments) -> Result<(String, usize), String> {
    let data = block[field].as_str().ok_or("it has no data")?;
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
    let path =
        attachments.save(&bytes, extension(mime_type(block))).map_err(|error| error.to_string())?;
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
