//! Signing in with a person and a browser: the authorization code grant, with PKCE.

use oauth2::basic::BasicClient;
use oauth2::{AuthUrl, ClientId, CsrfToken, PkceCodeChallenge, Scope};
use serde_json::json;
use url::Url;

use crate::callback::{Callback, parameter};
use crate::discovery::Discovered;
use crate::grants::Grant;
use crate::issuer::is_tenant_of;
use crate::registration::Flow;
use crate::store::{Record, Session};
use crate::{Error, OAuth, providers, refused};

impl OAuth {
    /// Signs in, asking for whatever the server's refusals have named, and stores the tokens.
    ///
    /// `show` must bring the user to the address that it is given. It may return the callback
    /// address, as pasted from a browser on another machine, and is dropped when the browser calls
    /// back itself. With [`client_credentials`](crate::Settings::client_credentials) it is not called.
    pub async fn login(&self, show: impl AsyncFnOnce(&str) -> Option<String>) -> Result<(), Error> {
        self.sign_in(async |record| self.authorize(record, show).await).await
    }

    /// Stores the session that `with_person` gets, or the client's own.
    pub(crate) async fn sign_in(
        &self,
        with_person: impl AsyncFnOnce(&Record) -> Result<Session, Error>,
    ) -> Result<(), Error> {
        let attempt = async {
            let mut record = self.store.load()?;
            if self.settings.client_credentials {
                self.sign_in_as_client(&mut record).await?;
            } else {
                let session = with_person(&record).await?;
                record.begin(session);
            }
            self.store.lock().await?.save(&record)
        };
        attempt.await.map_err(|error| self.redacted(&error))
    }

    async fn authorize(
        &self,
        record: &Record,
        show: impl AsyncFnOnce(&str) -> Option<String>,
    ) -> Result<Session, Error> {
        let found = self.discover(record.resource_metadata.as_deref()).await?;
        self.check_pkce(&found)?;
        let endpoint = self.endpoint(&found.metadata, "authorization_endpoint")?;
        let scopes = self.login_scopes(record, &found);
        let mut params = self.extra_params(providers::offline_params(&endpoint))?;
        params.extend(self.resource_param(&found.authority));
        let callback = Callback::listen(&self.settings).await?;
        let identity = match self.configured_identity(&found, record.issuer())? {
            Some(identity) => identity,
            None => self.register(&found, Flow::Browser(&callback.uri), &scopes).await?,
        };
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let (mut address, state) = BasicClient::new(ClientId::new(identity.id.clone()))
            .set_auth_uri(AuthUrl::from_url(endpoint))
            .authorize_url(CsrfToken::new_random)
            .add_scopes(scopes.iter().cloned().map(Scope::new))
            .set_pkce_challenge(challenge)
            .add_extra_param("redirect_uri", &callback.uri)
            .url();
        address.query_pairs_mut().extend_pairs(params);

        let answer = tokio::select! {
            answer = callback.answer(state.secret()) => answer,
            Some(pasted) = show(address.as_str()) => pasted_answer(&pasted, state.secret())?,
            () = tokio::time::sleep(self.settings.timeout) => {
                let seconds = self.settings.timeout.as_secs_f64();
                return Err(refused(format!("nobody signed in within {seconds} s"))
                    .with_hint("try again, or allow more time with oauth.timeout"));
            }
        };
        let code = self.code_in(&answer, &found)?;
        let grant =
            Grant::Code { code: &code, verifier: verifier.secret(), redirect_uri: &callback.uri };
        let tokens = Some(self.redeem(grant, &found.authority, &identity).await?);
        Ok(Session { authority: found.authority, identity, scopes, tokens })
    }

    /// Entra ID and Cognito do S256 without saying so. Whoever has registered a client knows the provider.
    fn check_pkce(&self, found: &Discovered) -> Result<(), Error> {
        const METHODS: &str = "code_challenge_methods_supported";
        let is_silent = found.metadata[METHODS].as_array().is_none_or(Vec::is_empty);
        if found.lists(METHODS, "S256") || (is_silent && self.settings.client_id.is_some()) {
            return Ok(());
        }
        let error = refused(format!(
            "{} does not offer PKCE with S256, which MCP requires",
            found.authority.issuer
        ));
        Err(match is_silent {
            true => error.with_hint(
                "if it does without saying so, register a client there and set oauth.client_id",
            ),
            false => error,
        })
    }

    /// The issuer is checked first (RFC 9207): not even an error from another one is believed.
    fn code_in(&self, answer: &Url, found: &Discovered) -> Result<String, Error> {
        let issuer = &found.authority.issuer;
        match parameter(answer, "iss") {
            Some(stated) if stated != *issuer && !is_tenant_of(issuer, &stated) => {
                let stated = self.quote(&stated);
                return Err(refused(format!(
                    "the answer came from '{stated}', not from '{issuer}'"
                )));
            }
            None if found.metadata["authorization_response_iss_parameter_supported"] == true => {
                return Err(refused(format!("the answer lacks the 'iss' that {issuer} promises")));
            }
            _ => {}
        }
        if let Some(error) = parameter(answer, "error") {
            let description = parameter(answer, "error_description");
            let reply = json!({"error": error, "error_description": description});
            let complaint = self.complaint(400, &reply);
            let error = refused(format!("{issuer} said no: {complaint}"));
            return Err(match providers::advice(&complaint) {
                Some(hint) => error.with_hint(hint),
                None => error,
            });
        }
        parameter(answer, "code").ok_or_else(|| refused("the answer holds no code"))
    }
}

fn pasted_answer(text: &str, state: &str) -> Result<Url, Error> {
    let query = text.trim().trim_matches(['"', '\'']).split_once('?').map_or("", |(_, rest)| rest);
    let answer = Url::parse(&format!("http://localhost/?{query}")).ok();
    answer.filter(|url| parameter(url, "state").as_deref() == Some(state)).ok_or_else(|| {
        refused("the pasted address is not the answer to this sign-in")
            .with_hint("try again, and copy the whole address at which the browser ends")
    })
}
