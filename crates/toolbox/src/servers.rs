//! From a server's settings to its client.

use std::sync::Arc;
use std::time::Duration;

use hermes_config::{
    Config, Endpoint, HttpTransport, Protocol, ServerConfig, ServerEntry, StdioServer,
};
use hermes_mcp_client::{Client, Command, Limits, Server, Wire};
use hermes_tool_registry::{ErrorKind, ToolError};

use crate::errors::disabled;
use crate::options::Options;
use crate::remote::remote;
use crate::sampling::with_sampling;
use crate::setup::{SERVING, Setup, any_hosts_offer, check_open, tag};
use crate::sign_in::with_sign_in;

/// The client for a configured server, which has not connected yet.
pub(crate) fn configured_client(setup: &Setup, entry: &ServerEntry) -> Result<Client, ToolError> {
    entry.warnings().iter().for_each(|warning| setup.warn(warning));
    keyed_client(setup, enabled(entry)?)
}

/// The settings of an entry that is switched on.
pub(crate) fn enabled(entry: &ServerEntry) -> Result<&ServerConfig, ToolError> {
    match entry.disabled_by() {
        Some(key) => Err(disabled(&format!("MCP server '{}'", entry.name()), key)),
        None => usable(entry),
    }
}

pub(crate) fn usable(entry: &ServerEntry) -> Result<&ServerConfig, ToolError> {
    let name = entry.name();
    entry.config().map_err(|error| {
        ToolError::new(ErrorKind::Config, format!("cannot use MCP server '{name}': {error}"))
            .with_hint(error.hint())
    })
}

/// A client whose hints name its entry in `mcp_servers`.
pub(crate) fn keyed_client(setup: &Setup, config: &ServerConfig) -> Result<Client, ToolError> {
    let name = &config.name;
    let server = server(setup, name, config)?
        .with_config_key(format!("mcp_servers.{name}"))
        .with_store(setup.config.state_dir().join("catalogues"), catalogue_key(setup, config));
    let client = setup.pool.client(server.clone());
    setup.roster.add(&setup.config, server, definition);
    Ok(client)
}

/// What the configuration alone makes of a server, in order to compare it across an edit.
fn definition(config: &Arc<Config>, name: &str) -> Option<Server> {
    let setup = Setup::new(config.clone(), Options::default());
    let _ = setup.hosts_offer.set(any_hosts_offer());
    server(&setup, name, enabled(config.server(name)?).ok()?).ok()
}

/// Stands for all that may decide what a server lists. Inherited variables are left out, since each
/// host and terminal has others.
fn catalogue_key(setup: &Setup, config: &ServerConfig) -> String {
    let surroundings = match &config.endpoint {
        Endpoint::Stdio(stdio) => {
            let passed: Vec<_> = stdio.pass_env.iter().map(|name| setup.config.var(name)).collect();
            Some((passed, setup.config.current_dir().join(stdio.cwd.clone().unwrap_or_default())))
        }
        _ => None,
    };
    let filter = (&config.tools.include, &config.tools.exclude);
    tag((&config.name, &config.endpoint, &config.protocol, &config.roots, filter, surroundings))
}

/// `account` is what the user calls the server, and keeps its sign-in under: its name, or its URL.
pub(crate) fn server(
    setup: &Setup,
    account: &str,
    config: &ServerConfig,
) -> Result<Server, ToolError> {
    check_open(&setup.closed)?;
    let unsupported = |what: &str| {
        let message = format!("MCP server '{}' has an unsupported {what}", config.name);
        ToolError::new(ErrorKind::Config, message)
    };
    let mut server = match &config.endpoint {
        Endpoint::Stdio(stdio) => Server::stdio(&config.name, command(setup, stdio)),
        Endpoint::Remote(settings) => {
            let server = Server::remote(&config.name, remote(&setup.config, settings));
            let server = with_sign_in(setup, account, settings, server);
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
        let protocol = hermes_mcp_client::Protocol::named(name);
        server = server.with_protocol(protocol.ok_or_else(|| unsupported("protocol"))?);
    }
    let server = with_roots(setup, config, server);
    let server = with_limits(config, with_timeouts(config, with_guards(config, server)));
    Ok(with_sampling(setup, &config.sampling, server)
        .with_memory(setup.config.state_dir().join("eras"))
        .with_redactor(setup.config.redactor().clone()))
}

/// The entry's own roots, or else the host's. A server keeps the roots that it was told, so one on
/// a shared pool serves only hosts that are known to have the same.
fn with_roots(setup: &Setup, config: &ServerConfig, server: Server) -> Server {
    let is_none = setup.hosts_roots.as_ref().is_some_and(Vec::is_empty);
    if !config.roots.is_empty() || setup.host_capability("roots").is_none() || is_none {
        return server.with_roots(config.roots.clone());
    }
    // Declared alike either way, so that one stored catalogue serves both.
    let server = server.with_relayed("roots", serde_json::json!({"listChanged": true}));
    match (&setup.hosts_roots, setup.own_tag()) {
        (Some(roots), _) => server.with_roots(roots.clone()),
        (None, Some(tag)) => server.with_tag(tag),
        (None, None) => server,
    }
}

fn with_guards(config: &ServerConfig, mut server: Server) -> Server {
    if !config.trusted {
        server = server.untrusted();
    }
    if !config.parallel_calls {
        server = server.without_parallel_calls();
    }
    if !config.elicitation.enabled {
        server = server.with_elicitation(None);
    } else if let Some(timeout) = config.elicitation.timeout {
        server = server.with_elicitation(Some(timeout));
    }
    server.with_tool_filter(config.tools.include.clone(), config.tools.exclude.clone())
}

fn with_timeouts(config: &ServerConfig, mut server: Server) -> Server {
    if let Some(timeout) = config.connect_timeout {
        server = server.with_connect_timeout(timeout);
    }
    if let Some(timeout) = config.idle_timeout {
        server = server.with_idle_timeout(timeout);
    }
    if let Some(lifetime) = config.max_lifetime {
        server = server.with_max_lifetime(lifetime);
    }
    server.with_timeout(config.timeout)
}

fn with_limits(config: &ServerConfig, mut server: Server) -> Server {
    let mut limits = Limits::default();
    if let Some(bytes) = config.limits.max_message_bytes {
        limits = limits.with_max_bytes(bytes);
    }
    if let Some(depth) = config.limits.max_depth {
        limits = limits.with_max_depth(depth);
    }
    if let Some(pages) = config.limits.max_pages {
        server = server.with_max_pages(pages);
    }
    if let Some(rounds) = config.limits.max_input_rounds {
        server = server.with_max_input_rounds(rounds);
    }
    server.with_limits(limits)
}

fn command(setup: &Setup, stdio: &StdioServer) -> Command {
    let config = &setup.config;
    let mut command = Command::new(&stdio.command)
        .with_args(&stdio.args)
        .inheriting(config.vars())
        .with_node_folder(config.home().join("node/bin"))
        .with_watchdog_delay(setup.options.watchdog_delay);
    let folder = match &stdio.cwd {
        Some(folder) => config.current_dir().join(folder),
        None => config.current_dir().to_owned(),
    };
    if !folder.as_os_str().is_empty() {
        command = command.with_folder(folder);
    }
    for name in &stdio.pass_env {
        if let Some(value) = config.var(name) {
            command = command.with_env(name, value);
        }
    }
    for (name, value) in &stdio.env {
        command = command.with_env(name, value);
    }
    if setup.is_served() {
        let marks = format!("{} {}", config.var(SERVING).unwrap_or_default(), setup.serving_mark());
        command =
            command.with_incidental_env(SERVING, marks.trim()).with_watchdog_delay(Duration::ZERO);
    }
    command
}
