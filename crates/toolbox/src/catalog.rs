//! The registry, with servers that are started only when their tools are needed.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use hermes_browser_cli_bridge::Browser;
use hermes_config::ServerEntry;
use hermes_mcp_client::{Registration, Toolset};
use hermes_tool_registry::{CallContext, Entry, ErrorKind, Registry, ToolError};
use tokio::sync::Mutex;

use crate::options::Redaction;
use crate::servers::configured_client;
use crate::sessions::OpenedSessions;
use crate::setup::{Setup, check_open, lock};

/// How long a failed start is remembered, so that a run of calls does not repeat it for each.
const RETRY_AFTER: Duration = Duration::from_secs(5);

pub(crate) struct Catalog {
    pub(crate) registry: Registry,
    setup: Arc<Setup>,
    /// The toolsets that need no server.
    built_in: Vec<String>,
    /// Why each of their tools that is switched off cannot be used.
    switched_off: HashMap<String, ToolError>,
    /// `None` if sessions are meant to outlive the toolbox.
    sessions: Option<Arc<OpenedSessions>>,
    servers: Vec<LazyServer>,
}

struct LazyServer {
    entry: ServerEntry,
    toolset: Toolset,
    /// Locked while the server starts, so that callers share one attempt.
    state: Mutex<StartState>,
}

enum StartState {
    NotStarted,
    Registered { _follows_changes: Registration },
    Failed { error: ToolError, at: Instant },
}

impl Catalog {
    /// Starts nothing.
    pub(crate) fn new(setup: &Arc<Setup>, browser: &Browser) -> Self {
        let registry = Registry::new();
        browser.register(&registry);
        let track = || OpenedSessions::track(browser.clone(), &registry, setup.closed.clone());
        let sessions = setup.options.session_holder.is_none().then(track);
        let built_in = registry.toolsets();
        let mut switched_off = HashMap::new();
        for entry in registry.list() {
            if let Err(error) = setup.check_toolset(entry.toolset()) {
                registry.deregister(entry.name());
                switched_off.insert(entry.name().to_owned(), error);
            }
        }
        hermes_mcp_oauth::learn_stored_secrets(&setup.sign_in_folder(), setup.config.redactor());
        let declare = |entry: &ServerEntry| {
            let toolset = toolset_of(setup, entry);
            toolset.declare(&registry);
            LazyServer { entry: entry.clone(), toolset, state: Mutex::new(StartState::NotStarted) }
        };
        let servers = setup.config.servers().iter().map(declare).collect();
        Self { registry, setup: setup.clone(), built_in, switched_off, sessions, servers }
    }

    /// Starts the servers of `toolsets`, all at once, and gives the errors of those that failed.
    pub(crate) async fn start(&self, toolsets: &[&str], context: &CallContext) -> Vec<ToolError> {
        let built_in = toolsets.iter().filter(|name| self.is_built_in(name));
        let mut failures: Vec<_> =
            built_in.filter_map(|name| self.setup.check_toolset(name).err()).collect();
        failures.extend(self.start_all(self.servers_of(toolsets), context).await);
        failures
    }

    /// The tool called `name`, after starting the servers whose prefix it has. With `toolsets`, no
    /// server outside them is started.
    pub(crate) async fn find(
        &self,
        toolsets: Option<&[&str]>,
        name: &str,
        context: &CallContext,
    ) -> Result<Entry, ToolError> {
        check_open(&self.setup.closed)?;
        if let Ok(entry) = self.registry.get(name) {
            return Ok(entry);
        }
        if let Some(error) = self.switched_off.get(name) {
            return Err(error.clone());
        }
        let mut servers = match toolsets {
            Some(toolsets) => self.servers_of(toolsets),
            None => self.servers.iter().collect(),
        };
        servers.retain(|server| server.toolset.may_hold(name));
        let failures = self.start_all(servers, context).await;
        self.registry.get(name).map_err(|unknown| failures.into_iter().next().unwrap_or(unknown))
    }

    /// Each configured server with the name of its toolset.
    pub(crate) fn server_toolsets(&self) -> impl Iterator<Item = (&ServerEntry, &str)> {
        self.servers.iter().map(|server| (&server.entry, server.toolset.name()))
    }

    /// Closes the browser sessions that the tools opened, and gives the failures.
    pub(crate) async fn close_sessions(&self) -> Vec<ToolError> {
        match &self.sessions {
            Some(sessions) => sessions.close().await,
            None => Vec::new(),
        }
    }

    fn is_built_in(&self, toolset: &str) -> bool {
        self.built_in.iter().any(|name| name == toolset)
    }

    fn servers_of(&self, toolsets: &[&str]) -> Vec<&LazyServer> {
        let is_wanted = |server: &&LazyServer| {
            toolsets.iter().any(|name| match *name {
                "all" | "*" => server.entry.enabled(),
                name => server.toolset.is_named(name) && !self.is_built_in(name),
            })
        };
        self.servers.iter().filter(is_wanted).collect()
    }

    async fn start_all(&self, servers: Vec<&LazyServer>, context: &CallContext) -> Vec<ToolError> {
        let starts: Vec<_> = servers.iter().map(|server| self.start_one(server, context)).collect();
        join_all(starts).await.into_iter().filter_map(Result::err).collect()
    }

    async fn start_one(&self, server: &LazyServer, context: &CallContext) -> Result<(), ToolError> {
        let mut state = tokio::select! {
            biased;
            state = server.state.lock() => state,
            () = context.cancellation().cancelled() => return Err(ToolError::new(ErrorKind::Interrupted, "interrupted")),
        };
        match &*state {
            StartState::Registered { .. } => return Ok(()),
            StartState::Failed { error, at }
                if at.elapsed() < RETRY_AFTER && error.kind() != ErrorKind::Interrupted =>
            {
                return Err(error.clone());
            }
            _ => {}
        }
        match self.register(server, context).await {
            Ok(registration) => {
                *state = StartState::Registered { _follows_changes: registration };
                Ok(())
            }
            Err(error) => {
                // A gateway has no result to report this in, and must not wait for the slowest server.
                if self.setup.is_served() {
                    self.setup.warn(error.to_string());
                }
                *state = StartState::Failed { error: error.clone(), at: Instant::now() };
                Err(error)
            }
        }
    }

    async fn register(
        &self,
        server: &LazyServer,
        context: &CallContext,
    ) -> Result<Registration, ToolError> {
        let client = configured_client(&self.setup, &server.entry)?;
        if self.setup.is_served() {
            let info = client.connect(context).await?;
            if lock(&self.setup.gateways).contains(&info.implementation) {
                let message =
                    format!("MCP server '{}' is this very server, and is left out", client.name());
                return Err(ToolError::new(ErrorKind::Config, message));
            }
        }
        client.register(&self.registry, &server.toolset, context).await
    }
}

fn toolset_of(setup: &Setup, entry: &ServerEntry) -> Toolset {
    let names = setup.config.servers().iter().map(ServerEntry::name);
    let mut toolset = Toolset::new(entry.name(), names);
    if let Ok(config) = entry.config() {
        toolset = toolset
            .with_resource_tools(config.tools.resources)
            .with_prompt_tools(config.tools.prompts);
    }
    if setup.options.redaction == Redaction::Off {
        toolset = toolset.with_secrets_shown();
    }
    toolset
}
