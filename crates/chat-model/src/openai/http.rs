//! One exchange with the endpoint.

use hermes_http::{BodyError, Tls, header, read_body, retry_after, root_cause};
use hermes_redact::REDACTED;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::OpenAiCompatible;
use super::decode::{Answer, Failure};
use crate::ErrorKind;

const MAX_BODY: usize = 16 << 20;
/// A shorter key is a stand-in for a local server, such as `ollama`, and may be a word of the reply.
const SHORTEST_REAL_KEY: usize = 12;

impl OpenAiCompatible {
    pub(super) async fn post(&self, url: &Url, body: String) -> Result<Answer, Failure> {
        let unusable =
            |cause: String| Failure::new(ErrorKind::Config, format!("cannot be used: {cause}"));
        let headers = self.header_map().map_err(unusable)?;
        let client =
            self.client.get_or_init(|| hermes_http::client(url, &self.proxies, &Tls::default()));
        let client = client.as_ref().map_err(|error| unusable(error.to_string()))?;
        let broken = |error: reqwest::Error| {
            // Once the request has left, it may have been paid for.
            let is_transient = error.is_connect();
            let what = if is_transient { "cannot be reached" } else { "hung up" };
            Failure {
                is_transient,
                ..Failure::new(ErrorKind::Connection, format!("{what}: {}", root_cause(error)))
            }
        };
        let request = client.post(url.clone()).headers(headers).body(body);
        let mut response = request.send().await.map_err(broken)?;
        let bytes = read_body(&mut response, MAX_BODY).await.map_err(|error| match error {
            BodyError::TooLarge => Failure::new(ErrorKind::Malformed, "sent more than 16 MiB"),
            BodyError::Broken(error) => broken(error),
        })?;
        let mut body = String::from_utf8_lossy(&bytes).into_owned();
        if let Some(key) =
            self.api_key.as_ref().filter(|key| key.expose().len() >= SHORTEST_REAL_KEY)
        {
            body = body.replace(key.expose(), REDACTED);
        }
        Ok(Answer {
            status: response.status().as_u16(),
            retry_after: retry_after(&response),
            should_retry: header(&response, "x-should-retry").and_then(|value| value.parse().ok()),
            body,
        })
    }

    fn header_map(&self) -> Result<HeaderMap, String> {
        let mut map =
            HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        let key = self
            .api_key
            .iter()
            .map(|key| (AUTHORIZATION.to_string(), format!("Bearer {}", key.expose().trim())));
        for (name, value) in key.chain(self.headers.iter().cloned()) {
            let (Ok(header), Ok(mut value)) =
                (HeaderName::try_from(&name), HeaderValue::try_from(value))
            else {
                return Err(format!("the header '{name}' holds characters that HTTP forbids"));
            };
            value.set_sensitive(true);
            map.insert(header, value);
        }
        Ok(map)
    }
}
