//! Signing in with a person and a browser: the authorization code grant, with PKCE.

use oauth2::basic::BasicClient;
use oauth2::{AuthUrl, ClientId, CsrfToken, PkceCodeChallenge, Scope};
use url::Url;

use crate::callback::{Callback, parameter};
use crate::client::Client;
use crate::discovery::Discovered;
use crate::errors::refused;
use crate::grants::Grant;
use crate::issuer::is_tenant_of;
use crate::messages::Refusal;
use crate::record::{Record, Session};
use crate::registration::Flow;
use crate::{Error, providers};

impl Client {
    pub(crate) async fn authorize(
        &self,
        record: &Record,
        show: impl AsyncFnOnce(&str) -> Option<String>,
    ) -> Result<Session, Error> {
        let found = self.discover(record.resource_metadata.as_deref()).await?;
        self.check_pkce(&found)?;
        let endpoint = self
            .endpoint(found.metadata.authorization_endpoint.as_deref(), "authorization_endpoint")?;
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
        let methods = &found.metadata.code_challenge_methods_supported;
        let is_silent = methods.0.is_empty();
        if methods.has("S256") || (is_silent && self.settings.client_id.is_some()) {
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
            None if found.metadata.authorization_response_iss_parameter_supported => {
                return Err(refused(format!("the answer lacks the 'iss' that {issuer} promises")));
            }
            _ => {}
        }
        let refusal = Refusal {
            error: parameter(answer, "error"),
            error_description: parameter(answer, "error_description"),
        };
        if let Some(words) = self.describe(&refusal) {
            let error = refused(format!("{issuer} said no: {words}"));
            return Err(match providers::advice(&refusal) {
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
