//! One HTTP exchange, through redirects, rate limits and sign-in.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use hermes_http::{header, is_certificate_error, retry_after, root_cause};
use reqwest::header::{self, HeaderMap, HeaderValue};
use reqwest::{Method, Response, StatusCode};
use url::Url;

use super::cookies::Cookies;
use super::exchange::Exchange;
use super::{Authorizer, Challenge, refusal};
use crate::{Error, ErrorKind, Inbox};

const MAX_REDIRECTS: u32 = 5;
const MAX_RENEWALS: u32 = 3;
/// For messages that name no deadline of their own.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Endpoint {
    client: reqwest::Client,
    pub(super) url: Url,
    headers: HeaderMap,
    authorizer: Option<Arc<dyn Authorizer>>,
    pub(super) inbox: Inbox,
    cookies: Cookies,
    /// Where a POST was redirected from and to, so that a call goes straight there.
    moved: OnceLock<(Url, Url)>,
}

impl Endpoint {
    pub(super) fn new(
        client: reqwest::Client,
        url: Url,
        headers: HeaderMap,
        authorizer: Option<Arc<dyn Authorizer>>,
        inbox: Inbox,
    ) -> Self {
        Self {
            client,
            url,
            headers,
            authorizer,
            inbox,
            cookies: Cookies::default(),
            moved: OnceLock::new(),
        }
    }

    /// Gives a successful response. The request is repeated only after the server has refused it.
    ///
    /// Rare steps are boxed, here and in its callers: every call copies the whole future.
    pub(super) async fn exchange(&self, mut exchange: Exchange) -> Result<Response, Error> {
        let (mut redirects, mut renewals, mut waits) = (0, 0, 0);
        let deadline = exchange.deadline.unwrap_or_else(|| Instant::now() + DEFAULT_TIMEOUT);
        let first_url = (exchange.method == Method::POST).then(|| exchange.url.clone());
        if let Some((_, to)) = self.moved.get().filter(|(from, _)| Some(from) == first_url.as_ref())
        {
            exchange.url = to.clone();
        }
        loop {
            let token = match &self.authorizer {
                Some(authorizer) => authorizer.token().await?,
                None => None,
            };
            let response =
                self.attempt(&exchange, token.as_ref().map(|token| token.expose())).await?;
            match response.status().as_u16() {
                200..=299 => {
                    if let Some(from) = first_url.filter(|_| redirects > 0) {
                        let _ = self.moved.set((from, exchange.url));
                    }
                    return Ok(response);
                }
                // These may also mean "done, and the answer is there".
                301 | 302 if exchange.runs_tool => {}
                301 | 302 | 307 | 308 if redirects < MAX_REDIRECTS => {
                    redirects += 1;
                    exchange.url = self.same_origin(
                        &exchange.url,
                        header(&response, "location").unwrap_or_default(),
                    )?;
                    continue;
                }
                status @ (401 | 403) if renewals < MAX_RENEWALS => {
                    renewals += 1;
                    let challenges = response.headers().get_all(header::WWW_AUTHENTICATE).iter();
                    let www_authenticate = challenges
                        .filter_map(|value| value.to_str().ok())
                        .collect::<Vec<_>>()
                        .join(", ");
                    if let Some(authorizer) = &self.authorizer
                        && authorizer
                            .renew(&Challenge::new(status, www_authenticate, token))
                            .await?
                    {
                        // A tool may find out halfway that it lacks a scope.
                        if status == 401 || !exchange.runs_tool {
                            continue;
                        }
                        let hint =
                            "there is a new token now, so the call may work if you repeat it";
                        return Err(Box::pin(self.refusal(response, &exchange))
                            .await
                            .with_hint(hint));
                    }
                }
                429 => {
                    let pause = retry_after(&response)
                        .unwrap_or_default()
                        .max(Duration::from_millis(250 << waits.min(5)));
                    if pause < deadline.saturating_duration_since(Instant::now()) {
                        waits += 1;
                        tokio::time::sleep(pause).await;
                        continue;
                    }
                    let hint = format!(
                        "try again in {} s, or allow a longer timeout",
                        pause.as_secs().max(1)
                    );
                    return Err(Box::pin(self.refusal(response, &exchange)).await.with_hint(hint));
                }
                _ => {}
            }
            return Err(Box::pin(self.refusal(response, &exchange)).await);
        }
    }

    async fn attempt(&self, exchange: &Exchange, token: Option<&str>) -> Result<Response, Error> {
        let request = self.client.request(exchange.method.clone(), exchange.url.clone()).build();
        let mut request = request.map_err(|error| self.failure(error))?;
        *request.body_mut() = exchange.body.clone().map(Into::into);
        let headers = request.headers_mut();
        // The protocol's own headers win over configured ones, and those over the URL's password.
        let from_url = std::mem::replace(headers, exchange.headers.clone());
        for (name, value) in self.headers.iter().chain(&from_url) {
            headers.entry(name).or_insert_with(|| value.clone());
        }
        if let Some(token) = token {
            self.inbox.redactor.owned_by(self.url.as_str()).add_secret(token);
            let mut value = HeaderValue::try_from(format!("Bearer {token}")).map_err(|_| {
                Error::new(ErrorKind::Unauthorized, "the access token cannot be sent in a header")
            })?;
            value.set_sensitive(true);
            headers.insert(header::AUTHORIZATION, value);
        }
        self.cookies.add_to(headers, &exchange.url);
        let tracer = self.inbox.tracer();
        tracer.sent(exchange.body.as_deref().unwrap_or(exchange.method.as_str().as_bytes()));
        let response = self.client.execute(request).await.map_err(|error| self.failure(error))?;
        if !response.status().is_success() {
            tracer.received(format!("HTTP {}", response.status()).as_bytes());
        }
        self.cookies.take_from(&response);
        Ok(response)
    }

    fn failure(&self, error: reqwest::Error) -> Error {
        let origin = self.url.origin().ascii_serialization();
        let has_left = !(error.is_connect() || error.is_builder());
        let hint = match is_certificate_error(&error) {
            true => "for a private certificate authority, set ssl_verify to its PEM file",
            false => "check the URL, and that the server is running",
        };
        let cause = root_cause(error);
        if has_left {
            return Error::new(
                ErrorKind::Lost,
                format!("the connection to {origin} broke: {cause}"),
            );
        }
        Error::new(ErrorKind::Unreachable, format!("cannot reach {origin}: {cause}"))
            .with_hint(hint)
    }

    /// Resolves `location`, and refuses it if our headers would leave the server's origin.
    pub(super) fn same_origin(&self, base: &Url, location: &str) -> Result<Url, Error> {
        let refused = |message| Error::new(ErrorKind::Unreachable, message);
        let mut url = base
            .join(location.trim())
            .map_err(|_| refused("it points to an invalid address".to_owned()))?;
        if url.origin() != self.url.origin() {
            let target = format!("{}{}", url.origin().ascii_serialization(), url.path());
            return Err(refused(format!("it points to {target}, which is another origin"))
                .with_hint("credentials are never sent there unasked; if you trust that address, use it as the URL"));
        }
        let _ = url.set_username(self.url.username());
        let _ = url.set_password(self.url.password());
        Ok(url)
    }

    async fn refusal(&self, response: Response, exchange: &Exchange) -> Error {
        let is_unauthorized = response.status() == StatusCode::UNAUTHORIZED;
        let error = refusal::explain(response, exchange, &self.inbox).await;
        let needs_sign_in = is_unauthorized && error.kind() == ErrorKind::Unauthorized;
        match self.authorizer.as_ref().filter(|_| needs_sign_in).and_then(|it| it.hint()) {
            Some(hint) => error.with_hint(hint),
            None => error,
        }
    }
}
