//! Finding a way to connect: which transport, which opening, which capabilities.
//!
//! Each attempt opens a fresh channel and greets the server on it. The plan is a stack that starts
//! with the default attempt, under what worked last time. A failure pushes the attempts that its
//! cause suggests, so those come next. None is made twice, which is what ends the search.

use std::sync::Arc;
use std::time::Duration;

use hermes_mcp_transport::protocol::{MODERN, NEWEST_LEGACY, OLDEST_LEGACY};
use hermes_mcp_transport::rpc::{Peer, RequestError};
use hermes_mcp_transport::{ErrorKind as WireKind, RpcError};

use crate::channel::Channel;
use crate::connection::Connection;
use crate::greeting::{Greeting, Opening, is_final, offered_revision};
use crate::server::{Address, Settings};
use crate::server_requests::capabilities;
use crate::shared::Shared;
use crate::{Era, Protocol, Server, Wire, era_cache};

/// How long `server/discover` goes unanswered before `initialize` joins it.
const STDIO_PROBE_DELAY: Duration = Duration::from_millis(500);
const HTTP_PROBE_DELAY: Duration = Duration::from_secs(3);
const KNOWN_MODERN_PROBE_DELAY: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy, PartialEq)]
struct Attempt {
    wire: Wire,
    opening: Opening,
    /// Declare no sub-capabilities.
    plain: bool,
}

/// Connects. `current` always holds the open peer, so that the caller can close it if this fails or
/// is dropped.
pub(crate) async fn connect(
    shared: &Arc<Shared>,
    current: &mut Option<Arc<Peer>>,
) -> Result<Connection, RequestError> {
    let (server, settings) = (&shared.server, &shared.server.settings);
    let default = Attempt::default_for(settings);
    let recalled = era_cache::recall(settings).filter(|(_, wire)| {
        settings.protocol.is_none()
            && (*wire == default.wire || (*wire == Wire::Sse && default.may_fall_back(settings)))
    });
    let shortcut = recalled.map(|(era, wire)| Attempt::recalled(era, wire));
    let mut plan: Vec<_> = [default].into_iter().chain(shortcut).collect();
    let mut tried = Vec::new();
    let mut failure = RequestError::transport(WireKind::Unreachable, "no way to connect is left");
    let mut fallback_failure = None;
    while let Some(attempt) = plan.pop() {
        if tried.contains(&attempt) {
            continue;
        }
        tried.push(attempt);
        if let Some(previous) = current {
            previous.close().await;
        }
        let opened = Channel::open(shared, attempt.wire).await;
        let (has_opened, mut saw_modern) = (opened.is_ok(), false);
        let error = match opened {
            Err(error) => error.into(),
            Ok(channel) => {
                *current = Some(channel.peer.clone());
                let greeting = Greeting { channel: &channel, plain: attempt.plain };
                match greeting.run(attempt.opening, &mut saw_modern).await {
                    Err(error) => error,
                    Ok(info) => {
                        if settings.protocol.is_none() && recalled != Some((info.era, info.wire)) {
                            let _ = era_cache::remember(settings, info.era, info.wire);
                        }
                        if let Some(audit) = server.audit.as_ref().filter(|_| attempt.plain) {
                            audit.report(format!(
                                "it took only a plainer handshake, after: {failure}"
                            ));
                        }
                        return Ok(Connection::new(channel, info, attempt.plain));
                    }
                }
            }
        };
        if is_final(&error) {
            return Err(error);
        }
        let is_shortcut = Some(attempt) == shortcut;
        plan.extend(attempt.after_rejection(&error, settings));
        plan.extend(attempt.after_exit(&error, server, saw_modern));
        plan.extend(attempt.after_refused_post(&error, settings).filter(|_| !is_shortcut));

        let is_fallback = attempt.wire != default.wire;
        if is_fallback && !has_opened {
            fallback_failure = Some(error);
            continue;
        }
        // Once the old transport's stream has opened, the server is known to speak that.
        if is_fallback && !is_shortcut {
            plan.retain(|next| next.wire != default.wire);
        }
        failure = error;
    }
    Err(match (failure, fallback_failure) {
        (RequestError::Transport(error), Some(fallback)) => {
            error.with_addition(&format!("; as HTTP+SSE, {fallback}")).into()
        }
        (failure, _) => failure,
    })
}

impl Attempt {
    fn default_for(settings: &Settings) -> Self {
        let wire = match settings.address {
            Address::Command(_) => Wire::Stdio,
            Address::Custom(_) => Wire::Custom,
            Address::Remote(_) if settings.wire == Some(Wire::Sse) => Wire::Sse,
            Address::Remote(_) => Wire::Http,
        };
        let opening = match (settings.protocol, wire) {
            (Some(Protocol(MODERN)), _) => Opening::Discover,
            (Some(Protocol(revision)), _) => Opening::Initialize(revision),
            (None, Wire::Sse) => Opening::Initialize(NEWEST_LEGACY),
            (None, Wire::Stdio) => Opening::Probe(STDIO_PROBE_DELAY),
            (None, Wire::Http | Wire::Custom) => Opening::Probe(HTTP_PROBE_DELAY),
        };
        Self { wire, opening, plain: false }
    }

    fn recalled(era: Era, wire: Wire) -> Self {
        let opening = match era {
            Era::Legacy => Opening::Initialize(NEWEST_LEGACY),
            Era::Modern => Opening::Probe(KNOWN_MODERN_PROBE_DELAY),
        };
        Self { wire, opening, plain: false }
    }

    /// Whether HTTP+SSE may be tried in the place of this attempt.
    fn may_fall_back(self, settings: &Settings) -> bool {
        self.wire == Wire::Http && settings.wire.is_none() && self.opening != Opening::Discover
    }

    /// After a server rejected our opening: the same without sub-capabilities, and with a revision
    /// that it names.
    fn after_rejection(self, error: &RequestError, settings: &Settings) -> Option<Self> {
        if self.plain || (error.rpc().is_none() && !matches!(error.status(), Some(400 | 422 | 500)))
        {
            return None;
        }
        // Old servers have no code for this, so only their own words tell.
        let words =
            error.rpc().map(|rpc| &*rpc.message).or_else(|| error.as_transport()?.server_text());
        let blames_version = error.code() == Some(RpcError::UNSUPPORTED_VERSION)
            || words.is_some_and(|words| words.to_ascii_lowercase().contains("version"));
        let opening = match offered_revision(error) {
            _ if settings.protocol.is_some() => self.opening,
            Some(MODERN) => Opening::Discover,
            Some(revision) => Opening::Initialize(revision),
            None if blames_version => Opening::Initialize(OLDEST_LEGACY),
            None => Opening::Initialize(NEWEST_LEGACY),
        };
        Some(Self { opening, plain: true, ..self })
    }

    /// After a server hung up on our opening.
    fn after_exit(self, error: &RequestError, server: &Server, saw_modern: bool) -> Option<Self> {
        if error.kind() != Some(WireKind::Lost) {
            return None;
        }
        // Servers built on rmcp before 3.0 exit on an unknown first request.
        if let Opening::Probe(_) = self.opening {
            let opening =
                if saw_modern { Opening::Discover } else { Opening::Initialize(NEWEST_LEGACY) };
            return Some(Self { opening, ..self });
        }
        // Servers with strict parsers die on a capability that they do not know.
        let has_details = capabilities(server, self.plain) != capabilities(server, true);
        (!self.wire.has_headers() && has_details).then_some(Self { plain: true, ..self })
    }

    /// After an answer such as a server of HTTP+SSE gives to a POST.
    fn after_refused_post(self, error: &RequestError, settings: &Settings) -> Option<Self> {
        let revision = settings.protocol.map_or(NEWEST_LEGACY, |protocol| protocol.0);
        let attempt =
            Self { wire: Wire::Sse, opening: Opening::Initialize(revision), plain: false };
        let is_refused = matches!(error.status(), Some(400 | 404..=406 | 415));
        (is_refused && self.may_fall_back(settings)).then_some(attempt)
    }
}
