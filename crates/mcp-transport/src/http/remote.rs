//! Where a server is, and how to reach it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Identity, NoProxy, Proxy};
use url::{Host, Url};

use super::endpoint::{Endpoint, causes};
use super::{Authorizer, event_stream, streamable};
use crate::{Error, ErrorKind, Inbox, Transport};

pub(super) const USER_AGENT: &str = concat!("hermes-tools/", env!("CARGO_PKG_VERSION"));
const PROXY_VARIABLES: [&str; 4] = ["http_proxy", "https_proxy", "all_proxy", "no_proxy"];

/// A server's URL, with the headers, proxy and certificates that reach it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Remote {
    url: String,
    headers: Vec<(String, String)>,
    proxies: BTreeMap<String, String>,
    authorities: Option<PathBuf>,
    identity: Vec<PathBuf>,
    verify: bool,
}

impl Remote {
    /// An `http` or `https` URL, reached without a proxy.
    pub fn new(url: impl Into<String>) -> Self {
        let url = url.into();
        Self {
            url,
            headers: Vec::new(),
            proxies: BTreeMap::new(),
            authorities: None,
            identity: Vec::new(),
            verify: true,
        }
    }

    /// `url`, reached through the proxy that this process's environment names.
    pub fn from_env(url: impl Into<String>) -> Self {
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Self::new(url).with_proxies(variables)
    }

    /// Takes `http_proxy`, `https_proxy`, `all_proxy` and `no_proxy`, in either case, from
    /// `variables`. Loopback is always reached directly.
    #[must_use]
    pub fn with_proxies(
        mut self,
        variables: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Self {
        for (name, value) in variables {
            let (name, value) = (name.as_ref(), value.as_ref().trim());
            let Some(known) =
                PROXY_VARIABLES.into_iter().find(|known| known.eq_ignore_ascii_case(name))
            else {
                continue;
            };
            // As in curl, lower case wins.
            if !value.is_empty() && (name == known || !self.proxies.contains_key(known)) {
                self.proxies.insert(known.into(), value.into());
            }
        }
        self
    }

    /// Adds a header to every request. It is sent to this URL's origin only.
    #[must_use]
    pub fn with_header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Trusts the certificates in this PEM file instead of the system's.
    #[must_use]
    pub fn with_authorities(mut self, file: impl Into<PathBuf>) -> Self {
        self.authorities = Some(file.into());
        self
    }

    /// Presents a client certificate. `key` is needed when `certificate` does not hold it too.
    #[must_use]
    pub fn with_identity(mut self, certificate: impl Into<PathBuf>, key: Option<PathBuf>) -> Self {
        self.identity = [certificate.into()].into_iter().chain(key).collect();
        self
    }

    /// Accepts any server certificate, so that anyone on the way can read and change the traffic.
    #[must_use]
    pub fn without_verification(mut self) -> Self {
        self.verify = false;
        self
    }

    /// The URL, as it was given.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// A Streamable HTTP transport. Nothing is sent until the first message.
    pub fn streamable(
        &self,
        inbox: Inbox,
        authorizer: Option<Arc<dyn Authorizer>>,
    ) -> Result<Box<dyn Transport>, Error> {
        Ok(streamable::open(self.endpoint(inbox, authorizer)?))
    }

    /// Opens the HTTP+SSE transport of 2024-11-05. The caller bounds the wait.
    pub async fn event_stream(
        &self,
        inbox: Inbox,
        authorizer: Option<Arc<dyn Authorizer>>,
    ) -> Result<Box<dyn Transport>, Error> {
        let redactor = inbox.redactor.clone();
        event_stream::open(self.endpoint(inbox, authorizer)?)
            .await
            .map_err(|error| error.redacted(&redactor))
    }

    fn endpoint(
        &self,
        inbox: Inbox,
        authorizer: Option<Arc<dyn Authorizer>>,
    ) -> Result<Endpoint, Error> {
        inbox.redactor.add_setting("url", &self.url);
        for (name, value) in
            self.headers.iter().map(|(name, value)| (name, value)).chain(&self.proxies)
        {
            inbox.redactor.add_setting(name, value);
        }
        let parts = || -> Result<_, String> {
            let url = self.parsed_url()?;
            Ok((self.client(&url)?, url, self.header_map()?))
        };
        match parts() {
            Ok((client, url, headers)) => {
                Ok(Endpoint::new(client, url, headers, authorizer, inbox))
            }
            Err(cause) => Err(Error::new(ErrorKind::Config, cause).redacted(&inbox.redactor)),
        }
    }

    fn parsed_url(&self) -> Result<Url, String> {
        match Url::parse(self.url.trim()) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
            Ok(_) => Err("its URL must start with http:// or https://".into()),
            Err(error) => Err(format!("its URL is invalid: {error}")),
        }
    }

    fn header_map(&self) -> Result<HeaderMap, String> {
        let mut headers = HeaderMap::new();
        headers.insert("user-agent", HeaderValue::from_static(USER_AGENT));
        // Compression makes proxies hold back event streams. What comes gzipped anyway is still read.
        headers.insert("accept-encoding", HeaderValue::from_static("identity"));
        for (name, value) in &self.headers {
            let key = HeaderName::try_from(name.trim())
                .map_err(|_| format!("'{name}' cannot be the name of a header"))?;
            let mut value = HeaderValue::try_from(value.trim()).map_err(|_| {
                format!("the header '{name}' holds a line break or a control character")
            })?;
            value.set_sensitive(true);
            headers.insert(key, value);
        }
        Ok(headers)
    }

    pub(super) fn client(&self, url: &Url) -> Result<reqwest::Client, String> {
        // Fails only when the program has chosen a provider already.
        #[allow(deprecated, reason = "the other provider needs a long C build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut builder = reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            // Below Node's and uvicorn's 5 s: a call sent just as the server hangs up cannot be repeated.
            .pool_idle_timeout(Duration::from_secs(4))
            .tls_danger_accept_invalid_certs(!self.verify);
        let variable =
            self.proxies.get(&format!("{}_proxy", url.scheme())).or(self.proxies.get("all_proxy"));
        let proxy = variable.filter(|_| !is_loopback(url));
        if let Some(address) = proxy {
            let exceptions =
                self.proxies.get("no_proxy").and_then(|list| NoProxy::from_string(list));
            let proxy = Proxy::all(address)
                .map_err(|error| format!("the proxy address is invalid: {}", causes(error)))?;
            builder = builder.proxy(proxy.no_proxy(exceptions));
        }
        if let Some(file) = &self.authorities {
            let certificates =
                Certificate::from_pem_bundle(&read(file)?).ok().filter(|found| !found.is_empty());
            let certificates =
                certificates.ok_or(format!("'{}' holds no PEM certificate", file.display()))?;
            // A private server may sign its users in at a public one.
            builder = match self.parsed_url()?.host() == url.host() {
                true => builder.tls_certs_only(certificates),
                false => builder.tls_certs_merge(certificates),
            };
        } else if url.scheme() == "http"
            && !proxy.is_some_and(|address| address.starts_with("https"))
        {
            // Loading the system's certificates takes milliseconds, and fails where there are none.
            builder = builder.tls_certs_only([]);
        }
        if let Some(first) = self.identity.first() {
            let pem = self
                .identity
                .iter()
                .map(|file| read(file))
                .collect::<Result<Vec<_>, _>>()?
                .join(&b'\n');
            builder = builder.identity(Identity::from_pem(&pem).map_err(|_| {
                format!("the client certificate '{}' needs a certificate and an unencrypted key in PEM form", first.display())
            })?);
        }
        builder.build().map_err(|error| format!("cannot set up TLS: {}", causes(error)))
    }
}

fn read(file: &Path) -> Result<Vec<u8>, String> {
    std::fs::read(file).map_err(|error| format!("cannot read '{}': {error}", file.display()))
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

/// The URL and the headers are left out, since they often hold credentials.
impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Remote").finish_non_exhaustive()
    }
}
