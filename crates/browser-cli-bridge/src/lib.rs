#![doc = include_str!("../README.md")]

mod agent_browser;
mod browser;
mod call;
mod caller;
mod chromium;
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
mod plan;
mod program;
mod reading;
mod runner;
mod screenshot;
mod session;
mod settings;
mod shutdown;
mod store;
#[cfg(feature = "model")]
mod summary;
#[cfg(feature = "tools")]
mod tools;
mod waiting;

pub use agent_browser::Snapshot;
pub use async_trait::async_trait;
pub use browser::{Browser, SessionInfo};
pub use error::Error;
pub use hermes_browser_cdp::{
    Button, Click, ConsoleLog, ConsoleMessage, Dialog, DialogAnswer, DialogPolicy, ErrorKind,
    Exchange, Hosts, Image, Modifiers, Outcome, Payload, Resolver, Shape, SiteSecret, StorageState,
    Tab, Target, Typing, UrlPolicy,
};
pub use hermes_browser_providers::{Backend, Backends, Choice};
pub use hermes_browser_snapshot::{Changes, Content};
#[cfg(feature = "model")]
pub use hermes_chat_model::ChatModel;
pub use hermes_redact::{Redactor, Secret};
#[cfg(feature = "tools")]
pub use hermes_tool_registry::Registry;
pub use holder::hold_session;
pub use install::Installed;
pub use outcome::{Annotation, Evaluated, RequestLog, Screenshot, Typed, View};
pub use program::AGENT_BROWSER_VERSION;
pub use reading::SnapshotOptions;
pub use runner::{Invocation, Runner};
pub use screenshot::ScreenshotOptions;
#[cfg(feature = "model")]
pub use session::Vision;
pub use session::{Scroll, Session};
pub use settings::{DriverKind, Settings};
#[cfg(feature = "tools")]
pub use tools::{Persist, Private};
pub use waiting::Condition;
