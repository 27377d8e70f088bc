//! Serving one client on a transport of its own, such as stdio.

use std::sync::{Arc, Once};
use std::time::Duration;

use hermes_mcp_transport::rpc::{Handler, Options, Peer, Responder};
use hermes_mcp_transport::{Connector, Error, ErrorKind, Limits, Pipe, RpcError};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::timeout;

use crate::caller::Caller;
use crate::lanes::Lanes;
use crate::line::outbox;
use crate::methods::response;
use crate::request::{Method, Request};
use crate::roots::Roots;
use crate::sync::lock;
use crate::{Cancellation, Server};

/// A script may close our input and then wait for its answers.
const TIME_TO_FINISH: Duration = Duration::from_secs(10);

impl Server {
    /// Serves one client until `input` ends, `output` breaks, or `stop` is set. When `input` ends,
    /// calls in flight get ten seconds to finish.
    pub async fn serve_stdio(
        &self,
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
        stop: &Cancellation,
    ) {
        // A new pipe always opens.
        let _ = self.serve(Pipe::new(input, output), stop).await;
    }

    /// Like [`serve_stdio`](Self::serve_stdio), on any transport. Fails if that cannot be opened.
    pub async fn serve(&self, connector: impl Connector, stop: &Cancellation) -> Result<(), Error> {
        let connection = Arc::new(Connection {
            server: Arc::new(self.clone()),
            caller: Arc::new(Caller::new(self)),
            lanes: Lanes::default(),
            announcing: Once::new(),
            roots: Arc::default(),
        });
        let limits = Limits::default().without_repairs();
        let options = Options { name: "client", limits, redactor: self.redactor.clone() };
        let peer = Peer::open(&connector, options, connection.clone()).await?;
        let served = async {
            let can_answer = peer.closed().await.kind() != ErrorKind::Unreachable;
            if can_answer {
                let _ = timeout(TIME_TO_FINISH, peer.in_flight().emptied()).await;
            }
        };
        tokio::select! {
            () = served => {}
            () = stop.cancelled() => {}
        }
        tokio::join!(peer.close(), connection.caller.leave(peer.in_flight(), self));
        Ok(())
    }
}

/// The server's side of the JSON-RPC loop, for one connection.
struct Connection {
    server: Arc<Server>,
    caller: Arc<Caller>,
    lanes: Lanes,
    announcing: Once,
    roots: Arc<Roots>,
}

impl Handler for Connection {
    fn request(&self, method: String, params: Value, responder: Responder) {
        self.caller.line.peer.get_or_init(|| Arc::downgrade(responder.peer()));
        let request = Request::new(&method, params);
        let Some(permit) = self.lanes.enter(self.server.lane_of(&request)) else {
            let message = "too many requests are in flight; this one did not run";
            return responder.refuse(RpcError::new(RpcError::INTERNAL_ERROR, message));
        };
        let (server, caller, roots) =
            (self.server.clone(), self.caller.clone(), self.roots.clone());
        // Boxed, or the runtime would copy its kilobytes of state several times.
        tokio::spawn(Box::pin(async move {
            let (_permit, ticket) = (permit, responder.ticket());
            let is_endless = request.method == Method::Listen && request.check_modern().is_ok();
            let (outbox, mut notices) = outbox();
            let forwarding = async {
                while let Some(notice) = notices.recv().await {
                    responder.send(notice).await;
                }
            };
            roots.learn(&server, &request, &caller, &outbox).await;
            let server = server.current();
            let outcome = tokio::select! {
                biased;
                outcome = server.answer(request, &caller, ticket, &outbox) => Some(outcome),
                () = forwarding => None,
                // Nobody waits for a subscription to finish.
                _ = responder.peer().closed(), if is_endless => None,
            };
            notices.close();
            while let Ok(notice) = notices.try_recv() {
                responder.send(notice).await;
            }
            if let Some(outcome) = outcome {
                responder.send(response(ticket.id(), outcome)).await;
            }
        }));
    }

    fn notification(&self, peer: &Arc<Peer>, method: &str, _: &Value) {
        if method == "notifications/roots/list_changed" {
            self.roots.forget();
            self.server.current().tools.host.roots_changed();
        } else if method == "notifications/initialized" {
            self.announcing.call_once(|| {
                let (peer, changes) = (peer.clone(), self.server.announcements());
                let (outbox, mut notices) = outbox();
                *lock(&self.caller.line.standing) = Some(outbox.downgrade());
                tokio::spawn(async move {
                    let forwarding = async {
                        while let Some(notice) = notices.recv().await {
                            let _ = peer.send(notice).await;
                        }
                    };
                    tokio::select! {
                        never = changes.send(&Value::Null, &outbox) => match never {},
                        () = forwarding => {}
                        _ = peer.closed() => {}
                    }
                });
            });
        }
    }
}
