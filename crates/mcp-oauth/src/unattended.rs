//! Getting tokens with no person: by a refresh token, or as the client itself.

use crate::client::Client;
use crate::errors::misconfigured;
use crate::grants::Grant;
use crate::record::{Record, Session, Tokens};
use crate::{Error, ErrorKind};

impl Client {
    pub(crate) fn can_renew(&self, tokens: &Tokens) -> bool {
        tokens.refresh.is_some() || self.settings.client_credentials
    }

    /// Spends the refresh token, if there is one. Tokens that their issuer disowns are dropped.
    pub(crate) async fn refresh(
        &self,
        record: &mut Record,
        was_refused: bool,
    ) -> Result<(), Error> {
        let Some(session) = &mut record.session else { return Ok(()) };
        let Some(token) = session.tokens.as_ref().and_then(|tokens| tokens.refresh.clone()) else {
            return Ok(());
        };
        // The server may have moved to another issuer, whose tokens the old one cannot give.
        if was_refused
            && let Some(named) = record.resource_metadata.as_deref()
            && let Ok(found) = self.discover(Some(named)).await
            && found.authority.issuer != session.authority.issuer
        {
            session.tokens = None;
            return Ok(());
        }
        self.redactor.owned_by(self.server.as_str()).add_named_secret("refresh_token", &token);
        match self.redeem(Grant::Refresh(&token), &session.authority, &session.identity).await {
            Ok(tokens) => session.tokens = Some(tokens),
            Err(error) if error.kind() == ErrorKind::Unauthorized => session.tokens = None,
            Err(error) => return Err(error),
        }
        Ok(())
    }

    pub(crate) async fn sign_in_as_client(&self, record: &mut Record) -> Result<(), Error> {
        let found = self.discover(record.resource_metadata.as_deref()).await?;
        let has_proof =
            self.settings.client_secret.is_some() || self.settings.private_key.is_some();
        let identity = self.configured_identity(&found, record.issuer())?.filter(|_| has_proof);
        let identity = identity.ok_or_else(|| {
            misconfigured("client credentials need a client, and its secret or key")
                .with_hint("set oauth.client_id, and oauth.client_secret or oauth.private_key")
        })?;
        if self.signing_key().is_none() {
            self.check_secret_may_go_to(&found.authority.issuer, &found.authority.token_endpoint)?;
        }
        let scopes = self.scopes(record, &found);
        let tokens = self.redeem(Grant::ClientCredentials(&scopes), &found.authority, &identity);
        let tokens = Some(tokens.await?);
        record.begin(Session { authority: found.authority, identity, scopes, tokens });
        Ok(())
    }
}
