//! What is served, and how.

use std::fmt;
use std::sync::{Arc, OnceLock};

use hermes_mcp_transport::Redactor;
use hermes_tool_registry::Registry;
use serde_json::{Value, json};

use crate::host::{Host, NoHost};
use crate::long_results::{self, LongResults};
use crate::provider::{Announcer, Provider};
use crate::random::random_hex;
use crate::record::Recorder;
use crate::replacement::Replacement;
use crate::roots::RootsListener;
use crate::served_tools::ServedTools;

/// A registry as an MCP server. Callers are [remote](crate::CallContext::is_remote), and their arguments
/// are coerced and checked. A tool with the [metadata](hermes_tool_registry::ToolSpec::with_metadata)
/// `requiredCapabilities` is refused to a modern client that does not declare those.
#[derive(Clone)]
pub struct Server {
    pub(crate) tools: ServedTools,
    pub(crate) is_lazy: bool,
    pub(crate) provider: Option<Arc<dyn Provider>>,
    pub(crate) announcer: Announcer,
    pub(crate) long_results: Option<Arc<LongResults>>,
    pub(crate) redactor: Redactor,
    /// Tells this server from every other.
    pub(crate) instance: String,
    pub(crate) recorder: Option<Arc<dyn Recorder>>,
    pub(crate) replacement: Replacement,
    pub(crate) roots_listener: Arc<OnceLock<RootsListener>>,
}

impl Server {
    /// Serves every tool of `registry`, as it is at the time of each request.
    pub fn new(registry: Registry) -> Self {
        let tools = ServedTools {
            registry,
            toolsets: vec!["all".into()],
            host: Arc::new(NoHost),
            is_read_only: false,
            reading: Default::default(),
            script_tool: None,
            refusal: None,
        };
        Self {
            tools,
            is_lazy: false,
            provider: None,
            announcer: Announcer::default(),
            long_results: None,
            recorder: None,
            replacement: Replacement::default(),
            roots_listener: Arc::default(),
            redactor: Redactor::new(),
            instance: random_hex::<4>().unwrap_or_else(|_| std::process::id().to_string()),
        }
    }

    /// Serves only these toolsets. Other tools can be neither seen nor called.
    #[must_use]
    pub fn with_toolsets(mut self, toolsets: Vec<String>) -> Self {
        self.tools.toolsets = toolsets;
        self
    }

    /// Lists only `tool_search`, `tool_describe`, `tool_call` and `tool_call_read_only`, through which the rest are reached.
    #[must_use]
    pub fn with_lazy_list(mut self) -> Self {
        self.is_lazy = true;
        self
    }

    /// Sets the hooks.
    #[must_use]
    pub fn with_host(mut self, host: Arc<dyn Host>) -> Self {
        self.tools.host = host;
        self
    }

    /// Serves resources, prompts, completion and logs too. `announcer` tells of changed lists.
    #[must_use]
    pub fn with_provider(mut self, provider: Arc<dyn Provider>, announcer: Announcer) -> Self {
        (self.provider, self.announcer) = (Some(provider), announcer);
        self
    }

    /// Cuts the text of a tool's result at `max_chars`, and registers the tool `read_result`, which
    /// gives the rest. Output schemas are then not listed. Call this after
    /// [`with_toolsets`](Self::with_toolsets).
    #[must_use]
    pub fn with_max_result_chars(mut self, max_chars: usize) -> Self {
        let long_results = Arc::new(LongResults::new(max_chars));
        self.tools.registry.register(long_results::TOOLSET, long_results.clone());
        if self.tools.toolsets != ["all"] {
            self.tools.toolsets.push(long_results::TOOLSET.into());
        }
        self.long_results = Some(long_results);
        self
    }

    /// Redacts [traces](hermes_mcp_transport::Tracer) with `redactor`, which should know the user's secrets.
    #[must_use]
    pub fn with_redactor(mut self, redactor: Redactor) -> Self {
        self.redactor = redactor;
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
        f.debug_struct("Server").field("toolsets", &self.tools.toolsets).finish_non_exhaustive()
    }
}
