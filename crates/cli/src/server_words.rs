//! A server as the command line names it: by its name, its URL or its command.

use hermes_config::{Endpoint, ModelTask, RemoteServer, ServerConfig, ServerEntry, StdioServer};
use hermes_mcp_client::Client;
use hermes_tool_registry::{ErrorKind, ToolError};
use hermes_toolbox::OAuth;

use crate::app::{App, usage};
use crate::hints::config_error;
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
            Some(config) => app.toolbox.ad_hoc_client(&self.server, &config),
            None => app.toolbox.client(self.entry(app)?),
        }
    }

    pub(crate) fn named(server: &str) -> Self {
        Self { server: server.into(), headers: Vec::new(), variables: Vec::new(), sampling: false }
    }

    /// The sign-in that this server's client uses.
    pub(crate) fn sign_in(&self, app: &App) -> Result<OAuth, ToolError> {
        match self.unconfigured(app)? {
            Some(config) => app.toolbox.ad_hoc_sign_in(&self.server, &config),
            None => app.toolbox.sign_in(self.entry(app)?),
        }
    }

    fn entry<'a>(&self, app: &'a App) -> Result<&'a ServerEntry, ToolError> {
        app.config.server(&self.server).ok_or_else(|| unknown_server(app, &self.server))
    }

    /// The settings of a server that is given by URL or command line.
    fn unconfigured(&self, app: &App) -> Result<Option<ServerConfig>, ToolError> {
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
            let mut stdio = StdioServer::new(
                &program,
                words.map(|word| app.config.expand_tilde(&word)).collect(),
            );
            stdio.env =
                expanded(app, "--env", self.variables.iter().map(|word| parse_variable(word)))?;
            (program.rsplit('/').next().unwrap_or_default().to_owned(), Endpoint::Stdio(stdio))
        } else if is_url {
            let mut remote = RemoteServer::new(&self.server);
            remote.headers =
                expanded(app, "--header", self.headers.iter().map(|word| parse_header(word)))?;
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

/// Names and values, with `${VAR}` meaning what it means in the configuration.
fn expanded(
    app: &App,
    flag: &str,
    pairs: impl Iterator<Item = Result<(String, String), ToolError>>,
) -> Result<Vec<(String, String)>, ToolError> {
    let expand = |(name, value): (String, String)| {
        let value = app
            .config
            .expand(&format!("{flag} {name}"), &value)
            .map_err(|error| config_error(&error))?;
        Ok((name, value))
    };
    pairs.map(|pair| expand(pair?)).collect()
}

pub(crate) fn is_url(word: &str) -> bool {
    word.split_once("://")
        .is_some_and(|(scheme, _)| ["http", "https"].contains(&&*scheme.to_lowercase()))
}

pub(crate) fn unknown_server(app: &App, name: &str) -> ToolError {
    let names = || app.config.servers().iter().map(ServerEntry::name);
    let hint = match names().next() {
        Some(_) => "`hermes-tools mcp list` shows the configured servers".into(),
        None => format!(
            "{} has no servers; give a URL, or 'stdio:COMMAND LINE'",
            app.config.path().display()
        ),
    };
    ToolError::new(ErrorKind::NotFound, format!("unknown MCP server '{name}'"))
        .with_hint(hint)
        .with_suggestion(name, names())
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
