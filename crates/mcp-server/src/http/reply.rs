//! The forms of an HTTP response.

use std::convert::Infallible;
use std::time::Duration;

use bytes::Bytes;
use hermes_mcp_transport::{Outgoing, RpcError, Tracer};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::Frame;
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::{Response, StatusCode};
use serde_json::Value;
use tokio::sync::mpsc;

/// Keeps proxies from closing a quiet stream, and shows when its reader has gone.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

pub(super) type Reply = Response<UnsyncBoxBody<Bytes, Infallible>>;

/// A request that was not acted on.
pub(super) struct Refusal {
    status: StatusCode,
    id: Value,
    error: Box<RpcError>,
}

impl Refusal {
    pub(super) fn new(status: StatusCode, message: &str) -> Self {
        Self {
            status,
            id: Value::Null,
            error: Box::new(RpcError::new(RpcError::INVALID_REQUEST, message)),
        }
    }

    pub(super) fn bad_request(id: &Value, error: RpcError) -> Self {
        Self { status: StatusCode::BAD_REQUEST, id: id.clone(), error: Box::new(error) }
    }

    pub(super) fn into_reply(self, tracer: &Tracer) -> Reply {
        let mut reply = json(self.status, Outgoing::response(&self.id, &Err(*self.error)), tracer);
        let advice = match self.status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
            StatusCode::TOO_MANY_REQUESTS => Some((header::RETRY_AFTER, "1")),
            StatusCode::METHOD_NOT_ALLOWED => Some((header::ALLOW, "POST")),
            _ => None,
        };
        reply
            .headers_mut()
            .extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        reply
    }
}

pub(super) fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

pub(super) fn empty(status: StatusCode) -> Reply {
    let mut reply = Reply::default();
    *reply.status_mut() = status;
    reply
}

pub(super) fn json(status: StatusCode, message: Outgoing, tracer: &Tracer) -> Reply {
    let mut reply = empty(status).map(|_| Full::new(traced(message, tracer).into()).boxed_unsync());
    reply.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    reply
}

/// Streams `first`, and `messages` until their senders are gone. `guard` is dropped with the stream.
pub(super) fn events(
    first: Option<Outgoing>,
    messages: mpsc::Receiver<Outgoing>,
    guard: impl Send + 'static,
    tracer: Tracer,
) -> Reply {
    let frames = futures_util::stream::unfold(
        (first, messages, guard, tracer, Duration::ZERO),
        |(first, mut messages, guard, tracer, limit)| async move {
            let next = async { if first.is_some() { first } else { messages.recv().await } };
            // The first frame goes out at once, so that the client sees the stream open.
            let bytes = match tokio::time::timeout(limit, next).await {
                Ok(message) => {
                    [&b"event: message\ndata: "[..], &traced(message?, &tracer), b"\n\n"].concat()
                }
                Err(_) => b":\n\n".to_vec(),
            };
            Some((Ok(Frame::data(Bytes::from(bytes))), (None, messages, guard, tracer, KEEP_ALIVE)))
        },
    );
    let mut reply = Response::new(StreamBody::new(frames).boxed_unsync());
    for (name, value) in [
        ("content-type", "text/event-stream"),
        ("cache-control", "no-cache"),
        ("x-accel-buffering", "no"),
    ] {
        reply.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    reply
}

fn traced(message: Outgoing, tracer: &Tracer) -> Vec<u8> {
    let bytes = message.into_bytes();
    tracer.sent(&bytes);
    bytes
}
