//! A server's `auth` and `oauth` settings, as its sign-in.

use std::sync::Arc;

use hermes_config::{Auth, Endpoint, RemoteServer, ServerConfig};
use hermes_mcp_client::Server;
use hermes_mcp_oauth::{AuthMethod, Error, OAuth, Settings};
use hermes_tool_registry::{ErrorKind, ToolError};

use crate::errors::sign_in_error;
use crate::setup::{Setup, tag};

/// Lets `server` use a stored sign-in. Nothing is read until its first request.
pub(crate) fn with_sign_in(
    setup: &Setup,
    account: &str,
    remote: &RemoteServer,
    server: Server,
) -> Server {
    let Some(settings) = settings(setup, account, remote) else { return server };
    let tag = tag(&settings);
    match oauth(setup, remote, settings) {
        Ok(oauth) => server.with_authorizer(Arc::new(oauth)).with_tag(tag),
        // The URL is invalid, which connecting reports.
        Err(_) => server,
    }
}

/// The sign-in of a server that must be able to have one.
pub(crate) fn sign_in(
    setup: &Setup,
    account: &str,
    config: &ServerConfig,
) -> Result<OAuth, ToolError> {
    let name = &config.name;
    let usage = |message| ToolError::new(ErrorKind::Usage, message);
    let Endpoint::Remote(remote) = &config.endpoint else {
        return Err(usage(format!("'{name}' is a local program, which has no sign-in"))
            .with_hint("give it its credentials in `env`"));
    };
    let settings = settings(setup, account, remote).ok_or_else(|| {
        usage(format!("'{name}' is set up to use its headers, not a sign-in"))
            .with_hint(format!("set mcp_servers.{name}.auth to oauth"))
    })?;
    oauth(setup, remote, settings)
        .map_err(|error| sign_in_error(&format!("cannot use '{name}'"), &error))
}

/// How to sign in, unless the entry rules it out or brings a token of its own.
fn settings(setup: &Setup, account: &str, remote: &RemoteServer) -> Option<Settings> {
    let has_token = remote.headers.iter().any(|(key, _)| key.eq_ignore_ascii_case("authorization"));
    if remote.auth == Auth::None || (has_token && remote.auth != Auth::OAuth) {
        return None;
    }
    let given = (*remote.oauth).clone();
    let mut settings = Settings::new(setup.sign_in_folder());
    settings.account = account.to_owned();
    settings.client_id = given.client_id;
    settings.client_secret = given.client_secret;
    settings.private_key = given.private_key;
    settings.client_credentials = given.client_credentials;
    settings.client_metadata_url = given.client_metadata_url;
    settings.client_name = given.client_name.unwrap_or(settings.client_name);
    settings.auth_method = given.token_endpoint_auth_method.as_deref().and_then(AuthMethod::named);
    settings.extra_params = given.extra_params;
    settings.issuer = given.issuer;
    settings.scope = given.scope;
    settings.timeout = given.timeout.unwrap_or(settings.timeout);
    settings.listen_port = given.redirect_port;
    settings.redirect_uri = given.redirect_uri.unwrap_or_else(|| {
        let host = given.redirect_host.as_deref().unwrap_or("127.0.0.1");
        format!("http://{host}:{}/callback", given.redirect_port.unwrap_or(0))
    });
    if let Some(hint) = &setup.options.login_hint {
        settings.login_hint = hint(account);
    }
    if !remote.headers.is_empty() {
        settings.login_hint += ", or check the server's headers";
    }
    Some(settings)
}

fn oauth(setup: &Setup, remote: &RemoteServer, settings: Settings) -> Result<OAuth, Error> {
    let oauth = OAuth::new(crate::remote::remote(&setup.config, remote), settings)?;
    Ok(oauth.with_redactor(setup.config.redactor().clone()))
}
