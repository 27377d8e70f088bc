//! The first messages on one channel, which find out the server's era.

use std::pin::pin;
use std::time::Duration;

use hermes_mcp_transport::protocol::{
    DiscoverResult, InitializeParams, InitializeResult, MODERN, NEWEST_LEGACY, UnsupportedVersion,
    VERSION_HEADER, newest_of, read,
};
use hermes_mcp_transport::rpc::RequestError;
use hermes_mcp_transport::{ErrorKind as WireKind, Outgoing, RpcError};
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::channel::Channel;
use crate::connection::{client_info, exchange, modern_meta, with_modern_headers};
use crate::server_requests::capabilities;
use crate::{Era, ServerInfo, Wire};

/// For the second of two answers, when the first has shown that the server is up.
const SECOND_ANSWER_TIMEOUT: Duration = Duration::from_secs(2);
const NOTIFY_TIMEOUT: Duration = Duration::from_secs(10);

/// What to send first.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Opening {
    /// `server/discover`, and `initialize` if that is refused or stays unanswered for this long.
    Probe(Duration),
    Discover,
    Initialize(&'static str),
}

/// Whether every other way of opening would fail for the same reason.
pub(crate) fn is_final(error: &RequestError) -> bool {
    matches!(error.kind(), Some(WireKind::Config | WireKind::Unreachable | WireKind::Unauthorized))
        || error.status() == Some(429)
}

/// The newest revision of ours that a refusal names.
pub(crate) fn offered_revision(error: &RequestError) -> Option<&'static str> {
    newest_of(&read::<UnsupportedVersion>(&error.rpc()?.data).supported)
}

pub(crate) struct Greeting<'a> {
    pub(crate) channel: &'a Channel,
    /// Declare no sub-capabilities.
    pub(crate) plain: bool,
}

impl Greeting<'_> {
    /// Sets `saw_modern` if the server proves to know the modern era, even if this then fails.
    pub(crate) async fn run(
        &self,
        opening: Opening,
        saw_modern: &mut bool,
    ) -> Result<ServerInfo, RequestError> {
        let Channel { peer, wire, .. } = self.channel;
        let outcome = match opening {
            Opening::Probe(delay) => self.probe(delay, saw_modern).await,
            Opening::Initialize(revision) => self.initialize(revision).await,
            Opening::Discover => match self.discover().await {
                Err(RequestError::Rpc(error))
                    if error.code == RpcError::METHOD_NOT_FOUND && self.plain =>
                {
                    Ok(self.modern(DiscoverResult::default()))
                }
                other => other,
            },
        };
        let info = match outcome {
            Ok(info) => info,
            // A child that has stopped reading is about to exit, and its stderr says why.
            Err(error) if error.needs_new_connection() && *wire == Wire::Stdio => {
                let report = timeout(SECOND_ANSWER_TIMEOUT, peer.closed()).await;
                return Err(report.map_or(error, |report| report.clone().into()));
            }
            Err(error) => return Err(error),
        };
        if info.era == Era::Legacy {
            if *wire != Wire::Stdio {
                peer.set_revision(&info.revision);
            }
            // A server that mishandles this notification may still work; the next request tells.
            let notice = Outgoing::notification("notifications/initialized", &Value::Null);
            let _ = timeout(NOTIFY_TIMEOUT, peer.send(notice)).await;
        }
        Ok(info)
    }

    /// Silence decides nothing. After `delay` the probe is joined by `initialize`: a server that is
    /// only slow to start finds both and answers the probe first, and one that ignores what it does
    /// not know answers the second.
    async fn probe(
        &self,
        delay: Duration,
        saw_modern: &mut bool,
    ) -> Result<ServerInfo, RequestError> {
        let mut discovery = pin!(self.discover());
        match timeout(delay, &mut discovery).await {
            Ok(Ok(info)) => return Ok(info),
            // Firewalls answer 403 to a method that they do not know.
            Ok(Err(error)) if is_final(&error) && error.status() != Some(403) => return Err(error),
            Ok(Err(error)) => {
                let offered = offered_revision(&error).filter(|revision| *revision != MODERN);
                return self.initialize(offered.unwrap_or(NEWEST_LEGACY)).await;
            }
            Err(_) => {}
        }
        let mut handshake = pin!(self.initialize(NEWEST_LEGACY));
        let modern = tokio::select! {
            biased;
            discovered = &mut discovery => match discovered {
                Ok(modern) => modern,
                Err(_) => return handshake.await,
            },
            legacy = &mut handshake => return match legacy {
                Ok(legacy) => Ok(legacy),
                Err(error) => soon(discovery).await.ok_or(error),
            },
        };
        // A server of both eras may have been tied to the old one by the needless handshake.
        *saw_modern = true;
        match timeout(SECOND_ANSWER_TIMEOUT, handshake).await {
            Ok(Ok(legacy)) => Ok(soon(self.discover()).await.unwrap_or(legacy)),
            Ok(Err(error)) if self.channel.peer.is_closed() => Err(error),
            _ => Ok(modern),
        }
    }

    async fn discover(&self) -> Result<ServerInfo, RequestError> {
        let Channel { peer, shared, .. } = self.channel;
        let meta = modern_meta(&shared.server, self.plain);
        let ask = || {
            let message =
                Outgoing::request_with_meta(peer.next_id(), "server/discover", &Value::Null, &meta);
            exchange(peer, with_modern_headers(message, &Value::Null, None))
        };
        let result = match ask().await {
            Err(error) if offered_revision(&error) == Some(MODERN) => ask().await?,
            other => other?,
        };
        let result: DiscoverResult = read(&result.to_value());
        if newest_of(&result.supported_versions) == Some(MODERN) {
            return Ok(self.modern(result));
        }
        let supported = result.supported_versions;
        let message = format!("it offers the protocol versions {supported:?}");
        let data = json!(UnsupportedVersion { supported, requested: None });
        Err(RpcError::new(RpcError::UNSUPPORTED_VERSION, message).with_data(data).into())
    }

    fn modern(&self, result: DiscoverResult) -> ServerInfo {
        ServerInfo {
            era: Era::Modern,
            revision: MODERN.into(),
            wire: self.channel.wire,
            implementation: result.meta.server_info.unwrap_or(result.server_info),
            capabilities: result.capabilities,
            instructions: result.instructions,
        }
    }

    async fn initialize(&self, revision: &'static str) -> Result<ServerInfo, RequestError> {
        let Channel { peer, shared, wire, .. } = self.channel;
        let params = InitializeParams {
            protocol_version: revision.into(),
            capabilities: capabilities(&shared.server, self.plain),
            client_info: client_info(),
        };
        // No version header at first: servers refuse one that they do not know before they
        // negotiate. Those that demand it get it on the retry without sub-capabilities.
        let mut message = Outgoing::request(peer.next_id(), "initialize", &json!(params));
        if self.plain {
            message = message.with_header(VERSION_HEADER, revision);
        }
        let result: InitializeResult = read(&exchange(peer, message).await?.to_value());
        let fits_header =
            |named: &String| named.len() <= 32 && named.bytes().all(|byte| byte.is_ascii_graphic());
        Ok(ServerInfo {
            era: Era::Legacy,
            revision: result
                .protocol_version
                .filter(fits_header)
                .unwrap_or_else(|| revision.into()),
            wire: *wire,
            implementation: result.server_info,
            capabilities: result.capabilities,
            instructions: result.instructions,
        })
    }
}

/// What a server that is known to be up answers, if it does so soon.
async fn soon(
    request: impl Future<Output = Result<ServerInfo, RequestError>>,
) -> Option<ServerInfo> {
    timeout(SECOND_ANSWER_TIMEOUT, request).await.ok()?.ok()
}
