//! Failures, in words that hold no URL.

use std::error::Error;
use std::io;
use std::path::PathBuf;

/// Why there is no client.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SetupError {
    /// The proxy's address cannot be used, for this reason.
    #[error("the proxy's address is not a URL: {0}")]
    Proxy(String),
    /// This file cannot be read, for this reason.
    #[error("cannot read '{0}': {1}")]
    Unreadable(PathBuf, String),
    /// This file should hold certificate authorities.
    #[error("'{0}' holds no PEM certificate")]
    NoAuthority(PathBuf),
    /// This file should hold the client's certificate.
    #[error("the client certificate '{0}' needs a certificate and an unencrypted key in PEM form")]
    NoIdentity(PathBuf),
    /// The TLS library refuses, as it does on a system without certificates.
    #[error("cannot set up TLS: {0}")]
    Tls(String),
}

impl From<rustls::Error> for SetupError {
    fn from(error: rustls::Error) -> Self {
        Self::Tls(error.to_string())
    }
}

/// The innermost cause. The outer ones only say that a request failed, and repeat its URL.
pub fn root_cause(error: reqwest::Error) -> String {
    causes(&error.without_url()).last().map(ToString::to_string).unwrap_or_default()
}

/// Whether the request failed because the server's certificate was not accepted.
pub fn is_certificate_error(error: &reqwest::Error) -> bool {
    causes(error)
        .any(|cause| matches!(cause.downcast_ref(), Some(rustls::Error::InvalidCertificate(_))))
}

fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(Some(error as &dyn Error), |&cause| {
        // The `source` of an I/O error skips the error that it wraps.
        match cause.downcast_ref().and_then(io::Error::get_ref) {
            Some(wrapped) => Some(wrapped),
            None => cause.source(),
        }
    })
}
