//! The definition of a server.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hermes_mcp_transport::{Authorizer, Command, Connector, Limits, Redactor, Remote};
use serde_json::{Map, Value};

use crate::filter::Filter;
use crate::{ErrorKind, InputHandler, Protocol, ToolError, Wire};

/// Where a server is, what it may ask of us, and the limits that it is held to.
#[derive(Clone)]
pub struct Server {
    pub(crate) settings: Settings,
    pub(crate) redactor: Redactor,
    pub(crate) sampling: Option<Arc<dyn InputHandler>>,
    pub(crate) authorizer: Option<Arc<dyn Authorizer>>,
    pub(crate) audit: Option<hermes_mcp_transport::Audit>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Address {
    Command(Command),
    Remote(Remote),
    Custom(CustomConnector),
}

/// Equal only to its own clones.
#[derive(Clone)]
pub(crate) struct CustomConnector(pub(crate) Arc<dyn Connector>);

impl PartialEq for CustomConnector {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for CustomConnector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

/// The part of a definition that can be compared.
#[derive(Clone, PartialEq)]
pub(crate) struct Settings {
    pub(crate) name: String,
    pub(crate) address: Address,
    pub(crate) wire: Option<Wire>,
    pub(crate) protocol: Option<Protocol>,
    pub(crate) timeout: Duration,
    pub(crate) connect_timeout: Option<Duration>,
    pub(crate) limits: Limits,
    pub(crate) max_pages: usize,
    pub(crate) max_input_rounds: usize,
    pub(crate) filter: Filter,
    pub(crate) is_trusted: bool,
    pub(crate) is_serial: bool,
    pub(crate) idle_timeout: Option<Duration>,
    pub(crate) max_lifetime: Option<Duration>,
    pub(crate) roots: Vec<String>,
    /// How long a question may wait for its answer; `None` if the server may not ask.
    pub(crate) elicitation: Option<Duration>,
    pub(crate) era_cache: Option<PathBuf>,
    /// The folder of catalogues, and what stands for this definition there.
    pub(crate) store: Option<(PathBuf, String)>,
    /// The capabilities that hosts provide in our place.
    pub(crate) relayed: Map<String, Value>,
    pub(crate) config_key: Option<String>,
    pub(crate) tags: Vec<String>,
}

impl Settings {
    /// Roots that are given are never asked of a host, even if they are declared as its own.
    pub(crate) fn relays_roots(&self) -> bool {
        self.roots.is_empty() && self.relayed.contains_key("roots")
    }
}

/// Keeps `Instant + timeout` from overflowing.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 60 * 60);

impl Server {
    /// A server that runs as a child process. `name` appears in errors and tool names.
    pub fn stdio(name: impl Into<String>, command: Command) -> Self {
        Self::at(name.into(), Address::Command(command))
    }

    /// A server behind a URL. `name` appears in errors and tool names.
    pub fn remote(name: impl Into<String>, remote: Remote) -> Self {
        Self::at(name.into(), Address::Remote(remote))
    }

    /// A server on any other transport, such as a [`Pipe`](crate::Pipe). `connector` is asked for a
    /// new one whenever the last is lost. `name` appears in errors and tool names.
    pub fn new(name: impl Into<String>, connector: impl Connector + 'static) -> Self {
        Self::at(name.into(), Address::Custom(CustomConnector(Arc::new(connector))))
    }

    fn at(name: String, address: Address) -> Self {
        let settings = Settings {
            name,
            address,
            wire: None,
            protocol: None,
            timeout: Duration::from_secs(300),
            connect_timeout: None,
            limits: Limits::default(),
            max_pages: 1000,
            max_input_rounds: 16,
            filter: Filter::default(),
            is_trusted: true,
            is_serial: false,
            idle_timeout: None,
            max_lifetime: None,
            roots: Vec::new(),
            elicitation: Some(Duration::from_secs(300)),
            era_cache: None,
            store: None,
            relayed: Map::new(),
            config_key: None,
            tags: Vec::new(),
        };
        Self { settings, redactor: Redactor::new(), sampling: None, authorizer: None, audit: None }
    }

    fn with(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        self
    }

    /// Uses this HTTP transport instead of detecting one.
    #[must_use]
    pub fn with_wire(self, wire: Wire) -> Self {
        self.with(|settings| settings.wire = Some(wire))
    }

    /// Speaks this revision instead of detecting one.
    #[must_use]
    pub fn with_protocol(self, protocol: Protocol) -> Self {
        self.with(|settings| settings.protocol = Some(protocol))
    }

    /// Bounds each call whose context has no deadline. The default is 300 s.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        self.with(|settings| settings.timeout = timeout.min(LONGEST_TIMEOUT))
    }

    /// Bounds starting and the handshake. The default is 60 s, or the caller's deadline if later.
    #[must_use]
    pub fn with_connect_timeout(self, timeout: Duration) -> Self {
        self.with(|settings| settings.connect_timeout = Some(timeout.min(LONGEST_TIMEOUT)))
    }

    /// Bounds the size and depth of one message.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        self.with(|settings| settings.limits = limits)
    }

    /// Bounds the pages of one list. The default is 1,000.
    #[must_use]
    pub fn with_max_pages(self, pages: usize) -> Self {
        self.with(|settings| settings.max_pages = pages.max(1))
    }

    /// Bounds how often one call may come back asking for input. The default is 16.
    #[must_use]
    pub fn with_max_input_rounds(self, rounds: usize) -> Self {
        self.with(|settings| settings.max_input_rounds = rounds)
    }

    /// Offers only the tools in `include`, if that is given, and never those in `exclude`. An entry is
    /// the server's own name for a tool, the name that a registry lists, or a glob of either.
    #[must_use]
    pub fn with_tool_filter(self, include: Option<Vec<String>>, exclude: Vec<String>) -> Self {
        self.with(|settings| settings.filter = Filter::new(&settings.name, include, exclude))
    }

    /// Runs a tool that is not marked read-only only if the call's [`Approver`](crate::Approver) agrees.
    #[must_use]
    pub fn untrusted(self) -> Self {
        self.with(|settings| settings.is_trusted = false)
    }

    /// Sends one call at a time.
    #[must_use]
    pub fn without_parallel_calls(self) -> Self {
        self.with(|settings| settings.is_serial = true)
    }

    /// Stops the server after this long without a caller. The next call starts it again.
    #[must_use]
    pub fn with_idle_timeout(self, limit: Duration) -> Self {
        self.with(|settings| settings.idle_timeout = Some(limit.min(LONGEST_TIMEOUT)))
    }

    /// Stops the server at this age, as soon as no caller is waiting. The next call starts it again.
    #[must_use]
    pub fn with_max_lifetime(self, limit: Duration) -> Self {
        self.with(|settings| settings.max_lifetime = Some(limit.min(LONGEST_TIMEOUT)))
    }

    /// Tells the server, if it asks, that it should work within these `file://` URIs.
    #[must_use]
    pub fn with_roots(self, uris: Vec<String>) -> Self {
        self.with(|settings| settings.roots = uris)
    }

    /// Sets how long a question to the user may wait (300 s), or with `None` forbids questions.
    #[must_use]
    pub fn with_elicitation(self, timeout: Option<Duration>) -> Self {
        self.with(|settings| {
            settings.elicitation = timeout.map(|timeout| timeout.min(LONGEST_TIMEOUT))
        })
    }

    /// Remembers the server's era in a file in `folder`, which spares later runs the probe.
    #[must_use]
    pub fn with_memory(self, folder: impl Into<PathBuf>) -> Self {
        self.with(|settings| settings.era_cache = Some(folder.into()))
    }

    /// Keeps the server's catalogue in a file in `folder`, for [`Client::recall`](crate::Client::recall).
    /// `definition` must differ between any two servers that may list different things. The
    /// program's files, the sign-in and our capabilities are taken into account here.
    #[must_use]
    pub fn with_store(self, folder: impl Into<PathBuf>, definition: impl Into<String>) -> Self {
        self.with(|settings| settings.store = Some((folder.into(), definition.into())))
    }

    /// Declares `roots` or `sampling` with these `details`, on behalf of each call's
    /// [`Relay`](crate::Relay). Sampling also needs a [handler](Self::with_sampling) that passes it on.
    #[must_use]
    pub fn with_relayed(self, capability: &str, details: Value) -> Self {
        self.with(|settings| drop(settings.relayed.insert(capability.into(), details)))
    }

    /// Names the place where users define this server, such as `mcp_servers.files`, for hints.
    #[must_use]
    pub fn with_config_key(self, key: impl Into<String>) -> Self {
        self.with(|settings| settings.config_key = Some(key.into()))
    }

    /// Adds text that a [`Pool`](crate::Pool) compares too. Handlers cannot be compared, so describe
    /// here whatever makes this server's differ from another's.
    #[must_use]
    pub fn with_tag(self, tag: impl Into<String>) -> Self {
        self.with(|settings| settings.tags.push(tag.into()))
    }

    /// Redacts errors and logs with `redactor`, which should know the user's secrets. Those are also
    /// hidden in what the server's tools give a [`Registry`](crate::Registry).
    #[must_use]
    pub fn with_redactor(mut self, redactor: Redactor) -> Self {
        self.redactor = redactor;
        self
    }

    /// Declares sampling, and has `handler` answer `sampling/createMessage`.
    #[must_use]
    pub fn with_sampling(mut self, handler: Arc<dyn InputHandler>) -> Self {
        self.sampling = Some(handler);
        self
    }

    /// Takes the access token of a remote server from `authorizer`.
    #[must_use]
    pub fn with_authorizer(mut self, authorizer: Arc<dyn Authorizer>) -> Self {
        self.authorizer = Some(authorizer);
        self
    }
}

/// Text for the user, which is always redacted.
impl Server {
    /// The name that it was defined with.
    pub fn name(&self) -> &str {
        &self.settings.name
    }

    pub(crate) fn redact(&self, text: &str) -> String {
        self.redactor.redact(text).into_owned()
    }

    pub(crate) fn error(&self, kind: ErrorKind, message: &str) -> ToolError {
        ToolError::new(kind, self.redact(message))
    }

    /// A warning that names the server.
    pub(crate) fn warning(&self, problem: &str) -> String {
        self.redact(&format!("MCP server '{}': {problem}", self.name()))
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("address", &self.settings.address).finish_non_exhaustive()
    }
}
