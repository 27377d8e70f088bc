//! Where a server is, and how to reach it.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use hermes_http::{Proxies, Tls, Trust};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::endpoint::Endpoint;
use super::{Authorizer, event_stream, streamable};
use crate::{Error, ErrorKind, Inbox, Transport};

/// A server's URL, with the headers, proxy and certificates that reach it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Remote {
    url: String,
    headers: Vec<(String, String)>,
    proxies: Proxies,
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
            proxies: Proxies::default(),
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
        self.proxies.extend(variables);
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
        for (name, value) in self
            .headers
            .iter()
            .map(|(name, value)| (&**name, &**value))
            .chain(self.proxies.variables())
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
        let trust = match self.authorities.clone() {
            _ if !self.verify => Trust::Anybody,
            Some(file) if self.parsed_url()?.host() == url.host() => Trust::Only(file),
            // A private server may sign its users in at a public one.
            Some(file) => Trust::SystemAnd(file),
            None => Trust::System,
        };
        let tls = Tls { trust, identity: self.identity.clone() };
        hermes_http::client(url, &self.proxies, &tls).map_err(|error| error.to_string())
    }
}

/// The URL and the headers are left out, since they often hold credentials.
impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Remote").finish_non_exhaustive()
    }
}
