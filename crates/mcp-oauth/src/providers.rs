//! The parameters of a sign-in, and where the large providers depart from what MCP expects.

use crate::discovery::{Authority, Discovered};
use crate::issuer::is_template;
use crate::oauth::add_scopes;
use crate::store::Record;
use crate::{Error, OAuth, misconfigured};

/// What the flow itself depends on.
const RESERVED: &str = "client_id client_secret code_challenge code_challenge_method grant_type \
    redirect_uri response_type scope state";

impl OAuth {
    /// The scopes for a sign-in with a person, with the one that brings a refresh token.
    pub(crate) fn login_scopes(&self, record: &Record, found: &Discovered) -> Vec<String> {
        let mut scopes = self.scopes(record, found);
        // Keycloak lists the scope for the realm, refuses it to a client that lacks it, and gives
        // refresh tokens without it.
        let may_be_refused =
            self.settings.client_id.is_some() && found.authority.issuer.contains("/realms/");
        // Asked for alone, it would replace the server's default scopes.
        let is_ours_to_add = self.settings.scope.is_none() && !scopes.is_empty() && !may_be_refused;
        if is_ours_to_add && found.lists("scopes_supported", "offline_access") {
            add_scopes(&mut scopes, "offline_access");
        }
        scopes
    }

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

    /// The user's further parameters, over any that `usual` gives.
    pub(crate) fn extra_params(
        &self,
        usual: &[(&str, &str)],
    ) -> Result<Vec<(String, String)>, Error> {
        let given = &self.settings.extra_params;
        if let Some((name, _)) =
            given.iter().find(|(name, _)| RESERVED.split_whitespace().any(|it| it == name))
        {
            return Err(misconfigured(format!("oauth.extra_params cannot set '{name}'"))
                .with_hint("it is part of the sign-in itself; the client and the scope have settings of their own"));
        }
        let usual = usual.iter().filter(|(name, _)| given.iter().all(|(other, _)| other != name));
        let usual = usual.map(|(name, value)| ((*name).to_owned(), (*value).to_owned()));
        let given = given.iter().filter(|(name, value)| name != "resource" && !value.is_empty());
        Ok(usual.chain(given.cloned()).collect())
    }
}

/// What an authorization endpoint needs to hear before it gives a refresh token.
pub(crate) fn offline_params(endpoint: &url::Url) -> &'static [(&'static str, &'static str)] {
    let is_google = endpoint.path().starts_with("/o/oauth2/");
    if is_google { &[("access_type", "offline"), ("prompt", "consent")] } else { &[] }
}

/// The way out of a provider's refusal, where its words show one.
pub(crate) fn advice(complaint: &str) -> Option<&'static str> {
    if complaint.contains("invalid_target") || complaint.contains("AADSTS901") {
        Some(
            "if the provider takes no resource indicator, set oauth.extra_params to {resource: \"\"}",
        )
    } else {
        complaint
            .contains("invalid_scope")
            .then_some("set oauth.scope to the scopes that the client has")
    }
}
