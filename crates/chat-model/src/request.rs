use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::ToolCall;

/// A conversation to continue, and how.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Request {
    /// The conversation so far.
    pub messages: Vec<Message>,
    /// Another model of the same endpoint.
    pub model: Option<String>,
    /// The most tokens that the reply may have.
    pub max_tokens: Option<u32>,
    /// The temperature. It is left out for a model that refuses it.
    pub temperature: Option<f64>,
    /// The reply ends before the first of these.
    pub stop: Vec<String>,
    /// The tools that the model may call.
    pub tools: Vec<Tool>,
    /// Whether it must.
    pub tool_choice: Option<ToolChoice>,
    /// The time for the reply, retries included, in place of the model's own limit.
    pub timeout: Option<Duration>,
}

impl Request {
    /// A request that leaves everything but the conversation to the model.
    pub fn new(messages: impl IntoIterator<Item = Message>) -> Self {
        Self { messages: messages.into_iter().collect(), ..Self::default() }
    }

    /// Sets [`max_tokens`](Self::max_tokens).
    #[must_use]
    pub fn with_max_tokens(mut self, max_tokens: u32) -> Self {
        self.max_tokens = Some(max_tokens);
        self
    }

    /// Sets [`temperature`](Self::temperature).
    #[must_use]
    pub fn with_temperature(mut self, temperature: f64) -> Self {
        self.temperature = Some(temperature);
        self
    }
}

/// One turn of a conversation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Message {
    /// Instructions.
    System(String),
    /// What the user said or showed.
    User(Vec<Part>),
    /// What the model said, and the tools that it called.
    #[non_exhaustive]
    Assistant {
        /// The text, which may be empty.
        text: String,
        /// The calls.
        tool_calls: Vec<ToolCall>,
    },
    /// The result of a call. It must follow the turn that made the call.
    #[non_exhaustive]
    ToolResult {
        /// The [`ToolCall::id`] that this answers.
        call_id: String,
        /// The result.
        text: String,
    },
}

impl Message {
    /// Instructions.
    pub fn system(text: impl Into<String>) -> Self {
        Self::System(text.into())
    }

    /// Text from the user.
    pub fn user(text: impl Into<String>) -> Self {
        Self::User(vec![Part::Text(text.into())])
    }

    /// An earlier reply of the model.
    pub fn assistant(text: impl Into<String>, tool_calls: Vec<ToolCall>) -> Self {
        Self::Assistant { text: text.into(), tool_calls }
    }

    /// The result of the call with this id.
    pub fn tool_result(call_id: impl Into<String>, text: impl Into<String>) -> Self {
        Self::ToolResult { call_id: call_id.into(), text: text.into() }
    }
}

/// A piece of what the user said or showed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Part {
    /// Text.
    Text(String),
    /// A picture.
    #[non_exhaustive]
    Image {
        /// Such as `image/png`.
        media_type: String,
        /// The file, in base64.
        base64: String,
    },
    /// A recording.
    #[non_exhaustive]
    Audio {
        /// Such as `audio/wav`.
        media_type: String,
        /// The file, in base64.
        base64: String,
    },
}

impl Part {
    /// A picture, from the bytes of its file.
    pub fn image(media_type: impl Into<String>, bytes: &[u8]) -> Self {
        Self::image_base64(media_type, STANDARD.encode(bytes))
    }

    /// A picture whose file is in base64 already.
    pub fn image_base64(media_type: impl Into<String>, base64: impl Into<String>) -> Self {
        Self::Image { media_type: media_type.into(), base64: base64.into() }
    }

    /// A recording whose file is in base64.
    pub fn audio_base64(media_type: impl Into<String>, base64: impl Into<String>) -> Self {
        Self::Audio { media_type: media_type.into(), base64: base64.into() }
    }
}

/// A function that the model may call.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tool {
    /// At most 64 letters, digits, `_` and `-`.
    pub name: String,
    /// What it does.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
}

impl Tool {
    /// A tool.
    pub fn new(name: impl Into<String>, description: impl Into<String>, parameters: Value) -> Self {
        Self { name: name.into(), description: description.into(), parameters }
    }
}

/// Whether the model is to call a tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolChoice {
    /// As it sees fit.
    Auto,
    /// It must not.
    None,
    /// It must.
    Required,
}
