//! We, as an OAuth client of one MCP server, and the addresses that we agree to ask.

use hermes_http::is_loopback;
use hermes_mcp_transport::Fetched;
use hermes_mcp_transport::protocol::read;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::{Host, Url};

use crate::errors::{outage, refused};
use crate::messages::Refusal;
use crate::{Error, Redactor, Remote, Settings};

const MAX_REDIRECTS: usize = 3;

/// Each later module adds the methods of one step or flow.
#[derive(Clone)]
pub(crate) struct Client {
    pub(crate) remote: Remote,
    /// The MCP server's address, without credentials.
    pub(crate) server: Url,
    pub(crate) settings: Settings,
    pub(crate) redactor: Redactor,
}

impl Client {
    /// Parses an address that came from the server, and refuses one that is not safe to use.
    pub(crate) fn address(&self, text: &str) -> Result<Url, Error> {
        let url = Url::parse(text)
            .map_err(|_| refused(format!("it names the invalid address '{}'", self.quote(text))))?;
        match flaw(&self.server, &url) {
            Some(flaw) => Err(refused(format!("it names {url} for signing in, which {flaw}"))),
            None => Ok(url),
        }
    }

    /// The address of the endpoint that metadata has, or lacks, under `name`.
    pub(crate) fn endpoint(&self, address: Option<&str>, name: &str) -> Result<Url, Error> {
        self.address(
            address.ok_or_else(|| refused(format!("its authorization server has no {name}")))?,
        )
    }

    /// Some servers answer every path with 200, so a document counts only if it `is_valid`.
    pub(crate) async fn first_document<T: DeserializeOwned + Default>(
        &self,
        mut urls: Vec<Url>,
        is_valid: fn(&T) -> bool,
    ) -> Result<Option<T>, Error> {
        urls.dedup();
        for url in urls {
            if let Some(found) = self.document(url).await?.as_ref().map(read).filter(is_valid) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The JSON at `url`, or `None` if there is nothing.
    async fn document(&self, mut url: Url) -> Result<Option<Value>, Error> {
        for _ in 0..=MAX_REDIRECTS {
            let reply =
                self.remote.fetch(url.as_str(), &[("accept", "application/json")], None).await?;
            match (reply.status, reply.location.as_deref().and_then(|next| url.join(next).ok())) {
                (200, _) => return Ok(Some(json_of(&reply))),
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

    /// What a refusal says, fit for a message; `None` if it is none.
    pub(crate) fn describe(&self, refusal: &Refusal) -> Option<String> {
        let code = refusal.error.as_ref()?;
        Some(match &refusal.error_description {
            Some(text) => self.quote(&format!("{code} ({text})")),
            None => self.quote(code),
        })
    }
}

pub(crate) fn with_path(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(path);
    url.set_query(None);
    url
}

pub(crate) fn json_of(reply: &Fetched) -> Value {
    serde_json::from_slice(&reply.body).unwrap_or_default()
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
