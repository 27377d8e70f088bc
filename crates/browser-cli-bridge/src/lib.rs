#![doc = include_str!("../README.md")]

mod browser;
mod cloud;
mod driver;
mod error;
mod install;
mod lifecycle;
mod limit;
#[cfg(feature = "model")]
mod model;
mod outcome;
mod page;
mod policy;
mod program;
mod runner;
mod session;
mod settings;
mod snapshot;
mod store;
#[cfg(feature = "tools")]
mod tools;
mod unix;

pub use async_trait::async_trait;
pub use browser::{Browser, SessionInfo};
pub use error::{Error, ErrorKind};
pub use hermes_browser_providers::{Backend, Backends, Choice};
#[cfg(feature = "model")]
pub use hermes_chat_model::ChatModel;
pub use hermes_redact::{Redactor, Secret};
#[cfg(feature = "tools")]
pub use hermes_tool_registry::Registry;
pub use install::{AGENT_BROWSER_VERSION, Installed};
#[cfg(feature = "model")]
pub use model::Vision;
pub use outcome::{
    Annotation, ConsoleLog, ConsoleMessage, Dialog, Evaluated, Image, Outcome, Screenshot, Tab,
    Typed, View,
};
pub use page::{DialogAnswer, ScreenshotOptions, Scroll, SnapshotOptions};
pub use policy::{Resolver, UrlPolicy};
pub use runner::{Invocation, Runner};
pub use session::Session;
pub use settings::{DialogPolicy, Settings};
pub use snapshot::Snapshot;
#[cfg(feature = "tools")]
pub use tools::Persist;
