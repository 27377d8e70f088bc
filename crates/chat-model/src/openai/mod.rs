//! The client for `/chat/completions`.

mod decode;
mod encode;
mod http;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use hermes_http::{Proxies, SetupError};
use serde_json::{Map, Value};
use tokio::time::Instant;
use url::Url;

use crate::{ChatModel, Error, ErrorKind, Redactor, Reply, Request, Secret, async_trait};
use decode::Failure;
use encode::Dialect;

const RETRIES: u32 = 2;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_MESSAGE: usize = 600;

/// A model behind an OpenAI-compatible endpoint. Nothing is set up before the first request.
pub struct OpenAiCompatible {
    base_url: String,
    model: String,
    api_key: Option<Secret>,
    headers: Vec<(String, String)>,
    extra_body: Map<String, Value>,
    proxies: Proxies,
    timeout: Duration,
    redactor: Redactor,
    client: OnceLock<Result<reqwest::Client, SetupError>>,
    /// What each model has turned out to accept.
    dialects: Mutex<BTreeMap<String, Dialect>>,
}

impl OpenAiCompatible {
    /// The model `model` at `base_url`, such as `https://api.openai.com/v1`.
    pub fn new(base_url: impl Into<String>, model: impl Into<String>) -> Self {
        Self {
            base_url: base_url.into(),
            model: model.into(),
            api_key: None,
            headers: Vec::new(),
            extra_body: Map::new(),
            proxies: Proxies::default(),
            timeout: Duration::from_secs(120),
            redactor: Redactor::new(),
            client: OnceLock::new(),
            dialects: Mutex::default(),
        }
    }

    /// Sends `key` as a bearer token, to this endpoint alone: redirects are not followed.
    #[must_use]
    pub fn with_api_key(mut self, key: impl Into<Secret>) -> Self {
        self.api_key = Some(key.into());
        self
    }

    /// Sends a further header.
    #[must_use]
    pub fn with_header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Adds fields to each request. They cannot replace its model, messages, tools or token limit.
    #[must_use]
    pub fn with_extra_body(mut self, fields: Map<String, Value>) -> Self {
        self.extra_body = fields;
        self
    }

    /// Takes `http_proxy`, `https_proxy`, `all_proxy` and `no_proxy`, in either case, from
    /// `variables`. Loopback is always reached directly.
    #[must_use]
    pub fn with_proxies(
        mut self,
        variables: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Self {
        self.proxies.extend(variables);
        self
    }

    /// The time for a reply, retries included: two minutes unless set.
    #[must_use]
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Redacts errors with `redactor`, which learns the key.
    #[must_use]
    pub fn with_redactor(mut self, redactor: Redactor) -> Self {
        self.redactor = redactor;
        self
    }

    fn url(&self) -> Option<Url> {
        let mut url = Url::parse(self.base_url.trim()).ok()?;
        let base = url.path().trim_end_matches('/').trim_end_matches("/chat/completions");
        url.set_path(&format!("{base}/chat/completions"));
        matches!(url.scheme(), "http" | "https").then_some(url)
    }

    fn dialects(&self) -> MutexGuard<'_, BTreeMap<String, Dialect>> {
        self.dialects.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn ask(
        &self,
        url: &Url,
        model: &str,
        request: &Request,
        limit: Duration,
    ) -> Result<Reply, Failure> {
        let start = Instant::now();
        let mut dialect =
            self.dialects().get(model).copied().unwrap_or_else(|| Dialect::guess(url, model));
        let mut retries = 0;
        loop {
            let body = encode::body(request, model, dialect, &self.extra_body);
            let answer = self.post(url, body.to_string()).await;
            let failure = match answer.and_then(|answer| decode::reply(&answer, model, request)) {
                Ok(reply) => {
                    self.dialects().insert(model.to_owned(), dialect.settled());
                    return Ok(reply);
                }
                Err(failure) => failure,
            };
            if failure.complaint.as_ref().is_some_and(|words| dialect.adapt(words, &body)) {
                continue;
            }
            let backoff =
                || FIRST_PAUSE.mul_f64(f64::from(1 << retries) * (1.0 - fastrand::f64() / 4.0));
            let pause = failure.retry_after.unwrap_or_else(backoff);
            // The provider's own words say more than a timeout would.
            if !failure.is_transient
                || retries == RETRIES
                || pause >= limit.saturating_sub(start.elapsed())
            {
                return Err(failure);
            }
            retries += 1;
            tokio::time::sleep(pause).await;
        }
    }

    fn error(&self, url: &Url, model: &str, failure: &Failure) -> Error {
        let origin = url.origin().ascii_serialization();
        let message = format!("model '{model}' at {origin} {}", failure.message);
        let message = self.redactor.redact(&message);
        let words = message.split_whitespace().collect::<Vec<_>>().join(" ");
        let error =
            Error::new(failure.kind, words.chars().take(LONGEST_MESSAGE).collect::<String>());
        match failure.kind {
            ErrorKind::Auth if self.api_key.is_none() => {
                error.with_hint("no key was sent; set the model's api_key")
            }
            ErrorKind::Auth => error.with_hint("check the model's API key"),
            ErrorKind::Connection => {
                error.with_hint("check the model's base_url, and that its server is running")
            }
            ErrorKind::RateLimited => {
                error.with_hint("try again later, or check the account's limits and credit")
            }
            _ => error,
        }
    }
}

#[async_trait]
impl ChatModel for OpenAiCompatible {
    fn name(&self) -> &str {
        &self.model
    }

    async fn complete(&self, request: &Request) -> Result<Reply, Error> {
        let url = self.url().ok_or_else(|| {
            Error::new(ErrorKind::Config, "the model's base_url is not an http or https URL")
                .with_hint("write it as https://host/v1")
        })?;
        let key = self.api_key.iter().map(|key| ("api_key", key.expose()));
        let headers = self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        for (name, value) in key.chain(headers).chain([("url", self.base_url.as_str())]) {
            self.redactor.add_setting(name, value);
        }
        let model = request.model.as_deref().unwrap_or(&self.model);
        let limit = request.timeout.unwrap_or(self.timeout);
        let late =
            |_| Err(Failure::new(ErrorKind::Timeout, format!("did not answer within {limit:?}")));
        let outcome = tokio::time::timeout(limit, self.ask(&url, model, request, limit)).await;
        outcome.unwrap_or_else(late).map_err(|failure| self.error(&url, model, &failure))
    }
}

impl fmt::Debug for OpenAiCompatible {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OpenAiCompatible").field("model", &self.model).finish_non_exhaustive()
    }
}
