//! Requests to the addresses that a server names.

use hermes_mcp_transport::Fetched;
use serde_json::Value;
use url::{Host, Url};

use crate::{Error, ErrorKind, OAuth, refused};

const MAX_REDIRECTS: usize = 3;

impl OAuth {
    /// Parses an address that came from the server, and refuses one that is not safe to use.
    pub(crate) fn address(&self, text: &str) -> Result<Url, Error> {
        let url = Url::parse(text)
            .map_err(|_| refused(format!("it names the invalid address '{}'", self.quote(text))))?;
        match flaw(&self.server, &url) {
            Some(flaw) => Err(refused(format!("it names {url} for signing in, which {flaw}"))),
            None => Ok(url),
        }
    }

    /// The JSON object at `url`, or `None` if there is none.
    pub(crate) async fn document(&self, mut url: Url) -> Result<Option<Value>, Error> {
        for _ in 0..=MAX_REDIRECTS {
            let reply =
                self.remote.fetch(url.as_str(), &[("accept", "application/json")], None).await?;
            match (reply.status, reply.location.as_deref().and_then(|next| url.join(next).ok())) {
                (200, _) => return Ok(Some(json_of(&reply)).filter(Value::is_object)),
                (300..=399, Some(next)) => url = self.address(next.as_str())?,
                // An outage must not pass for an older server that has no such document.
                (429 | 502..=504, _) => return Err(outage(&url, reply.status)),
                _ => break,
            }
        }
        Ok(None)
    }

    /// A server's own words, fit for a message.
    pub(crate) fn quote(&self, text: &str) -> String {
        self.redactor.redact(text).chars().filter(|letter| !letter.is_control()).take(300).collect()
    }

    /// What an OAuth error reply says.
    pub(crate) fn complaint(&self, status: u16, body: &Value) -> String {
        match (body["error"].as_str(), body["error_description"].as_str()) {
            (Some(code), Some(text)) => self.quote(&format!("{code} ({text})")),
            (Some(code), None) => self.quote(code),
            _ => format!("HTTP {status}"),
        }
    }
}

pub(crate) fn json_of(reply: &Fetched) -> Value {
    serde_json::from_slice(&reply.body).unwrap_or_default()
}

pub(crate) fn outage(url: &Url, status: u16) -> Error {
    Error::new(ErrorKind::Unreachable, format!("{url} answered HTTP {status}"))
        .with_hint("try again later")
}

fn flaw(server: &Url, url: &Url) -> Option<&'static str> {
    let is_near = url.host() == server.host() || (is_loopback(server) && is_loopback(url));
    let is_link_local = match url.host() {
        Some(Host::Ipv4(address)) => address.is_link_local() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_unicast_link_local() || address.is_unspecified(),
        _ => false,
    };
    match url.scheme() {
        _ if !is_near && (is_loopback(url) || is_link_local) => Some("is local to this machine"),
        "https" => None,
        "http" if is_near && (server.scheme() == "http" || is_loopback(url)) => None,
        _ => Some("is not https"),
    }
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_server_cannot_send_us_to_plain_or_local_addresses() {
        for (server, named, allowed) in [
            ("https://mcp.example", "https://id.example/token", true),
            ("http://127.0.0.1:1", "http://localhost:2", true),
            ("http://box.example:1", "http://box.example:2", true),
            ("https://mcp.example", "http://mcp.example", false),
            ("http://127.0.0.1:1", "http://id.example", false),
            ("https://mcp.example", "https://[::1]", false),
            ("https://mcp.example", "https://[fe80::1]", false),
            ("https://mcp.example", "javascript:alert(1)", false),
            ("http://localhost", "file:///etc/hosts", false),
        ] {
            let flaw = super::flaw(&server.parse().unwrap(), &named.parse().unwrap());
            assert_eq!(flaw.is_none(), allowed, "{server} names {named}");
        }
    }
}
