#![doc = include_str!("../README.md")]

mod error;
mod openai;
mod reply;
mod request;

pub use async_trait::async_trait;
pub use error::{Error, ErrorKind};
pub use hermes_redact::{Redactor, Secret};
pub use openai::OpenAiCompatible;
pub use reply::{Finish, Reply, ToolCall, Usage};
pub use request::{Message, Part, Request, Tool, ToolChoice};

/// A model that continues a conversation.
#[async_trait]
pub trait ChatModel: Send + Sync {
    /// The model that answers unless a request names another.
    fn name(&self) -> &str;

    /// Asks for one reply. Dropping the future abandons the request.
    async fn complete(&self, request: &Request) -> Result<Reply, Error>;
}
