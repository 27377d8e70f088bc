//! Feeds the crate files and compares what it makes of them.

mod browser;
mod editing;
mod files;
mod guards;
mod importing;
mod models;
mod properties;
mod servers;

use hermes_config::{Config, Endpoint, Loader, RemoteServer, ServerConfig, StdioServer};

fn parse(yaml: &str) -> Config {
    let env = [("HOME", "/home/ann"), ("SET", "a value"), ("EMPTY", ""), ("INNER", "${SET}")];
    Loader::new(env).parse(yaml).unwrap()
}

/// The server whose entry is the flow mapping `{entry}`.
fn server(entry: &str) -> ServerConfig {
    parse(&format!("mcp_servers:\n  s: {{{entry}}}")).servers()[0].config().unwrap().clone()
}

fn stdio(server: &ServerConfig) -> StdioServer {
    let Endpoint::Stdio(stdio) = &server.endpoint else { panic!("{server:?} is not stdio") };
    stdio.clone()
}

fn remote(server: &ServerConfig) -> RemoteServer {
    let Endpoint::Remote(remote) = &server.endpoint else { panic!("{server:?} is not remote") };
    remote.clone()
}
