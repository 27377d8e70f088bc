//! Supplying and renewing tokens, with no person involved.

use std::fmt;

use hermes_mcp_transport::async_trait;
use tokio::sync::watch;
use url::Url;

use crate::challenge::bearer_parameter;
use crate::discovery::Discovered;
use crate::grants::Grant;
use crate::store::{Record, Session, Store, Tokens};
use crate::{
    Authorizer, Challenge, Error, ErrorKind, Redactor, Remote, Secret, Settings, misconfigured,
    now, refused,
};

/// The sign-in to one server. Its state is on disk, so other processes' changes apply at once.
#[derive(Clone)]
pub struct OAuth {
    pub(crate) remote: Remote,
    pub(crate) server: Url,
    pub(crate) settings: Settings,
    pub(crate) store: Store,
    pub(crate) redactor: Redactor,
    /// Each renewal that is under way holds a receiver.
    renewals: watch::Sender<()>,
}

impl OAuth {
    /// Reads and sends nothing. Later requests use the proxy and certificates of `remote`, but
    /// never its headers.
    pub fn new(remote: Remote, settings: Settings) -> Result<Self, Error> {
        let mut server = Url::parse(remote.url().trim())
            .map_err(|cause| misconfigured(format!("its URL is invalid: {cause}")))?;
        server.set_fragment(None);
        let _ = (server.set_username(""), server.set_password(None));
        let client_id = settings.client_id.as_deref().unwrap_or_default();
        let store = Store::new(&settings.folder, [server.as_str(), &settings.account, client_id]);
        Ok(Self {
            remote,
            server,
            settings,
            store,
            redactor: Redactor::new(),
            renewals: watch::Sender::new(()),
        })
    }

    /// Tells `redactor` of every token and secret, and redacts errors with it.
    #[must_use]
    pub fn with_redactor(mut self, redactor: Redactor) -> Self {
        self.redactor = redactor;
        self
    }

    /// Deletes all that is stored, and says whether that included a token.
    pub async fn logout(&self) -> Result<bool, Error> {
        if !self.store.exists() {
            return Ok(false);
        }
        let locked = self.store.lock().await?;
        let had_token = self.store.load().is_ok_and(|record| record.tokens().is_some());
        locked.delete().map(|()| had_token)
    }

    pub(crate) fn redacted(&self, error: &Error) -> Error {
        let clean = Error::new(error.kind(), self.redactor.redact(&error.to_string()));
        error
            .hint()
            .map(|hint| self.redactor.redact(hint))
            .into_iter()
            .fold(clean, Error::with_hint)
    }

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

    /// Runs to its end even if the caller gives up, since a refresh token may be spent only once.
    async fn replace(
        &self,
        old: Option<Secret>,
        challenge: Option<Challenge>,
    ) -> Result<Option<Secret>, Error> {
        let (this, under_way) = (self.clone(), self.renewals.subscribe());
        let task = tokio::spawn(async move {
            let _under_way = under_way;
            this.replace_under_lock(old.as_ref().map(Secret::expose), challenge.as_ref()).await
        });
        let stopped = |_| Error::new(ErrorKind::Unreachable, "the token's renewal was stopped");
        task.await.map_err(stopped)?.map_err(|error| self.redacted(&error))
    }

    async fn replace_under_lock(
        &self,
        old: Option<&str>,
        challenge: Option<&Challenge>,
    ) -> Result<Option<Secret>, Error> {
        let locked = self.store.lock().await?;
        let mut record = self.store.load()?;
        // Whoever held the lock before may have done the work.
        if let Some(tokens) = record.tokens().filter(|tokens| Some(tokens.access.as_str()) != old) {
            return Ok(Some(Secret::new(&tokens.access)));
        }
        let lacks_scope = challenge.is_some_and(|challenge| challenge.status == 403);
        if let Some(Challenge { www_authenticate: header, .. }) = challenge {
            let named = bearer_parameter(header, "resource_metadata");
            record.resource_metadata = named.or(record.resource_metadata);
            add_scopes(&mut record.wanted, &bearer_parameter(header, "scope").unwrap_or_default());
            record.needs_more |= lacks_scope;
        }
        let outcome = match () {
            () if self.settings.client_credentials => self.sign_in_as_client(&mut record).await,
            () if lacks_scope => Err(refused(match record.wanted.join(" ").as_str() {
                "" => "it needs more access than was granted".to_owned(),
                scopes => format!("it needs the scope '{}'", self.quote(scopes)),
            })
            .with_hint(&self.settings.login_hint)),
            () => self.refresh(&mut record, challenge.is_some()).await,
        };
        locked.save(&record)?;
        // Without a refresh token the old one is kept, in case the server was wrong to refuse it.
        let renewed = record.tokens().filter(|tokens| self.can_renew(tokens));
        outcome.map(|()| renewed.map(|tokens| Secret::new(&tokens.access)))
    }

    fn can_renew(&self, tokens: &Tokens) -> bool {
        tokens.refresh.is_some() || self.settings.client_credentials
    }

    /// Spends the refresh token, if there is one. Tokens that their issuer disowns are dropped.
    async fn refresh(&self, record: &mut Record, was_refused: bool) -> Result<(), Error> {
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
        self.redactor.add_named_secret("refresh_token", &token);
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

pub(crate) fn add_scopes(scopes: &mut Vec<String>, more: &str) {
    const MOST: usize = 500;
    for scope in more.split_whitespace() {
        if scopes.len() < MOST && !scopes.iter().any(|known| known == scope) {
            scopes.push(scope.to_owned());
        }
    }
}

#[async_trait]
impl Authorizer for OAuth {
    async fn settle(&self) {
        self.renewals.closed().await;
    }

    async fn token(&self) -> Result<Option<Secret>, Error> {
        let record = self.store.load()?;
        let Some(tokens) = record.tokens() else { return Ok(None) };
        tokens.teach(&self.redactor);
        let token = Some(Secret::new(&tokens.access));
        match self.can_renew(tokens) && tokens.stale_at.is_some_and(|time| time <= now()) {
            true => self.replace(token, None).await,
            false => Ok(token),
        }
    }

    async fn renew(&self, challenge: &Challenge) -> Result<bool, Error> {
        let parameter = |name| bearer_parameter(&challenge.www_authenticate, name);
        let is_about_tokens = match challenge.status {
            403 => parameter("error").is_some_and(|error| error == "insufficient_scope"),
            _ => {
                self.settings.client_credentials
                    || self.store.exists()
                    || parameter("resource_metadata").or_else(|| parameter("scope")).is_some()
            }
        };
        if !is_about_tokens {
            return Ok(false);
        }
        Ok(self.replace(challenge.token.clone(), Some(challenge.clone())).await?.is_some())
    }

    fn hint(&self) -> Option<String> {
        (!self.settings.client_credentials).then(|| self.settings.login_hint.clone())
    }
}

impl fmt::Debug for OAuth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OAuth").field("account", &self.settings.account).finish_non_exhaustive()
    }
}
