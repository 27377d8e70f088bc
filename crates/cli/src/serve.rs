//! `hermes-tools serve`

use std::net::TcpListener;
use std::num::NonZeroUsize;
use std::sync::Arc;

use hermes_mcp_server::{Access, Secret, Server};
use hermes_tool_registry::{ErrorKind, ToolError};
use hermes_toolbox::{Approver, GatewayOptions};

use crate::app::{App, usage};
use crate::output::{Exit, Outcome};

const TOKEN_VARIABLE: &str = "HERMES_TOOLS_TOKEN";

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
    /// Offer just five tools, which search, describe and call the rest, and run a script on them
    #[arg(long)]
    lazy: bool,
    /// Offer only tools that are marked read-only, and the browser's reading and navigation
    #[arg(long)]
    read_only: bool,
    /// Use the daemon's servers, and start the daemon if need be
    #[arg(long)]
    pub(crate) shared: bool,
    /// Run the tools of untrusted servers without asking, for a host that asks the user itself
    #[arg(long)]
    approve: bool,
    /// Start every server to fetch its catalogue, whatever is stored
    #[arg(long)]
    refresh: bool,
    /// Cut a longer result, and offer a tool that reads the rest
    #[arg(long, value_name = "N")]
    max_result_chars: Option<NonZeroUsize>,
    /// The bearer token for HTTP [default: $HERMES_TOOLS_TOKEN, or a new one]
    #[arg(long, requires = "http")]
    token: Option<String>,
    /// Accept this DNS name in Host and Origin
    #[arg(long = "allow-host", value_name = "NAME", requires = "http")]
    hosts: Vec<String>,
}

impl Command {
    pub(crate) async fn run(self, app: &Arc<App>) -> Outcome {
        let mut options = GatewayOptions::default();
        options.toolsets.clone_from(&self.toolsets);
        options.lazy = self.lazy;
        options.read_only = self.read_only;
        options.approver = self.approve.then(Approver::always);
        options.refresh = self.refresh;
        options.max_result_chars = self.max_result_chars.map(NonZeroUsize::get);
        options.has_one_host = self.http.is_none();
        let gateway = app.toolbox.gateway(options.clone())?;
        let http = self.http.as_deref().map(|address| self.listen(app, address)).transpose()?;
        let server = gateway.start();
        tokio::select! {
            served = serve(&server, http, app) => served.map_err(cannot_listen)?,
            never = app.toolbox.follow_edits(&server, &options) => match never {},
        }
        Ok(Exit::Success)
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

async fn serve(
    server: &Server,
    http: Option<(TcpListener, Access)>,
    app: &App,
) -> std::io::Result<()> {
    let stop = &app.cancellation;
    match http {
        Some((listener, access)) => server.serve_http(listener, access, stop).await?,
        None if app.is_in_daemon() => {
            app.console
                .piped(stop, async |input, output| server.serve_stdio(input, output, stop).await)
                .await;
        }
        None => match hermes_os::polled::own() {
            Ok((input, output)) => server.serve_stdio(input, output, stop).await,
            Err(_) => server.serve_stdio(tokio::io::stdin(), tokio::io::stdout(), stop).await,
        },
    }
    Ok(())
}

fn cannot_listen(error: std::io::Error) -> ToolError {
    ToolError::new(ErrorKind::Connection, format!("cannot listen: {error}"))
}
