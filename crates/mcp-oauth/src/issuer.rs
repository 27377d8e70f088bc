//! Deciding whether metadata speaks for the issuer that it states.

use url::Url;

use crate::client::{Client, with_path};
use crate::errors::refused;
use crate::messages::IssuerMetadata;
use crate::{Error, Reason};

/// Entra ID's metadata for many tenants has this in the place of one.
const ANY_TENANT: &str = "{tenantid}";

impl Client {
    pub(crate) async fn issuer_metadata(
        &self,
        issuer: &str,
    ) -> Result<Option<IssuerMetadata>, Error> {
        let url = self.address(issuer)?;
        let path = url.path().trim_end_matches('/');
        let paths = [
            format!("/.well-known/oauth-authorization-server{path}"),
            format!("/.well-known/openid-configuration{path}"),
            format!("{path}/.well-known/openid-configuration"),
        ];
        let urls = paths.iter().map(|path| with_path(&url, path)).collect();
        self.first_document(urls, |found: &IssuerMetadata| !found.issuer.is_empty()).await
    }

    /// The metadata to use, given what was `found` at the address that the server has `named`.
    pub(crate) async fn trusted_metadata(
        &self,
        named: &str,
        found: IssuerMetadata,
    ) -> Result<IssuerMetadata, Error> {
        let stated = &found.issuer;
        let is_own = is_issuer(stated, named);
        let Some(pinned) = &self.settings.issuer else {
            return if is_own { Ok(found) } else { Err(self.other_issuer(named, stated)) };
        };
        let is_pinned = same_issuer(stated, pinned) || (is_own && same_issuer(named, pinned));
        if !is_pinned {
            let error = refused(format!("it signs in at {}, not at {pinned}", self.quote(stated)));
            return Err(self.with_pin_hint(error, stated));
        }
        let token_endpoint = found.token_endpoint.as_deref().unwrap_or_default();
        if same_origin(named, pinned) || same_origin(token_endpoint, pinned) {
            return Ok(found);
        }
        // Anybody can write the pinned name over an endpoint of their own, so the issuer's word wins.
        let own = self.issuer_metadata(pinned).await.ok().flatten();
        match own.filter(|own| is_issuer(&own.issuer, pinned)) {
            Some(own) if own.token_endpoint != found.token_endpoint => Ok(own),
            None if self.settings.client_credentials
                && !same_origin(token_endpoint, self.server.as_str()) =>
            {
                let endpoint = self.quote(token_endpoint);
                Err(refused(format!(
                    "{pinned} does not confirm that {endpoint} is its token endpoint"
                )))
            }
            _ => Ok(found),
        }
    }

    /// With no person to see where it goes, a secret is not sent wherever the server says.
    pub(crate) fn check_secret_may_go_to(&self, issuer: &str, endpoint: &Url) -> Result<(), Error> {
        if self.settings.issuer.is_some() || endpoint.origin() == self.server.origin() {
            return Ok(());
        }
        let message = format!(
            "it signs in at {}, and the client's secret goes there only if you say so",
            self.quote(issuer)
        );
        Err(self.with_pin_hint(refused(message), issuer))
    }

    pub(crate) fn with_pin_hint(&self, error: Error, issuer: &str) -> Error {
        // The line is there to be copied, so it must hold nothing but an address.
        let is_plain =
            |letter: char| letter.is_ascii_alphanumeric() || "-._~:/%@+=[]{}".contains(letter);
        match self.address(issuer).is_ok() && issuer.chars().all(is_plain) {
            true => error.with_reason(Reason::IssuerNotPinned(issuer.into())).with_hint(format!(
                "if you trust that address, pin it as oauth.issuer, with this line under the server's oauth: `issuer: {issuer}`"
            )),
            false => error,
        }
    }

    fn other_issuer(&self, named: &str, stated: &str) -> Error {
        let message = format!("the metadata of {named} is for the issuer '{}'", self.quote(stated));
        self.with_pin_hint(refused(message), stated)
    }
}

/// URL libraries add a final slash, and both spellings lead to the same metadata.
pub(crate) fn same_issuer(a: &str, b: &str) -> bool {
    a.strip_suffix('/').unwrap_or(a) == b.strip_suffix('/').unwrap_or(b)
}

fn is_issuer(stated: &str, address: &str) -> bool {
    same_issuer(stated, address)
        || is_tenant_of(stated.trim_end_matches('/'), address.trim_end_matches('/'))
}

pub(crate) fn is_template(issuer: &str) -> bool {
    issuer.split('/').skip(3).any(|segment| segment == ANY_TENANT)
}

/// Whether `address` is `template` with one segment of its path filled in.
pub(crate) fn is_tenant_of(template: &str, address: &str) -> bool {
    let Some((before, after)) = template.split_once(ANY_TENANT).filter(|_| is_template(template))
    else {
        return false;
    };
    let tenant = address.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
    let is_name = |tenant: &str| {
        tenant.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte))
    };
    tenant.is_some_and(|tenant| !tenant.is_empty() && is_name(tenant))
        && same_origin(before, address)
}

fn same_origin(a: &str, b: &str) -> bool {
    matches!((Url::parse(a), Url::parse(b)), (Ok(a), Ok(b)) if a.origin() == b.origin())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_template_stands_for_one_segment_on_its_own_origin() {
        for (template, address, fits) in [
            ("https://id.example/{tenantid}/v2.0", "https://id.example/common/v2.0", true),
            ("https://id.example/{tenantid}/v2.0", "https://id.example/a/b/v2.0", false),
            ("https://id.example/{tenantid}/v2.0", "https://other.example/common/v2.0", false),
            ("https://{tenantid}/v2.0", "https://other.example/v2.0", false),
            (
                "https://id.example{tenantid}/{tenantid}",
                "https://id.example.other/{tenantid}",
                false,
            ),
        ] {
            assert_eq!(super::is_tenant_of(template, address), fits, "{template} {address}");
        }
    }
}
