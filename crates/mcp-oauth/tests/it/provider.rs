//! An MCP server's metadata, and an authorization server on another origin.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use hermes_testkit::{HttpServer, Reply};
use serde_json::Value;
use url::Url;

use crate::*;

pub(crate) type Form = HashMap<String, String>;

/// The token of this kind in the provider's grant with this number.
pub(crate) fn issued(kind: &str, number: u32) -> String {
    format!("{kind}-{:x}", u64::from(number + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

pub(crate) struct Provider {
    server: HttpServer,
    issuer: HttpServer,
    /// The next replies of the token endpoint. Without one, it grants.
    replies: Arc<Mutex<VecDeque<(u16, Value)>>>,
    pub(crate) folder: tempfile::TempDir,
}

impl Provider {
    pub(crate) fn start() -> Self {
        Self::with_metadata(json!({}))
    }

    /// `changes` replace members of the authorization server's metadata.
    pub(crate) fn with_metadata(changes: Value) -> Self {
        let replies = Arc::<Mutex<VecDeque<(u16, Value)>>>::default();
        let (queued, grants) = (replies.clone(), Mutex::new(1..));
        let issuer = HttpServer::start(move |request| {
            let base = format!("http://{}", request.header("host").unwrap());
            let (status, body) = match request.path.as_str() {
                "/.well-known/oauth-authorization-server" => {
                    let mut metadata = json!({
                        "issuer": base,
                        "authorization_endpoint": format!("{base}/authorize"),
                        "token_endpoint": format!("{base}/token"),
                        "registration_endpoint": format!("{base}/register"),
                        "device_authorization_endpoint": format!("{base}/device"),
                        "code_challenge_methods_supported": ["S256"],
                    });
                    metadata.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
                    (200, metadata)
                }
                "/register" => (201, json!({"client_id": "registered"})),
                "/device" => {
                    let page = format!("{base}/enter");
                    (200, json!({"device_code": issued("device", 0), "user_code": "AB-12", "verification_url": page, "interval": "0.1"}))
                }
                "/token" => queued.lock().unwrap().pop_front().unwrap_or_else(|| {
                    let number = grants.lock().unwrap().next().unwrap();
                    (200, json!({"access_token": issued("access", number), "refresh_token": issued("refresh", number)}))
                }),
                _ => (404, Value::Null),
            };
            Reply::json(status, &body)
        });
        let issuers = [issuer.url("")];
        let server = HttpServer::start(move |request| {
            let resource = format!("http://{}/mcp", request.header("host").unwrap());
            Reply::json(
                200,
                &json!({"resource": resource, "authorization_servers": issuers, "scopes_supported": ["read"]}),
            )
        });
        Self { server, issuer, replies, folder: tempfile::tempdir().unwrap() }
    }

    pub(crate) fn issuer(&self) -> String {
        self.issuer.url("")
    }

    pub(crate) fn resource(&self) -> String {
        self.server.url("/mcp")
    }

    pub(crate) fn oauth(&self) -> OAuth {
        self.oauth_with(|_| {})
    }

    pub(crate) fn oauth_with(&self, change: impl FnOnce(&mut Settings)) -> OAuth {
        let mut settings = Settings::new(self.folder.path());
        change(&mut settings);
        OAuth::new(Remote::new(self.resource()), settings).unwrap()
    }

    pub(crate) fn reply_next(&self, status: u16, body: Value) {
        self.replies.lock().unwrap().push_back((status, body));
    }

    pub(crate) fn token_requests(&self) -> Vec<Form> {
        let requests =
            self.issuer.requests().into_iter().filter(|request| request.path == "/token");
        requests
            .map(|request| url::form_urlencoded::parse(&request.body).into_owned().collect())
            .collect()
    }
}

/// Signs in as a person who pastes a callback with this query, in which `STATE` stands for the
/// right state. Gives the parameters of the address that was shown.
pub(crate) async fn login(oauth: &OAuth, query: &str) -> Result<Form, Error> {
    let mut asked = Form::new();
    let show = async |address: &str| {
        asked.extend(Url::parse(address).unwrap().query_pairs().into_owned());
        Some(format!("{}?{}", asked["redirect_uri"], query.replace("STATE", &asked["state"])))
    };
    oauth.login(show).await?;
    Ok(asked)
}

pub(crate) const CONSENT: &str = "code=granted&state=STATE";
