//! Who may use the HTTP server.

use std::io;
use std::net::IpAddr;

use hyper::StatusCode;
use hyper::header::{self, HeaderMap};
use subtle::ConstantTimeEq;
use url::{Host, Url};

use super::reply::{Refusal, text};
use crate::Secret;
use crate::random::random_hex;

/// The credentials and host names that the HTTP server accepts.
///
/// `Host` must be `localhost`, an IP address or an allowed name, which stops DNS rebinding. An
/// `Origin`, which only browsers send, must be on loopback or an allowed name.
#[derive(Debug, Clone)]
pub struct Access {
    token: Option<Secret>,
    names: Vec<String>,
}

impl Access {
    /// Requires `Authorization: Bearer` with this token.
    pub fn bearer(token: Secret) -> Self {
        Self { token: Some(token), names: Vec::new() }
    }

    /// Requires a new random token, which [`token`](Self::token) gives.
    pub fn random_bearer() -> io::Result<Self> {
        Ok(Self::bearer(Secret::new(random_hex::<24>()?)))
    }

    /// Requires no token, so every program that can reach the port can call every tool.
    pub fn anonymous() -> Self {
        Self { token: None, names: Vec::new() }
    }

    /// Also accepts this DNS name in `Host` and `Origin`.
    #[must_use]
    pub fn with_host(mut self, name: &str) -> Self {
        self.names.push(name.to_ascii_lowercase());
        self
    }

    /// The token that clients must send.
    pub fn token(&self) -> Option<&Secret> {
        self.token.as_ref()
    }

    pub(super) fn check(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let host_of = |url: &str| {
            Url::parse(url)
                .ok()
                .filter(|url| url.username().is_empty())
                .and_then(|url| url.host().map(|host| host.to_owned()))
        };
        let is_allowed = |host: Option<Host>, address_is_allowed: fn(IpAddr) -> bool| match host {
            Some(Host::Domain(name)) => name == "localhost" || self.names.contains(&name),
            Some(Host::Ipv4(address)) => address_is_allowed(address.into()),
            Some(Host::Ipv6(address)) => address_is_allowed(address.into()),
            None => false,
        };
        if !is_allowed(
            host_of(&format!("http://{}", text(headers, "host").unwrap_or_default())),
            |_| true,
        ) {
            return Err(Refusal::new(StatusCode::FORBIDDEN, "this Host is not allowed"));
        }
        if headers.contains_key(header::ORIGIN)
            && !is_allowed(text(headers, "origin").and_then(host_of), |address| {
                address.is_loopback()
            })
        {
            return Err(Refusal::new(StatusCode::FORBIDDEN, "this Origin is not allowed"));
        }
        let Some(token) = &self.token else { return Ok(()) };
        match text(headers, "authorization").and_then(|value| value.split_once(' ')) {
            Some((scheme, given))
                if scheme.eq_ignore_ascii_case("bearer")
                    && given.trim().as_bytes().ct_eq(token.expose().as_bytes()).into() =>
            {
                Ok(())
            }
            _ => Err(Refusal::new(StatusCode::UNAUTHORIZED, "a valid bearer token is required")),
        }
    }
}
