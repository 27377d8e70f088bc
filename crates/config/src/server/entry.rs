//! One server, as it was read.

use std::time::Duration;

use super::endpoint::Endpoint;
use super::options::{ElicitationConfig, Limits, Protocol, SamplingConfig, ToolFilter};
use crate::Error;

/// One entry of `mcp_servers`, usable or not.
#[derive(Clone, Debug)]
pub struct ServerEntry {
    pub(super) name: String,
    pub(crate) disabled_by: Option<String>,
    pub(crate) warnings: Vec<String>,
    pub(super) config: Result<ServerConfig, Error>,
}

impl ServerEntry {
    /// The server's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// False if the user has switched the server off.
    pub fn enabled(&self) -> bool {
        self.disabled_by.is_none()
    }

    /// The setting that switches the server off, such as `agent.disabled_toolsets`.
    pub fn disabled_by(&self) -> Option<&str> {
        self.disabled_by.as_deref()
    }

    /// What is odd about the entry without making it unusable, such as a misspelt key.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The server's settings, or why they cannot be used.
    pub fn config(&self) -> Result<&ServerConfig, Error> {
        self.config.as_ref().map_err(Clone::clone)
    }
}

/// The settings of one MCP server, with variables expanded. `Debug` shows no secret.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ServerConfig {
    /// The server's name.
    pub name: String,
    /// How to reach it.
    pub endpoint: Endpoint,
    /// The time that one call may take: 300 s unless set.
    pub timeout: Duration,
    /// The time that starting and connecting may take. `None` leaves the client's default.
    pub connect_timeout: Option<Duration>,
    /// Which of its tools to offer.
    pub tools: ToolFilter,
    /// False if a tool that is not marked read-only needs the user's approval.
    pub trusted: bool,
    /// False if it must get one call at a time.
    pub parallel_calls: bool,
    /// A child is stopped after this long without a call.
    pub idle_timeout: Option<Duration>,
    /// A child is stopped at this age.
    pub max_lifetime: Option<Duration>,
    /// Which protocol to speak.
    pub protocol: Protocol,
    /// The folders to offer as roots, as `file://` URIs.
    pub roots: Vec<String>,
    /// Bounds on what it sends.
    pub limits: Limits,
    /// Whether it may ask the user.
    pub elicitation: ElicitationConfig,
    /// Whether and how much it may use the user's model.
    pub sampling: SamplingConfig,
}

impl ServerConfig {
    /// A server with every other setting at its default.
    pub fn new(name: impl Into<String>, endpoint: Endpoint) -> Self {
        Self {
            name: name.into(),
            endpoint,
            timeout: Duration::from_secs(300),
            connect_timeout: None,
            tools: ToolFilter::default(),
            trusted: true,
            parallel_calls: true,
            idle_timeout: None,
            max_lifetime: None,
            protocol: Protocol::default(),
            roots: Vec::new(),
            limits: Limits::default(),
            elicitation: ElicitationConfig::default(),
            sampling: SamplingConfig::default(),
        }
    }
}
