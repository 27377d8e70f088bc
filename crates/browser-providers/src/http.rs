//! JSON over HTTP, with errors that tell whether a request may have taken effect.

use std::time::Duration;

use hermes_http::{BodyError, Proxies, SetupError, Tls, read_body, retry_after, root_cause};
use hermes_redact::Redactor;
use reqwest::header::{CONTENT_TYPE, HeaderValue};
use reqwest::{Client, Method, RequestBuilder};
use serde_json::Value;
use url::Url;

use crate::vars::Vars;
use crate::{Error, ErrorKind};

pub(crate) const CREATE_TIMEOUT: Duration = Duration::from_secs(30);
pub(crate) const SHORT_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_REPLY_BYTES: usize = 1 << 20;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(10);

/// One vendor's API.
pub(crate) struct Api {
    vendor: &'static str,
    base: Url,
    client: Client,
    key_header: &'static str,
    key: HeaderValue,
    auth_hint: &'static str,
    redactor: Redactor,
}

pub(crate) struct Reply {
    pub(crate) status: u16,
    /// Text that is not JSON is kept as a string.
    pub(crate) body: Value,
    retry_after: Option<Duration>,
}

impl Api {
    pub(crate) fn new(
        vendor: &'static str,
        base: Url,
        vars: &Vars,
        (key_header, key): (&'static str, &str),
        auth_hint: &'static str,
    ) -> Result<Self, Error> {
        let redactor = Redactor::new();
        redactor.add_secret(key);
        let mut key = HeaderValue::from_str(key).map_err(|_| {
            let message = format!("the key for {vendor} has characters that no key has");
            Error::new(ErrorKind::Config, message).with_hint(auth_hint)
        })?;
        key.set_sensitive(true);
        Ok(Self {
            vendor,
            client: client(&base, &vars.proxies())?,
            base,
            key_header,
            key,
            auth_hint,
            redactor,
        })
    }

    pub(crate) fn request(&self, method: Method, path: &[&str], body: &Value) -> RequestBuilder {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        let request = self.client.request(method, url).header(self.key_header, self.key.clone());
        match body {
            Value::Null => request,
            body => request.header(CONTENT_TYPE, "application/json").body(body.to_string()),
        }
    }

    /// Sends the request, and again after a 429, which proves that it had no effect.
    pub(crate) async fn send(
        &self,
        request: impl Fn() -> RequestBuilder,
        timeout: Duration,
    ) -> Result<Reply, Error> {
        let mut pauses = [500, 1000].map(Duration::from_millis).into_iter();
        loop {
            let reply = exchange(self.vendor, request(), timeout).await?;
            match pauses.next().map(|pause| reply.retry_after.unwrap_or(pause)) {
                Some(pause) if reply.status == 429 && pause <= MAX_RETRY_AFTER => {
                    tokio::time::sleep(pause).await;
                }
                _ => return Ok(reply),
            }
        }
    }

    /// The id in the reply to a request that creates something.
    pub(crate) fn created_id(&self, reply: &Reply) -> Result<String, Error> {
        if !reply.is_success() {
            return Err(self.refusal(reply));
        }
        reply.text("id").map(str::to_owned).ok_or_else(|| {
            let message = format!("{} sent a reply that cannot be understood", self.vendor);
            Error::new(ErrorKind::OutcomeUnknown, message).with_hint(MAY_HAVE_OPENED)
        })
    }

    /// Releases a session; one that the vendor no longer knows has ended.
    pub(crate) async fn release(
        &self,
        method: Method,
        path: &[&str],
        body: &Value,
    ) -> Result<(), Error> {
        let reply = exchange(self.vendor, self.request(method, path, body), SHORT_TIMEOUT).await?;
        if reply.is_success() || matches!(reply.status, 404 | 410) {
            return Ok(());
        }
        Err(self.refusal(&reply))
    }

    /// The vendor's own reason for a refusal.
    pub(crate) fn reason(&self, reply: &Reply) -> String {
        let pointers = ["/message", "/detail/message", "/error/message", "/detail", "/error", ""];
        let found = pointers.iter().find_map(|pointer| reply.body.pointer(pointer));
        let text = match found {
            Some(Value::String(text)) => text.clone(),
            other => other.map(Value::to_string).unwrap_or_default(),
        };
        let redacted = self.redactor.redact(&text);
        redacted.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(300).collect()
    }

    pub(crate) fn refusal(&self, reply: &Reply) -> Error {
        let (kind, hint) = match reply.status {
            401 => (ErrorKind::Auth, self.auth_hint),
            402 | 403 => (ErrorKind::Refused, "check the account's plan and credit"),
            429 => (ErrorKind::Refused, "close sessions that you no longer need, or try later"),
            408 | 409 | 500.. => (ErrorKind::OutcomeUnknown, MAY_HAVE_OPENED),
            _ => (ErrorKind::Refused, "check this provider's settings"),
        };
        let message = format!("{} answered {}: {}", self.vendor, reply.status, self.reason(reply));
        Error::new(kind, message.trim_end_matches([':', ' '])).with_hint(hint)
    }
}

const MAY_HAVE_OPENED: &str = "try again; a session that did open ends at its own timeout";

impl Reply {
    pub(crate) fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub(crate) fn text(&self, field: &str) -> Option<&str> {
        self.body[field].as_str().filter(|text| !text.is_empty())
    }
}

pub(crate) fn client(url: &Url, proxies: &Proxies) -> Result<Client, Error> {
    hermes_http::client(url, proxies, &Tls::default()).map_err(|error| match error {
        SetupError::Tls(_) => Error::new(ErrorKind::Refused, error.to_string())
            .with_hint("install the system's CA certificates"),
        _ => Error::new(ErrorKind::Config, error.to_string()),
    })
}

pub(crate) async fn exchange(
    peer: &str,
    request: RequestBuilder,
    timeout: Duration,
) -> Result<Reply, Error> {
    let unknown = |cause: String| {
        Error::new(ErrorKind::OutcomeUnknown, format!("no usable answer from {peer}: {cause}"))
            .with_hint(MAY_HAVE_OPENED)
    };
    let failed = |error: reqwest::Error| {
        if error.is_connect() {
            Error::new(ErrorKind::Refused, format!("cannot reach {peer}: {}", root_cause(error)))
        } else if error.is_timeout() {
            unknown(format!("nothing came in {} s", timeout.as_secs()))
        } else {
            unknown(root_cause(error))
        }
    };
    let mut response = request.timeout(timeout).send().await.map_err(failed)?;
    let bytes = read_body(&mut response, MAX_REPLY_BYTES).await.map_err(|error| match error {
        BodyError::TooLarge => unknown("the reply is over 1 MB".into()),
        BodyError::Broken(error) => failed(error),
    })?;
    let body = serde_json::from_slice(&bytes)
        .unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned().into());
    Ok(Reply { status: response.status().as_u16(), body, retry_after: retry_after(&response) })
}
