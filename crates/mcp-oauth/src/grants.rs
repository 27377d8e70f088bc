//! Requests to the token endpoint.

use std::pin::Pin;

use oauth2::basic::{BasicClient, BasicErrorResponseType, BasicRequestTokenError};
use oauth2::{
    AsyncHttpClient, AuthType, AuthorizationCode, ClientId, ClientSecret, HttpRequest,
    HttpResponse, PkceCodeVerifier, RefreshToken, RequestTokenError, Scope, TokenResponse,
    TokenUrl,
};
use serde_json::{Value, json};

use crate::discovery::Authority;
use crate::registration::Identity;
use crate::store::Tokens;
use crate::web::{json_of, outage};
use crate::{Error, ErrorKind, OAuth, Secret, assertion, now, refused};

const JWT_BEARER: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";

pub(crate) enum Grant<'a> {
    Code { code: String, verifier: PkceCodeVerifier, redirect_uri: &'a str },
    Refresh(&'a str),
    ClientCredentials(&'a [String]),
}

impl OAuth {
    /// The error is `Unauthorized` only if the authorization server has said no.
    pub(crate) async fn redeem(
        &self,
        grant: Grant<'_>,
        authority: &Authority,
        identity: &Identity,
    ) -> Result<Tokens, Error> {
        let mut client = BasicClient::new(ClientId::new(identity.id.clone()))
            .set_token_uri(TokenUrl::from_url(authority.token_endpoint.clone()));
        let mut extras = vec![("resource", authority.resource.clone())];
        let is_configured = self.settings.client_id.is_some();
        let configured = self.settings.client_secret.as_ref().filter(|_| is_configured);
        if let Some(key) = self.settings.private_key.as_ref().filter(|_| is_configured) {
            let jwt = assertion::signed(key, &identity.id, &authority.issuer)?;
            extras
                .extend([("client_assertion_type", JWT_BEARER.into()), ("client_assertion", jwt)]);
        } else if let Some(secret) = identity.secret.as_deref().or(configured.map(Secret::expose)) {
            self.redactor.add_secret(secret);
            client = client.set_client_secret(ClientSecret::new(secret.to_owned()));
        }
        if identity.secret_in_body {
            client = client.set_auth_type(AuthType::RequestBody);
        }
        // The three builders share their methods, but no trait.
        macro_rules! send {
            ($request:expr) => {{
                let mut request = $request;
                for (name, value) in extras {
                    request = request.add_extra_param(name, value);
                }
                request.request_async(&TokenEndpoint(self.clone())).await
            }};
        }
        let mut earlier_refresh = None;
        let reply = match grant {
            Grant::Code { code, verifier, redirect_uri } => {
                self.redactor.add_secret(&code);
                extras.push(("redirect_uri", redirect_uri.to_owned()));
                send!(
                    client.exchange_code(AuthorizationCode::new(code)).set_pkce_verifier(verifier)
                )
            }
            Grant::Refresh(token) => {
                self.redactor.add_secret(token);
                earlier_refresh = Some(token.to_owned());
                let token = RefreshToken::new(token.to_owned());
                send!(client.exchange_refresh_token(&token))
            }
            Grant::ClientCredentials(scopes) => {
                let scopes: Vec<_> = scopes.iter().cloned().map(Scope::new).collect();
                send!(client.exchange_client_credentials().add_scopes(scopes))
            }
        }
        .map_err(|error| self.explain(error, authority))?;
        let lifetime = reply.expires_in().map(|time| time.as_secs()).filter(|time| *time > 0);
        let tokens = Tokens {
            access: reply.access_token().secret().clone(),
            refresh: reply.refresh_token().map(|token| token.secret().clone()).or(earlier_refresh),
            // A little early, so that a token does not expire on its way.
            stale_at: lifetime.map(|time| now().saturating_add(time - (time / 10).min(60))),
        };
        self.learn(&tokens);
        Ok(tokens)
    }

    fn explain(&self, error: BasicRequestTokenError<Error>, authority: &Authority) -> Error {
        let issuer = &authority.issuer;
        match error {
            RequestTokenError::Request(error) => error,
            RequestTokenError::ServerResponse(reply) => {
                let complaint = self.complaint(400, &json!(reply));
                let error = refused(format!("{issuer} gives no token: {complaint}"));
                error.with_hint(match reply.error() {
                    BasicErrorResponseType::InvalidGrant => &self.settings.login_hint,
                    _ => "check the client and the scope in the server's oauth settings",
                })
            }
            // The parser's own message may quote a token.
            _ => Error::new(ErrorKind::Unreachable, format!("{issuer} sent no usable token")),
        }
    }
}

struct TokenEndpoint(OAuth);

impl<'c> AsyncHttpClient<'c> for TokenEndpoint {
    type Error = Error;
    type Future = Pin<Box<dyn Future<Output = Result<HttpResponse, Error>> + Send + 'c>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(async move {
            let (head, body) = request.into_parts();
            let headers: Vec<_> = (head.headers.iter())
                .filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)))
                .collect();
            let url = self.0.address(&head.uri.to_string())?;
            let reply = self.0.remote.fetch(url.as_str(), &headers, Some(body)).await?;
            let body = json_of(&reply);
            // These say nothing against the grant, so it must not be given up.
            if ["temporarily_unavailable", "server_error", "slow_down"]
                .iter()
                .any(|code| body["error"] == *code)
            {
                return Err(outage(&url, reply.status));
            }
            let (status, body) = match (reply.status, body["error"].is_string()) {
                (200..=299, false) => (oauth2::http::StatusCode::OK, standard_tokens(&body)),
                (200..=299 | 400..=403, true) => (oauth2::http::StatusCode::BAD_REQUEST, body),
                (status @ (400 | 401), false) => {
                    return Err(refused(format!("{url} answered HTTP {status}")));
                }
                (status, _) => return Err(outage(&url, status)),
            };
            let mut response = HttpResponse::new(body.to_string().into_bytes());
            *response.status_mut() = status;
            Ok(response)
        })
    }
}

/// Providers quote `expires_in`, omit `token_type`, and send empty refresh tokens.
fn standard_tokens(reply: &Value) -> Value {
    let text = |name: &str| reply[name].as_str().filter(|text| !text.is_empty());
    let seconds = reply["expires_in"].as_f64().or_else(|| text("expires_in")?.parse().ok());
    json!({
        "access_token": text("access_token"),
        "token_type": "bearer",
        "refresh_token": text("refresh_token"),
        "expires_in": seconds.map(|seconds| seconds as u32),
    })
}
