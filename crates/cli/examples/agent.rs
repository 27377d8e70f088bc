//! The user's MCP servers and the browser in one registry, for a program without async.
//!
//!     cargo run --example agent -- mcp_files_list_directory '{"path": "/tmp"}'
//!
//! It applies each server's address, timeout, tool filter and trust, and the blocklist's `domains`. The
//! command's `src/compose` shows how to apply the other settings.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "this is a command")]

use std::error::Error;

use hermes_browser_cli_bridge::{Browser, Settings};
use hermes_config::{Config, Endpoint, Loader, ServerConfig};
use hermes_mcp_client::{Client, Command, Remote, Server, Toolset};
use hermes_tool_registry::{Attachments, BlockingRegistry, CallContext, Dialect, Registry};

fn main() -> Result<(), Box<dyn Error>> {
    let config = Loader::from_env().load()?;
    let tools = BlockingRegistry::new(Registry::new())?;

    let mut settings = Settings::from_env(config.state_dir());
    let blocklist = config.section("security").section("website_blocklist");
    if blocklist.flag("enabled") == Some(true) {
        settings.policy.blocklist = blocklist.list("domains").unwrap_or_default();
    }
    let browser = Browser::new(settings);
    if config.toolset_disabled_by("browser").is_none() {
        browser.register(tools.registry());
    }
    tools.on_shutdown(async move { drop(browser.session("example").close().await) });

    for entry in config.servers().iter().filter(|entry| entry.enabled()) {
        // One broken server should not cost the others.
        if let Err(error) = entry
            .config()
            .map_err(Into::into)
            .and_then(|server| add_server(&tools, &config, server))
        {
            eprintln!("warning: {error}");
        }
    }

    let args: Vec<String> = std::env::args().skip(1).collect();
    if let [name, arguments] = &args[..] {
        let output = tools.call(
            name,
            serde_json::from_str(arguments)?,
            &CallContext::new().with_session("example"),
        )?;
        println!("{}", output.to_json(&Attachments::new(config.state_dir().join("files"))));
    } else {
        tools
            .registry()
            .list()
            .iter()
            .for_each(|entry| println!("{}", entry.definition(Dialect::OpenAi)));
    }
    Ok(())
}

fn add_server(
    tools: &BlockingRegistry,
    config: &Config,
    settings: &ServerConfig,
) -> Result<(), Box<dyn Error>> {
    let server = match &settings.endpoint {
        Endpoint::Stdio(stdio) => {
            let command = Command::from_env(&stdio.command).with_args(&stdio.args);
            Server::stdio(
                &settings.name,
                stdio
                    .env
                    .iter()
                    .fold(command, |command, (name, value)| command.with_env(name, value)),
            )
        }
        Endpoint::Remote(remote) => {
            let address = Remote::from_env(&remote.url);
            Server::remote(
                &settings.name,
                remote
                    .headers
                    .iter()
                    .fold(address, |address, (name, value)| address.with_header(name, value)),
            )
        }
        _ => return Err("unknown kind of server".into()),
    };
    let server = server
        .with_timeout(settings.timeout)
        .with_tool_filter(settings.tools.include.clone(), settings.tools.exclude.clone())
        .with_redactor(config.redactor().clone());
    // With no `Approver` in the context, an untrusted server runs only its read-only tools.
    let client = Client::new(if settings.trusted { server } else { server.untrusted() });
    let toolset = Toolset::new(&settings.name, config.servers().iter().map(|entry| entry.name()));

    let (registering, registry) = (client.clone(), tools.registry().clone());
    let registration = tools
        .run(async move { registering.register(&registry, &toolset, &CallContext::new()).await })?;
    let outcome = registration.as_ref().map(drop).map_err(|error| error.clone().into());
    // Until the shutdown, the registration keeps the toolset in step with the server.
    tools.on_shutdown(async move {
        drop(registration);
        client.shutdown().await;
    });
    outcome
}
