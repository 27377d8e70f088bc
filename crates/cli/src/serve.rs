//! `hermes-tools serve`

use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use hermes_mcp_client::Approver;
use hermes_mcp_server::{Access, Host, Secret, Server, async_trait};
use hermes_tool_registry::{CallContext, ErrorKind, ToolError, ToolOutput};
use tokio::time::{Instant, timeout_at};

use crate::app::{App, usage};
use crate::compose::{SERVING, Toolbox, serving_mark};
use crate::mcp::redact_output;
use crate::output::{Done, Outcome};

const TOKEN_VARIABLE: &str = "HERMES_TOOLS_TOKEN";
/// How long after our start a list waits for servers. Later ones are announced as a change.
const WAIT_FOR_SERVERS: Duration = Duration::from_secs(4);

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  hermes-tools serve --toolset browser --toolset mcp_files --lazy"
)]
pub(crate) struct Command {
    /// Listen on this port of loopback, or on HOST:PORT, instead of stdio
    #[arg(long, value_name = "ADDRESS")]
    http: Option<String>,
    /// Offer only this toolset
    #[arg(long = "toolset", value_name = "NAME", default_value = "all", hide_default_value = true)]
    toolsets: Vec<String>,
    /// Offer just three tools, which search, describe and call the rest
    #[arg(long)]
    lazy: bool,
    /// Run the tools of untrusted servers too, for a host that asks the user itself
    #[arg(long)]
    approve: bool,
    /// The bearer token for HTTP [default: $HERMES_TOOLS_TOKEN, or a new one]
    #[arg(long, requires = "http")]
    token: Option<String>,
    /// Accept this DNS name in Host and Origin
    #[arg(long = "allow-host", value_name = "NAME", requires = "http")]
    hosts: Vec<String>,
}

impl Command {
    pub(crate) async fn run(self, app: &Arc<App>) -> Outcome {
        if app
            .config
            .var(SERVING)
            .is_some_and(|marks| marks.split(' ').any(|mark| mark == serving_mark(app)))
        {
            let message = format!(
                "{} lists the server that is serving it, which would recurse",
                app.config.path().display()
            );
            return Err(ToolError::new(ErrorKind::Config, message)
                .with_hint("the other servers work; this entry can be removed"));
        }
        let toolbox = Toolbox::new(app);
        toolbox.registry.resolve(&self.toolsets.iter().map(String::as_str).collect::<Vec<_>>())?;
        let mut server = Server::new(toolbox.registry.clone()).with_toolsets(self.toolsets.clone());
        if self.lazy {
            server = server.with_lazy_list();
        }
        let _ = app.serving.set(server.identity());
        let door = self.http.as_deref().map(|address| self.listen(app, address)).transpose()?;

        let gateway = Gateway {
            app: app.clone(),
            toolbox: Arc::new(toolbox),
            toolsets: self.toolsets,
            approves: self.approve,
            patient_until: Instant::now() + WAIT_FOR_SERVERS,
        };
        gateway.start_servers();
        let server = server.with_host(Arc::new(gateway));
        match door {
            Some((listener, access)) => server
                .serve_http(listener, access, &app.cancellation)
                .await
                .map_err(cannot_listen)?,
            // Never run in the daemon, so the process's own streams are the caller's.
            None => {
                server.serve_stdio(tokio::io::stdin(), tokio::io::stdout(), &app.cancellation).await
            }
        }
        Ok(Done::Well)
    }

    fn listen(&self, app: &App, address: &str) -> Result<(TcpListener, Access), ToolError> {
        let listener = match address.trim_start_matches(':').parse::<u16>() {
            Ok(port) => TcpListener::bind(("127.0.0.1", port)),
            Err(_) => TcpListener::bind(address),
        };
        let listener = listener.map_err(|error| match error.kind() {
            std::io::ErrorKind::InvalidInput => {
                usage(format!("'{address}' is neither a port nor HOST:PORT"))
            }
            _ => cannot_listen(error),
        })?;
        let bound = listener.local_addr().map_err(cannot_listen)?;
        let given = self
            .token
            .as_deref()
            .or(app.config.var(TOKEN_VARIABLE))
            .map(str::trim)
            .filter(|token| !token.is_empty());
        let access = given
            .map_or_else(Access::random_bearer, |token| Ok(Access::bearer(Secret::new(token))))
            .map_err(cannot_listen)?;
        let token = access.token().map(Secret::expose).unwrap_or_default();
        app.config.redactor().add_secret(token);
        if !bound.ip().is_loopback() {
            app.console.warn("other machines can reach this address, and plain HTTP shows them the token; put TLS in front");
        }
        // A new token is shown once, here, and so past the redactor.
        let new_token = if given.is_none() { format!("token: {token}\n") } else { String::new() };
        app.console.prompt(&format!("serving MCP at http://{bound}/mcp\n{new_token}"));
        Ok((listener, self.hosts.iter().fold(access, |access, name| access.with_host(name))))
    }
}

fn cannot_listen(error: std::io::Error) -> ToolError {
    ToolError::new(ErrorKind::Connection, format!("cannot listen: {error}"))
}

struct Gateway {
    app: Arc<App>,
    toolbox: Arc<Toolbox>,
    toolsets: Vec<String>,
    approves: bool,
    patient_until: Instant,
}

impl Gateway {
    /// Starts, in the background, the servers that are not up.
    fn start_servers(&self) -> tokio::task::JoinHandle<()> {
        let (app, toolbox, toolsets) =
            (self.app.clone(), self.toolbox.clone(), self.toolsets.clone());
        tokio::spawn(async move {
            let toolsets: Vec<_> = toolsets.iter().map(String::as_str).collect();
            toolbox.start(&toolsets, &app.context()).await;
        })
    }
}

#[async_trait]
impl Host for Gateway {
    fn context(&self) -> CallContext {
        let context = self.app.context();
        if self.approves { context.with_extension(Approver::always()) } else { context }
    }

    async fn before_list(&self) {
        let _ = timeout_at(self.patient_until, self.start_servers()).await;
    }

    async fn before_call(&self, name: &str, context: &CallContext) -> Result<(), ToolError> {
        let toolsets: Vec<_> = self.toolsets.iter().map(String::as_str).collect();
        match self.toolbox.find_in(&toolsets, name, context).await {
            // The server words that itself, suggesting only tools that it offers.
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        }
    }

    fn after_call(&self, output: &mut ToolOutput) {
        redact_output(&self.app, output);
    }

    async fn session_ended(&self, session: &str) {
        if let Err(failure) = crate::compose::browser(&self.app).session(session).close().await {
            self.app.console.warn(&failure.to_string());
        }
    }
}
