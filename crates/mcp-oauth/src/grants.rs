//! Requests to the token endpoint.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hermes_mcp_transport::protocol::read;
use serde::de::DeserializeOwned;
use url::{Url, form_urlencoded};

use crate::client::{Client, json_of};
use crate::errors::{outage, refused};
use crate::messages::{Refusal, TokenReply};
use crate::record::{Authority, Identity, Tokens, now};
use crate::{AuthMethod, Error, ErrorKind, Secret, assertion, providers};

const JWT_BEARER: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
pub(crate) const DEVICE_GRANT: &str = "urn:ietf:params:oauth:grant-type:device_code";

type Form = Vec<(String, String)>;

pub(crate) enum Grant<'a> {
    Code { code: &'a str, verifier: &'a str, redirect_uri: &'a str },
    Device(&'a str),
    Refresh(&'a str),
    ClientCredentials(&'a [String]),
}

impl Client {
    /// The error is `Unauthorized` only if the authorization server has said no.
    pub(crate) async fn redeem(
        &self,
        grant: Grant<'_>,
        authority: &Authority,
        identity: &Identity,
    ) -> Result<Tokens, Error> {
        let (url, form) = (&authority.token_endpoint, self.grant_form(&grant)?);
        let mut tokens = match self.post_form(url, form, authority, identity).await? {
            Ok(reply) => self.tokens_in(reply, authority)?,
            Err(refusal) if refusal.error.as_deref() == Some("slow_down") => {
                return Err(outage(url, 429));
            }
            Err(refusal) => return Err(self.no_token(authority, &refusal)),
        };
        if let Grant::Refresh(earlier) = grant {
            tokens.refresh.get_or_insert_with(|| earlier.to_owned());
        }
        Ok(tokens)
    }

    pub(crate) fn grant_form(&self, grant: &Grant<'_>) -> Result<Form, Error> {
        let form = |pairs: &[(&str, &str)]| -> Form {
            pairs.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect()
        };
        Ok(match *grant {
            Grant::Code { code, verifier, redirect_uri } => {
                self.redactor.add_secret(code);
                form(&[
                    ("grant_type", "authorization_code"),
                    ("code", code),
                    ("code_verifier", verifier),
                    ("redirect_uri", redirect_uri),
                ])
            }
            Grant::Device(code) => form(&[("grant_type", DEVICE_GRANT), ("device_code", code)]),
            Grant::Refresh(token) => {
                form(&[("grant_type", "refresh_token"), ("refresh_token", token)])
            }
            Grant::ClientCredentials(scopes) => {
                let mut form = form(&[("grant_type", "client_credentials")]);
                form.extend((!scopes.is_empty()).then(|| ("scope".into(), scopes.join(" "))));
                [form, self.extra_params(&[])?].concat()
            }
        })
    }

    /// Sends `form` as the client, and gives the provider's answer: what it grants, or its refusal.
    pub(crate) async fn post_form<T: DeserializeOwned + Default>(
        &self,
        url: &Url,
        mut form: Form,
        authority: &Authority,
        identity: &Identity,
    ) -> Result<Result<T, Refusal>, Error> {
        form.extend(self.resource_param(authority));
        let basic = self.authenticate(&mut form, authority, identity)?;
        let mut headers = vec![
            ("accept", "application/json"),
            ("content-type", "application/x-www-form-urlencoded"),
        ];
        headers.extend(basic.as_deref().map(|value| ("authorization", value)));
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish();
        let url = self.address(url.as_str())?;
        let reply = self.remote.fetch(url.as_str(), &headers, Some(body.into())).await?;
        let body = json_of(&reply);
        let refusal: Refusal = read(&body);
        match (reply.status, refusal.error.as_deref()) {
            // These say nothing against the grant, so it must not be given up.
            (status, Some("temporarily_unavailable" | "server_error")) => Err(outage(&url, status)),
            (200..=299, None) => Ok(Ok(read(&body))),
            // Google says "not yet" with 428.
            (200..=299 | 400..=403 | 428, Some(_)) => Ok(Err(refusal)),
            (status @ (400 | 401), None) => Err(refused(format!("{url} answered HTTP {status}"))),
            (status, _) => Err(outage(&url, status)),
        }
    }

    /// Adds who the client is to `form`, or gives that as an `Authorization` header.
    fn authenticate(
        &self,
        form: &mut Form,
        authority: &Authority,
        identity: &Identity,
    ) -> Result<Option<String>, Error> {
        let settings = &self.settings;
        let is_configured =
            settings.client_id.is_some() && settings.auth_method != Some(AuthMethod::None);
        let configured = settings.client_secret.as_ref().filter(|_| is_configured);
        if let Some(key) = self.signing_key().filter(|_| is_configured) {
            let jwt = assertion::signed(key, &identity.id, &authority.issuer)?;
            form.extend([
                ("client_assertion_type".into(), JWT_BEARER.into()),
                ("client_assertion".into(), jwt),
            ]);
        } else if let Some(secret) = identity.secret.as_deref().or(configured.map(Secret::expose)) {
            self.redactor.add_named_secret("client_secret", secret);
            if !identity.secret_in_body {
                let encode = |text: &str| {
                    form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>()
                };
                let pair = format!("{}:{}", encode(&identity.id), encode(secret));
                return Ok(Some(format!("Basic {}", BASE64_STANDARD.encode(pair))));
            }
            form.push(("client_secret".into(), secret.to_owned()));
        }
        form.push(("client_id".into(), identity.id.clone()));
        Ok(None)
    }

    /// The configured key, unless the settings choose another proof.
    pub(crate) fn signing_key(&self) -> Option<&std::path::Path> {
        let is_chosen = matches!(self.settings.auth_method, None | Some(AuthMethod::PrivateKey));
        self.settings.private_key.as_deref().filter(|_| is_chosen)
    }

    /// Providers omit `token_type`, and send empty refresh tokens.
    pub(crate) fn tokens_in(
        &self,
        reply: TokenReply,
        authority: &Authority,
    ) -> Result<Tokens, Error> {
        if reply.access_token.is_empty() {
            return Err(self.no_token(authority, &Refusal::default()));
        }
        let lifetime = reply.expires_in.map(|time| time.as_secs()).filter(|time| *time > 0);
        let tokens = Tokens {
            access: reply.access_token,
            refresh: Some(reply.refresh_token).filter(|token| !token.is_empty()),
            // A little early, so that a token does not expire on its way.
            stale_at: lifetime.map(|time| now().saturating_add(time - (time / 10).min(60))),
        };
        tokens.add_to(&self.redactor, self.server.as_str());
        Ok(tokens)
    }

    pub(crate) fn no_token(&self, authority: &Authority, refusal: &Refusal) -> Error {
        let issuer = &authority.issuer;
        let Some(words) = self.describe(refusal) else {
            return Error::new(ErrorKind::Unreachable, format!("{issuer} sent no usable token"));
        };
        let hint = providers::advice(refusal).unwrap_or(match refusal.error.as_deref() {
            Some("invalid_grant" | "access_denied" | "expired_token") => &self.settings.login_hint,
            _ => "check the client and the scope in the server's oauth settings",
        });
        refused(format!("{issuer} gives no token: {words}")).with_hint(hint)
    }
}
