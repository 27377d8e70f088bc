//! Building a client.

use std::time::Duration;

use reqwest::{Client, NoProxy, Proxy};
use url::Url;

use crate::error::{SetupError, root_cause};
use crate::proxies::Proxies;
use crate::tls::Tls;

const USER_AGENT: &str = concat!("hermes-tools/", env!("CARGO_PKG_VERSION"));
/// Below Node's and uvicorn's 5 s: a request sent just as the server hangs up cannot be repeated.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);

/// A client for the origin of `url`.
pub fn client(url: &Url, proxies: &Proxies, tls: &Tls) -> Result<Client, SetupError> {
    let mut builder = Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .pool_idle_timeout(IDLE_TIMEOUT)
        .user_agent(USER_AGENT);
    let mut uses_tls = url.scheme() == "https";
    if let Some(address) = proxies.for_url(url) {
        let proxy = Proxy::all(address).map_err(|error| SetupError::Proxy(root_cause(error)))?;
        builder =
            builder.proxy(proxy.no_proxy(proxies.exceptions().and_then(NoProxy::from_string)));
        uses_tls |= Url::parse(address).is_ok_and(|proxy| proxy.scheme() == "https");
    }
    let mut config = if uses_tls { tls.config()? } else { Tls::unused()? };
    config.alpn_protocols = vec![b"http/1.1".into()];
    let client = builder.tls_backend_preconfigured(config).build();
    client.map_err(|error| SetupError::Tls(root_cause(error)))
}
