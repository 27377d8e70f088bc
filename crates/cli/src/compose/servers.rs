//! From a server's configuration, URL or command line to its client.

use std::time::Duration;

use hermes_config::{
    Endpoint, HttpTransport, ModelTask, Protocol, RemoteServer, ServerConfig, ServerEntry,
    SslVerify, StdioServer,
};
use hermes_mcp_client::{Client, Command, Limits, Remote, Server, Wire};
use hermes_mcp_oauth::OAuth;
use hermes_tool_registry::{ErrorKind, ToolError, closest_name, with_hash};

use super::sign_in::{required_sign_in, with_sign_in};
use crate::app::{App, usage};
use crate::questions::key_and_value;

#[derive(Debug, clap::Args)]
pub(crate) struct ServerWords {
    /// A configured name, an http(s):// URL, or 'stdio:COMMAND LINE'
    pub(crate) server: String,
    /// Send this header to a server given by URL
    #[arg(long = "header", value_name = "NAME: VALUE")]
    headers: Vec<String>,
    /// Set this variable for a server given by command
    #[arg(long = "env", value_name = "NAME=VALUE")]
    variables: Vec<String>,
    /// Let a server given by URL or command use your model
    #[arg(long)]
    sampling: bool,
}

impl ServerWords {
    /// The client for this server, which has not connected yet.
    pub(crate) fn client(&self, app: &App) -> Result<Client, ToolError> {
        match self.unconfigured(app)? {
            Some(config) => Ok(app.pool.client(server(app, &self.server, &config)?)),
            None => configured_client(app, self.entry(app)?),
        }
    }

    pub(crate) fn named(server: &str) -> Self {
        Self { server: server.into(), headers: Vec::new(), variables: Vec::new(), sampling: false }
    }

    /// The sign-in that this server's client uses.
    pub(crate) fn sign_in(&self, app: &App) -> Result<OAuth, ToolError> {
        match self.unconfigured(app)? {
            Some(config) => required_sign_in(app, &self.server, &config),
            None => configured_sign_in(app, self.entry(app)?),
        }
    }

    fn entry<'a>(&self, app: &'a App) -> Result<&'a ServerEntry, ToolError> {
        app.config.server(&self.server).ok_or_else(|| unknown_server(app, &self.server))
    }

    /// The settings of a server that is given by URL or command line.
    fn unconfigured(&self, app: &App) -> Result<Option<ServerConfig>, ToolError> {
        let redactor = app.config.redactor();
        let is_url = is_url(&self.server);
        let command_line = self.server.strip_prefix("stdio:");
        if !is_url && !self.headers.is_empty() {
            return Err(usage("--header is for a server given by URL")
                .with_hint("a configured server takes `headers` in its entry"));
        }
        if command_line.is_none() && !self.variables.is_empty() {
            return Err(usage("--env is for a server given by command")
                .with_hint("a configured server takes `env` in its entry"));
        }
        if self.sampling && !is_url && command_line.is_none() {
            return Err(usage("--sampling is for a server given by URL or command").with_hint(
                "a configured server may sample unless its `sampling.enabled` is false",
            ));
        }
        let (name, endpoint) = if let Some(line) = command_line {
            let mut words = shell_words::split(line)
                .map_err(|error| usage(format!("cannot read the command after 'stdio:': {error}")))?
                .into_iter();
            let program = words.next().ok_or_else(|| usage("no command follows 'stdio:'"))?;
            let mut stdio = StdioServer::new(&program, words.collect());
            stdio.env =
                self.variables.iter().map(|word| parse_variable(word)).collect::<Result<_, _>>()?;
            stdio.env.iter().for_each(|(name, value)| redactor.add_setting(name, value));
            for (flag, value) in std::iter::once(&program).chain(&stdio.args).zip(&stdio.args) {
                let (name, value) = value
                    .split_once('=')
                    .filter(|_| value.starts_with('-'))
                    .unwrap_or((if flag.starts_with('-') { flag } else { "" }, value));
                redactor.add_setting(name, value);
            }
            (program.rsplit('/').next().unwrap_or_default().to_owned(), Endpoint::Stdio(stdio))
        } else if is_url {
            let mut remote = RemoteServer::new(&self.server);
            remote.headers =
                self.headers.iter().map(|word| parse_header(word)).collect::<Result<_, _>>()?;
            let authority = self.server.split(['/', '?', '#']).nth(2).unwrap_or_default();
            (authority.rsplit('@').next().unwrap_or_default().to_owned(), Endpoint::Remote(remote))
        } else {
            return Ok(None);
        };
        let mut config = ServerConfig::new(name, endpoint);
        config.sampling.enabled = self.sampling;
        if self.sampling && matches!(app.config.model(ModelTask::Sampling, None), Ok(None)) {
            let error = ToolError::new(
                ErrorKind::Config,
                "--sampling needs a model, and none is configured",
            );
            return Err(error.with_hint(format!(
                "set model.default in {}, with model.base_url or a provider's key",
                app.config.path().display()
            )));
        }
        Ok(Some(config))
    }
}

pub(crate) fn is_url(word: &str) -> bool {
    word.split_once("://")
        .is_some_and(|(scheme, _)| ["http", "https"].contains(&&*scheme.to_lowercase()))
}

pub(crate) fn unknown_server(app: &App, name: &str) -> ToolError {
    let names = || app.config.servers().iter().map(ServerEntry::name);
    let hint = match closest_name(name, names()) {
        Some(closest) => format!("did you mean '{closest}'?"),
        None if names().next().is_some() => {
            "`hermes-tools mcp list` shows the configured servers".into()
        }
        None => format!(
            "{} has no servers; give a URL, or 'stdio:COMMAND LINE'",
            app.config.path().display()
        ),
    };
    ToolError::new(ErrorKind::NotFound, format!("unknown MCP server '{name}'")).with_hint(hint)
}

/// Parsed here and not by clap, whose errors repeat the value.
pub(crate) fn parse_header(word: &str) -> Result<(String, String), ToolError> {
    let (name, value) =
        word.split_once([':', '=']).ok_or_else(|| usage("--header takes 'NAME: VALUE'"))?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

pub(crate) fn parse_variable(word: &str) -> Result<(String, String), ToolError> {
    key_and_value(word).map_err(|_| usage("--env takes NAME=VALUE"))
}

/// The client for a configured server, which has not connected yet.
pub(crate) fn configured_client(app: &App, entry: &ServerEntry) -> Result<Client, ToolError> {
    let name = entry.name();
    entry.warnings().iter().for_each(|warning| app.console.warn(warning));
    if !entry.enabled() {
        let error = ToolError::new(ErrorKind::Config, format!("MCP server '{name}' is disabled"));
        return Err(error.with_hint(format!("set mcp_servers.{name}.enabled to true")));
    }
    client_of(app, usable(entry)?)
}

/// Like `configured_client`, but the server cannot spend the user's money.
pub(crate) fn unsampled_client(app: &App, entry: &ServerEntry) -> Result<Client, ToolError> {
    let mut config = usable(entry)?.clone();
    config.sampling.enabled = false;
    client_of(app, &config)
}

pub(crate) fn configured_sign_in(app: &App, entry: &ServerEntry) -> Result<OAuth, ToolError> {
    required_sign_in(app, entry.name(), usable(entry)?)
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
    // Left at its default, the limit yields to a longer `--timeout`.
    if config.connect_timeout != ServerConfig::new("", config.endpoint.clone()).connect_timeout {
        server = server.with_connect_timeout(config.connect_timeout);
    }
    server = super::sampling::handler(app, &config.sampling)
        .into_iter()
        .fold(server, Server::with_sampling);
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
    with_hash("config", &path.canonicalize().as_deref().unwrap_or(path).to_string_lossy())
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
