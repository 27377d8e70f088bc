//! The one handle on it all.

use std::fmt;
use std::sync::{Arc, OnceLock, Weak};

use hermes_browser_cli_bridge::Browser;
use hermes_config::{Config, Loader, ServerConfig, ServerEntry};
use hermes_mcp_client::Client;
use hermes_mcp_oauth::OAuth;
use hermes_script::Runner;
use hermes_tool_registry::{
    Arguments, Attachments, CallContext, Entry, Registry, ToolError, ToolOutput,
};

use crate::catalog::Catalog;
use crate::errors::config_error;
use crate::options::{Options, Redaction};
use crate::sessions::DEFAULT_SESSION;
use crate::setup::{Setup, shut_down};
use crate::{browser, servers, sign_in};

/// The browser and the configured MCP servers, behind every guard of the configuration. Clones
/// share them.
#[derive(Clone)]
pub struct Toolbox(Arc<Parts>);

/// The browser and the catalog are built on first use, since a call to one server needs neither.
struct Parts {
    setup: Arc<Setup>,
    attachments: Attachments,
    /// With the warnings about its settings.
    browser: OnceLock<(Browser, Vec<String>)>,
    catalog: OnceLock<Catalog>,
    script_runner: OnceLock<Result<Runner, ToolError>>,
}

/// For a tool that calls the other tools of the toolbox which holds it.
pub(crate) struct WeakToolbox(Weak<Parts>);

impl WeakToolbox {
    pub(crate) fn upgrade(&self) -> Result<Toolbox, ToolError> {
        self.0.upgrade().map(Toolbox).ok_or_else(shut_down)
    }
}

/// The tools of some toolsets.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Listing {
    /// Sorted by name.
    pub tools: Vec<Entry>,
    /// Why the tools of a server or toolset are missing.
    pub failures: Vec<ToolError>,
}

impl Toolbox {
    /// The toolbox of the user's own `config.yaml` and `.env`. Starts nothing.
    pub fn from_env() -> Result<Self, ToolError> {
        Ok(Self::new(Loader::from_env().load().map_err(|error| config_error(&error))?))
    }

    /// The toolbox of `config`. Starts nothing.
    pub fn new(config: impl Into<Arc<Config>>) -> Self {
        Self::with_options(config, Options::default())
    }

    /// Like [`new`](Self::new), with the program's own choices.
    pub fn with_options(config: impl Into<Arc<Config>>, options: Options) -> Self {
        Self::of(Setup::new(config.into(), options))
    }

    pub(crate) fn of(setup: Setup) -> Self {
        let setup = Arc::new(setup);
        setup.config.warnings().iter().for_each(|warning| setup.warn(warning));
        let attachments = Attachments::new(setup.config.state_dir().join("files"));
        Self(Arc::new(Parts {
            setup,
            attachments,
            browser: OnceLock::new(),
            catalog: OnceLock::new(),
            script_runner: OnceLock::new(),
        }))
    }

    /// The configuration.
    pub fn config(&self) -> &Config {
        &self.0.setup.config
    }

    /// Where results keep their images and other files.
    pub fn attachments(&self) -> &Attachments {
        &self.0.attachments
    }

    /// The browser session of a call that names none: `$HERMES_TOOLS_SESSION`, or `default`.
    pub fn default_session(&self) -> &str {
        let named = self.config().var("HERMES_TOOLS_SESSION").filter(|name| !name.is_empty());
        named.unwrap_or(DEFAULT_SESSION)
    }

    /// The context of one call, as the [`Options`] describe it. Their timeout runs from now.
    pub fn context(&self) -> CallContext {
        let options = &self.0.setup.options;
        let mut context = CallContext::new()
            .with_session(self.default_session())
            .with_cancellation(options.cancellation.clone());
        if let Some(listener) = options.listener.clone() {
            context = context.with_listener(move |event| listener(event));
        }
        if options.logs {
            context = context.with_logs();
        }
        if options.redaction == Redaction::Off {
            context = context.with_markers_allowed();
        }
        if let Some(elicitor) = &options.elicitor {
            context = context.with_extension(elicitor.clone());
        }
        if let Some(approver) = &options.approver {
            context = context.with_extension(approver.clone());
        }
        if let Some(timeout) = options.timeout {
            context = context.with_timeout(timeout);
        }
        context
    }

    /// The browser's tools, and those of the servers that have started. Register your own here.
    pub fn registry(&self) -> &Registry {
        &self.catalog().registry
    }

    /// Each configured server, with the name of its toolset.
    pub fn server_toolsets(&self) -> impl Iterator<Item = (&ServerEntry, &str)> {
        self.catalog().server_toolsets()
    }

    /// Starts the servers of `toolsets`, all at once, and lists their tools. Each is a toolset's
    /// name, or `all`. An unknown one is refused before anything starts.
    pub async fn list(
        &self,
        toolsets: &[&str],
        context: &CallContext,
    ) -> Result<Listing, ToolError> {
        self.registry().resolve(toolsets)?;
        let failures = self.catalog().start(toolsets, context).await;
        Ok(Listing { tools: self.registry().resolve(toolsets)?, failures })
    }

    /// Like [`list`](Self::list), but a server whose catalogue is stored is not started, unless
    /// `refresh` is set. Others are given 25 s, and then count among the failures.
    pub async fn list_known(
        &self,
        toolsets: &[&str],
        refresh: bool,
        context: &CallContext,
    ) -> Result<Listing, ToolError> {
        self.registry().resolve(toolsets)?;
        let failures = self.catalog().recall(toolsets, refresh, context).await;
        Ok(Listing { tools: self.registry().resolve(toolsets)?, failures })
    }

    /// The tool called `name`, after starting the server that it belongs to.
    pub async fn find(&self, name: &str, context: &CallContext) -> Result<Entry, ToolError> {
        self.catalog().find(None, name, context).await
    }

    /// Finds a tool, repairs and checks `arguments` against its schema, and calls it.
    pub async fn call(
        &self,
        name: &str,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<ToolOutput, ToolError> {
        self.find(name, context).await?;
        self.registry()
            .call_checked(name, arguments, context)
            .await
            .map(|output| self.redacted(output))
    }

    /// Like [`call`](Self::call), with `arguments` as they are. Every guard still holds.
    pub async fn call_unchecked(
        &self,
        name: &str,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<ToolOutput, ToolError> {
        self.find(name, context).await?;
        self.registry().call(name, arguments, context).await.map(|output| self.redacted(output))
    }

    /// The browser, unless the configuration switches it off. Whoever opens a session on it
    /// closes that session.
    pub fn browser(&self) -> Result<&Browser, ToolError> {
        self.0.setup.check_toolset("browser")?;
        Ok(self.browser_for_upkeep())
    }

    /// The browser even if it is switched off, in order to install, examine or clean up after it.
    pub fn browser_for_upkeep(&self) -> &Browser {
        &self.browser_and_warnings().0
    }

    /// What is wrong with the browser's settings.
    pub fn browser_warnings(&self) -> &[String] {
        &self.browser_and_warnings().1
    }

    /// The client for an entry of [`Config::servers`], which has not connected yet. Its results
    /// are the server's own, with no secret hidden.
    pub fn client(&self, entry: &ServerEntry) -> Result<Client, ToolError> {
        let client = servers::configured_client(&self.0.setup, entry)?;
        self.0.setup.warn_of_second_copy(&client);
        Ok(client)
    }

    /// Like [`client`](Self::client), but the server cannot use the user's model.
    pub fn client_without_sampling(&self, entry: &ServerEntry) -> Result<Client, ToolError> {
        let mut config = servers::enabled(entry)?.clone();
        config.sampling.enabled = false;
        servers::keyed_client(&self.0.setup, &config)
    }

    /// The client for a server that is not configured. Its sign-in is kept under `account`,
    /// usually its URL.
    pub fn ad_hoc_client(&self, account: &str, config: &ServerConfig) -> Result<Client, ToolError> {
        Ok(self.0.setup.pool.client(servers::server(&self.0.setup, account, config)?))
    }

    /// The sign-in that [`client`](Self::client) uses, to log in or out.
    pub fn sign_in(&self, entry: &ServerEntry) -> Result<OAuth, ToolError> {
        self.ad_hoc_sign_in(entry.name(), servers::usable(entry)?)
    }

    /// The sign-in that [`ad_hoc_client`](Self::ad_hoc_client) uses.
    pub fn ad_hoc_sign_in(&self, account: &str, config: &ServerConfig) -> Result<OAuth, ToolError> {
        sign_in::sign_in(&self.0.setup, account, config)
    }

    /// Refuses further calls, closes the browser sessions that the tools opened, and stops the
    /// servers. What belongs to a [pool](Options::pool) or a [holder](Options::session_holder) stays.
    pub async fn shutdown(&self) {
        let setup = &self.0.setup;
        setup.closed.cancel();
        // First, since a rented browser costs money for as long as it is open.
        if let Some(catalog) = self.0.catalog.get() {
            catalog.close_sessions().await.iter().for_each(|error| setup.warn(error.to_string()));
        }
        if setup.options.pool.is_none() {
            setup.pool.shutdown().await;
        }
    }

    pub(crate) fn setup(&self) -> &Setup {
        &self.0.setup
    }

    pub(crate) fn catalog(&self) -> &Catalog {
        self.0.catalog.get_or_init(|| {
            Catalog::new(&self.0.setup, self.browser_for_upkeep(), self.script_tool())
        })
    }

    pub(crate) fn downgrade(&self) -> WeakToolbox {
        WeakToolbox(Arc::downgrade(&self.0))
    }

    pub(crate) fn script_runner(&self) -> Result<&Runner, ToolError> {
        self.0.script_runner.get_or_init(|| self.new_script_runner()).as_ref().map_err(Clone::clone)
    }

    /// The tools themselves hide what [`Redaction::Standard`] asks for.
    pub(crate) fn redact(&self, output: &mut ToolOutput) {
        if self.0.setup.options.redaction == Redaction::Strict {
            output.edit_in_pieces(|piece| self.config().redactor().redact_json(piece));
        }
    }

    fn redacted(&self, mut output: ToolOutput) -> ToolOutput {
        self.redact(&mut output);
        output
    }

    fn browser_and_warnings(&self) -> &(Browser, Vec<String>) {
        self.0.browser.get_or_init(|| {
            let mut given = self.config().browser();
            let warnings = std::mem::take(&mut given.warnings);
            warnings.iter().for_each(|warning| self.0.setup.warn(warning));
            (browser::browser(&self.0.setup, given), warnings)
        })
    }
}

impl fmt::Debug for Toolbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Toolbox").field("config", &self.config().path()).finish_non_exhaustive()
    }
}
