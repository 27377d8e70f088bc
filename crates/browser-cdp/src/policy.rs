//! Which addresses a browser may open.

use std::collections::HashMap;
use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::Error;
use crate::blocklist::Blocklist;
use crate::error::Result;

const LOOKUP_TIMEOUT: Duration = Duration::from_secs(3);
const KEEP_LOOKUPS: Duration = Duration::from_secs(30);
const MAX_LOOKUPS: usize = 4096;
/// For WebSockets, as URL patterns. Those have no ranges, and a colon needs a backslash.
const METADATA_HOSTS: [&str; 9] = [
    "169.254.169.254",
    "169.254.170.2",
    "169.254.170.23",
    "100.100.100.200",
    "192.0.0.192",
    "168.63.129.16",
    r"[\:\:ffff\:a9fe\:a9fe]",
    r"[fd00\:ec2\:\:254]",
    r"[fd20\:ce\:\:254]",
];
const METADATA_NAMES: [&str; 2] = ["metadata.google.internal", "metadata.goog"];
const PRIVATE_DOMAINS: [&str; 5] = ["localhost", "local", "internal", "lan", "home.arpa"];

/// Looks up host names. The default asks the system.
#[async_trait]
pub trait Resolver: Send + Sync {
    /// The addresses of `host`; none if it cannot be found.
    async fn resolve(&self, host: &str) -> Vec<IpAddr>;
}

/// Which addresses may be opened. By default http, https and `about:blank`, and on a remote browser
/// only public hosts. Cloud metadata addresses are always refused.
#[derive(Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct UrlPolicy {
    /// Allows `file:` URLs.
    pub allow_file_urls: bool,
    /// Allows private addresses on a remote browser too.
    pub allow_private_urls: bool,
    /// Hosts to refuse, each with its subdomains. `*` stands for any text.
    pub blocklist: Vec<String>,
    /// Stands in for the system's resolver.
    #[serde(skip)]
    pub resolver: Option<Arc<dyn Resolver>>,
}

impl fmt::Debug for UrlPolicy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UrlPolicy").field("blocklist", &self.blocklist).finish_non_exhaustive()
    }
}

/// Reads an address as people type it. The browser is given the result, never the original, so the
/// two cannot disagree about the host.
pub fn parse_url(text: &str) -> Result<Url> {
    let text = text.trim();
    let invalid = |cause: &dyn fmt::Display| {
        Error::usage(format!("{text:?} is not a URL: {cause}"))
            .with_hint("it looks like https://example.com/")
    };
    if text.starts_with(['/', '-', '.', '@']) {
        return Err(invalid(&"it names no host"));
    }
    // `localhost:8000` would read as the scheme `localhost`.
    let has_port = text.split_once(':').is_some_and(|(_, rest)| {
        rest.split(['/', '?', '#']).next().is_some_and(|port| port.parse::<u16>().is_ok())
    });
    if let Some(url) = Url::parse(text).ok().filter(|url| !has_port || url.has_host()) {
        return Ok(url);
    }
    let full = if text.contains("://") { text.into() } else { format!("http://{text}") };
    let url = Url::parse(&full).map_err(|cause| invalid(&cause))?;
    let is_nearby = match url.host() {
        Some(Host::Domain(name)) => is_private_name(name),
        _ => true,
    };
    if is_nearby {
        Ok(url)
    } else {
        Url::parse(&format!("https://{text}")).map_err(|e| invalid(&e))
    }
}

/// A policy made ready for checking many addresses, for a browser in one place.
#[derive(Debug)]
pub struct Guard {
    policy: UrlPolicy,
    is_remote: bool,
    blocklist: Blocklist,
    lookups: Mutex<HashMap<String, (Instant, Vec<IpAddr>)>>,
}

impl Guard {
    /// `is_remote` says that the browser is on another machine, where private addresses mean
    /// something else.
    pub fn new(policy: UrlPolicy, is_remote: bool) -> Self {
        let blocklist = Blocklist::new(&policy.blocklist);
        Self { policy, is_remote, blocklist, lookups: Mutex::default() }
    }

    /// The guard for the rules of `policy`, with the same resolver. `None` if this one has them.
    pub fn updated(&self, policy: &UrlPolicy) -> Option<Self> {
        let rules = |of: &UrlPolicy| (of.allow_file_urls, of.allow_private_urls);
        let is_same =
            rules(policy) == rules(&self.policy) && policy.blocklist == self.policy.blocklist;
        let resolver = self.policy.resolver.clone();
        (!is_same).then(|| Self::new(UrlPolicy { resolver, ..policy.clone() }, self.is_remote))
    }

    /// Whether any host is listed.
    pub fn has_blocklist(&self) -> bool {
        self.blocklist.len() > 0
    }

    /// Checks an address that a page has gone to or asks for by itself.
    pub async fn check_request(&self, url: &str) -> Result<()> {
        let Ok(mut url) = Url::parse(url) else {
            let is_web = ["http", "ws", "file"].iter().any(|scheme| url.starts_with(scheme));
            return if is_web {
                Err(Error::usage("refused an address that cannot be read"))
            } else {
                Ok(())
            };
        };
        match url.scheme() {
            "http" | "https" | "file" => self.check(&url).await,
            "ws" | "wss" => {
                if let Some(cause) = self.blocklist.obstacle_to_patterns() {
                    let message = format!("refused a WebSocket: none is allowed with {cause}");
                    return Err(Error::usage(message));
                }
                let _ = url.set_scheme("http");
                self.check(&url).await
            }
            // Pages and the browser make the others themselves, and they reach no host.
            _ => Ok(()),
        }
    }

    /// The WebSockets to refuse, as URL patterns. They cannot be held up and checked one by one.
    pub(crate) fn socket_patterns(&self) -> Vec<String> {
        let hosts = if self.blocklist.obstacle_to_patterns().is_some() {
            vec!["*".into()]
        } else {
            let names = METADATA_NAMES.map(|name| format!("{{*.}}?{name}{{.}}?"));
            [self.blocklist.host_patterns(), names.into(), METADATA_HOSTS.map(String::from).into()]
                .concat()
        };
        hosts.iter().map(|host| format!("ws{{s}}?://{host}:*/*")).collect()
    }

    /// Checks an address that the caller wants to open.
    pub async fn check(&self, url: &Url) -> Result<()> {
        let refuse = |why: &str| {
            let what = url.host_str().filter(|host| !host.is_empty());
            let what = what.map_or_else(|| format!("a {}: URL", url.scheme()), str::to_owned);
            Error::usage(format!("refused to open {what}: {why}"))
        };
        match url.scheme() {
            "http" | "https" => {}
            "about" if url.path() == "blank" => return Ok(()),
            // With a host, it names a network share.
            "file" if self.policy.allow_file_urls && url.host().is_none() => return Ok(()),
            "file" => {
                return Err(refuse("files are not allowed")
                    .with_hint("set browser.allow_file_urls to open local files"));
            }
            _ => return Err(refuse("only http, https and about:blank are allowed")),
        }
        let name = url.host_str().unwrap_or_default().trim_end_matches('.');
        if let Some(rule) = self.blocklist.rule_for(name) {
            return Err(refuse(&format!("security.website_blocklist lists '{rule}'")));
        }
        let metadata = || refuse("it is a cloud metadata address");
        if METADATA_NAMES.iter().any(|domain| is_within(name, domain)) {
            return Err(metadata());
        }
        let addresses = self.addresses(url).await;
        if addresses.iter().any(|&address| is_metadata(address)) {
            return Err(metadata());
        }
        if !self.is_remote || self.policy.allow_private_urls {
            return Ok(());
        }
        let hint = "use the local browser, or set browser.allow_private_urls";
        if is_private_name(name) || addresses.iter().any(|&address| is_private(address)) {
            return Err(
                refuse("it is a private address, and the browser is remote").with_hint(hint)
            );
        }
        if addresses.is_empty() {
            return Err(
                refuse("its name cannot be looked up, so it may be private").with_hint(hint)
            );
        }
        Ok(())
    }

    /// Whether the address is on this machine or its network.
    pub async fn is_private(&self, url: &Url) -> bool {
        url.scheme() == "file"
            || url.domain().is_some_and(is_private_name)
            || self.addresses(url).await.into_iter().any(is_private)
    }

    async fn addresses(&self, url: &Url) -> Vec<IpAddr> {
        let name = match url.host() {
            None => return Vec::new(),
            Some(Host::Ipv4(address)) => return vec![address.into()],
            Some(Host::Ipv6(address)) => return vec![unwrapped(address)],
            // Browsers never ask a resolver about these.
            Some(Host::Domain(name)) if is_within(name.trim_end_matches('.'), "localhost") => {
                return vec![Ipv4Addr::LOCALHOST.into()];
            }
            Some(Host::Domain(name)) => name,
        };
        let lookups = || self.lookups.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, known)) = lookups().get(name).filter(|(at, _)| at.elapsed() < KEEP_LOOKUPS)
        {
            return known.clone();
        }
        let lookup = async {
            match &self.policy.resolver {
                Some(resolver) => resolver.resolve(name).await,
                None => {
                    let found = tokio::net::lookup_host((name, 0)).await.into_iter().flatten();
                    found.map(|socket| socket.ip()).collect()
                }
            }
        };
        let found = tokio::time::timeout(LOOKUP_TIMEOUT, lookup).await.unwrap_or_default();
        let plain = |address| if let IpAddr::V6(v6) = address { unwrapped(v6) } else { address };
        let found: Vec<_> = found.into_iter().map(plain).collect();
        let mut lookups = lookups();
        if lookups.len() >= MAX_LOOKUPS {
            lookups.clear();
        }
        lookups.insert(name.into(), (Instant::now(), found.clone()));
        found
    }
}

/// The IPv4 address inside a mapped, compatible, NAT64 or 6to4 one.
fn unwrapped(address: Ipv6Addr) -> IpAddr {
    let v4 = |high: u16, low: u16| Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into();
    match address.segments() {
        _ if address.is_loopback() || address.is_unspecified() => address.into(),
        [0, 0, 0, 0, 0, 0 | 0xffff, high, low]
        | [0, 0, 0, 0, 0xffff, 0, high, low]
        | [0x64, 0xff9b, .., high, low]
        | [0x2002, high, low, ..] => v4(high, low),
        _ => address.into(),
    }
}

pub(crate) fn is_metadata(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(v4) => {
            // Alibaba's, Oracle's and Azure's lie outside the link-local range.
            let others = [[100, 100, 100, 200], [192, 0, 0, 192], [168, 63, 129, 16]];
            v4.is_link_local() || others.contains(&v4.octets())
        }
        IpAddr::V6(v6) => matches!(v6.segments(), [0xfd00, 0xec2, ..] | [0xfd20, 0xce, .., 0x254]),
    }
}

fn is_private(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(v4) => {
            v4.is_private()
                || v4.is_loopback()
                || v4.is_link_local()
                || matches!(v4.octets(), [0 | 224.., ..] | [100, 64..=127, ..] | [192, 0, 0, _])
                || matches!(v4.octets(), [198, 18 | 19, ..])
        }
        // Public addresses all lie in 2000::/3.
        IpAddr::V6(v6) => v6.segments()[0] >> 13 != 1,
    }
}

fn is_private_name(name: &str) -> bool {
    PRIVATE_DOMAINS.iter().any(|domain| is_within(name.trim_end_matches('.'), domain))
}

fn is_within(name: &str, domain: &str) -> bool {
    name.strip_suffix(domain).is_some_and(|start| start.is_empty() || start.ends_with('.'))
}
