#![doc = include_str!("../README.md")]

mod agent_browser;
mod browser;
mod call;
mod cloud;
mod driver;
mod error;
mod holder;
mod install;
mod lifecycle;
mod limit;
#[cfg(feature = "model")]
mod model;
mod outcome;
mod program;
mod reading;
mod runner;
mod screenshot;
mod session;
mod settings;
mod shutdown;
mod store;
#[cfg(feature = "tools")]
mod tools;

pub use agent_browser::Snapshot;
pub use async_trait::async_trait;
pub use browser::{Browser, SessionInfo};
pub use error::Error;
pub use hermes_browser_cdp::{
    ConsoleLog, ConsoleMessage, Dialog, DialogAnswer, DialogPolicy, ErrorKind, Image, Outcome,
    Resolver, Tab, UrlPolicy,
};
pub use hermes_browser_providers::{Backend, Backends, Choice};
pub use hermes_browser_snapshot::Changes;
#[cfg(feature = "model")]
pub use hermes_chat_model::ChatModel;
pub use hermes_redact::{Redactor, Secret};
#[cfg(feature = "tools")]
pub use hermes_tool_registry::Registry;
pub use holder::hold_session;
pub use install::{AGENT_BROWSER_VERSION, Installed};
#[cfg(feature = "model")]
pub use model::Vision;
pub use outcome::{Annotation, Evaluated, Screenshot, Typed, View};
pub use reading::SnapshotOptions;
pub use runner::{Invocation, Runner};
pub use screenshot::ScreenshotOptions;
pub use session::{Scroll, Session};
pub use settings::{DriverKind, Settings};
#[cfg(feature = "tools")]
pub use tools::Persist;
