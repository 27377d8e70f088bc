#![doc = include_str!("../README.md")]

mod error;
mod forwarder;
mod ledger;
mod params;
mod policy;
mod result;
mod sampler;
mod tools;

pub use error::Error;
pub use forwarder::Forwarder;
pub use hermes_chat_model as chat_model;
pub use hermes_chat_model::{ChatModel, Usage};
pub use hermes_redact::Redactor;
pub use ledger::Counters;
pub use policy::Policy;
pub use sampler::{Answer, Sampler};
