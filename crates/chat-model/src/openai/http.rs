//! One exchange with the endpoint.

use std::time::Duration;

use hermes_redact::REDACTED;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, NoProxy, Proxy};
use url::{Host, Url};

use super::OpenAiCompatible;
use super::decode::{Answer, Failure};
use crate::ErrorKind;

const MAX_BODY: usize = 16 << 20;
/// A shorter key is a stand-in for a local server, such as `ollama`, and may be a word of the reply.
const SHORTEST_REAL_KEY: usize = 12;

impl OpenAiCompatible {
    pub(super) async fn post(&self, url: &Url, body: String) -> Result<Answer, Failure> {
        let client = self.client.get_or_init(|| self.build_client(url)).as_ref();
        let client = client
            .map_err(|cause| Failure::new(ErrorKind::Config, format!("cannot be used: {cause}")))?;
        let broken = |error: reqwest::Error| {
            // Once the request has left, it may have been paid for.
            let is_passing = error.is_connect();
            let what = if is_passing { "cannot be reached" } else { "hung up" };
            Failure {
                is_passing,
                ..Failure::new(ErrorKind::Connection, format!("{what}: {}", root_cause(error)))
            }
        };
        let mut response = client.post(url.clone()).body(body).send().await.map_err(broken)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(broken)? {
            if bytes.len() + chunk.len() > MAX_BODY {
                return Err(Failure::new(ErrorKind::Malformed, "sent more than 16 MiB"));
            }
            bytes.extend_from_slice(&chunk);
        }
        let mut body = String::from_utf8_lossy(&bytes).into_owned();
        if let Some(key) =
            self.api_key.as_ref().filter(|key| key.expose().len() >= SHORTEST_REAL_KEY)
        {
            body = body.replace(key.expose(), REDACTED);
        }
        let header = |name| response.headers().get(name)?.to_str().ok();
        let seconds = |name, unit: f64| {
            Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * unit).ok()
        };
        Ok(Answer {
            status: response.status().as_u16(),
            retry_after: seconds("retry-after-ms", 0.001).or_else(|| seconds("retry-after", 1.0)),
            should_retry: header("x-should-retry").and_then(|value| value.parse().ok()),
            body,
        })
    }

    fn build_client(&self, url: &Url) -> Result<Client, String> {
        // Fails only when the program has chosen a provider already.
        #[allow(deprecated, reason = "the other provider needs a long C build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut builder = Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            // Shorter than local servers keep a connection, so that none is reused as it closes.
            .pool_idle_timeout(Duration::from_secs(4))
            .user_agent(concat!("hermes-tools/", env!("CARGO_PKG_VERSION")))
            .default_headers(self.header_map()?);
        let proxy =
            self.proxies.get(&format!("{}_proxy", url.scheme())).or(self.proxies.get("all_proxy"));
        let proxy = proxy.filter(|_| !is_loopback(url));
        if let Some(address) = proxy {
            let exceptions =
                self.proxies.get("no_proxy").and_then(|list| NoProxy::from_string(list));
            let proxy = Proxy::all(address).map_err(|_| "the proxy's address is not a URL")?;
            builder = builder.proxy(proxy.no_proxy(exceptions));
        }
        if url.scheme() == "http" && !proxy.is_some_and(|address| address.starts_with("https")) {
            // Loading the system's certificates takes milliseconds, and fails where there are none.
            builder = builder.tls_certs_only([]);
        }
        builder.build().map_err(root_cause)
    }

    fn header_map(&self) -> Result<HeaderMap, String> {
        let mut map =
            HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        let key = self
            .api_key
            .iter()
            .map(|key| (AUTHORIZATION.to_string(), format!("Bearer {}", key.expose().trim())));
        for (name, value) in key.chain(self.headers.iter().cloned()) {
            let (Ok(header), Ok(mut value)) =
                (HeaderName::try_from(&name), HeaderValue::try_from(value))
            else {
                return Err(format!("the header '{name}' holds characters that HTTP forbids"));
            };
            value.set_sensitive(true);
            map.insert(header, value);
        }
        Ok(map)
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes =
        std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}
