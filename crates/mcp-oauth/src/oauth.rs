//! The sign-in that programs hold: the flows, tied to the store.

use std::fmt;

use hermes_mcp_transport::async_trait;
use tokio_util::task::TaskTracker;
use url::Url;

use crate::challenge::bearer_parameter;
use crate::client::Client;
use crate::errors::{misconfigured, refused};
use crate::record::{Record, Session, now};
use crate::scopes::add_scopes;
use crate::store::Store;
use crate::{Authorizer, Challenge, Error, ErrorKind, Redactor, Remote, Secret, Settings};

/// The sign-in to one server. Its state is on disk, so other processes' changes apply at once.
#[derive(Clone)]
pub struct OAuth {
    client: Client,
    store: Store,
    renewals: TaskTracker,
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
        // Closed, a tracker still takes tasks, and can be waited on whenever it has none.
        let renewals = TaskTracker::new();
        renewals.close();
        Ok(Self {
            client: Client { remote, server, settings, redactor: Redactor::new() },
            store,
            renewals,
        })
    }

    /// Tells `redactor` of every token and secret, and redacts errors with it.
    #[must_use]
    pub fn with_redactor(mut self, redactor: Redactor) -> Self {
        self.client.redactor = redactor;
        self
    }

    /// Signs in, asking for whatever the server's refusals have named, and stores the tokens.
    ///
    /// `show` must bring the user to the address that it is given. It may return the callback
    /// address, as pasted from a browser on another machine, and is dropped when the browser calls
    /// back itself. With [`client_credentials`](crate::Settings::client_credentials) it is not called.
    pub async fn login(&self, show: impl AsyncFnOnce(&str) -> Option<String>) -> Result<(), Error> {
        self.sign_in(async |record| self.client.authorize(record, show).await).await
    }

    /// Like [`login`](Self::login), with no browser and no callback. `show` is given an address and
    /// the code to enter there.
    pub async fn login_with_code(&self, show: impl FnOnce(&str, &str)) -> Result<(), Error> {
        self.sign_in(async |record| self.client.authorize_device(record, show).await).await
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

    /// Stores the session that `with_person` gets, or the client's own.
    async fn sign_in(
        &self,
        with_person: impl AsyncFnOnce(&Record) -> Result<Session, Error>,
    ) -> Result<(), Error> {
        let attempt = async {
            let mut record = self.store.load()?;
            if self.client.settings.client_credentials {
                self.client.sign_in_as_client(&mut record).await?;
            } else {
                let session = with_person(&record).await?;
                record.begin(session);
            }
            self.store.lock().await?.save(&record).await
        };
        attempt.await.map_err(|error| error.redacted(&self.client.redactor))
    }

    /// Runs to its end even if the caller gives up, since a refresh token may be spent only once.
    async fn replace(
        &self,
        old: Option<Secret>,
        challenge: Option<Challenge>,
    ) -> Result<Option<Secret>, Error> {
        let this = self.clone();
        let task = self.renewals.spawn(async move {
            this.replace_under_lock(old.as_ref().map(Secret::expose), challenge.as_ref()).await
        });
        let stopped = |_| Error::new(ErrorKind::Unreachable, "the token's renewal was stopped");
        task.await.map_err(stopped)?.map_err(|error| error.redacted(&self.client.redactor))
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
        let outcome = if self.client.settings.client_credentials {
            self.client.sign_in_as_client(&mut record).await
        } else if lacks_scope {
            Err(self.lacks_scope(&record))
        } else {
            self.client.refresh(&mut record, challenge.is_some()).await
        };
        locked.save(&record).await?;
        // Without a refresh token the old one is kept, in case the server was wrong to refuse it.
        let renewed = record.tokens().filter(|tokens| self.client.can_renew(tokens));
        outcome.map(|()| renewed.map(|tokens| Secret::new(&tokens.access)))
    }

    fn lacks_scope(&self, record: &Record) -> Error {
        let message = match record.wanted.join(" ").as_str() {
            "" => "it needs more access than was granted".to_owned(),
            scopes => format!("it needs the scope '{}'", self.client.quote(scopes)),
        };
        refused(message).with_hint(&self.client.settings.login_hint)
    }
}

#[async_trait]
impl Authorizer for OAuth {
    async fn settle(&self) {
        self.renewals.wait().await;
    }

    async fn token(&self) -> Result<Option<Secret>, Error> {
        let record = self.store.load()?;
        let Some(tokens) = record.tokens() else { return Ok(None) };
        tokens.add_to(&self.client.redactor, self.client.server.as_str());
        let token = Some(Secret::new(&tokens.access));
        match self.client.can_renew(tokens) && tokens.stale_at.is_some_and(|time| time <= now()) {
            true => self.replace(token, None).await,
            false => Ok(token),
        }
    }

    async fn renew(&self, challenge: &Challenge) -> Result<bool, Error> {
        let parameter = |name| bearer_parameter(&challenge.www_authenticate, name);
        let is_about_tokens = match challenge.status {
            403 => parameter("error").is_some_and(|error| error == "insufficient_scope"),
            _ => {
                self.client.settings.client_credentials
                    || self.store.exists()
                    || parameter("resource_metadata").or_else(|| parameter("scope")).is_some()
            }
        };
        if !is_about_tokens {
            return Ok(false);
        }
        Ok(self.replace(challenge.token.clone(), Some(challenge.clone())).await?.is_some())
    }

    fn sign_in_mark(&self) -> Option<String> {
        let record = self.store.load().ok()?;
        record.tokens().map(|_| record.began.unwrap_or_default().to_string())
    }

    fn hint(&self) -> Option<String> {
        (!self.client.settings.client_credentials).then(|| self.client.settings.login_hint.clone())
    }
}

impl fmt::Debug for OAuth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OAuth")
            .field("account", &self.client.settings.account)
            .finish_non_exhaustive()
    }
}
