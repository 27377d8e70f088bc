//! The registry, with servers that are started only when their tools are needed.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use hermes_browser_cli_bridge::Browser;
use hermes_config::ServerEntry;
use hermes_mcp_client::Recalled;
use hermes_script::{RUN_SCRIPT, TOOLSET as SCRIPT};
use hermes_tool_registry::{CallContext, Entry, Registry, Tool, ToolError};
use tokio::sync::watch;
use tokio::time::timeout;

use crate::lazy_server::{LazyServer, Need};
use crate::sessions::OpenedSessions;
use crate::setup::{Setup, check_open};

/// How long a list or search waits for servers that have no catalogue. Hosts give up after 30 s or more.
pub(crate) const WAIT_FOR_SERVERS: Duration = Duration::from_secs(25);
/// For a server that failed last time, in a program that will not be there to try it later.
const TIME_TO_RECOVER: Duration = Duration::from_secs(1);

pub(crate) struct Catalog {
    pub(crate) registry: Registry,
    /// Told when any server's resources or prompts may have changed.
    pub(crate) contents_changed: watch::Sender<()>,
    setup: Arc<Setup>,
    /// The toolsets that need no server.
    built_in: Vec<String>,
    /// Why each of their tools that is switched off cannot be used.
    switched_off: HashMap<String, ToolError>,
    /// `None` if sessions are meant to outlive the toolbox.
    sessions: Option<Arc<OpenedSessions>>,
    servers: Vec<Arc<LazyServer>>,
}

impl Catalog {
    /// Starts nothing.
    pub(crate) fn new(
        setup: &Arc<Setup>,
        browser: &Browser,
        script: Result<Arc<dyn Tool>, ToolError>,
    ) -> Self {
        let registry = Registry::new();
        browser.register(&registry);
        let track = || OpenedSessions::track(browser.clone(), &registry, setup.closed.clone());
        let sessions = setup.options.session_holder.is_none().then(track);
        let mut switched_off = HashMap::new();
        for entry in registry.list() {
            if let Err(error) = setup.check_toolset(entry.toolset()) {
                registry.deregister(entry.name());
                switched_off.insert(entry.name().to_owned(), error);
            }
        }
        registry.make_opt_in(SCRIPT);
        registry.replace_toolset(SCRIPT, script.clone());
        switched_off.extend(script.err().map(|error| (RUN_SCRIPT.into(), error)));
        let built_in = registry.toolsets();
        hermes_mcp_oauth::learn_stored_secrets(&setup.sign_in_folder(), setup.config.redactor());
        let contents_changed = watch::Sender::default();
        let declare = |entry| Arc::new(LazyServer::new(setup, entry, &registry, &contents_changed));
        let servers = setup.config.servers().iter().map(declare).collect();
        let setup = setup.clone();
        Self { registry, contents_changed, setup, built_in, switched_off, sessions, servers }
    }

    /// Starts the servers of `toolsets`, all at once, and gives the errors of those that failed.
    pub(crate) async fn start(&self, toolsets: &[&str], context: &CallContext) -> Vec<ToolError> {
        let mut failures = self.switched_off_among(toolsets);
        failures.extend(start_all(self.servers_of(toolsets), Need::Catalogue, context).await);
        failures
    }

    /// Like `start`, but a server with a stored catalogue is left alone, unless `refresh` is set.
    pub(crate) async fn recall(
        &self,
        toolsets: &[&str],
        refresh: bool,
        context: &CallContext,
    ) -> Vec<ToolError> {
        let mut gaps = Vec::new();
        for server in self.servers_of(toolsets) {
            gaps.push(recall_or_fetch(server, refresh, context));
        }
        let mut failures = self.switched_off_among(toolsets);
        failures.extend(join_all(gaps).await.into_iter().flatten());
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
        let known = self.registry.get(name).ok();
        if let Some(error) = self.switched_off.get(name).filter(|_| known.is_none()) {
            return Err(error.clone());
        }
        let mut servers = match toolsets {
            Some(toolsets) => self.servers_of(toolsets),
            None => self.servers.iter().collect(),
        };
        if let Some(entry) = known {
            // It may be from a stored catalogue, or from a process that has ended.
            match servers.iter().find(|server| server.toolset.name() == entry.toolset()) {
                Some(server) => server.start(Need::Call, context).await?,
                None => return Ok(entry),
            }
            return self.registry.get(name);
        }
        servers.retain(|server| server.toolset.may_hold(name));
        let failures = start_all(servers, Need::Call, context).await;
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

    pub(crate) fn servers_of(&self, toolsets: &[&str]) -> Vec<&Arc<LazyServer>> {
        let is_wanted = |server: &&Arc<LazyServer>| {
            toolsets.iter().any(|name| match *name {
                "all" | "*" => server.entry.enabled(),
                name => server.toolset.is_named(name) && !self.is_built_in(name),
            })
        };
        self.servers.iter().filter(is_wanted).collect()
    }

    fn switched_off_among(&self, toolsets: &[&str]) -> Vec<ToolError> {
        let built_in = toolsets.iter().filter(|name| self.is_built_in(name));
        let cause = |name: &&str| match *name {
            SCRIPT => self.switched_off.get(RUN_SCRIPT).cloned(),
            name => self.setup.check_toolset(name).err(),
        };
        built_in.filter_map(cause).collect()
    }
}

async fn start_all(
    servers: Vec<&Arc<LazyServer>>,
    need: Need,
    context: &CallContext,
) -> Vec<ToolError> {
    let starts: Vec<_> = servers.iter().map(|server| server.start(need, context)).collect();
    join_all(starts).await.into_iter().filter_map(Result::err).collect()
}

/// Gives the reason why tools of `server` are missing.
async fn recall_or_fetch(
    server: &LazyServer,
    refresh: bool,
    context: &CallContext,
) -> Option<ToolError> {
    let limit = match if refresh { Recalled::Missing } else { server.recall() } {
        Recalled::Fresh | Recalled::Old => return server.gap(),
        Recalled::Failed(_) => TIME_TO_RECOVER,
        _ => WAIT_FOR_SERVERS,
    };
    if timeout(limit, server.start(Need::Catalogue, context)).await.is_err() {
        server.give_up_after(limit);
    }
    server.gap()
}
