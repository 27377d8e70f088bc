//! A toolbox as one MCP server.

use std::sync::{Arc, Once};

use hermes_browser_cli_bridge::Private;
use hermes_mcp_client::{Approver, Relay};
use hermes_mcp_server::{Announcer, Host, Requester, Server};
use hermes_tool_registry::{CallContext, ErrorKind, ToolError, ToolOutput, async_trait};

use crate::passing::Passing;
use crate::relay::{HostLink, Screen};
use crate::served::Served;
use crate::setup::{SERVING, any_hosts_offer, lock};
use crate::toolbox::Toolbox;

/// What a [`Gateway`] offers. Start from the default and change fields.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct GatewayOptions {
    /// Other tools can be neither seen nor called, and their servers are not started.
    pub toolsets: Vec<String>,
    /// Lists just five tools, which search, describe and call the rest, and run a script on them.
    pub lazy: bool,
    /// Approves calls on untrusted servers, in place of the toolbox's own approver. Without either,
    /// the host is asked.
    pub approver: Option<Approver>,
    /// Fetches every server's catalogue first, whatever is stored.
    pub refresh: bool,
    /// Cuts a longer result, and offers a tool that reads the rest.
    pub max_result_chars: Option<usize>,
    /// Only one host will connect, as on stdio. Servers are then offered roots and the host's model
    /// only if that host has them.
    pub has_one_host: bool,
    /// Offers and runs only tools that are marked read-only, and the browser's reading and navigation.
    pub read_only: bool,
}

impl Default for GatewayOptions {
    fn default() -> Self {
        Self {
            toolsets: vec!["all".into()],
            lazy: false,
            approver: None,
            refresh: false,
            max_result_chars: None,
            has_one_host: false,
            read_only: false,
        }
    }
}

/// A toolbox that is ready to be served.
#[derive(Debug, Clone)]
pub struct Gateway {
    toolbox: Toolbox,
    options: GatewayOptions,
}

impl Toolbox {
    /// Starts nothing. Refuses an unknown toolset, and a configuration that is being served by the
    /// process which started this one.
    pub fn gateway(&self, mut options: GatewayOptions) -> Result<Gateway, ToolError> {
        let marks = self.config().var(SERVING).unwrap_or_default();
        if marks.split_whitespace().any(|mark| mark == self.setup().serving_mark()) {
            let path = self.config().path().display();
            let message =
                format!("{path} lists the server that is serving it, which would recurse");
            return Err(ToolError::new(ErrorKind::Config, message)
                .with_hint("the other servers work; this entry can be removed"));
        }
        if options.toolsets == [hermes_script::TOOLSET] {
            self.setup().warn(
                "a script reaches only the toolsets that are served, so name more, such as all",
            );
        } else if options.lazy {
            options.toolsets.push(hermes_script::TOOLSET.into());
        }
        let gateway = Gateway { toolbox: self.clone(), options };
        self.registry().resolve(&gateway.toolsets())?;
        Ok(gateway)
    }
}

impl Gateway {
    /// Gives the MCP server to run on stdio or HTTP. It answers from the stored catalogues, and
    /// fetches the missing ones in the background. Needs a tokio runtime.
    pub fn start(self) -> Server {
        let mut server = Server::new(self.toolbox.registry().clone())
            .with_toolsets(self.options.toolsets.clone())
            .with_script_tool(hermes_script::RUN_SCRIPT)
            .with_redactor(self.toolbox.config().redactor().clone());
        if self.options.lazy {
            server = server.with_lazy_list();
        }
        if let Some(max_chars) = self.options.max_result_chars {
            server = server.with_max_result_chars(max_chars);
        }
        server = crate::policy::apply(server, self.toolbox.setup(), self.options.read_only);
        lock(&self.toolbox.setup().gateways).push(server.identity());
        let served = Arc::new(Served::new(&self.toolbox, &self.toolsets()));
        let (screen, announcer) = (Screen::of(self.toolbox.setup()), Announcer::default());
        let passing = Arc::new(Passing::new(served.clone(), screen.clone()));
        server = server.with_provider(passing.clone(), announcer.clone());
        let host =
            GatewayHost { gateway: self, served, passing, screen, announcer, opened: Once::new() };
        let is_host_known = host.gateway.toolbox.setup().hosts_offer.get().is_some();
        if is_host_known || !host.gateway.options.has_one_host {
            host.opened.call_once(|| host.open(None));
        }
        server.with_host(Arc::new(host))
    }

    fn toolsets(&self) -> Vec<&str> {
        self.options.toolsets.iter().map(String::as_str).collect()
    }
}

struct GatewayHost {
    gateway: Gateway,
    served: Arc<Served>,
    passing: Arc<Passing>,
    screen: Screen,
    announcer: Announcer,
    opened: Once,
}

impl GatewayHost {
    /// What a server lists depends on what it is offered, so with one host this waits for its first request.
    fn open(&self, only_host: Option<&Requester>) {
        let (toolbox, mut context) = (&self.gateway.toolbox, self.context());
        let offer = only_host.map_or_else(any_hosts_offer, |host| host.capabilities().clone());
        let _ = toolbox.setup().hosts_offer.set(offer);
        if let Some(host) = only_host {
            context = self.with_requester(context, host);
        }
        self.served.open(self.gateway.options.refresh, &context);
        let (mut changes, mut shown) =
            (toolbox.catalog().contents_changed.subscribe(), self.passing.routes());
        let (passing, announcer) = (Arc::downgrade(&self.passing), self.announcer.clone());
        self.served.spawn(async move {
            while let (Ok(()), Some(passing)) = (changes.changed().await, passing.upgrade()) {
                shown = passing.announce(&shown, &announcer);
            }
        });
    }
}

#[async_trait]
impl Host for GatewayHost {
    fn context(&self) -> CallContext {
        let context = self.gateway.toolbox.context().with_extension(Private);
        match &self.gateway.options.approver {
            Some(approver) => context.with_extension(approver.clone()),
            None => context,
        }
    }

    fn with_requester(&self, mut context: CallContext, requester: &Requester) -> CallContext {
        let link = HostLink { requester: requester.clone(), screen: self.screen.clone() };
        if context.extension::<Approver>().is_none() && link.can_approve() {
            context = context.with_extension(Approver::new(link.clone()));
        }
        context.with_extension(Relay::new(link))
    }

    fn before_request(&self, requester: &Requester) {
        self.opened.call_once(|| self.open(Some(requester)));
    }

    async fn before_list(&self) {
        self.served.settle().await;
        self.served.retry();
    }

    fn missing(&self) -> Vec<String> {
        self.served.servers.iter().filter_map(|server| Some(server.gap()?.to_string())).collect()
    }

    fn sources(&self) -> Vec<String> {
        let (registry, toolsets) = (self.gateway.toolbox.registry(), self.gateway.toolsets());
        let served = registry.resolve(&toolsets).unwrap_or_default();
        let browser = served
            .iter()
            .any(|entry| entry.toolset().starts_with("browser"))
            .then(|| "a web browser".into());
        browser
            .into_iter()
            .chain(self.served.servers.iter().map(|server| server.entry.name().into()))
            .collect()
    }

    fn roots_changed(&self) {
        if !self.opened.is_completed() {
            return;
        }
        for client in self.served.servers.iter().filter_map(|server| server.client().ok().cloned())
        {
            self.served.spawn(async move { client.announce_roots().await });
        }
    }

    async fn before_call(&self, name: &str, context: &CallContext) -> Result<(), ToolError> {
        let toolsets = self.gateway.toolsets();
        match self.gateway.toolbox.catalog().find(Some(&toolsets), name, context).await {
            // The server words that itself, suggesting only tools that it offers.
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        }
    }

    fn after_call(&self, output: &mut ToolOutput) {
        self.gateway.toolbox.redact(output);
    }

    async fn session_ended(&self, session: &str) {
        let toolbox = &self.gateway.toolbox;
        if let Err(failure) = toolbox.browser_for_upkeep().session(session).close().await {
            toolbox.setup().warn(failure.to_string());
        }
    }
}
