//! The hosts to which a secret may go.

use std::fmt;

use hermes_redact::Secret;
use serde::{Deserialize, Serialize};
use url::{Host, Url};
use wildmatch::WildMatch;

/// A secret that is typed or sent only where its `hosts` allow.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SiteSecret {
    /// The secret. One of the form `USER:PASSWORD` also answers a Basic challenge.
    #[serde(with = "exposed")]
    pub value: Secret,
    /// Where it may go.
    pub hosts: Hosts,
    /// The user whose password it is, for a Basic challenge.
    pub username: Option<String>,
}

impl SiteSecret {
    /// A secret without a user.
    pub fn new(value: Secret, hosts: Vec<String>) -> Self {
        Self { value, hosts: Hosts(hosts), username: None }
    }

    /// The user and the password for a challenge from `url`.
    pub(crate) fn login_for(&self, url: &str) -> Option<(&str, &str)> {
        let value = self.value.expose();
        let login = self.username.as_deref().map(|user| (user, value)).or(value.split_once(':'));
        login.filter(|_| self.hosts.allow(url))
    }
}

/// Entries such as `example.com`, `*.example.com`, `localhost:8000` and `http://intranet`. A host
/// does not stand for its subdomains. Plain HTTP must be written out, except to this machine.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Hosts(Vec<String>);

impl Hosts {
    /// Whether a document at `url` may get the secret.
    pub fn allow(&self, url: &str) -> bool {
        Url::parse(url).is_ok_and(|url| self.0.iter().any(|entry| covers(entry.trim(), &url)))
    }
}

fn covers(entry: &str, url: &Url) -> bool {
    let (scheme, rest) = entry.split_once("://").unwrap_or(("", entry));
    // Under a scheme without a default port, one that is written stays.
    let Ok(port) = Url::parse(&format!("x://{rest}")).map(|written| written.port()) else {
        return false;
    };
    let Ok(entry) = Url::parse(&format!("https://{rest}")) else { return false };
    let is_loopback = match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    let is_safe = match url.scheme() {
        "https" => true,
        "http" => scheme == "http" || (scheme.is_empty() && is_loopback),
        _ => false,
    };
    let hosts = entry.host_str().zip(url.host_str());
    is_safe
        && hosts.is_some_and(|(pattern, host)| WildMatch::new(pattern).matches(host))
        && (port.is_none() || port == url.port_or_known_default())
}

impl fmt::Display for Hosts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join(", "))
    }
}

/// A `Secret` keeps text out of debug output, but it has to cross the session's socket.
pub(crate) mod exposed {
    use hermes_redact::Secret;
    use serde::{Deserialize, Deserializer, Serializer};

    pub(crate) fn serialize<S: Serializer>(text: &Secret, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(text.expose())
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Secret, D::Error> {
        String::deserialize(from).map(Secret::new)
    }
}

#[cfg(test)]
mod tests {
    use super::Hosts;

    #[test]
    fn only_the_listed_hosts_are_allowed() {
        for (entry, url, expected) in [
            ("Example.com", "https://example.com:8443/login", true),
            ("https://example.com/login", "https://example.com/", true),
            ("example.com", "http://example.com/", false),
            ("http://example.com", "http://example.com/", true),
            ("example.com", "https://a.example.com/", false),
            ("*.example.com", "https://a.b.example.com/", true),
            ("*.example.com", "https://aexample.com/", false),
            ("example.com", "https://example.com@evil.test/", false),
            ("example.com", "https://example.com.evil.test/", false),
            ("example.com:443", "https://example.com:8443/", false),
            ("localhost:8000", "http://localhost:8000/", true),
            ("localhost:8000", "http://localhost:8001/", false),
            ("bücher.test", "https://xn--bcher-kva.test/", true),
            ("*", "about:srcdoc", false),
            ("", "https://example.com/", false),
        ] {
            assert_eq!(Hosts(vec![entry.into()]).allow(url), expected, "{entry} for {url}");
        }
    }
}
