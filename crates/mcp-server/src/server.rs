//! What is served, and the hooks of the program that serves it.

use std::fmt;
use std::sync::Arc;

use hermes_tool_registry::async_trait;
use serde_json::{Value, json};

use crate::offer::Offer;
use crate::{CallContext, Registry, ToolError, ToolOutput};

/// The program around a [`Server`]. Every method has a default that does nothing.
#[async_trait]
pub trait Host: Send + Sync {
    /// The context that each call starts from, with the program's deadline and listener.
    fn context(&self) -> CallContext {
        CallContext::new()
    }

    /// Called before the tools are listed, to wait briefly for those that are on their way.
    async fn before_list(&self) {}

    /// Called before the tool `name` is looked up, to register it. An error ends the call.
    async fn before_call(&self, _name: &str, _context: &CallContext) -> Result<(), ToolError> {
        Ok(())
    }

    /// May change a tool's output before it is sent.
    fn after_call(&self, _output: &mut ToolOutput) {}

    /// Called when a client that has called tools has left. Its calls had this [`CallContext::session`].
    async fn session_ended(&self, _session: &str) {}
}

struct NoHost;

impl Host for NoHost {}

/// A registry as an MCP server. Callers are [remote](CallContext::is_remote), and their arguments
/// are coerced and checked. A tool with the [metadata](hermes_tool_registry::ToolSpec::with_metadata)
/// `requiredCapabilities` is refused to a modern client that does not declare those.
#[derive(Clone)]
pub struct Server {
    pub(crate) offer: Offer,
    pub(crate) is_lazy: bool,
    /// Tells this server from every other.
    pub(crate) instance: String,
}

impl Server {
    /// Serves every tool of `registry`, as it is at the time of each request.
    pub fn new(registry: Registry) -> Self {
        let offer = Offer { registry, toolsets: vec!["all".into()], host: Arc::new(NoHost) };
        Self {
            offer,
            is_lazy: false,
            instance: random_hex::<4>().unwrap_or_else(|_| std::process::id().to_string()),
        }
    }

    /// Serves only these toolsets. Other tools can be neither seen nor called.
    #[must_use]
    pub fn with_toolsets(mut self, toolsets: Vec<String>) -> Self {
        self.offer.toolsets = toolsets;
        self
    }

    /// Lists only `tool_search`, `tool_describe` and `tool_call`, through which the rest are reached.
    #[must_use]
    pub fn with_lazy_list(mut self) -> Self {
        self.is_lazy = true;
        self
    }

    /// Sets the hooks.
    #[must_use]
    pub fn with_host(mut self, host: Arc<dyn Host>) -> Self {
        self.offer.host = host;
        self
    }

    /// The `serverInfo` that clients are given. No other server has the same, so a program can tell
    /// when it has connected to itself.
    pub fn identity(&self) -> Value {
        json!({"name": "hermes-tools", "version": env!("CARGO_PKG_VERSION"), "description": format!("instance {}", self.instance)})
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("toolsets", &self.offer.toolsets).finish_non_exhaustive()
    }
}

pub(crate) fn random_hex<const BYTES: usize>() -> std::io::Result<String> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(|error| std::io::Error::other(error.to_string()))?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}
