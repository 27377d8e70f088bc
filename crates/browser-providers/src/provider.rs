//! What a vendor of browsers offers.

use async_trait::async_trait;
use hermes_redact::Secret;

use crate::{Error, ErrorKind};

/// A service that rents out browsers.
#[async_trait]
pub trait BrowserProvider: Send + Sync {
    /// The name in `browser.cloud_provider`: lower case, with hyphens.
    fn name(&self) -> &str;

    /// Whether the user has set this provider up. Asks no server.
    fn is_configured(&self) -> bool;

    /// Why a session would be refused, as far as that shows without asking a server.
    fn check(&self) -> Result<(), Error> {
        Ok(())
    }

    /// Opens a browser, which costs money until [`close_session`](Self::close_session).
    ///
    /// Do not drop this future: the session may open all the same, with nobody to release it.
    async fn create_session(&self, request: &SessionRequest) -> Result<CloudSession, Error>;

    /// Releases a browser. One that has already ended counts as released.
    async fn close_session(&self, id: &str) -> Result<(), Error>;

    /// Makes a store for logins, and gives the id for [`SessionRequest::with_profile`].
    async fn create_profile(&self) -> Result<String, Error> {
        Err(Error::new(ErrorKind::Config, format!("{} cannot keep logins", self.name())))
    }

    /// Where a person can watch the session, for a vendor that has to be asked separately.
    async fn live_view(&self, _id: &str) -> Option<String> {
        None
    }
}

/// What to open.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SessionRequest {
    /// Random text that names this attempt. Use it again after [`ErrorKind::OutcomeUnknown`], so
    /// that a vendor who honours it hands out the same session instead of a second.
    pub idempotency_key: String,
    /// The store of logins to load and to update.
    pub profile: Option<String>,
}

impl SessionRequest {
    /// A browser with no logins.
    pub fn new(idempotency_key: impl Into<String>) -> Self {
        Self { idempotency_key: idempotency_key.into(), profile: None }
    }

    /// Keeps logins in a store made by [`BrowserProvider::create_profile`].
    #[must_use]
    pub fn with_profile(mut self, profile: impl Into<String>) -> Self {
        self.profile = Some(profile.into());
        self
    }
}

/// A rented browser.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CloudSession {
    /// The vendor's id.
    pub id: String,
    /// Whoever has this address controls the browser. `None` if the vendor opened a session but
    /// gave no address: it is useless then, and still has to be released.
    pub cdp_url: Option<Secret>,
    /// Where a person can watch.
    pub live_view: Option<String>,
    /// What the user should hear, such as a feature that their plan lacks.
    pub warnings: Vec<String>,
}

impl CloudSession {
    /// A session with no live view and no warnings.
    pub fn new(id: impl Into<String>, cdp_url: Option<Secret>) -> Self {
        Self { id: id.into(), cdp_url, live_view: None, warnings: Vec::new() }
    }
}
