//! Streamable HTTP: one POST a message, with the session and the GET stream of the older revisions.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::FutureExt;
use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Method, Response, StatusCode};
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use super::body::{Body, is_event_stream};
use super::endpoint::Endpoint;
use super::exchange::Exchange;
use crate::message::request_number;
use crate::protocol::{SESSION_HEADER, VERSION_HEADER};
use crate::{Error, ErrorKind, Incoming, Message, Outgoing, Transport};

/// How long a call waits for the GET stream, on which the server may have a question about it.
const WAIT_FOR_STREAM: Duration = Duration::from_millis(250);
const DEFAULT_RETRY: Duration = Duration::from_millis(500);
const MIN_RETRY: Duration = Duration::from_millis(50);
const MAX_RETRY: Duration = Duration::from_secs(60);
const MAX_IDLE_RESUMES: u32 = 3;
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
enum StreamState {
    Absent,
    Opening { wait_until: Instant },
    Open,
}

struct Shared {
    endpoint: Endpoint,
    session: OnceLock<HeaderValue>,
    /// Set when a handshake has finished, which the stateless revisions do not have.
    version: OnceLock<Option<HeaderValue>>,
    stream: watch::Sender<StreamState>,
}

struct Streamable {
    shared: Arc<Shared>,
    listener: OnceLock<AbortOnDropHandle<()>>,
}

pub(super) fn open(endpoint: Endpoint) -> Box<dyn Transport> {
    let shared = Shared {
        endpoint,
        session: OnceLock::new(),
        version: OnceLock::new(),
        stream: watch::Sender::new(StreamState::Absent),
    };
    Box::new(Streamable { shared: Arc::new(shared), listener: OnceLock::new() })
}

#[async_trait]
impl Transport for Streamable {
    async fn send(&self, message: Outgoing) -> Result<(), Error> {
        self.post(message)
            .await
            .map_err(|error| error.redacted(&self.shared.endpoint.inbox.redactor))
    }

    async fn close(&self) {
        self.listener.get().map(AbortOnDropHandle::abort);
        if self.shared.session.get().is_some() {
            let _ = timeout(
                CLOSE_TIMEOUT,
                self.shared.endpoint.exchange(self.shared.bare(Method::DELETE, None)),
            )
            .await;
        }
    }

    fn pairs_replies(&self) -> bool {
        true
    }
}

impl Streamable {
    async fn post(&self, message: Outgoing) -> Result<(), Error> {
        let shared = &self.shared;
        let (id, method) = (message.id, message.method);
        if method == "tools/call" {
            shared.stream_settled().await;
        }
        let mut exchange = Exchange::post(&shared.endpoint.url, message)?;
        exchange.headers.extend(shared.session.get().map(|session| {
            (reqwest::header::HeaderName::from_static(SESSION_HEADER), session.clone())
        }));
        let ends_handshake = method == "notifications/initialized";
        if ends_handshake {
            shared.version.get_or_init(|| exchange.headers.get(VERSION_HEADER).cloned());
        }
        let response = shared.endpoint.exchange(exchange).await;
        if ends_handshake {
            shared.stream.send_replace(StreamState::Opening {
                wait_until: Instant::now() + WAIT_FOR_STREAM,
            });
            self.listener
                .get_or_init(|| AbortOnDropHandle::new(tokio::spawn(shared.clone().listen())));
        }
        let response = response?;
        if let (Some(session), "initialize") = (response.headers().get(SESSION_HEADER), method) {
            shared.session.get_or_init(|| session.clone());
        }
        match id {
            Some(id) => shared.read_reply(response, id).await,
            None => {
                release(response);
                Ok(())
            }
        }
    }
}

impl Shared {
    fn bare(&self, method: Method, last_event: Option<&str>) -> Exchange {
        let mut headers = HeaderMap::new();
        let last_event = last_event.and_then(|id| HeaderValue::try_from(id).ok());
        let values = [
            (SESSION_HEADER, self.session.get().cloned()),
            (VERSION_HEADER, self.version.get().cloned().flatten()),
            ("last-event-id", last_event),
        ];
        for (name, value) in values {
            value.map(|value| headers.insert(name, value));
        }
        Exchange::new(method, &self.endpoint.url, headers)
    }

    async fn stream_settled(&self) {
        let state = *self.stream.borrow();
        if let StreamState::Opening { wait_until } = state {
            let _ =
                timeout_at(wait_until, self.stream.subscribe().wait_for(|now| *now != state)).await;
        }
    }

    async fn read_reply(&self, mut response: Response, id: u64) -> Result<(), Error> {
        let lost = |message: &str| Error::new(ErrorKind::Lost, message);
        let is_accepted = response.status() == StatusCode::ACCEPTED;
        let mut body = Body::new(&self.endpoint.inbox);
        let (mut found, mut idle_resumes, mut resumed_at) = (Vec::new(), 0, None);
        loop {
            let more = body.read(&mut response, &mut found).await;
            let mut answered = false;
            for mut incoming in found.drain(..) {
                answered |= attribute(&mut incoming, id, body.is_json());
                self.endpoint.inbox.deliver(incoming);
            }
            if answered {
                release(response);
                return Ok(());
            }
            if more == Ok(true) {
                continue;
            }
            // Resuming asks for the rest of the answer; it does not run the request again.
            let last_event =
                body.events.last_id().filter(|_| self.version.get().is_some()).map(str::to_owned);
            idle_resumes = if last_event == resumed_at { idle_resumes + 1 } else { 0 };
            if last_event.is_none() || idle_resumes >= MAX_IDLE_RESUMES {
                more?;
                self.stream_settled().await;
                // Some servers accept a request and answer it on the GET stream.
                let may_follow = is_accepted && *self.stream.borrow() != StreamState::Absent;
                return if may_follow {
                    Ok(())
                } else {
                    Err(lost(&body.why_unanswered(&response)))
                };
            }
            sleep(body.events.retry().unwrap_or(DEFAULT_RETRY).clamp(MIN_RETRY, MAX_RETRY)).await;
            let resumption = self.bare(Method::GET, last_event.as_deref());
            let resumed = Box::pin(self.endpoint.exchange(resumption)).await;
            response = resumed.map_err(|error| {
                lost(&format!("its response was cut off and cannot be resumed: {error}"))
            })?;
            resumed_at = last_event;
        }
    }

    /// Keeps the GET stream open. If the server once offered it and is now gone, so is the session.
    async fn listen(self: Arc<Self>) {
        let mut body = Body::new(&self.endpoint.inbox);
        let (mut found, mut was_open, mut quick_ends) = (Vec::new(), false, 0);
        loop {
            match self.endpoint.exchange(self.bare(Method::GET, body.events.last_id())).await {
                Ok(mut response) if is_event_stream(&response) => {
                    self.stream.send_replace(StreamState::Open);
                    was_open = true;
                    let opened = Instant::now();
                    let mut more = true;
                    while more {
                        more = body.read(&mut response, &mut found).await == Ok(true);
                        found.drain(..).for_each(|incoming| self.endpoint.inbox.deliver(incoming));
                    }
                    quick_ends = if opened.elapsed() < MAX_RETRY { quick_ends + 1 } else { 1 };
                }
                Err(error)
                    if was_open
                        && matches!(
                            error.kind(),
                            ErrorKind::Unreachable | ErrorKind::SessionExpired
                        ) =>
                {
                    self.endpoint.inbox.deliver(Incoming::Closed(error));
                    break;
                }
                Err(_) if was_open => quick_ends += 1,
                _ => break,
            }
            let backoff = DEFAULT_RETRY * (1 << (quick_ends - 1).min(7));
            sleep(body.events.retry().unwrap_or(backoff).clamp(MIN_RETRY, MAX_RETRY)).await;
        }
        self.stream.send_replace(StreamState::Absent);
    }
}

/// Says whether `incoming` answers request `id`. A reply in that request's own response needs no id.
fn attribute(incoming: &mut Incoming, id: u64, is_alone: bool) -> bool {
    match incoming {
        Incoming::Message(Message::Response { id: given, .. })
        | Incoming::Result { id: given, .. } => {
            let is_ours = is_alone || given.is_null() || request_number(given) == Some(id);
            if is_ours {
                *given = id.into();
            }
            is_ours
        }
        Incoming::Unreadable { id: given, .. } => {
            *given = Some(Value::from(id));
            true
        }
        _ => false,
    }
}

/// Reads a response to its end in the background, so that its connection returns to the pool.
fn release(mut response: Response) {
    if !matches!(response.chunk().now_or_never(), Some(Ok(None) | Err(_))) {
        tokio::spawn(timeout(CLOSE_TIMEOUT, async move {
            while let Ok(Some(_)) = response.chunk().await {}
        }));
    }
}
