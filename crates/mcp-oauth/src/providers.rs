//! The parameters of a sign-in, and where the large providers depart from what MCP expects.

use crate::Error;
use crate::client::Client;
use crate::errors::misconfigured;
use crate::issuer::is_template;
use crate::messages::Refusal;
use crate::record::Authority;

/// What the flow itself depends on.
const RESERVED: &str = "client_id client_secret code_challenge code_challenge_method grant_type \
    redirect_uri response_type scope state";

impl Client {
    /// The resource indicator, as a parameter of every request.
    pub(crate) fn resource_param(&self, authority: &Authority) -> Option<(String, String)> {
        let configured = self.settings.extra_params.iter().find(|(name, _)| name == "resource");
        let value = match configured {
            Some((_, value)) => value,
            // Entra ID takes the audience from the scopes, and for many tenants refuses to be told.
            None if is_template(&authority.issuer) => return None,
            None => &authority.resource,
        };
        (!value.is_empty()).then(|| ("resource".into(), value.clone()))
    }

    /// The user's further parameters, over any in `defaults`.
    pub(crate) fn extra_params(
        &self,
        defaults: &[(&str, &str)],
    ) -> Result<Vec<(String, String)>, Error> {
        let given = &self.settings.extra_params;
        if let Some((name, _)) =
            given.iter().find(|(name, _)| RESERVED.split_whitespace().any(|it| it == name))
        {
            return Err(misconfigured(format!("oauth.extra_params cannot set '{name}'"))
                .with_hint("it is part of the sign-in itself; the client and the scope have settings of their own"));
        }
        let defaults =
            defaults.iter().filter(|(name, _)| given.iter().all(|(other, _)| other != name));
        let defaults = defaults.map(|(name, value)| ((*name).to_owned(), (*value).to_owned()));
        let given = given.iter().filter(|(name, value)| name != "resource" && !value.is_empty());
        Ok(defaults.chain(given.cloned()).collect())
    }
}

/// What an authorization endpoint needs to hear before it gives a refresh token.
pub(crate) fn offline_params(endpoint: &url::Url) -> &'static [(&'static str, &'static str)] {
    let is_google = endpoint.path().starts_with("/o/oauth2/");
    if is_google { &[("access_type", "offline"), ("prompt", "consent")] } else { &[] }
}

/// The way out of a provider's refusal, where there is one.
pub(crate) fn advice(refusal: &Refusal) -> Option<&'static str> {
    const NO_RESOURCE: &str =
        "if the provider takes no resource indicator, set oauth.extra_params to {resource: \"\"}";
    // Entra ID puts its own codes into the description.
    let is_entra_refusal =
        refusal.error_description.as_ref().is_some_and(|it| it.contains("AADSTS901"));
    match refusal.error.as_deref()? {
        "invalid_target" => Some(NO_RESOURCE),
        _ if is_entra_refusal => Some(NO_RESOURCE),
        "invalid_scope" => Some("set oauth.scope to the scopes that the client has"),
        _ => None,
    }
}
