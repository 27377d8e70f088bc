//! One HTTP request, of either era.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use hermes_mcp_transport::protocol::{Cancelled, LEGACY, SESSION_HEADER, VERSION_HEADER, read};
use hermes_mcp_transport::{Decoder, Incoming, Limits, Message, MirroredHeaders, RpcError, Tracer};
use http_body_util::{BodyExt, Limited};
use hyper::body::{Body, Incoming as RequestBody};
use hyper::header::{HeaderMap, HeaderValue};
use hyper::{Method, StatusCode};
use serde_json::Value;
use tokio::sync::Semaphore;

use super::Access;
use super::connections::{Activity, Busy};
use super::reply::{self, Refusal, Reply, text};
use super::sessions::{Session, Sessions};
use crate::lanes::{Lane, Lanes, Permit};
use crate::line::outbox;
use crate::methods::response;
use crate::request::{self, Request};
use crate::sync::lock;
use crate::{JsonText, Server};

const MAX_BODY: usize = 16 << 20;
/// How many bodies above the small size may be on their way at once.
const MAX_LARGE_BODIES: usize = 256;
const SMALL_BODY: u64 = 64 << 10;
const BODY_TIME: Duration = Duration::from_secs(30);

pub(super) struct Endpoint {
    server: Arc<Server>,
    access: Access,
    sessions: Sessions,
    /// Stands for all modern clients.
    anonymous: Arc<Session>,
    lanes: Lanes,
    large_bodies: Semaphore,
    pub(super) tracer: Tracer,
}

impl Endpoint {
    pub(super) fn new(server: &Server, access: Access) -> Self {
        Self {
            server: Arc::new(server.clone()),
            access,
            sessions: Sessions::default(),
            anonymous: Session::new(server),
            lanes: Lanes::default(),
            large_bodies: Semaphore::new(MAX_LARGE_BODIES),
            tracer: Tracer::new("client", server.redactor.clone()),
        }
    }

    pub(super) async fn close(&self) {
        let sessions = self.sessions.remove_all();
        join_all(sessions.iter().chain([&self.anonymous]).map(|session| session.end(&self.server)))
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
        let session_id = text(&head.headers, SESSION_HEADER);
        match head.method {
            Method::POST => self.post(&head.headers, body, activity).await,
            Method::GET if session_id.is_some() => {
                self.announcements(self.sessions.get(session_id)?, activity)
            }
            Method::DELETE if session_id.is_some() => {
                let (session, server) = (self.sessions.remove(session_id)?, self.server.clone());
                // As a task, so that the clean-up survives a client that does not wait.
                let _ = tokio::spawn(async move { session.end(&server).await }).await;
                Ok(reply::empty(StatusCode::OK))
            }
            _ => Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "messages are sent with POST")),
        }
    }

    fn announcements(&self, session: Arc<Session>, activity: &Activity) -> Result<Reply, Refusal> {
        let permit = self.lanes.enter(Lane::Stream).ok_or_else(too_busy)?;
        let replaced = session.replace_stream();
        let ((outbox, messages), changes) = (outbox(), self.server.announcements());
        *lock(&session.caller.line.standing) = Some(outbox.downgrade());
        tokio::spawn(async move {
            tokio::select! {
                biased;
                () = replaced.cancelled() => {}
                () = outbox.closed() => {}
                () = session.ended.cancelled() => {}
                never = changes.send(&Value::Null, &outbox) => match never {},
            }
        });
        Ok(reply::events(None, messages, (permit, activity.busy()), self.tracer.clone()))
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
        let message = read_message(headers, body, &self.tracer).await?;
        drop(room);
        let session_id = text(headers, SESSION_HEADER);
        let (id, method, params) = match message {
            Message::Request { id, method, params } => (id, method, params),
            Message::Notification { method, params } if session_id.is_some() => {
                let session = self.sessions.get(session_id)?;
                if method == "notifications/cancelled" {
                    session.requests.cancel(&read::<Cancelled>(&params).request_id);
                } else if method == "notifications/roots/list_changed" {
                    self.server.current().tools.host.roots_changed();
                }
                return Ok(reply::empty(StatusCode::ACCEPTED));
            }
            Message::Response { id, outcome } if session_id.is_some() => {
                self.sessions.get(session_id)?.caller.line.take_answer(&id, outcome);
                return Ok(reply::empty(StatusCode::ACCEPTED));
            }
            _ => return Ok(reply::empty(StatusCode::ACCEPTED)),
        };
        let request = Request::new(&method, params);
        let permit = self.lanes.enter(self.server.lane_of(&request)).ok_or_else(too_busy)?;
        let admission = (permit, activity.busy());
        let is_handshake = request.method == request::Method::Initialize;
        let claims_newer =
            text(headers, VERSION_HEADER).is_some_and(|version| !LEGACY.contains(&version));
        if request.is_modern || (claims_newer && !is_handshake) {
            self.check_modern(&method, &request, headers)
                .map_err(|error| Refusal::bad_request(&id, error))?;
            return Ok(self.run(id, request, self.anonymous.clone(), headers, admission).await);
        }
        if !is_handshake {
            return Ok(self
                .run(id, request, self.sessions.get(session_id)?, headers, admission)
                .await);
        }
        let (session_id, session) = self.sessions.open(&self.server)?;
        let mut reply = self.run(id, request, session, headers, admission).await;
        HeaderValue::try_from(session_id)
            .ok()
            .map(|id| reply.headers_mut().insert(SESSION_HEADER, id));
        Ok(reply)
    }

    fn check_modern(
        &self,
        method: &str,
        request: &Request,
        headers: &HeaderMap,
    ) -> Result<(), RpcError> {
        let mismatch = |name: &str| {
            RpcError::new(
                RpcError::HEADER_MISMATCH,
                format!("the header {name} disagrees with the body"),
            )
        };
        if request
            .meta
            .protocol_version
            .as_deref()
            .is_some_and(|version| text(headers, VERSION_HEADER) != Some(version))
        {
            return Err(mismatch(VERSION_HEADER));
        }
        request.check_modern()?;
        let tool = request
            .tool_name()
            .and_then(|name| self.server.current().tools.registry.get(name).ok());
        let mirrors = tool
            .and_then(|tool| MirroredHeaders::of_schema(tool.spec().parameters().as_json()).ok())
            .unwrap_or_default();
        mirrors
            .mismatch(method, &request.params, |name| text(headers, name))
            .map_or(Ok(()), |name| Err(mismatch(&name)))
    }

    async fn run(
        &self,
        id: Value,
        request: Request,
        session: Arc<Session>,
        headers: &HeaderMap,
        (permit, busy): (Permit, Busy),
    ) -> Reply {
        let (is_modern, ticket) = (request.is_modern, session.requests.begin(id.clone()));
        // In the modern era, a client cancels by closing the response.
        let guard = is_modern.then(|| ticket.cancel_on_drop());
        let takes_events =
            text(headers, "accept").is_some_and(|it| it.contains("text/event-stream"));
        let is_stream = match request.method {
            request::Method::Listen => true,
            request::Method::CallTool => takes_events && request.meta.progress_token.is_some(),
            _ => false,
        };
        let ((outbox, mut messages), server) = (outbox(), self.server.clone());
        if !takes_events && !is_stream {
            messages.close();
        }
        // A task of its own, so that a lost connection does not cut a tool off in mid-step.
        let mut answering = tokio::spawn(async move {
            let outcome = server.current().answer(request, &session.caller, &ticket, &outbox).await;
            drop((ticket, permit));
            (outcome, outbox)
        });
        // Any other response becomes a stream only if something must go before the result.
        let first = tokio::select! {
            biased;
            () = std::future::ready(()), if is_stream => None,
            Some(message) = messages.recv() => Some(message),
            answered = &mut answering => {
                let crashed = |_| Err(RpcError::new(RpcError::INTERNAL_ERROR, "the request crashed"));
                let outcome = answered.map_or_else(crashed, |(outcome, _)| outcome);
                return self.plain_reply(&id, outcome, is_modern);
            }
        };
        tokio::spawn(async move {
            if let Ok((outcome, outbox)) = answering.await {
                let _ = outbox.send(response(&id, outcome)).await;
            }
        });
        reply::events(first, messages, (guard, busy), self.tracer.clone())
    }

    fn plain_reply(
        &self,
        id: &Value,
        outcome: Result<JsonText, RpcError>,
        is_modern: bool,
    ) -> Reply {
        let status = match outcome.as_ref().map_err(|error| error.code) {
            Err(RpcError::METHOD_NOT_FOUND) if is_modern => StatusCode::NOT_FOUND,
            Err(RpcError::MISSING_CAPABILITY) => StatusCode::BAD_REQUEST,
            _ => StatusCode::OK,
        };
        reply::json(status, response(id, outcome), &self.tracer)
    }
}

fn too_busy() -> Refusal {
    Refusal::new(StatusCode::TOO_MANY_REQUESTS, "too many requests are in flight")
}

async fn read_message(
    headers: &HeaderMap,
    body: RequestBody,
    tracer: &Tracer,
) -> Result<Message, Refusal> {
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
        .map_err(|_| too_large())?
        .to_bytes();
    tracer.received(&body);
    let (id, message) = match <[Incoming; 1]>::try_from(Decoder::exactly(&body, Limits::default()))
    {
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
