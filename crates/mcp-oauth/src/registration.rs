//! Who we are to an authorization server.

use hermes_mcp_transport::protocol::read;
use serde_json::json;

use crate::client::{Client, json_of};
use crate::discovery::Discovered;
use crate::errors::{misconfigured, refused};
use crate::grants::DEVICE_GRANT;
use crate::messages::RegistrationReply;
use crate::record::Identity;
use crate::{AuthMethod, Error};

const BASIC: &str = "client_secret_basic";
const POST: &str = "client_secret_post";

/// How the person signs in.
#[derive(Clone, Copy)]
pub(crate) enum Flow<'a> {
    /// With a browser that returns to this address.
    Browser(&'a str),
    Device,
}

impl Client {
    fn known_identity(&self, id: &str, found: &Discovered) -> Identity {
        let methods = &found.metadata.token_endpoint_auth_methods_supported;
        let secret_in_body = match self.settings.auth_method {
            Some(method) => method == AuthMethod::Post,
            None => methods.has(POST) && !methods.has(BASIC),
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
            && found.metadata.client_id_metadata_document_supported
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
        let methods = &found.metadata.token_endpoint_auth_methods_supported;
        let endpoint = self
            .endpoint(found.metadata.registration_endpoint.as_deref(), "registration_endpoint")
            .map_err(by_hand)?;
        let offered = || ["none", BASIC, POST].into_iter().find(|name| methods.has(name));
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
        let client: RegistrationReply = read(&body);
        let Some(id) = client.client_id.filter(|_| reply.status < 300) else {
            let words =
                self.describe(&read(&body)).unwrap_or_else(|| format!("HTTP {}", reply.status));
            return Err(by_hand(refused(format!("{endpoint} registers no client: {words}"))));
        };
        let method = client.token_endpoint_auth_method.as_deref().or(method);
        let secret = client.client_secret.filter(|text| !text.is_empty() && method != Some("none"));
        Ok(Identity { id, secret, secret_in_body: method == Some(POST) })
    }
}
