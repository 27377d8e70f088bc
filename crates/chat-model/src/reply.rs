use serde_json::Value;

/// What a model answered.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Reply {
    /// The model that answered, as its provider names it.
    pub model: String,
    /// The text, which may be empty.
    pub text: String,
    /// The tools that it calls. A call that the token limit cut off is left out.
    pub tool_calls: Vec<ToolCall>,
    /// Why it stopped.
    pub finish: Finish,
    /// What the request cost, if the provider says.
    pub usage: Option<Usage>,
}

impl Reply {
    /// A finished reply of text.
    pub fn new(model: impl Into<String>, text: impl Into<String>) -> Self {
        Self { model: model.into(), text: text.into(), ..Self::default() }
    }
}

/// A model's call of a tool.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ToolCall {
    /// What the result refers to. Never empty in a reply.
    pub id: String,
    /// The tool.
    pub name: String,
    /// Its arguments, as an object.
    pub arguments: Value,
    /// What the provider wants back with the call in the next turn, such as a thought signature.
    pub provider_data: Option<Value>,
}

impl ToolCall {
    /// A call.
    pub fn new(id: impl Into<String>, name: impl Into<String>, arguments: Value) -> Self {
        Self { id: id.into(), name: name.into(), arguments, provider_data: None }
    }
}

/// Why a model stopped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finish {
    /// It was done. Most providers report a stop sequence so too.
    #[default]
    End,
    /// It came to a stop sequence.
    StopSequence,
    /// It came to the token limit.
    Length,
    /// It waits for the results of its calls.
    ToolCalls,
    /// It or its provider declined to go on.
    Refusal,
}

/// The tokens of one request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// In the conversation.
    pub input_tokens: u64,
    /// In the reply.
    pub output_tokens: u64,
}

impl Usage {
    /// A count.
    pub fn new(input_tokens: u64, output_tokens: u64) -> Self {
        Self { input_tokens, output_tokens }
    }
}
