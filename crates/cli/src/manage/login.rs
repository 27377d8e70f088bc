//! `mcp login` and `mcp logout`

use std::process::{Command, Stdio};

use hermes_config::Endpoint;
use hermes_mcp_client::Client;
use hermes_tool_registry::{ErrorKind, ToolError};
use hermes_toolbox::{OAuth, SignInReason, sign_in_error};
use serde_json::json;

use crate::app::App;
use crate::output::{Outcome, tool_count};
use crate::server_words::ServerWords;

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Flow {
    Browser,
    Device,
}

fn configured_flow(app: &App, server: &str) -> Flow {
    match app.config.server(server).and_then(|entry| entry.config().ok()).map(|it| &it.endpoint) {
        Some(Endpoint::Remote(remote)) if remote.oauth.device_flow => Flow::Device,
        _ => Flow::Browser,
    }
}

pub(super) async fn login(
    app: &App,
    server: &ServerWords,
    flow: Option<Flow>,
    open_browser: bool,
) -> Outcome {
    let (oauth, client) = (server.sign_in(app)?, server.client(app)?);
    // The server's refusal says where to sign in, and for which scopes.
    if let Err(error) = client.tools(&app.context()).await
        && error.kind() != ErrorKind::Auth
    {
        return Err(error);
    }
    let flow = flow.unwrap_or_else(|| configured_flow(app, &server.server));
    sign_in(app, &oauth, &client, flow, open_browser).await?;
    let tools = client.tools(&app.context()).await?;
    crate::completions::remember(app, client.name(), &tools);
    app.print(json!({"success": true, "server": client.name(), "tools": tools.len()}), |_| {
        format!("Signed in to '{}', which has {}", client.name(), tool_count(tools.len()))
    })
}

pub(super) async fn logout(app: &App, server: &ServerWords) -> Outcome {
    let name = app.config.redactor().redact(&server.server);
    let had_token = server.sign_in(app)?.logout().await;
    let had_token = had_token.map_err(|error| sign_in_error("cannot sign out", &error))?;
    app.print(json!({"success": true, "server": name, "was_signed_in": had_token}), |_| {
        format!("{} '{name}'", if had_token { "Signed out of" } else { "Was not signed in to" })
    })
}

pub(super) async fn sign_in(
    app: &App,
    oauth: &OAuth,
    client: &Client,
    flow: Flow,
    open_browser: bool,
) -> Result<(), ToolError> {
    let show = async |address: &str| {
        let lead = match open_browser && open(app, address) {
            true => "Sign in with the browser that has opened, or at",
            false => "Sign in at",
        };
        // Not a note, since redaction would take the address apart.
        app.console.prompt(&format!(
            "{lead}\n\n  {address}\n\nIf the browser is on another machine, paste here the address at which it ends.\n"
        ));
        let mut input = app.console.input();
        loop {
            let line = String::from_utf8_lossy(&input.line().await.ok()??).into_owned();
            if !line.trim().is_empty() {
                return Some(line);
            }
        }
    };
    let what = format!("cannot sign in to '{}'", client.name());
    let show_code = |address: &str, code: &str| {
        app.console
            .prompt(&format!("On any device, open\n\n  {address}\n\nand enter the code {code}\n"));
    };
    let login = app.unless_cancelled(async {
        match flow {
            Flow::Browser => oauth.login(show).await,
            Flow::Device => oauth.login_with_code(show_code).await,
        }
    });
    let outcome = match app.flags.timeout {
        Some(limit) => tokio::time::timeout(limit, login)
            .await
            .map_err(|_| ToolError::new(ErrorKind::Timeout, format!("{what}: the time ran out")))?,
        None => login.await,
    };
    outcome?.map_err(|error| match error.reason() {
        Some(SignInReason::NoDeviceFlow) => {
            sign_in_error(&what, &error).with_hint("sign in with --flow browser")
        }
        _ => sign_in_error(&what, &error),
    })
}

/// Starts `$BROWSER` or, on a desktop, the system's choice. No shell sees the address.
fn open(app: &App, address: &str) -> bool {
    let var = |name| app.config.var(name).filter(|value| !value.is_empty());
    let has_display = var("DISPLAY").or(var("WAYLAND_DISPLAY")).is_some();
    let line = match var("BROWSER") {
        Some(line) => line,
        None if var("SSH_CONNECTION").is_some() => return false,
        None if cfg!(target_os = "macos") => "open",
        None if has_display => "xdg-open",
        None => return false,
    };
    let mut words = shell_words::split(line).unwrap_or_default();
    if !line.contains("%s") && !words.is_empty() {
        words.push("%s".into());
    }
    let Some((program, args)) = words.split_first() else { return false };
    let mut command = Command::new(program);
    command.args(args.iter().map(|word| word.replace("%s", address)));
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    hermes_os::session::spawn_detached(&mut command).is_ok()
}
