//! What is stored of a sign-in. Users have such files, so the names here must stay.

use serde::{Deserialize, Serialize};
use url::Url;

use crate::Redactor;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) version: u32,
    /// Where the server's last refusal said its metadata is.
    pub(crate) resource_metadata: Option<String>,
    /// The scopes that its refusals have named since the last sign-in.
    pub(crate) wanted: Vec<String>,
    /// Whether it has refused a token for lack of those.
    pub(crate) needs_more: bool,
    pub(crate) session: Option<Session>,
    /// When that began, in milliseconds since 1970, which tells one sign-in from the next.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) began: Option<u64>,
}

impl Record {
    pub(crate) fn tokens(&self) -> Option<&Tokens> {
        self.session.as_ref()?.tokens.as_ref()
    }

    pub(crate) fn issuer(&self) -> Option<&str> {
        Some(&self.session.as_ref()?.authority.issuer)
    }

    pub(crate) fn begin(&mut self, session: Session) {
        (self.session, self.wanted, self.needs_more) = (Some(session), Vec::new(), false);
        self.began = std::time::UNIX_EPOCH.elapsed().ok().map(|time| time.as_millis() as u64);
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Session {
    pub(crate) authority: Authority,
    pub(crate) identity: Identity,
    pub(crate) scopes: Vec<String>,
    /// `None` once they are of no more use.
    pub(crate) tokens: Option<Tokens>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Tokens {
    pub(crate) access: String,
    pub(crate) refresh: Option<String>,
    pub(crate) stale_at: Option<u64>,
}

impl Tokens {
    /// `owner` names the sign-in, whose older tokens the redactor then forgets in time.
    pub(crate) fn add_to(&self, redactor: &Redactor, owner: &str) {
        let redactor = redactor.owned_by(owner);
        redactor.add_named_secret("access_token", &self.access);
        self.refresh.iter().for_each(|token| redactor.add_named_secret("refresh_token", token));
    }
}

/// Who issues tokens, and for what. A token is stored with this, and refreshed nowhere else.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Authority {
    pub(crate) issuer: String,
    pub(crate) token_endpoint: Url,
    pub(crate) resource: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub(crate) id: String,
    /// Only one that registration gave us; a configured secret stays in the configuration.
    pub(crate) secret: Option<String>,
    pub(crate) secret_in_body: bool,
}

/// Seconds since 1970.
pub(crate) fn now() -> u64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs())
}
