//! Which scopes to ask for.

use crate::client::Client;
use crate::discovery::Discovered;
use crate::record::Record;

impl Client {
    /// The scopes to ask for. Those held already stay, so that a step-up loses none.
    pub(crate) fn scopes(&self, record: &Record, found: &Discovered) -> Vec<String> {
        let is_same_issuer = record.issuer() == Some(&found.authority.issuer);
        let session = record.session.iter().filter(|_| is_same_issuer);
        let mut scopes = Vec::new();
        match &self.settings.scope {
            Some(configured) => add_scopes(&mut scopes, configured),
            None => session.for_each(|session| scopes.clone_from(&session.scopes)),
        }
        if self.settings.scope.is_none() || record.needs_more {
            add_scopes(&mut scopes, &record.wanted.join(" "));
        }
        if scopes.is_empty() { found.scopes.clone() } else { scopes }
    }

    /// The scopes for a sign-in with a person, with the one that brings a refresh token.
    pub(crate) fn login_scopes(&self, record: &Record, found: &Discovered) -> Vec<String> {
        let mut scopes = self.scopes(record, found);
        // Keycloak lists the scope for the realm, refuses it to a client that lacks it, and gives
        // refresh tokens without it.
        let may_be_refused =
            self.settings.client_id.is_some() && found.authority.issuer.contains("/realms/");
        // Asked for alone, it would replace the server's default scopes.
        let is_ours_to_add = self.settings.scope.is_none() && !scopes.is_empty() && !may_be_refused;
        if is_ours_to_add && found.metadata.scopes_supported.has("offline_access") {
            add_scopes(&mut scopes, "offline_access");
        }
        scopes
    }
}

pub(crate) fn add_scopes(scopes: &mut Vec<String>, more: &str) {
    const MOST: usize = 500;
    for scope in more.split_whitespace() {
        if scopes.len() < MOST && !scopes.iter().any(|known| known == scope) {
            scopes.push(scope.to_owned());
        }
    }
}
