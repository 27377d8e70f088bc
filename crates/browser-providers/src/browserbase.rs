//! Browserbase.

use async_trait::async_trait;
use hermes_redact::Secret;
use reqwest::Method;
use serde_json::{Value, json};

use crate::http::{Api, CREATE_TIMEOUT, SHORT_TIMEOUT};
use crate::vars::Vars;
use crate::{BrowserProvider, CloudSession, Error, ErrorKind, SessionRequest};

pub(crate) const NAME: &str = "browserbase";
pub(crate) const MISSING: &str = "BROWSERBASE_API_KEY is not set";
/// Idle sessions are released by us, so this only has to outlast a busy one.
const DEFAULT_LIFETIME_SECONDS: u64 = 3600;
/// The longest that the free plan allows.
const FREE_LIFETIME_SECONDS: u64 = 900;

pub(crate) struct Browserbase(pub(crate) Vars);

/// What a plan may lack.
struct Feature {
    label: &'static str,
    variable: &'static str,
    on_by_default: bool,
    /// Where the request asks for it.
    path: &'static [&'static str],
    /// How a refusal names it, in lower case and without separators.
    words: &'static [&'static str],
}

/// In the order in which to give them up when a refusal names none.
const FEATURES: [Feature; 3] = [
    Feature {
        label: "stealth",
        variable: "BROWSERBASE_ADVANCED_STEALTH",
        on_by_default: false,
        path: &["browserSettings", "verified"],
        words: &["verified", "stealth"],
    },
    Feature {
        label: "proxies",
        variable: "BROWSERBASE_PROXIES",
        on_by_default: true,
        path: &["proxies"],
        words: &["prox"],
    },
    Feature {
        label: "keep-alive",
        variable: "BROWSERBASE_KEEP_ALIVE",
        on_by_default: true,
        path: &["keepAlive"],
        words: &["keepalive"],
    },
];

impl Browserbase {
    fn api(&self) -> Result<Api, Error> {
        let key = self.0.get("BROWSERBASE_API_KEY");
        let key = key.ok_or_else(|| Error::new(ErrorKind::Config, MISSING))?;
        let base = self.0.address("BROWSERBASE_BASE_URL", "https://api.browserbase.com")?;
        let hint = "check BROWSERBASE_API_KEY, and BROWSERBASE_PROJECT_ID if it is set";
        Api::new("Browserbase", base, &self.0, ("X-BB-API-Key", key), hint)
    }

    fn in_project(&self, mut body: Value) -> Value {
        if let Some(project) = self.0.get("BROWSERBASE_PROJECT_ID") {
            body["projectId"] = project.into();
        }
        body
    }
}

#[async_trait]
impl BrowserProvider for Browserbase {
    fn name(&self) -> &str {
        NAME
    }

    fn is_configured(&self) -> bool {
        self.0.get("BROWSERBASE_API_KEY").is_some()
    }

    fn check(&self) -> Result<(), Error> {
        self.api().map(drop)
    }

    async fn create_session(&self, request: &SessionRequest) -> Result<CloudSession, Error> {
        let (api, vars, mut warnings) = (self.api()?, &self.0, Vec::new());
        let variable = "BROWSERBASE_SESSION_TIMEOUT";
        let timeout = vars.lifetime(variable, DEFAULT_LIFETIME_SECONDS, 60..=21_600, &mut warnings);
        let mut basics = self.in_project(json!({"timeout": timeout}));
        if let Some(region) = vars.get("BROWSERBASE_REGION") {
            basics["region"] = region.to_ascii_lowercase().into();
        }
        if let Some(context) = &request.profile {
            basics["browserSettings"]["context"] = json!({"id": context, "persist": true});
        }
        let mut features: Vec<_> = (FEATURES.iter())
            .filter(|feature| vars.flag(feature.variable, feature.on_by_default, &mut warnings))
            .collect();
        loop {
            let mut body = basics.clone();
            for feature in &features {
                *feature.path.iter().fold(&mut body, |value, key| &mut value[key]) = true.into();
            }
            let create = || api.request(Method::POST, &["v1", "sessions"], &body);
            let reply = api.send(create, CREATE_TIMEOUT).await?;
            let reason = api.reason(&reply).to_lowercase();
            let is_too_long = matches!(reply.status, 400 | 402 | 403)
                && ["timeout", "duration"].iter().any(|word| reason.contains(word));
            if is_too_long
                && vars.get(variable).is_none()
                && basics["timeout"] != FREE_LIFETIME_SECONDS
            {
                basics["timeout"] = FREE_LIFETIME_SECONDS.into();
                continue;
            }
            if let Some(index) = refused_feature(reply.status, &reason, &features) {
                let Feature { label, variable, .. } = features.remove(index);
                warnings.push(format!(
                    "the Browserbase plan refused {label}, so this session goes without; \
                     set {variable}=false to stop asking"
                ));
                continue;
            }
            let cdp_url = reply.text("connectUrl").map(Secret::new);
            let id = api.created_id(&reply)?;
            return Ok(CloudSession { warnings, ..CloudSession::new(id, cdp_url) });
        }
    }

    async fn close_session(&self, id: &str) -> Result<(), Error> {
        let body = self.in_project(json!({"status": "REQUEST_RELEASE"}));
        self.api()?.release(Method::POST, &["v1", "sessions", id], &body).await
    }

    async fn create_profile(&self) -> Result<String, Error> {
        let (api, body) = (self.api()?, self.in_project(json!({})));
        let create = || api.request(Method::POST, &["v1", "contexts"], &body);
        api.created_id(&api.send(create, CREATE_TIMEOUT).await?)
    }

    async fn live_view(&self, id: &str) -> Option<String> {
        let api = self.api().ok()?;
        let ask = || api.request(Method::GET, &["v1", "sessions", id, "debug"], &Value::Null);
        let reply = api.send(ask, SHORT_TIMEOUT).await.ok()?;
        reply.text("debuggerFullscreenUrl").map(str::to_owned)
    }
}

/// Which of the features asked for to give up, if giving one up can help.
fn refused_feature(status: u16, reason: &str, asked: &[&Feature]) -> Option<usize> {
    let reason = reason.to_ascii_lowercase().replace(['-', '_', ' '], "");
    let is_named = |feature: &Feature| feature.words.iter().any(|word| reason.contains(word));
    if !matches!(status, 402 | 403) || reason.contains("minutes") {
        return None;
    }
    if FEATURES.iter().any(is_named) {
        return asked.iter().position(|feature| is_named(feature));
    }
    let is_about_the_plan = status == 402 || reason.contains("plan");
    (is_about_the_plan && !asked.is_empty()).then_some(0)
}
