//! Finding out which era and transport a server speaks.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hermes_mcp_transport::{ErrorKind as WireKind, Outgoing, RpcError};
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::connection::{Connection, client_info, modern_meta, with_modern_headers};
use crate::fault::Fault;
use crate::peer::Peer;
use crate::protocol::{LEGACY, MODERN, best_of};
use crate::server::Address;
use crate::shared::Shared;
use crate::{Era, Protocol, ServerInfo, Wire, input, memory};

/// How long `server/discover` goes unanswered before `initialize` joins it. Silence decides
/// nothing: a server that is only slow to start finds both, and answers the probe first.
const STDIO_PATIENCE: Duration = Duration::from_millis(500);
const HTTP_PATIENCE: Duration = Duration::from_secs(3);
const PATIENCE_WITH_KNOWN_MODERN: Duration = Duration::from_secs(10);
/// For the second of two answers, when the first has shown that the server is up.
const SECOND_ANSWER_TIME: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Opening {
    /// Try the modern era, and fall back on the same connection.
    Probe(Duration),
    Discover,
    Initialize(&'static str),
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Attempt {
    wire: Wire,
    opening: Opening,
    /// Declare no sub-capabilities.
    plain: bool,
}

/// Connects, on as many fresh peers as it takes. `current` always holds the open one, so that the
/// caller can close it if this fails or is dropped.
pub(crate) async fn connect(
    shared: &Arc<Shared>,
    current: &mut Option<Arc<Peer>>,
) -> Result<Connection, Fault> {
    let settings = shared.settings();
    let (wire, patience) = match settings.address {
        Address::Command(_) => (Wire::Stdio, STDIO_PATIENCE),
        Address::Remote(_) => {
            (settings.wire.filter(|wire| *wire == Wire::Sse).unwrap_or(Wire::Http), HTTP_PATIENCE)
        }
    };
    let opening = match settings.protocol {
        Some(Protocol(MODERN)) => Opening::Discover,
        Some(Protocol(revision)) => Opening::Initialize(revision),
        None if wire == Wire::Sse => Opening::Initialize(LEGACY[0]),
        None => Opening::Probe(patience),
    };
    let usual = Attempt { wire, opening, plain: false };
    let recalled = memory::recall(settings).filter(|(_, known)| {
        settings.protocol.is_none()
            && (*known == wire
                || (*known == Wire::Sse && wire == Wire::Http && settings.wire.is_none()))
    });
    let shortcut = recalled.map(|(era, wire)| match era {
        Era::Legacy => Attempt { wire, opening: Opening::Initialize(LEGACY[0]), plain: false },
        Era::Modern => {
            Attempt { wire, opening: Opening::Probe(PATIENCE_WITH_KNOWN_MODERN), plain: false }
        }
    });

    // A stack: what a failure suggests is tried before what was planned.
    let mut planned: Vec<_> = [usual].into_iter().chain(shortcut).collect();
    let mut tried = Vec::new();
    let mut verdict = Fault::wire(WireKind::Unreachable, "no way to connect is left");
    let mut fallback = None;
    while let Some(attempt) = planned.pop() {
        if tried.contains(&attempt) {
            continue;
        }
        tried.push(attempt);
        if let Some(previous) = current {
            previous.close().await;
        }
        let (mut saw_modern, mut has_opened) = (false, false);
        let outcome = match Peer::open(shared, attempt.wire).await {
            Ok(peer) => {
                has_opened = true;
                run(current.insert(peer), attempt, &mut saw_modern).await
            }
            Err(fault) => Err(fault),
        };
        let fault = match outcome {
            Ok(connection) => {
                let found = (connection.info.era, attempt.wire);
                if settings.protocol.is_none() && recalled != Some(found) {
                    let _ = memory::remember(settings, found.0, found.1);
                }
                return Ok(connection);
            }
            Err(fault) if is_final(&fault) => return Err(fault),
            Err(fault) => fault,
        };
        let refused_plain_post = matches!(fault.status(), Some(400 | 404..=406 | 415));
        let may_be_sse = attempt.wire == Wire::Http
            && settings.wire.is_none()
            && attempt.opening != Opening::Discover;
        planned.extend(concession(attempt, &fault, settings.protocol.is_some()));
        if refused_plain_post && may_be_sse && Some(attempt) != shortcut {
            let revision = settings.protocol.map_or(LEGACY[0], |protocol| protocol.0);
            planned.push(Attempt {
                wire: Wire::Sse,
                opening: Opening::Initialize(revision),
                plain: false,
            });
        } else if matches!(attempt.opening, Opening::Probe(_))
            && fault.kind() == Some(WireKind::Lost)
        {
            // Servers built on rmcp before 3.0 exit on an unknown first request.
            let opening =
                if saw_modern { Opening::Discover } else { Opening::Initialize(LEGACY[0]) };
            planned.push(Attempt { opening, ..attempt });
        } else if attempt.wire == Wire::Stdio
            && fault.kind() == Some(WireKind::Lost)
            && input::capabilities(shared, attempt.plain) != input::capabilities(shared, true)
        {
            // Servers with strict parsers die on a capability that they do not know.
            planned.push(Attempt { plain: true, ..attempt });
        }
        // Once the old transport's stream has opened, the server is known to speak that.
        match attempt.wire == wire || has_opened {
            true => verdict = fault,
            false => fallback = Some(fault),
        }
        if attempt.wire != wire && has_opened && Some(attempt) != shortcut {
            planned.retain(|next| next.wire != wire);
        }
    }
    Err(match (verdict, fallback) {
        (Fault::Wire(error), Some(fallback)) => {
            Fault::Wire(error.with_addition(&format!("; as HTTP+SSE, {}", fallback.cause())))
        }
        (verdict, _) => verdict,
    })
}

/// Whether every other way of opening would fail for the same reason.
fn is_final(fault: &Fault) -> bool {
    matches!(fault.kind(), Some(WireKind::Config | WireKind::Unreachable | WireKind::Unauthorized))
        || fault.status() == Some(429)
}

/// What to try after a server rejected our opening: no sub-capabilities, and a revision that it names.
fn concession(attempt: Attempt, fault: &Fault, is_pinned: bool) -> Option<Attempt> {
    if attempt.plain || (fault.rpc().is_none() && !matches!(fault.status(), Some(400 | 422 | 500)))
    {
        return None;
    }
    let offered = fault.rpc().and_then(|error| best_of(&error.data["supported"]));
    let opening = match offered {
        _ if is_pinned => attempt.opening,
        Some(MODERN) => Opening::Discover,
        Some(revision) => Opening::Initialize(revision),
        None if fault.cause().to_ascii_lowercase().contains("version") => {
            Opening::Initialize(LEGACY[3])
        }
        None => Opening::Initialize(LEGACY[0]),
    };
    Some(Attempt { opening, plain: true, ..attempt })
}

async fn run(
    peer: &Arc<Peer>,
    attempt: Attempt,
    saw_modern: &mut bool,
) -> Result<Connection, Fault> {
    let greeter = Greeter { peer, plain: attempt.plain };
    let outcome = match attempt.opening {
        Opening::Probe(patience) => greeter.probe(patience, saw_modern).await,
        Opening::Initialize(revision) => greeter.initialize(revision).await,
        Opening::Discover => match greeter.discover().await {
            Err(Fault::Rpc(error)) if error.code == RpcError::METHOD_NOT_FOUND && attempt.plain => {
                Ok(greeter.modern(&Value::Null))
            }
            other => other,
        },
    };
    let info = match outcome {
        Ok(info) => info,
        // A child that has stopped reading is about to exit, and its last words say why.
        Err(fault) if fault.needs_new_connection() && peer.wire == Wire::Stdio => {
            return Err(timeout(SECOND_ANSWER_TIME, peer.closed())
                .await
                .map_or(fault, Fault::Wire));
        }
        Err(fault) => return Err(fault),
    };
    if info.era == Era::Legacy {
        let _ = peer.session_revision.set(info.revision.clone());
        // A server that mishandles this notification may still work; the next request tells.
        let _ = timeout(
            PATIENCE_WITH_KNOWN_MODERN,
            peer.notify("notifications/initialized", &Value::Null),
        )
        .await;
    }
    Ok(Connection::new(peer.clone(), info, attempt.plain))
}

struct Greeter<'a> {
    peer: &'a Arc<Peer>,
    plain: bool,
}

impl Greeter<'_> {
    async fn probe(&self, patience: Duration, saw_modern: &mut bool) -> Result<ServerInfo, Fault> {
        let mut discovery = pin!(self.discover());
        match timeout(patience, &mut discovery).await {
            Ok(Ok(info)) => return Ok(info),
            // Firewalls answer 403 to a method that they do not know.
            Ok(Err(fault)) if is_final(&fault) && fault.status() != Some(403) => return Err(fault),
            Ok(Err(fault)) => {
                let offered = fault.rpc().and_then(|error| best_of(&error.data["supported"]));
                return self
                    .initialize(offered.filter(|revision| *revision != MODERN).unwrap_or(LEGACY[0]))
                    .await;
            }
            Err(_) => {}
        }
        let mut handshake = pin!(self.initialize(LEGACY[0]));
        let modern = tokio::select! {
            biased;
            discovered = &mut discovery => match discovered {
                Ok(modern) => modern,
                Err(_) => return handshake.await,
            },
            legacy = &mut handshake => return match legacy {
                Ok(legacy) => Ok(legacy),
                Err(fault) => timeout(SECOND_ANSWER_TIME, discovery).await.ok().and_then(Result::ok).ok_or(fault),
            },
        };
        // A server of both eras may have been tied to the old one by the needless handshake.
        *saw_modern = true;
        match timeout(SECOND_ANSWER_TIME, handshake).await {
            Ok(Ok(legacy)) => Ok(timeout(SECOND_ANSWER_TIME, self.discover())
                .await
                .ok()
                .and_then(Result::ok)
                .unwrap_or(legacy)),
            Ok(Err(fault)) if self.peer.is_closed() => Err(fault),
            _ => Ok(modern),
        }
    }

    async fn discover(&self) -> Result<ServerInfo, Fault> {
        let params = json!({"_meta": modern_meta(self.peer, self.plain)});
        let ask = || {
            let id = self.peer.next_id();
            let message = with_modern_headers(
                Outgoing::request(id, "server/discover", &params),
                &params,
                None,
            );
            self.peer.request(id, "server/discover", message, None)
        };
        let result = match ask().await {
            Err(fault)
                if fault
                    .rpc()
                    .is_some_and(|error| best_of(&error.data["supported"]) == Some(MODERN)) =>
            {
                ask().await?
            }
            other => other?,
        };
        let result = result.to_value();
        let offered = &result["supportedVersions"];
        if best_of(offered) == Some(MODERN) {
            return Ok(self.modern(&result));
        }
        let error = RpcError::new(
            RpcError::UNSUPPORTED_VERSION,
            format!("it offers the protocol versions {offered}"),
        );
        Err(Fault::Rpc(error.with_data(json!({"supported": offered}))))
    }

    fn modern(&self, result: &Value) -> ServerInfo {
        let implementation = result["_meta"]
            .get("io.modelcontextprotocol/serverInfo")
            .unwrap_or(&result["serverInfo"]);
        self.info(Era::Modern, MODERN, implementation, result)
    }

    async fn initialize(&self, revision: &'static str) -> Result<ServerInfo, Fault> {
        let capabilities = input::capabilities(&self.peer.shared, self.plain);
        let params = json!({"protocolVersion": revision, "capabilities": capabilities, "clientInfo": client_info()});
        let id = self.peer.next_id();
        // No version header: servers refuse one that they do not know before they negotiate.
        // Others demand it, and get it on the humbler attempt.
        let mut message = Outgoing::request(id, "initialize", &params);
        if self.plain {
            message = message.with_header("mcp-protocol-version", revision);
        }
        let result = self.peer.request(id, "initialize", message, None).await?.to_value();
        let is_printable =
            |named: &&str| named.len() <= 32 && named.bytes().all(|byte| byte.is_ascii_graphic());
        let revision = result["protocolVersion"].as_str().filter(is_printable).unwrap_or(revision);
        Ok(self.info(Era::Legacy, revision, &result["serverInfo"], &result))
    }

    fn info(&self, era: Era, revision: &str, implementation: &Value, result: &Value) -> ServerInfo {
        let (implementation, capabilities) =
            (implementation.clone(), result["capabilities"].clone());
        ServerInfo {
            era,
            revision: revision.to_owned(),
            wire: self.peer.wire,
            implementation,
            capabilities,
        }
    }
}
