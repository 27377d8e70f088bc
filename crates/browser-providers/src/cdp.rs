//! CDP addresses, in the forms that people and vendors give them.

use hermes_http::{Proxies, is_loopback};
use hermes_redact::Secret;
use url::Url;

use crate::http::{self, SHORT_TIMEOUT};
use crate::{Error, ErrorKind};

/// Whether `address` leads to a browser on this machine.
pub fn is_loopback_cdp_url(address: &Secret) -> bool {
    parse(address).is_ok_and(|url| is_loopback(&url))
}

/// The WebSocket address of the browser at `address`, which may be a port, `host:port`, or an
/// http(s) or ws(s) URL. Opens no WebSocket: closing one again can end a rented session.
pub async fn resolve_cdp_url(address: &Secret) -> Result<Secret, Error> {
    let mut url = parse(address)?;
    let is_bare = url.path() == "/" && url.query().is_none() && url.port().is_some();
    let is_socket = url.scheme().starts_with("ws") && !is_bare;
    let secure = matches!(url.scheme(), "https" | "wss");
    // Changing between these four schemes cannot fail.
    if is_socket || url.path().contains("/devtools/browser/") {
        let _ = url.set_scheme(if secure { "wss" } else { "ws" });
        return Ok(Secret::new(url));
    }
    let _ = url.set_scheme(if secure { "https" } else { "http" });
    let folder = url.path().trim_end_matches('/').trim_end_matches("/json/version").to_owned();
    url.set_path(&format!("{folder}/json/version"));

    let unreachable = |message: String| {
        Error::new(ErrorKind::Refused, message)
            .with_hint("check that the browser runs, with --remote-debugging-port")
    };
    // Without a proxy, as the WebSocket will be.
    let request = http::client(&url, &Proxies::default())?.get(url.clone());
    let reply = http::exchange("the browser at the CDP address", request, SHORT_TIMEOUT).await;
    let reply = reply.map_err(|error| unreachable(error.to_string()))?;
    let found = reply.text("webSocketDebuggerUrl").and_then(|found| Url::parse(found).ok());
    let mut socket = found.filter(|socket| socket.scheme().starts_with("ws")).ok_or_else(|| {
        unreachable(format!("the CDP address answered {} and named no browser", reply.status))
    })?;
    // The query often holds the token that the socket needs too.
    if socket.query().is_none() {
        socket.set_query(url.query());
    }
    Ok(Secret::new(socket))
}

pub(crate) fn parse(address: &Secret) -> Result<Url, Error> {
    let text = address.expose().trim();
    let url = match text.parse::<u16>() {
        Ok(port) => Url::parse(&format!("http://127.0.0.1:{port}")),
        Err(_) if text.contains("://") => Url::parse(text),
        Err(_) => Url::parse(&format!("http://{text}")),
    };
    url.ok().filter(|url| matches!(url.scheme(), "http" | "https" | "ws" | "wss")).ok_or_else(
        || {
            Error::new(ErrorKind::Config, "the CDP address is not an http(s) or ws(s) URL")
                .with_hint("it looks like http://127.0.0.1:9222")
        },
    )
}
