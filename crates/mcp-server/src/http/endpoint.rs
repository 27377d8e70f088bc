//! One HTTP request, of either era.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use hermes_mcp_transport::{Decoder, Incoming, Limits, Message, MirroredHeaders, RpcError};
use http_body_util::{BodyExt, Limited};
use hyper::body::{Body, Incoming as RequestBody};
use hyper::header::{HeaderMap, HeaderValue};
use hyper::{Method, StatusCode};
use serde_json::Value;
use tokio::sync::{Semaphore, mpsc};

use super::Access;
use super::connections::{Activity, Busy};
use super::reply::{self, Refusal, Reply, text};
use super::sessions::Sessions;
use crate::client::Client;
use crate::lanes::{Lane, Lanes, Permit};
use crate::methods::{LEGACY, Request, VERSION_KEY, announce, response};
use crate::{Cancellation, Server};

const SESSION: &str = "mcp-session-id";
const VERSION: &str = "mcp-protocol-version";
const MAX_BODY: usize = 16 << 20;
/// How many bodies above the small size may be on their way at once.
const MAX_LARGE_BODIES: usize = 256;
const SMALL_BODY: u64 = 64 << 10;
const BODY_TIME: Duration = Duration::from_secs(30);
const QUEUE_LENGTH: usize = 64;

pub(super) struct Endpoint {
    server: Arc<Server>,
    access: Access,
    sessions: Sessions,
    /// Stands for all modern clients.
    anonymous: Arc<Client>,
    lanes: Lanes,
    large_bodies: Semaphore,
}

/// In the modern era, a client cancels by closing the response.
struct CancelOnDrop(Cancellation);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Endpoint {
    pub(super) fn new(server: &Server, access: Access) -> Self {
        Self {
            server: Arc::new(server.clone()),
            access,
            sessions: Sessions::default(),
            anonymous: Client::new(server),
            lanes: Lanes::default(),
            large_bodies: Semaphore::new(MAX_LARGE_BODIES),
        }
    }

    pub(super) async fn close(&self) {
        let clients = self.sessions.remove_all();
        join_all(clients.iter().chain([&self.anonymous]).map(|client| client.leave(&self.server)))
            .await;
    }

    pub(super) async fn handle(
        &self,
        request: hyper::Request<RequestBody>,
        activity: &Activity,
    ) -> Result<Reply, Refusal> {
        let (head, body) = request.into_parts();
        self.access.check(&head.headers)?;
        if !matches!(head.uri.path(), "/" | "/mcp" | "/mcp/") {
            return Err(Refusal::new(StatusCode::NOT_FOUND, "the endpoint is /mcp"));
        }
        let session = text(&head.headers, SESSION);
        match head.method {
            Method::POST => self.post(&head.headers, body, activity).await,
            Method::GET if session.is_some() => {
                self.announcements(self.sessions.get(session)?, activity)
            }
            Method::DELETE if session.is_some() => {
                let (client, server) = (self.sessions.remove(session)?, self.server.clone());
                // As a task, so that the clean-up survives a client that does not wait.
                let _ = tokio::spawn(async move { client.leave(&server).await }).await;
                Ok(reply::empty(StatusCode::OK))
            }
            _ => Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "messages are sent with POST")),
        }
    }

    fn announcements(&self, client: Arc<Client>, activity: &Activity) -> Result<Reply, Refusal> {
        let permit = self.lanes.enter(Lane::Stream).ok_or_else(too_busy)?;
        let replaced = client.replace_stream();
        let ((outbox, messages), changes) = (mpsc::channel(QUEUE_LENGTH), self.server.changes());
        tokio::spawn(async move {
            tokio::select! {
                biased;
                () = replaced.cancelled() => {}
                () = outbox.closed() => {}
                () = client.left.cancelled() => {}
                never = announce(changes, &Value::Null, &outbox) => match never {},
            }
        });
        Ok(reply::events(messages, (permit, activity.busy())))
    }

    async fn post(
        &self,
        headers: &HeaderMap,
        body: RequestBody,
        activity: &Activity,
    ) -> Result<Reply, Refusal> {
        let is_large = body.size_hint().upper().is_none_or(|length| length > SMALL_BODY);
        let room = is_large
            .then(|| self.large_bodies.try_acquire().map_err(|_| too_busy()))
            .transpose()?;
        let message = read_message(headers, body).await?;
        drop(room);
        let session = text(headers, SESSION);
        let request = match message {
            Message::Request { id, method, params } => Request { id, method, params },
            Message::Notification { method, params } if session.is_some() => {
                let client = self.sessions.get(session)?;
                if method == "notifications/cancelled" {
                    client.cancel(&params["requestId"]);
                }
                return Ok(reply::empty(StatusCode::ACCEPTED));
            }
            _ => return Ok(reply::empty(StatusCode::ACCEPTED)),
        };
        let permit = self.lanes.enter(self.server.lane_of(&request)).ok_or_else(too_busy)?;
        let slot = (permit, activity.busy());
        let claims_newer = text(headers, VERSION).is_some_and(|version| !LEGACY.contains(&version));
        if request.is_modern() || (claims_newer && request.method != "initialize") {
            self.check_modern(&request, headers)
                .map_err(|error| Refusal::bad_request(&request.id, error))?;
            return Ok(self.run(request, &self.anonymous, headers, slot).await);
        }
        if request.method != "initialize" {
            return Ok(self.run(request, &self.sessions.get(session)?, headers, slot).await);
        }
        let (id, client) = self.sessions.open(&self.server)?;
        let mut reply = self.run(request, &client, headers, slot).await;
        HeaderValue::try_from(id).ok().map(|id| reply.headers_mut().insert(SESSION, id));
        Ok(reply)
    }

    fn check_modern(&self, request: &Request, headers: &HeaderMap) -> Result<(), RpcError> {
        let mismatch = |name: &str| {
            RpcError::new(
                RpcError::HEADER_MISMATCH,
                format!("the header {name} disagrees with the body"),
            )
        };
        if request.params["_meta"][VERSION_KEY]
            .as_str()
            .is_some_and(|version| text(headers, VERSION) != Some(version))
        {
            return Err(mismatch(VERSION));
        }
        request.check_modern()?;
        let tool = request.params["name"]
            .as_str()
            .and_then(|name| self.server.offer.registry.get(name).ok());
        let mirrors = tool
            .and_then(|tool| MirroredHeaders::of_schema(tool.spec().parameters().as_json()).ok())
            .unwrap_or_default();
        mirrors
            .mismatch(&request.method, &request.params, |name| text(headers, name))
            .map_or(Ok(()), |name| Err(mismatch(&name)))
    }

    async fn run(
        &self,
        request: Request,
        client: &Arc<Client>,
        headers: &HeaderMap,
        (permit, busy): (Permit, Busy),
    ) -> Reply {
        let (id, is_modern, running) =
            (request.id.clone(), request.is_modern(), client.begin(&request.id));
        let guard = is_modern.then(|| CancelOnDrop(running.cancellation.clone()));
        let has_news =
            request.method == "tools/call" && !request.params["_meta"]["progressToken"].is_null();
        let is_stream = (is_modern && request.method == "subscriptions/listen")
            || (has_news
                && text(headers, "accept")
                    .is_some_and(|types| types.contains("text/event-stream")));
        let ((outbox, messages), server) = (mpsc::channel(QUEUE_LENGTH), self.server.clone());
        // A task of its own, so that a lost connection does not cut a tool off in mid-step.
        let answering = tokio::spawn(async move {
            let outcome = server.answer(request, &running, &outbox).await;
            drop((running, permit));
            (outcome, outbox)
        });
        if is_stream {
            tokio::spawn(async move {
                if let Ok((outcome, outbox)) = answering.await {
                    let _ = outbox.send(response(&id, outcome)).await;
                }
            });
            return reply::events(messages, (guard, busy));
        }
        let outcome = answering.await.map_or_else(
            |_| Err(RpcError::new(RpcError::INTERNAL_ERROR, "the request crashed")),
            |(outcome, _)| outcome,
        );
        let status = match outcome.as_ref().map_err(|error| error.code) {
            Err(RpcError::METHOD_NOT_FOUND) if is_modern => StatusCode::NOT_FOUND,
            Err(RpcError::MISSING_CAPABILITY) => StatusCode::BAD_REQUEST,
            _ => StatusCode::OK,
        };
        reply::json(status, response(&id, outcome))
    }
}

fn too_busy() -> Refusal {
    Refusal::new(StatusCode::TOO_MANY_REQUESTS, "too many requests are in flight")
}

async fn read_message(headers: &HeaderMap, body: RequestBody) -> Result<Message, Refusal> {
    let too_large =
        || Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "the body is larger than 16 MiB");
    if !text(headers, "content-type")
        .is_some_and(|kind| kind.to_ascii_lowercase().starts_with("application/json"))
    {
        return Err(Refusal::new(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "the body must be application/json",
        ));
    }
    if body.size_hint().lower() > MAX_BODY as u64 {
        return Err(too_large());
    }
    let body = tokio::time::timeout(BODY_TIME, Limited::new(body, MAX_BODY).collect()).await;
    let body = body
        .map_err(|_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time"))?
        .map_err(|_| too_large())?;
    let (id, message) =
        match <[Incoming; 1]>::try_from(Decoder::exactly(&body.to_bytes(), Limits::default())) {
            Ok([Incoming::Message(message)]) => return Ok(message),
            Ok([Incoming::Unreadable { id, reason }]) => {
                (id, format!("the body cannot be read: {reason}"))
            }
            _ => (None, "the body must be one JSON-RPC message".into()),
        };
    Err(Refusal::bad_request(
        &id.unwrap_or_default(),
        RpcError::new(RpcError::PARSE_ERROR, message),
    ))
}
