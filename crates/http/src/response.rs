//! Reading a response.

use std::time::{Duration, SystemTime};

use reqwest::Response;

/// Why a body was not read to its end.
#[derive(Debug, thiserror::Error)]
pub enum BodyError {
    /// It goes on after the limit.
    #[error("the body is larger than the limit")]
    TooLarge,
    /// The connection broke, or the request's time ran out.
    #[error("the body was cut off")]
    Broken(#[source] reqwest::Error),
}

/// The body, unless it has more than `limit` bytes.
pub async fn read_body(response: &mut Response, limit: usize) -> Result<Vec<u8>, BodyError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(BodyError::Broken)? {
        if body.len() + chunk.len() > limit {
            return Err(BodyError::TooLarge);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// The first header of this name, if it is text.
pub fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// How long the server asks us to wait: by `Retry-After`, or by OpenAI's finer `Retry-After-Ms`.
pub fn retry_after(response: &Response) -> Option<Duration> {
    let millis = header(response, "retry-after-ms").and_then(seconds).map(|time| time / 1000);
    millis.or_else(|| delay(header(response, "retry-after")?, SystemTime::now()))
}

/// A number of seconds, or the time from `now` until a date.
fn delay(text: &str, now: SystemTime) -> Option<Duration> {
    seconds(text).or_else(|| httpdate::parse_http_date(text.trim()).ok()?.duration_since(now).ok())
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(15), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_date_and_a_number_give_the_same_delay(start: u32, wait: u32, junk in "-[1-9]+|NaN|inf|1e99|[a-h ]*") {
            let now = SystemTime::UNIX_EPOCH + Duration::from_secs(start.into());
            let expected = Duration::from_secs(wait.into());
            prop_assert_eq!(delay(&format!(" {wait} "), now), Some(expected));
            prop_assert_eq!(delay(&httpdate::fmt_http_date(now + expected), now), Some(expected));
            prop_assert_eq!(delay(&junk, now), None);
        }
    }
}
