//! How a remote server is reached: its address, headers, proxy and certificates.

use hermes_config::{Config, RemoteServer, SslVerify};
use hermes_mcp_client::Remote;

pub(crate) fn remote(config: &Config, settings: &RemoteServer) -> Remote {
    let mut remote = Remote::new(&settings.url).with_proxies(config.vars());
    for (name, value) in &settings.headers {
        remote = remote.with_header(name, value);
    }
    if let Some(certificate) = &settings.client_cert {
        remote = remote.with_identity(certificate, settings.client_key.clone());
    }
    match &settings.ssl_verify {
        SslVerify::Off => remote.without_verification(),
        SslVerify::CaFile(file) => remote.with_authorities(file),
        _ => remote,
    }
}
