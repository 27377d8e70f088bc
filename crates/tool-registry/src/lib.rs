#![doc = include_str!("../README.md")]

mod attachments;
#[cfg(feature = "blocking")]
mod blocking;
mod content;
mod context;
mod dispatch;
mod error;
mod index;
mod json;
mod markers;
mod names;
mod output;
mod registry;
mod schema;
mod search;
mod tool;

pub use async_trait::async_trait;
pub use attachments::Attachments;
#[cfg(feature = "blocking")]
pub use blocking::BlockingRegistry;
pub use content::Content;
pub use context::{CallContext, Cancellation, Event, Progress};
pub use error::{ErrorKind, Reason, ToolError};
pub use index::Entry;
pub use json::{JsonSlice, JsonText};
pub use names::{closest_name, hashed_name, portable_name};
pub use output::ToolOutput;
pub use registry::{Changes, Registry};
pub use schema::{Dialect, Parameter, Schema};
pub use tool::{Arguments, Tool, ToolSpec};
