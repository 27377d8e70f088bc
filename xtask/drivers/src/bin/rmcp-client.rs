//! A bare client on rmcp, the official Rust SDK, as an independent peer.
//!
//!     rmcp-client call TOOL JSON SERVER...     prints the result
//!     rmcp-client list SERVER...               prints the tools' names
//!     rmcp-client load CALLS IN_FLIGHT SERVER...   prints calls a second
//!
//! SERVER is a URL or a command. `TOKEN` is sent as a bearer token, and `MODERN` selects that era.

#![allow(clippy::print_stdout, reason = "this is a command")]

use anyhow::{Result, bail, ensure};
use rmcp::RoleClient;
use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, RunningService, serve_client_with_lifecycle};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use serde_json::{Value, json};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    let client = connect(&args[if args.first() == Some(&"list") { 1 } else { 3 }..]).await?;
    match args[..] {
        ["list", ..] => {
            client.list_all_tools().await?.iter().for_each(|tool| println!("{}", tool.name))
        }
        ["call", tool, arguments, ..] => {
            let result = client.call_tool(request(tool, serde_json::from_str(arguments)?)).await?;
            println!("{}", serde_json::to_string(&result)?);
        }
        ["load", calls, in_flight, ..] => {
            let peer = client.peer().clone();
            let call = move || {
                let peer = peer.clone();
                async move {
                    ensure!(
                        peer.call_tool(request("echo", json!({"text": "hello"})))
                            .await?
                            .content
                            .len()
                            == 1
                    );
                    Ok(())
                }
            };
            println!(
                "{}",
                xtask_drivers::calls_a_second(calls.parse()?, in_flight.parse()?, call).await?
            );
        }
        _ => bail!("unknown command"),
    }
    client.cancel().await?;
    Ok(())
}

fn request(tool: &str, arguments: Value) -> CallToolRequestParams {
    CallToolRequestParams::new(tool.to_owned())
        .with_arguments(serde_json::from_value(arguments).unwrap_or_default())
}

async fn connect(server: &[&str]) -> Result<RunningService<RoleClient, ()>> {
    let mode = match std::env::var_os("MODERN") {
        Some(_) => ClientLifecycleMode::Discover {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
        },
        None => ClientLifecycleMode::Initialize,
    };
    let [target, args @ ..] = server else { bail!("the server is missing") };
    if !target.starts_with("http://") {
        let mut command = tokio::process::Command::new(target);
        command.args(args);
        return Ok(serve_client_with_lifecycle((), TokioChildProcess::new(command)?, mode).await?);
    }
    #[allow(deprecated, reason = "the product uses this provider too")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let pooled = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
    let config = StreamableHttpClientTransportConfig::with_uri(*target).max_concurrent_requests(64);
    let config =
        std::env::var("TOKEN").into_iter().fold(config, |config, token| config.auth_header(token));
    Ok(serve_client_with_lifecycle(
        (),
        StreamableHttpClientTransport::with_client(pooled, config),
        mode,
    )
    .await?)
}
