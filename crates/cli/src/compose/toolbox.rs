//! The registry, with servers that are started only when a command needs their tools.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use hermes_config::ServerEntry;
use hermes_mcp_client::{Registration, Toolset};
use hermes_tool_registry::{CallContext, Entry, ErrorKind, Registry, ToolError, closest_name};
use tokio::sync::Mutex;

use super::configured_client;
use super::servers::disabled;
use super::sign_in::sign_in_folder;
use crate::app::App;

/// A batch must not start a broken server again for each of its lines.
const FAILURE_STANDS_FOR: Duration = Duration::from_secs(5);

pub(crate) struct Toolbox {
    pub(crate) registry: Registry,
    app: Arc<App>,
    /// The toolsets that need no server.
    own_toolsets: Vec<String>,
    /// Why each of their tools that is switched off cannot be used.
    switched_off: HashMap<String, ToolError>,
    members: Vec<Member>,
}

/// Refuses a toolset of our own that the configuration switches off.
pub(crate) fn check_toolset(app: &App, toolset: &str) -> Result<(), ToolError> {
    match app.config.toolset_disabled_by(toolset) {
        Some(key) => Err(disabled(&format!("the toolset '{toolset}'"), key)),
        None => Ok(()),
    }
}

struct Member {
    entry: ServerEntry,
    toolset: Toolset,
    outcome: Mutex<Option<(Result<Registration, ToolError>, Instant)>>,
}

impl Toolbox {
    /// Starts nothing.
    pub(crate) fn new(app: &Arc<App>) -> Self {
        let registry = Registry::new();
        super::browser(app).register(&registry);
        let own_toolsets = registry.toolsets();
        let mut switched_off = HashMap::new();
        for entry in registry.list() {
            if let Err(error) = check_toolset(app, entry.toolset()) {
                registry.deregister(entry.name());
                switched_off.insert(entry.name().to_owned(), error);
            }
        }
        hermes_mcp_oauth::learn_stored_secrets(&sign_in_folder(app), app.config.redactor());
        let servers = app.config.servers();
        let member = |entry: &ServerEntry| {
            let mut toolset = Toolset::new(entry.name(), servers.iter().map(ServerEntry::name));
            if let Ok(config) = entry.config() {
                toolset = toolset
                    .with_resource_tools(config.tools.resources)
                    .with_prompt_tools(config.tools.prompts);
            }
            if app.flags.no_redact {
                toolset = toolset.with_secrets_shown();
            }
            toolset.declare(&registry);
            Member { entry: entry.clone(), toolset, outcome: Mutex::default() }
        };
        let members = servers.iter().map(member).collect();
        Self { registry, app: app.clone(), own_toolsets, switched_off, members }
    }

    /// Starts the servers of `toolsets`, all at once, and gives the errors of those that failed.
    pub(crate) async fn start(&self, toolsets: &[&str], context: &CallContext) -> Vec<ToolError> {
        let own = toolsets.iter().filter(|name| self.own_toolsets.iter().any(|own| own == *name));
        let mut failures: Vec<_> =
            own.filter_map(|name| check_toolset(&self.app, name).err()).collect();
        failures.extend(self.start_all(self.members_of(toolsets), context).await);
        failures
    }

    fn members_of(&self, toolsets: &[&str]) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(move |member| {
            toolsets.iter().any(|name| match *name {
                "all" | "*" => member.entry.enabled(),
                name => {
                    member.toolset.is_named(name)
                        && !self.own_toolsets.iter().any(|own| own == name)
                }
            })
        })
    }

    /// The tool called `name`, after starting the servers whose prefix it has.
    pub(crate) async fn find(&self, name: &str, context: &CallContext) -> Result<Entry, ToolError> {
        self.find_among(self.members.iter(), name, context).await
    }

    /// Like `find`, but starts no server outside `toolsets`.
    pub(crate) async fn find_in(
        &self,
        toolsets: &[&str],
        name: &str,
        context: &CallContext,
    ) -> Result<Entry, ToolError> {
        self.find_among(self.members_of(toolsets), name, context).await
    }

    async fn find_among(
        &self,
        members: impl Iterator<Item = &Member>,
        name: &str,
        context: &CallContext,
    ) -> Result<Entry, ToolError> {
        if let Ok(entry) = self.registry.get(name) {
            return Ok(entry);
        }
        if let Some(error) = self.switched_off.get(name) {
            return Err(error.clone());
        }
        let failures =
            self.start_all(members.filter(|member| member.toolset.may_hold(name)), context).await;
        self.registry.get(name).map_err(|unknown| match failures.into_iter().next() {
            Some(failure) => failure,
            None if unknown.hint().is_some() => unknown,
            None => {
                let toolsets = self.members.iter().map(|member| member.toolset.name());
                let prefix = name.match_indices('_').nth(1).map_or(name, |(end, _)| &name[..end]);
                unknown.with_hint(match closest_name(prefix, toolsets) {
                    Some(toolset) => {
                        format!("`hermes-tools tools list --toolset {toolset}` shows the names")
                    }
                    None => "`hermes-tools tools search WORDS` finds a tool".to_owned(),
                })
            }
        })
    }

    async fn start_all(
        &self,
        members: impl Iterator<Item = &Member>,
        context: &CallContext,
    ) -> Vec<ToolError> {
        let starts: Vec<_> = members.map(|member| self.start_one(member, context)).collect();
        join_all(starts).await.into_iter().filter_map(Result::err).collect()
    }

    async fn start_one(&self, member: &Member, context: &CallContext) -> Result<(), ToolError> {
        let mut slot = tokio::select! {
            biased;
            slot = member.outcome.lock() => slot,
            () = context.cancellation().cancelled() => return Err(ToolError::new(ErrorKind::Interrupted, "interrupted")),
        };
        match &*slot {
            Some((Ok(_), _)) => return Ok(()),
            Some((Err(error), when))
                if when.elapsed() < FAILURE_STANDS_FOR
                    && error.kind() != ErrorKind::Interrupted =>
            {
                return Err(error.clone());
            }
            _ => {}
        }
        let outcome = async {
            let client = configured_client(&self.app, &member.entry)?;
            if let Some(own) = self.app.serving.get()
                && client.connect(context).await?.implementation == *own
            {
                let message =
                    format!("MCP server '{}' is this very server, and is left out", client.name());
                return Err(ToolError::new(ErrorKind::Config, message));
            }
            client.register(&self.registry, &member.toolset, context).await
        };
        let outcome = outcome.await;
        // `serve` has no result to report this in, and must not wait for the slowest server to do so.
        if let (Err(error), Some(_)) = (&outcome, self.app.serving.get()) {
            self.app.console.warn(&error.to_string());
        }
        slot.insert((outcome, Instant::now())).0.as_ref().map(|_| ()).map_err(ToolError::clone)
    }
}
