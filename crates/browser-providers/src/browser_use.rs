//! Browser Use, with the user's own key or through the Nous gateway.

use std::time::Duration;

use async_trait::async_trait;
use hermes_redact::Secret;
use reqwest::Method;
use serde_json::{Value, json};

use crate::http::{Api, CREATE_TIMEOUT, Reply};
use crate::nous::{self, Login};
use crate::vars::Vars;
use crate::{BrowserProvider, CloudSession, Error, ErrorKind, SessionRequest};

pub(crate) const NAME: &str = "browser-use";
/// Its own name, because a session can be released only by the route that opened it.
pub(crate) const GATEWAY_NAME: &str = "nous-gateway";
const KEY_HEADER: &str = "X-Browser-Use-API-Key";

pub(crate) struct BrowserUse {
    pub(crate) vars: Vars,
    /// The login for the gateway; `None` for the direct route.
    pub(crate) gateway: Option<Login>,
}

impl BrowserUse {
    fn api(&self) -> Result<Api, Error> {
        let vars = &self.vars;
        if let Some(login) = &self.gateway {
            let scheme = vars.get("TOOL_GATEWAY_SCHEME").unwrap_or("https");
            let domain = vars.get("TOOL_GATEWAY_DOMAIN").unwrap_or("nousresearch.com");
            let usual = format!("{scheme}://browser-use-gateway.{domain}");
            let base = vars.address("BROWSER_USE_GATEWAY_URL", &usual)?;
            let token = login.token()?;
            return Api::new(
                "the Nous gateway",
                base,
                vars,
                (KEY_HEADER, token.expose()),
                nous::RENEW,
            );
        }
        let key = vars.get("BROWSER_USE_API_KEY");
        let key =
            key.ok_or_else(|| Error::new(ErrorKind::Config, "BROWSER_USE_API_KEY is not set"))?;
        let base = vars.address("BROWSER_USE_BASE_URL", "https://api.browser-use.com/api/v3")?;
        Api::new("Browser Use", base, vars, (KEY_HEADER, key), "check BROWSER_USE_API_KEY")
    }

    fn body(&self, request: &SessionRequest, warnings: &mut Vec<String>) -> Value {
        let default = if self.gateway.is_some() { 300 } else { 3600 };
        let seconds =
            self.vars.lifetime("BROWSER_USE_SESSION_TIMEOUT", default, 60..=14_400, warnings);
        let country = self.vars.get("BROWSER_USE_PROXY_COUNTRY").unwrap_or("us").to_lowercase();
        // The vendor's list departs from ISO 3166 here.
        let country = if country == "gb" { "uk".to_owned() } else { country };
        // Only an explicit null turns the proxy off.
        let country = Some(country).filter(|code| !["none", "direct", "false"].contains(&&**code));
        let mut body = json!({"timeout": seconds.div_ceil(60), "proxyCountryCode": country});
        if let Some(profile) = &request.profile {
            body["profileId"] = profile.as_str().into();
        }
        body
    }

    /// The gateway opens one session for one key, so there an unclear attempt can be repeated.
    async fn create_through_gateway(api: &Api, body: &Value, key: &str) -> Result<Reply, Error> {
        let key = format!("browser-use-session-create:{key}");
        let create =
            || api.request(Method::POST, &["browsers"], body).header("X-Idempotency-Key", &key);
        let mut pauses = [500, 1500].map(Duration::from_millis).into_iter();
        loop {
            let reply = api.send(create, CREATE_TIMEOUT).await?;
            let in_progress = api.reason(&reply).to_lowercase().contains("already in progress");
            match (reply.status, pauses.next()) {
                (409, _) if !in_progress => {
                    return Err(Error::new(ErrorKind::Refused, api.refusal(&reply).to_string()));
                }
                (409 | 500.., Some(pause)) => tokio::time::sleep(pause).await,
                _ => return Ok(reply),
            }
        }
    }
}

#[async_trait]
impl BrowserProvider for BrowserUse {
    fn name(&self) -> &str {
        if self.gateway.is_some() { GATEWAY_NAME } else { NAME }
    }

    fn is_configured(&self) -> bool {
        match &self.gateway {
            Some(login) => login.is_entitled(),
            None => self.vars.get("BROWSER_USE_API_KEY").is_some(),
        }
    }

    fn check(&self) -> Result<(), Error> {
        self.api().map(drop)
    }

    async fn create_session(&self, request: &SessionRequest) -> Result<CloudSession, Error> {
        let (api, mut warnings) = (self.api()?, Vec::new());
        let body = self.body(request, &mut warnings);
        let reply = if self.gateway.is_some() {
            Self::create_through_gateway(&api, &body, &request.idempotency_key).await?
        } else {
            api.send(|| api.request(Method::POST, &["browsers"], &body), CREATE_TIMEOUT).await?
        };
        Ok(CloudSession {
            id: api.created_id(&reply)?,
            cdp_url: reply.text("cdpUrl").map(Secret::new),
            live_view: reply.text("liveUrl").map(str::to_owned),
            warnings,
        })
    }

    async fn close_session(&self, id: &str) -> Result<(), Error> {
        self.api()?.release(Method::PATCH, &["browsers", id], &json!({"action": "stop"})).await
    }

    async fn create_profile(&self) -> Result<String, Error> {
        if self.gateway.is_some() {
            return Err(Error::new(ErrorKind::Config, "the Nous gateway cannot keep logins")
                .with_hint("set BROWSER_USE_API_KEY, or use a session that keeps no logins"));
        }
        let api = self.api()?;
        let create = || api.request(Method::POST, &["profiles"], &json!({}));
        api.created_id(&api.send(create, CREATE_TIMEOUT).await?)
    }
}
