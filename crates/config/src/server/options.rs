use std::time::Duration;

/// Which of a server's tools to offer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ToolFilter {
    /// If set, only the tools that match these names or globs; an empty list means none.
    pub include: Option<Vec<String>>,
    /// The tools to leave out, whatever `include` says.
    pub exclude: Vec<String>,
    /// Whether to offer the tools that list and read resources.
    pub resources: bool,
    /// Whether to offer the tools that list and get prompts.
    pub prompts: bool,
}

impl Default for ToolFilter {
    fn default() -> Self {
        Self { include: None, exclude: Vec::new(), resources: true, prompts: true }
    }
}

/// Which protocol to speak with a server.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Protocol {
    /// Find out by asking.
    #[default]
    Auto,
    /// A revision that opens with `initialize`.
    Legacy,
    /// A revision without that handshake.
    Modern,
    /// Exactly this revision, a date such as `2025-06-18`.
    Revision(String),
}

/// Bounds on what a server sends. `None` leaves the client's default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Limits {
    /// The size of one message.
    pub max_message_bytes: Option<usize>,
    /// The nesting of one message.
    pub max_depth: Option<usize>,
    /// The pages of one list.
    pub max_pages: Option<usize>,
    /// How often one call may come back for more input.
    pub max_input_rounds: Option<usize>,
}

/// Whether a server may ask the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ElicitationConfig {
    /// True unless set.
    pub enabled: bool,
    /// How long to wait for an answer. `None` leaves the client's default.
    pub timeout: Option<Duration>,
}

impl Default for ElicitationConfig {
    fn default() -> Self {
        Self { enabled: true, timeout: None }
    }
}

/// Whether and how much a server may use the user's model. `None` leaves the sampler's default.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct SamplingConfig {
    /// True unless set.
    pub enabled: bool,
    /// Requests in any 60 seconds.
    pub max_rpm: Option<u32>,
    /// The time that the model's reply may take.
    pub timeout: Option<Duration>,
    /// The most tokens that one reply may have.
    pub max_tokens_cap: Option<u32>,
    /// Rounds of tool use in one conversation; 0 forbids tools.
    pub max_tool_rounds: Option<u32>,
    /// The model to use, whatever the server hints at.
    pub model: Option<String>,
    /// The only models that may be used; empty for any.
    pub allowed_models: Vec<String>,
}

impl Default for SamplingConfig {
    fn default() -> Self {
        Self {
            enabled: true,
            max_rpm: None,
            timeout: None,
            max_tokens_cap: None,
            max_tool_rounds: None,
            model: None,
            allowed_models: Vec::new(),
        }
    }
}
