//! One HTTP request, before it is sent.

use std::time::Instant;

use bytes::Bytes;
use reqwest::Method;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use url::Url;

use crate::{Error, ErrorKind, Outgoing};

/// A request before the endpoint's own headers are added.
pub(super) struct Exchange {
    pub(super) method: Method,
    pub(super) url: Url,
    pub(super) headers: HeaderMap,
    /// The id of the JSON-RPC request in the body.
    pub(super) id: Option<u64>,
    /// Whether sending it twice could do something twice.
    pub(super) runs_tool: bool,
    pub(super) body: Option<Bytes>,
    pub(super) deadline: Option<Instant>,
}

impl Exchange {
    pub(super) fn new(method: Method, url: &Url, mut headers: HeaderMap) -> Self {
        headers.insert(header::ACCEPT, HeaderValue::from_static("text/event-stream"));
        Self {
            method,
            url: url.clone(),
            headers,
            id: None,
            runs_tool: false,
            body: None,
            deadline: None,
        }
    }

    pub(super) fn post(url: &Url, message: Outgoing) -> Result<Self, Error> {
        let mut headers = HeaderMap::with_capacity(12);
        headers.insert(
            header::ACCEPT,
            HeaderValue::from_static("application/json, text/event-stream"),
        );
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, value) in message.headers {
            let (Ok(key), Ok(value)) = (HeaderName::try_from(&name), HeaderValue::try_from(value))
            else {
                return Err(Error::new(
                    ErrorKind::Config,
                    format!("the header '{name}' is invalid"),
                ));
            };
            headers.insert(key, value);
        }
        Ok(Self {
            method: Method::POST,
            url: url.clone(),
            headers,
            id: message.id,
            runs_tool: message.method == "tools/call",
            body: Some(message.body.into()),
            deadline: message.deadline,
        })
    }
}
