//! Plain requests beside the protocol, such as those of a sign-in.

use std::time::Duration;

use hermes_http::{BodyError, header, read_body, root_cause};
use url::Url;

use super::Remote;
use crate::{Error, ErrorKind, Redactor};

const MAX_BODY: usize = 1 << 20;
const TIMEOUT: Duration = Duration::from_secs(20);

/// The reply to [`Remote::fetch`].
#[non_exhaustive]
pub struct Fetched {
    /// The HTTP status.
    pub status: u16,
    /// The `Location` header.
    pub location: Option<String>,
    /// The body.
    pub body: Vec<u8>,
}

/// The rest is left out, since it may hold a token.
impl std::fmt::Debug for Fetched {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Fetched").field("status", &self.status).finish_non_exhaustive()
    }
}

impl Remote {
    /// One GET, or with a body one POST, to any `url`, through this server's proxy and with its
    /// certificates. Its headers are not sent, and no redirect is followed. The reply must come
    /// within 20 s and 1 MiB.
    pub async fn fetch(
        &self,
        url: &str,
        headers: &[(&str, &str)],
        body: Option<Vec<u8>>,
    ) -> Result<Fetched, Error> {
        let failed = |kind, message: String| Error::new(kind, message).redacted(&Redactor::new());
        let url = Url::parse(url).map_err(|cause| {
            failed(ErrorKind::Config, format!("an address is invalid: {cause}"))
        })?;
        let origin = url.origin().ascii_serialization();
        let unreachable =
            |cause| failed(ErrorKind::Unreachable, format!("cannot reach {origin}: {cause}"));
        let client = self.client(&url).map_err(|cause| failed(ErrorKind::Config, cause))?;
        let mut request = match body {
            Some(body) => client.post(url).body(body),
            None => client.get(url),
        };
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let mut response = request
            .timeout(TIMEOUT)
            .send()
            .await
            .map_err(|error| unreachable(root_cause(error)))?;
        let body = read_body(&mut response, MAX_BODY).await.map_err(|error| match error {
            BodyError::TooLarge => unreachable("its reply is larger than 1 MiB".into()),
            BodyError::Broken(error) => unreachable(root_cause(error)),
        })?;
        let location = header(&response, "location").filter(|text| !text.is_empty());
        Ok(Fetched { status: response.status().as_u16(), location: location.map(Into::into), body })
    }
}
