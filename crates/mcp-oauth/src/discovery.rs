//! From a server's address to its authorization server (RFC 9728 and RFC 8414).

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use crate::issuer::same_issuer;
use crate::{Error, OAuth, refused};

/// Who issues tokens, and for what. A token is stored with this, and refreshed nowhere else.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Authority {
    pub(crate) issuer: String,
    pub(crate) token_endpoint: Url,
    pub(crate) resource: String,
}

pub(crate) struct Discovered {
    pub(crate) authority: Authority,
    /// The authorization server's metadata.
    pub(crate) metadata: Value,
    /// The scopes that the MCP server lists.
    pub(crate) scopes: Vec<String>,
}

impl Discovered {
    pub(crate) fn lists(&self, field: &str, value: &str) -> bool {
        texts(&self.metadata[field]).any(|listed| listed == value)
    }
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

impl OAuth {
    /// `named` is the `resource_metadata` of the server's last refusal.
    pub(crate) async fn discover(&self, named: Option<&str>) -> Result<Discovered, Error> {
        let protected = self.resource_metadata(named).await?;
        let origin = self.server.origin().ascii_serialization();
        let mut issuers: Vec<_> =
            protected.iter().flat_map(|found| texts(&found["authorization_servers"])).collect();
        // Under the revision 2025-03-26, a server is its own authorization server.
        if issuers.is_empty() {
            issuers.push(&origin);
        }
        let is_pinned = |name: &&str| {
            self.settings.issuer.as_ref().is_some_and(|pinned| same_issuer(name, pinned))
        };
        let issuer = issuers.iter().copied().find(is_pinned).unwrap_or(issuers[0]);
        let resource = self.resource(protected.as_ref())?;
        let metadata = match self.issuer_metadata(issuer).await? {
            Some(metadata) => metadata,
            None if protected.is_none() => json!({
                "issuer": origin,
                "authorization_endpoint": format!("{origin}/authorize"),
                "token_endpoint": format!("{origin}/token"),
                "registration_endpoint": format!("{origin}/register"),
                "code_challenge_methods_supported": ["S256"],
            }),
            None => return Err(refused(format!("{issuer} publishes no OAuth metadata"))),
        };
        let metadata = self.trusted_metadata(issuer, metadata).await?;
        let stated = metadata["issuer"].as_str().unwrap_or_default();
        let token_endpoint = self.endpoint(&metadata, "token_endpoint")?;
        let scopes = protected.iter().flat_map(|found| texts(&found["scopes_supported"]));
        Ok(Discovered {
            authority: Authority { issuer: stated.to_owned(), token_endpoint, resource },
            scopes: scopes.map(String::from).collect(),
            metadata,
        })
    }

    pub(crate) fn endpoint(&self, metadata: &Value, name: &str) -> Result<Url, Error> {
        let missing = || refused(format!("its authorization server has no {name}"));
        self.address(metadata[name].as_str().ok_or_else(missing)?)
    }

    async fn resource_metadata(&self, named: Option<&str>) -> Result<Option<Value>, Error> {
        let named = named.and_then(|text| self.server.join(text).ok());
        let mut places = Vec::from_iter(named.map(|url| self.address(url.as_str())).transpose()?);
        for path in [self.server.path().trim_end_matches('/'), ""] {
            places.push(at(&self.server, &format!("/.well-known/oauth-protected-resource{path}")));
        }
        self.first_document(places, "resource").await
    }

    pub(crate) async fn issuer_metadata(&self, issuer: &str) -> Result<Option<Value>, Error> {
        let url = self.address(issuer)?;
        let path = url.path().trim_end_matches('/');
        let places = [
            format!("/.well-known/oauth-authorization-server{path}"),
            format!("/.well-known/openid-configuration{path}"),
            format!("{path}/.well-known/openid-configuration"),
        ];
        self.first_document(places.iter().map(|path| at(&url, path)).collect(), "issuer").await
    }

    /// Some servers answer every path with 200, so a document counts only if it has `field`.
    async fn first_document(
        &self,
        mut places: Vec<Url>,
        field: &str,
    ) -> Result<Option<Value>, Error> {
        places.dedup();
        for place in places {
            if let Some(found) = self.document(place).await?.filter(|doc| doc[field].is_string()) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The resource indicator. A server may not ask for tokens that are meant for another.
    fn resource(&self, protected: Option<&Value>) -> Result<String, Error> {
        let Some(stated) = protected.and_then(|found| found["resource"].as_str()) else {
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

fn at(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(path);
    url.set_query(None);
    url
}
