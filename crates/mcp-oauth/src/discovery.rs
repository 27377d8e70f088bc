//! From a server's address to its authorization server (RFC 9728 and RFC 8414).

use url::Url;

use crate::Error;
use crate::client::{Client, with_path};
use crate::errors::refused;
use crate::issuer::same_issuer;
use crate::messages::{IssuerMetadata, Names, ResourceMetadata};
use crate::record::Authority;

pub(crate) struct Discovered {
    pub(crate) authority: Authority,
    pub(crate) metadata: IssuerMetadata,
    /// The scopes that the MCP server lists.
    pub(crate) scopes: Vec<String>,
}

impl Client {
    /// `named` is the `resource_metadata` of the server's last refusal.
    pub(crate) async fn discover(&self, named: Option<&str>) -> Result<Discovered, Error> {
        let protected = self.resource_metadata(named).await?.unwrap_or_default();
        let origin = self.server.origin().ascii_serialization();
        let is_pinned = |name: &&String| {
            self.settings.issuer.as_ref().is_some_and(|pinned| same_issuer(name, pinned))
        };
        let issuers = &protected.authorization_servers;
        // Under the revision 2025-03-26, a server is its own authorization server.
        let issuer = issuers.iter().find(is_pinned).or(issuers.first()).unwrap_or(&origin);
        let resource = self.resource(protected.resource.as_deref())?;
        let metadata = match self.issuer_metadata(issuer).await? {
            Some(metadata) => metadata,
            None if protected.resource.is_none() => default_metadata(&origin),
            None => return Err(refused(format!("{issuer} publishes no OAuth metadata"))),
        };
        let metadata = self.trusted_metadata(issuer, metadata).await?;
        let token_endpoint = self.endpoint(metadata.token_endpoint.as_deref(), "token_endpoint")?;
        Ok(Discovered {
            authority: Authority { issuer: metadata.issuer.clone(), token_endpoint, resource },
            scopes: protected.scopes_supported,
            metadata,
        })
    }

    async fn resource_metadata(
        &self,
        named: Option<&str>,
    ) -> Result<Option<ResourceMetadata>, Error> {
        let named = named.and_then(|text| self.server.join(text).ok());
        let mut urls = Vec::from_iter(named.map(|url| self.address(url.as_str())).transpose()?);
        for path in [self.server.path().trim_end_matches('/'), ""] {
            urls.push(with_path(
                &self.server,
                &format!("/.well-known/oauth-protected-resource{path}"),
            ));
        }
        self.first_document(urls, |found: &ResourceMetadata| found.resource.is_some()).await
    }

    /// The resource indicator. A server may not ask for tokens that are meant for another.
    fn resource(&self, stated: Option<&str>) -> Result<String, Error> {
        let Some(stated) = stated else {
            let path = if self.server.path() == "/" { "" } else { self.server.path() };
            return Ok(format!("{}{path}", self.server.origin().ascii_serialization()));
        };
        let folder = |url: &Url| format!("{}/", url.path().trim_end_matches('/'));
        let covers = |url: Url| {
            url.origin() == self.server.origin() && folder(&self.server).starts_with(&folder(&url))
        };
        match Url::parse(stated).is_ok_and(covers) {
            true => Ok(stated.to_owned()),
            false => Err(refused(format!(
                "it asks for a token for {}, which is not its own address",
                self.quote(stated)
            ))
            .with_hint("if that is the same server, use that address as its URL")),
        }
    }
}

/// What the revision 2025-03-26 assumes of a server without metadata.
fn default_metadata(origin: &str) -> IssuerMetadata {
    IssuerMetadata {
        issuer: origin.into(),
        authorization_endpoint: Some(format!("{origin}/authorize")),
        token_endpoint: Some(format!("{origin}/token")),
        registration_endpoint: Some(format!("{origin}/register")),
        code_challenge_methods_supported: Names(vec!["S256".into()]),
        ..IssuerMetadata::default()
    }
}
