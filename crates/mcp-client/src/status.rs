//! What is known about a server.

use serde_json::Value;

use crate::{Era, ToolError, Wire};

/// What a server said about itself when we connected.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ServerInfo {
    /// The family of the revision.
    pub era: Era,
    /// The revision spoken, such as `2025-11-25`.
    pub revision: String,
    /// The transport in use.
    pub wire: Wire,
    /// The server's `name` and `version`, as it sent them.
    pub implementation: Value,
    /// The server's capabilities, as it sent them.
    pub capabilities: Value,
    /// How to use the server, for a model.
    pub instructions: Option<String>,
}

/// What a server may declare that it has.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Feature {
    Tools,
    Resources,
    Prompts,
    Logging,
}

impl Feature {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Tools => "tools",
            Self::Resources => "resources",
            Self::Prompts => "prompts",
            Self::Logging => "logging",
        }
    }
}

impl ServerInfo {
    pub(crate) fn declares(&self, feature: Feature) -> bool {
        !matches!(self.capabilities[feature.name()], Value::Null | Value::Bool(false))
    }

    /// Like `declares`, but a server that declares nothing at all may have anything.
    pub(crate) fn may_have(&self, feature: Feature) -> bool {
        let main = [Feature::Tools, Feature::Resources, Feature::Prompts];
        self.declares(feature) || !main.into_iter().any(|any| self.declares(any))
    }

    /// Whether a call can ask to be run as a task, as it must in 2025-11-25.
    pub(crate) fn takes_task_requests(&self) -> bool {
        self.era == Era::Legacy
            && self.capabilities["tasks"]["requests"]["tools"]["call"].is_object()
    }
}

/// Where a client stands with its server.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum State {
    /// Nothing has needed the server yet, or since its idle time or lifetime ran out.
    #[default]
    Idle,
    /// Starting, or in the handshake.
    Connecting,
    /// Ready for calls.
    Connected,
    /// The connection was lost, and the next attempt is due.
    Reconnecting,
    /// Given up for now. The next call tries afresh.
    Failed,
    /// Shut down for good.
    Closed,
}

impl State {
    /// The name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::Connecting => "connecting",
            Self::Connected => "connected",
            Self::Reconnecting => "reconnecting",
            Self::Failed => "failed",
            Self::Closed => "closed",
        }
    }
}

/// A client's state and counters at one moment.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Status {
    /// Where the client stands.
    pub state: State,
    /// Why the last connection or attempt ended, unless there is a connection now.
    pub error: Option<ToolError>,
    /// Connections made after the first.
    pub restarts: u64,
    /// Tool calls begun.
    pub calls: u64,
    /// The folder that a child runs in, if one was set.
    pub folder: Option<std::path::PathBuf>,
    /// What the sampling handler has counted, or null.
    pub sampling: Value,
}
