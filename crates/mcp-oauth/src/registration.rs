//! Who we are to an authorization server.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::discovery::Discovered;
use crate::grants::DEVICE_GRANT;
use crate::web::json_of;
use crate::{AuthMethod, Error, OAuth, misconfigured, refused};

const METHODS: &str = "token_endpoint_auth_methods_supported";
const BASIC: &str = "client_secret_basic";
const POST: &str = "client_secret_post";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub(crate) id: String,
    /// Only one that registration gave us; a configured secret stays in the configuration.
    pub(crate) secret: Option<String>,
    pub(crate) secret_in_body: bool,
}

/// How the person signs in.
#[derive(Clone, Copy)]
pub(crate) enum Flow<'a> {
    /// With a browser that returns to this address.
    Browser(&'a str),
    Device,
}

impl OAuth {
    fn known_identity(&self, id: &str, found: &Discovered) -> Identity {
        let secret_in_body = match self.settings.auth_method {
            Some(method) => method == AuthMethod::Post,
            None => found.lists(METHODS, POST) && !found.lists(METHODS, BASIC),
        };
        Identity { id: id.to_owned(), secret: None, secret_in_body }
    }

    /// The configured client. It belongs to the issuer with which it was first used.
    pub(crate) fn configured_identity(
        &self,
        found: &Discovered,
        earlier_issuer: Option<&str>,
    ) -> Result<Option<Identity>, Error> {
        let Some(id) = &self.settings.client_id else { return Ok(None) };
        let issuer = &found.authority.issuer;
        match earlier_issuer.filter(|earlier| earlier != issuer && self.settings.issuer.is_none()) {
            None => Ok(Some(self.known_identity(id, found))),
            Some(earlier) => {
                let message = format!(
                    "it now signs in at {issuer}, but the configured client belongs to {earlier}"
                );
                Err(self.with_pin_hint(refused(message), issuer))
            }
        }
    }

    /// A client is registered afresh for each sign-in. One that the server has forgotten would fail
    /// in the browser, where we cannot see it.
    pub(crate) async fn register(
        &self,
        found: &Discovered,
        flow: Flow<'_>,
        scopes: &[String],
    ) -> Result<Identity, Error> {
        if let Some(document) = &self.settings.client_metadata_url
            && matches!(flow, Flow::Browser(_))
            && found.metadata["client_id_metadata_document_supported"] == true
        {
            return match document.starts_with("https://") {
                true => Ok(self.known_identity(document, found)),
                false => Err(misconfigured("oauth.client_metadata_url must start with https://")),
            };
        }
        let by_hand = |error: Error| {
            error.with_hint(
                "register a client with the provider and set oauth.client_id, or send a token in a header",
            )
        };
        let endpoint = self.endpoint(&found.metadata, "registration_endpoint").map_err(by_hand)?;
        let offered = || ["none", BASIC, POST].into_iter().find(|name| found.lists(METHODS, name));
        let method = self.settings.auth_method.map(AuthMethod::name).or_else(offered);
        let (grant, redirect_uris, response_types) = match flow {
            Flow::Browser(uri) => ("authorization_code", vec![uri], vec!["code"]),
            Flow::Device => (DEVICE_GRANT, Vec::new(), Vec::new()),
        };
        let mut request = json!({
            "client_name": self.settings.client_name,
            "application_type": "native",
            "redirect_uris": redirect_uris,
            "grant_types": [grant, "refresh_token"],
            "response_types": response_types,
            "token_endpoint_auth_method": method.unwrap_or("none"),
        });
        if !scopes.is_empty() {
            request["scope"] = scopes.join(" ").into();
        }
        let headers = [("content-type", "application/json"), ("accept", "application/json")];
        let body = Some(request.to_string().into_bytes());
        let reply = self.remote.fetch(endpoint.as_str(), &headers, body).await?;
        let body = json_of(&reply);
        let Some(id) = body["client_id"].as_str().filter(|_| reply.status < 300) else {
            let complaint = self.complaint(reply.status, &body);
            return Err(by_hand(refused(format!("{endpoint} registers no client: {complaint}"))));
        };
        let method = body["token_endpoint_auth_method"].as_str().or(method);
        let secret = body["client_secret"].as_str();
        Ok(Identity {
            id: id.to_owned(),
            secret: secret
                .filter(|text| !text.is_empty() && method != Some("none"))
                .map(Into::into),
            secret_in_body: method == Some(POST),
        })
    }
}
