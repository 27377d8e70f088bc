use std::time::Duration;

/// Why a request got no completion. The message is meant for the server too, and holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request breaks the protocol.
    #[error("invalid sampling request: {0}")]
    Invalid(String),
    /// The server has used up [`max_rpm`](crate::Policy::max_rpm).
    #[error("sampling rate limit reached: max_rpm allows {0} a minute")]
    RateLimited(u32),
    /// The model that would answer is not in [`allowed_models`](crate::Policy::allowed_models).
    #[error("model '{0}' is not in allowed_models")]
    ModelNotAllowed(String),
    /// The conversation would go beyond [`max_tool_rounds`](crate::Policy::max_tool_rounds).
    #[error("tool use in sampling is limited: max_tool_rounds is {0}")]
    TooManyToolRounds(u32),
    /// The model took longer than [`timeout`](crate::Policy::timeout).
    #[error("the model did not answer within {0:?}")]
    Timeout(Duration),
    /// The model failed.
    #[error(transparent)]
    Model(hermes_chat_model::Error),
}

impl Error {
    /// The JSON-RPC error code to send.
    pub fn code(&self) -> i64 {
        match self {
            Self::Invalid(_) => -32602,
            Self::Timeout(_) | Self::Model(_) => -32603,
            // MCP's code for a request that the user has rejected.
            Self::RateLimited(_) | Self::ModelNotAllowed(_) | Self::TooManyToolRounds(_) => -1,
        }
    }
}
