//! Serving one client on a pair of streams.

use std::sync::Arc;
use std::time::Duration;

use hermes_mcp_transport::{Decoder, Incoming, Limits, Message, Outgoing, RpcError};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::client::Client;
use crate::lanes::{Lane, Lanes, MAX_RUNNING};
use crate::methods::{Outbox, Request, announce, response};
use crate::{Cancellation, Server};

/// A script may close our input and then wait for its answers.
const TIME_TO_FINISH: Duration = Duration::from_secs(10);
const TIME_TO_FLUSH: Duration = Duration::from_secs(2);

struct Session {
    server: Arc<Server>,
    client: Arc<Client>,
    outbox: Outbox,
    lanes: Lanes,
    calls: JoinSet<()>,
    /// Subscriptions and announcements, which nobody waits for at the end.
    endless: JoinSet<()>,
    is_announcing: bool,
}

impl Server {
    /// Serves one client until `input` ends, `output` breaks, or `stop` is set. When `input` ends,
    /// calls in flight get ten seconds to finish.
    pub async fn serve_stdio(
        &self,
        input: impl AsyncRead + Unpin,
        mut output: impl AsyncWrite + Unpin,
        stop: &Cancellation,
    ) {
        let (outbox, mut queued) = mpsc::channel::<Outgoing>(2 * MAX_RUNNING);
        let client = Client::new(self);
        let mut session = Session {
            server: Arc::new(self.clone()),
            client: client.clone(),
            outbox,
            lanes: Lanes::default(),
            calls: JoinSet::new(),
            endless: JoinSet::new(),
            is_announcing: false,
        };
        let mut writing = std::pin::pin!(async {
            while let Some(message) = queued.recv().await {
                let mut line = message.into_bytes();
                line.push(b'\n');
                output.write_all(&line).await?;
                output.flush().await?;
            }
            std::io::Result::Ok(())
        });
        let reading = async {
            Decoder::strict(Limits::default()).read(input, |incoming| session.take(incoming)).await;
            let _ = timeout(TIME_TO_FINISH, async {
                while session.calls.join_next().await.is_some() {}
            })
            .await;
        };
        let can_write = tokio::select! {
            () = reading => true,
            () = stop.cancelled() => true,
            _ = &mut writing => false,
        };
        // Calls are cancelled and not aborted, so that their tools can clean up.
        session.calls.detach_all();
        drop(session);
        let flushing = async {
            if can_write {
                let _ = timeout(TIME_TO_FLUSH, writing).await;
            }
        };
        tokio::join!(client.leave(self), flushing);
    }
}

impl Session {
    fn take(&mut self, incoming: Incoming) {
        match incoming {
            Incoming::Message(Message::Request { id, method, params }) => {
                self.start(Request { id, method, params })
            }
            Incoming::Message(Message::Notification { method, params }) => match method.as_str() {
                "notifications/cancelled" => self.client.cancel(&params["requestId"]),
                "notifications/initialized"
                    if !std::mem::replace(&mut self.is_announcing, true) =>
                {
                    let (changes, outbox) = (self.server.changes(), self.outbox.clone());
                    self.endless.spawn(async move {
                        match announce(changes, &Value::Null, &outbox).await {}
                    });
                }
                _ => {}
            },
            Incoming::Unreadable { id, reason } => self.refuse(
                &id.unwrap_or_default(),
                RpcError::PARSE_ERROR,
                &format!("the message cannot be read: {reason}"),
            ),
            Incoming::Noise(_) => self.refuse(
                &Value::Null,
                RpcError::INVALID_REQUEST,
                "the line is not a JSON-RPC message",
            ),
            _ => {}
        }
    }

    fn start(&mut self, request: Request) {
        while self.calls.try_join_next().or_else(|| self.endless.try_join_next()).is_some() {}
        let lane = self.server.lane_of(&request);
        let Some(permit) = self.lanes.enter(lane.clone()) else {
            return self.refuse(
                &request.id,
                RpcError::INTERNAL_ERROR,
                "too many requests are in flight; this one did not run",
            );
        };
        let (server, outbox, running) =
            (self.server.clone(), self.outbox.clone(), self.client.begin(&request.id));
        let tasks = if lane == Lane::Stream { &mut self.endless } else { &mut self.calls };
        tasks.spawn(async move {
            let id = request.id.clone();
            let outcome = server.answer(request, &running, &outbox).await;
            let is_wanted = !running.cancellation.is_cancelled();
            drop(running);
            if is_wanted {
                let _ = outbox.send(response(&id, outcome)).await;
            }
            drop(permit);
        });
    }

    fn refuse(&self, id: &Value, code: i64, message: &str) {
        let _ = self.outbox.try_send(Outgoing::response(id, &Err(RpcError::new(code, message))));
    }
}
