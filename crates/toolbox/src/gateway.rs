//! A toolbox as one MCP server.

use std::sync::Arc;
use std::time::Duration;

use hermes_mcp_server::{Host, Server};
use hermes_tool_registry::{CallContext, ErrorKind, ToolError, ToolOutput, async_trait};
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout_at};

use crate::setup::{SERVING, lock};
use crate::toolbox::Toolbox;

/// How long after the start a list waits for servers. Later ones are announced as a change.
const WAIT_FOR_SERVERS: Duration = Duration::from_secs(4);

/// What a [`Gateway`] offers. Start from the default and change fields.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct GatewayOptions {
    /// Other tools can be neither seen nor called, and their servers are not started.
    pub toolsets: Vec<String>,
    /// Lists just four tools, which search, describe and call the rest.
    pub lazy: bool,
    /// Offers and runs only tools that are marked read-only, and the browser's reading and navigation.
    pub read_only: bool,
    /// Approves calls on untrusted servers, in place of the toolbox's own approver.
    pub approver: Option<hermes_mcp_client::Approver>,
}

impl Default for GatewayOptions {
    fn default() -> Self {
        Self { toolsets: vec!["all".into()], lazy: false, read_only: false, approver: None }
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
    pub fn gateway(&self, options: GatewayOptions) -> Result<Gateway, ToolError> {
        let marks = self.config().var(SERVING).unwrap_or_default();
        if marks.split_whitespace().any(|mark| mark == self.setup().serving_mark()) {
            let path = self.config().path().display();
            let message =
                format!("{path} lists the server that is serving it, which would recurse");
            return Err(ToolError::new(ErrorKind::Config, message)
                .with_hint("the other servers work; this entry can be removed"));
        }
        let gateway = Gateway { toolbox: self.clone(), options };
        self.registry().resolve(&gateway.toolsets())?;
        Ok(gateway)
    }
}

impl Gateway {
    /// Starts the toolsets' servers in the background, and gives the MCP server to run on stdio or
    /// HTTP. Needs a tokio runtime.
    pub fn start(self) -> Server {
        let mut server = Server::new(self.toolbox.registry().clone())
            .with_toolsets(self.options.toolsets.clone())
            .with_redactor(self.toolbox.config().redactor().clone());
        if self.options.lazy {
            server = server.with_lazy_list();
        }
        server = crate::policy::apply(server, self.toolbox.setup(), self.options.read_only);
        lock(&self.toolbox.setup().gateways).push(server.identity());
        self.start_servers();
        let list_deadline = Instant::now() + WAIT_FOR_SERVERS;
        server.with_host(Arc::new(GatewayHost { gateway: self, list_deadline }))
    }

    fn toolsets(&self) -> Vec<&str> {
        self.options.toolsets.iter().map(String::as_str).collect()
    }

    /// Starts, in the background, the servers that are not up.
    fn start_servers(&self) -> JoinHandle<()> {
        let gateway = self.clone();
        tokio::spawn(async move {
            let toolbox = &gateway.toolbox;
            toolbox.catalog().start(&gateway.toolsets(), &toolbox.context()).await;
        })
    }
}

struct GatewayHost {
    gateway: Gateway,
    list_deadline: Instant,
}

#[async_trait]
impl Host for GatewayHost {
    fn context(&self) -> CallContext {
        let context = self.gateway.toolbox.context();
        match &self.gateway.options.approver {
            Some(approver) => context.with_extension(approver.clone()),
            None => context,
        }
    }

    async fn before_list(&self) {
        let _ = timeout_at(self.list_deadline, self.gateway.start_servers()).await;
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
