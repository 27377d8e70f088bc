//! From a server's settings to its client.

use std::time::Duration;

use hermes_config::{
    Endpoint, HttpTransport, Protocol, RemoteServer, ServerConfig, ServerEntry, SslVerify,
    StdioServer,
};
use hermes_mcp_client::{Client, Command, Limits, Remote, Server, Wire};
use hermes_mcp_oauth::OAuth;
use hermes_tool_registry::{ErrorKind, ToolError, hashed_name};

use super::sampling::with_sampling;
use super::sign_in::{sign_in_of, with_sign_in};
use crate::app::App;

/// The client for a configured server, which has not connected yet.
pub(crate) fn configured_client(app: &App, entry: &ServerEntry) -> Result<Client, ToolError> {
    let name = entry.name();
    entry.warnings().iter().for_each(|warning| app.console.warn(warning));
    if let Some(key) = entry.disabled_by() {
        return Err(disabled(&format!("MCP server '{name}'"), key));
    }
    client_of(app, usable(entry)?)
}

pub(super) fn disabled(what: &str, key: &str) -> ToolError {
    ToolError::new(ErrorKind::Config, format!("{what} is disabled"))
        .with_hint(format!("{key} switches it off"))
}

/// Like `configured_client`, but the server cannot spend the user's money.
pub(crate) fn unsampled_client(app: &App, entry: &ServerEntry) -> Result<Client, ToolError> {
    let mut config = usable(entry)?.clone();
    config.sampling.enabled = false;
    client_of(app, &config)
}

/// The client for a server that the user calls by its URL or command line, `word`.
pub(crate) fn unconfigured_client(
    app: &App,
    word: &str,
    config: &ServerConfig,
) -> Result<Client, ToolError> {
    Ok(app.pool.client(server(app, word, config)?))
}

pub(crate) fn configured_sign_in(app: &App, entry: &ServerEntry) -> Result<OAuth, ToolError> {
    sign_in_of(app, entry.name(), usable(entry)?)
}

fn usable(entry: &ServerEntry) -> Result<&ServerConfig, ToolError> {
    let name = entry.name();
    entry.config().map_err(|error| {
        ToolError::new(ErrorKind::Config, format!("cannot use MCP server '{name}': {error}"))
            .with_hint(error.hint())
    })
}

fn client_of(app: &App, config: &ServerConfig) -> Result<Client, ToolError> {
    let name = &config.name;
    Ok(app.pool.client(server(app, name, config)?.with_config_key(format!("mcp_servers.{name}"))))
}

/// `word` is what the user calls the server: its name, or its URL.
fn server(app: &App, word: &str, config: &ServerConfig) -> Result<Server, ToolError> {
    let unsupported = |what: &str| {
        ToolError::new(
            ErrorKind::Config,
            format!("MCP server '{}' has an unsupported {what}", config.name),
        )
    };
    let mut server = match &config.endpoint {
        Endpoint::Stdio(stdio) => Server::stdio(&config.name, command(app, stdio)),
        Endpoint::Remote(settings) => {
            let server = Server::remote(&config.name, remote(app, settings));
            let server = with_sign_in(app, word, settings, server);
            match settings.transport {
                HttpTransport::Http => server.with_wire(Wire::Http),
                HttpTransport::Sse => server.with_wire(Wire::Sse),
                _ => server,
            }
        }
        _ => return Err(unsupported("transport")),
    };
    let protocol = match &config.protocol {
        Protocol::Legacy => Some("legacy"),
        Protocol::Modern => Some("modern"),
        Protocol::Revision(revision) => Some(revision.as_str()),
        _ => None,
    };
    if let Some(name) = protocol {
        server = server.with_protocol(
            hermes_mcp_client::Protocol::named(name).ok_or_else(|| unsupported("protocol"))?,
        );
    }
    server = config.connect_timeout.into_iter().fold(server, Server::with_connect_timeout);
    server = config.idle_timeout.into_iter().fold(server, Server::with_idle_timeout);
    server = config.max_lifetime.into_iter().fold(server, Server::with_max_lifetime);
    if !config.trusted {
        server = server.untrusted();
    }
    if !config.parallel_calls {
        server = server.without_parallel_calls();
    }
    server = with_sampling(app, &config.sampling, server);
    let given = config.limits;
    let limits =
        given.max_message_bytes.into_iter().fold(Limits::default(), Limits::with_max_bytes);
    server = given.max_pages.into_iter().fold(server, Server::with_max_pages);
    server = given.max_input_rounds.into_iter().fold(server, Server::with_max_input_rounds);
    Ok(server
        .with_limits(given.max_depth.into_iter().fold(limits, Limits::with_max_depth))
        .with_timeout(config.timeout)
        .with_tool_filter(config.tools.include.clone(), config.tools.exclude.clone())
        .with_roots(config.roots.clone())
        .with_elicitation(config.elicitation.enabled.then_some(config.elicitation.timeout))
        .with_memory(app.config.state_dir().join("eras"))
        .with_redactor(app.config.redactor().clone()))
}

fn command(app: &App, stdio: &StdioServer) -> Command {
    let passed =
        stdio.pass_env.iter().filter_map(|name| Some((name.as_str(), app.config.var(name)?)));
    let configured = stdio.env.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let command = Command::new(&stdio.command)
        .with_args(&stdio.args)
        .inheriting(app.config.vars())
        .with_folder(
            stdio.cwd.as_ref().map_or_else(|| app.folder.clone(), |folder| app.path(folder)),
        )
        .with_node_folder(app.config.home().join("node/bin"))
        .with_watchdog_delay(if app.is_long_lived() {
            Duration::ZERO
        } else {
            Duration::from_millis(50)
        });
    let marks = app
        .serving
        .get()
        .map(|_| format!("{} {}", app.config.var(SERVING).unwrap_or_default(), serving_mark(app)));
    let marks = marks.as_deref().map(|marks| (SERVING, marks.trim()));
    passed
        .chain(configured)
        .chain(marks)
        .fold(command, |command, (name, value)| command.with_env(name, value))
}

/// Under `serve`, children get this variable, with a mark for each configuration that is being
/// served above them. A `serve` that finds its own mark there would recurse.
pub(crate) const SERVING: &str = "HERMES_TOOLS_SERVING";

pub(crate) fn serving_mark(app: &App) -> String {
    let path = app.config.path();
    hashed_name("config", &path.canonicalize().as_deref().unwrap_or(path).to_string_lossy())
}

pub(super) fn remote(app: &App, settings: &RemoteServer) -> Remote {
    let mut remote = Remote::new(&settings.url).with_proxies(app.config.vars());
    for (name, value) in &settings.headers {
        remote = remote.with_header(name, value);
    }
    if let Some(certificate) = &settings.client_cert {
        remote = remote.with_identity(certificate, settings.client_key.clone());
    }
    match &settings.ssl_verify {
        SslVerify::Off => remote.without_verification(),
        SslVerify::CaFile(file) => remote.with_authorities(file),
        _ => remote,
    }
}
