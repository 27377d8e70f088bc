//! One configured server, which is started only when it is needed.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use hermes_config::ServerEntry;
use hermes_mcp_client::{Client, Recalled, Registration, Toolset};
use hermes_tool_registry::{CallContext, ErrorKind, Registry, ToolError};
use tokio::sync::watch;

use crate::options::Redaction;
use crate::servers::configured_client;
use crate::setup::{Setup, lock};

/// How long a failed start is remembered, so that a run of calls does not repeat it for each.
const RETRY_AFTER: Duration = Duration::from_secs(5);

/// Why a server is contacted.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Need {
    /// For a call, which is checked against the tools that it has now.
    Call,
    /// For all its lists.
    Catalogue,
}

pub(crate) struct LazyServer {
    pub(crate) entry: ServerEntry,
    pub(crate) toolset: Toolset,
    setup: Arc<Setup>,
    registry: Registry,
    /// Told when the resources or prompts may have changed.
    contents_changed: watch::Sender<()>,
    client: OnceLock<Result<Client, ToolError>>,
    /// Set once the tools are known, from the server or from its stored catalogue.
    registration: OnceLock<Registration>,
    /// Whether the server itself has been asked for its tools.
    is_confirmed: AtomicBool,
    /// Why nothing is known, and when that attempt ended if it was ours.
    failure: Mutex<Option<(ToolError, Option<Instant>)>>,
    /// Locked while the server starts, so that callers share one attempt.
    attempt: tokio::sync::Mutex<()>,
}

impl LazyServer {
    pub(crate) fn new(
        setup: &Arc<Setup>,
        entry: &ServerEntry,
        registry: &Registry,
        contents_changed: &watch::Sender<()>,
    ) -> Self {
        let toolset = toolset_of(setup, entry);
        toolset.declare(registry);
        Self {
            entry: entry.clone(),
            toolset,
            setup: setup.clone(),
            registry: registry.clone(),
            contents_changed: contents_changed.clone(),
            client: OnceLock::new(),
            registration: OnceLock::new(),
            is_confirmed: AtomicBool::new(false),
            failure: Mutex::default(),
            attempt: tokio::sync::Mutex::default(),
        }
    }

    pub(crate) fn client(&self) -> Result<&Client, ToolError> {
        let client = self.client.get_or_init(|| configured_client(&self.setup, &self.entry));
        client.as_ref().map_err(Clone::clone)
    }

    pub(crate) fn registration(&self) -> Option<&Registration> {
        self.registration.get()
    }

    pub(crate) fn has_tools(&self) -> bool {
        self.registry.resolve(&[self.toolset.name()]).is_ok_and(|tools| !tools.is_empty())
    }

    /// Whether its entry has `include: []`, so that there is nothing to fetch from it.
    pub(crate) fn offers_nothing(&self) -> bool {
        self.entry.config().is_ok_and(|it| it.tools.include.as_ref().is_some_and(Vec::is_empty))
    }

    /// Why nothing is known of what the server has.
    pub(crate) fn absence(&self) -> Option<ToolError> {
        let failure = || lock(&self.failure).as_ref().map(|(error, _)| error.clone());
        self.registration()
            .is_none()
            .then(|| failure().unwrap_or_else(|| self.error("is still starting")))
    }

    /// Why tools of the server are, or may be, missing.
    pub(crate) fn gap(&self) -> Option<ToolError> {
        self.absence()
            .or_else(|| Some(ToolError::new(ErrorKind::Connection, self.registration()?.gap()?)))
    }

    /// Registers the tools of the stored catalogue, if there is one. Starts nothing.
    pub(crate) fn recall(&self) -> Recalled {
        let Ok(client) = self.client() else { return Recalled::Missing };
        let recalled = client.recall(self.setup.options.redaction == Redaction::Off);
        match &recalled {
            Recalled::Fresh | Recalled::Old => self.register(client),
            Recalled::Failed(cause) => {
                let error = ToolError::new(
                    ErrorKind::Connection,
                    format!("{cause} (when it was last tried)"),
                );
                lock(&self.failure).get_or_insert((error, None));
            }
            _ => {}
        }
        recalled
    }

    /// Notes that nobody waits for the server any longer, so that later runs do not either.
    pub(crate) fn give_up_after(&self, time: Duration) {
        if self.registration().is_none() && lock(&self.failure).is_none() {
            self.note_failure(
                &self.error(&format!("has not listed its tools within {time:?}")),
                None,
            );
        }
    }

    /// Starts the server unless it is running, and registers the tools that it has now.
    pub(crate) async fn start(&self, need: Need, context: &CallContext) -> Result<(), ToolError> {
        if let (Need::Call, Some(registration)) = (need, self.registration())
            && self.is_confirmed.load(Ordering::Relaxed)
            && self.client()?.has_live_tools()
        {
            registration.update();
            return Ok(());
        }
        Box::pin(self.start_slowly(need, context)).await
    }

    async fn start_slowly(&self, need: Need, context: &CallContext) -> Result<(), ToolError> {
        // Once the tools are known, the client itself has callers share one attempt.
        let _attempt = tokio::select! {
            biased;
            () = std::future::ready(()), if self.registration().is_some() => None,
            attempt = self.attempt.lock() => Some(attempt),
            () = context.cancellation().cancelled() => return Err(ToolError::new(ErrorKind::Interrupted, "interrupted")),
        };
        if let (Some((error, Some(at))), None) = (&*lock(&self.failure), self.registration())
            && at.elapsed() < RETRY_AFTER
        {
            return Err(error.clone());
        }
        self.fetch(need, context).await.inspect_err(|error| {
            if error.kind() != ErrorKind::Interrupted && !self.setup.closed.is_cancelled() {
                self.note_failure(error, Some(Instant::now()));
            }
        })
    }

    async fn fetch(&self, need: Need, context: &CallContext) -> Result<(), ToolError> {
        let client = self.client()?;
        // A copy that a gateway starts for its catalogue alone does not stay.
        if need == Need::Call || !self.setup.is_served() {
            self.setup.warn_of_second_copy(client);
        }
        let info = client.connect(context).await?;
        if lock(&self.setup.gateways).contains(&info.implementation) {
            let message =
                format!("MCP server '{}' is this very server, and is left out", client.name());
            return Err(ToolError::new(ErrorKind::Config, message));
        }
        match client.tools(context).await {
            // The list only refines a call, so a known server that cannot list is still called.
            Err(error)
                if need == Need::Catalogue
                    || self.registration().is_none()
                    || error.kind() == ErrorKind::Timeout =>
            {
                return Err(error);
            }
            _ => {}
        }
        // The tools are of use even if the other lists fail.
        if need == Need::Catalogue
            && let Err(error) = client.contents(context).await
        {
            context.warn(error.to_string());
        }
        self.register(client);
        self.is_confirmed.store(true, Ordering::Relaxed);
        Ok(())
    }

    fn register(&self, client: &Client) {
        let changed = self.contents_changed.clone();
        let follow =
            || client.follow(&self.registry, &self.toolset, move || changed.send_replace(()));
        self.registration.get_or_init(follow).update();
        self.contents_changed.send_replace(());
    }

    fn note_failure(&self, error: &ToolError, at: Option<Instant>) {
        let earlier = lock(&self.failure).replace((error.clone(), at));
        // A gateway has no result to report this in.
        if self.setup.is_served() && earlier.is_none_or(|(earlier, _)| earlier != *error) {
            self.setup.warn(error.to_string());
        }
        if let Ok(client) = self.client() {
            client.remember_failure(&error.to_string());
        }
    }

    /// `what` is the rest of a sentence about the server.
    fn error(&self, what: &str) -> ToolError {
        ToolError::new(ErrorKind::Connection, format!("MCP server '{}' {what}", self.entry.name()))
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
