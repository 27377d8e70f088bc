#![doc = include_str!("../README.md")]

mod engine;
mod failure;
mod limits;
mod link;
mod protocol;
mod requests;
mod run;
mod script;
mod tool;

pub use failure::{Call, Failure};
pub use hermes_tool_registry::{Attachments, CallContext, Registry};
pub use limits::Limits;
pub use link::run_engine;
pub use script::{Output, Runner, Script};
pub use tool::{RUN_SCRIPT, RunScript, TOOLSET};
