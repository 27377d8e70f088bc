//! The hook for access tokens.

use async_trait::async_trait;
use hermes_redact::Secret;

use crate::Error;

/// Supplies the bearer token of an HTTP transport, and gets a new one when it is refused.
#[async_trait]
pub trait Authorizer: Send + Sync {
    /// The token for the next request, if there is one. Called before every request.
    async fn token(&self) -> Result<Option<Secret>, Error>;

    /// Answers a 401 or 403. `Ok(true)` sends the request again, up to three times; `Ok(false)`
    /// lets the refusal stand.
    async fn renew(&self, challenge: &Challenge) -> Result<bool, Error>;

    /// Waits for work that must not be cut off by the program's end, such as storing a new token.
    async fn settle(&self) {}

    /// Text that changes with each sign-in and sign-out, but not with a refreshed token. It holds no secret.
    fn sign_in_mark(&self) -> Option<String> {
        None
    }

    /// The way out of a 401 that stands, such as the command that signs in.
    fn hint(&self) -> Option<String> {
        None
    }
}

/// A server's refusal of our credentials.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Challenge {
    /// 401 or 403.
    pub status: u16,
    /// The `WWW-Authenticate` headers, joined by commas.
    pub www_authenticate: String,
    /// The token that was refused.
    pub token: Option<Secret>,
}

impl Challenge {
    /// A refusal of `token`.
    pub fn new(status: u16, www_authenticate: impl Into<String>, token: Option<Secret>) -> Self {
        Self { status, www_authenticate: www_authenticate.into(), token }
    }
}
