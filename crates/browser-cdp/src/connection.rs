//! The DevTools protocol: commands with their replies, and events, over a pipe or a WebSocket.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::stream::{self, BoxStream};
use futures_util::{SinkExt, StreamExt};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::{mpsc, oneshot};
use tokio_tungstenite::Connector;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

use crate::trace::Trace;

const MAX_MESSAGE: usize = 256 << 20;
/// The session of the browser itself, as opposed to that of a tab, a frame or a worker.
pub(crate) const BROWSER: &str = "";

/// Why a command has no result.
#[derive(Debug, Clone)]
pub(crate) enum CallError {
    /// The browser answered with this error.
    Rejected(String),
    /// Its tab or frame went away first.
    Detached,
    Disconnected,
}

type Answer = Result<Box<RawValue>, CallError>;

/// The two directions of a connection. Dropping the sender closes it.
pub(crate) struct Transport {
    outgoing: mpsc::UnboundedSender<String>,
    incoming: BoxStream<'static, Vec<u8>>,
}

impl Transport {
    /// Each message ends with a NUL.
    pub(crate) fn pipe(mut to_browser: ChildStdin, from_browser: ChildStdout) -> Self {
        let (outgoing, mut queue) = mpsc::unbounded_channel::<String>();
        tokio::spawn(async move {
            while let Some(message) = queue.recv().await
                && to_browser.write_all((message + "\0").as_bytes()).await.is_ok()
            {}
        });
        let reader = BufReader::with_capacity(1 << 16, from_browser);
        let incoming = stream::unfold(reader, async |mut reader| {
            let mut message = Vec::new();
            (&mut reader).take(MAX_MESSAGE as u64).read_until(0, &mut message).await.ok()?;
            message.pop_if(|last| *last == 0).map(|_| (message, reader))
        });
        Self { outgoing, incoming: incoming.boxed() }
    }

    /// The error does not quote `address`, which may hold a token.
    pub(crate) async fn socket(address: &str) -> Result<Self, String> {
        let limit = Some(MAX_MESSAGE);
        let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
        let tls = address.starts_with("wss:").then(tls).transpose().map_err(|e| e.to_string())?;
        let connected =
            tokio_tungstenite::connect_async_tls_with_config(address, Some(config), true, tls)
                .await;
        let (mut sink, source) = connected.map_err(|cause| cause.to_string())?.0.split();
        let (outgoing, mut queue) = mpsc::unbounded_channel::<String>();
        tokio::spawn(async move {
            while let Some(message) = queue.recv().await
                && sink.send(Message::text(message)).await.is_ok()
            {}
            let _ = sink.close().await;
        });
        let incoming = stream::unfold(source, async |mut source| {
            loop {
                if let Message::Text(text) = source.next().await?.ok()? {
                    return Some((text.as_bytes().to_vec(), source));
                }
            }
        });
        Ok(Self { outgoing, incoming: incoming.boxed() })
    }
}

fn tls() -> Result<Connector, hermes_http::SetupError> {
    Ok(Connector::Rustls(Arc::new(hermes_http::Tls::default().config()?)))
}

/// Sends commands, and matches replies to them.
pub(crate) struct Connection {
    calls: Mutex<Calls>,
    pub(crate) trace: Trace,
}

struct Calls {
    outgoing: Option<mpsc::UnboundedSender<String>>,
    last_id: u64,
    /// Each with its session.
    waiting: HashMap<u64, (String, oneshot::Sender<Answer>)>,
}

/// A command that has been sent. Dropping it only ignores the reply.
pub(crate) struct Pending(oneshot::Receiver<Answer>);

impl Pending {
    pub(crate) async fn reply<T: DeserializeOwned>(self) -> Result<T, CallError> {
        let result = self.0.await.unwrap_or(Err(CallError::Disconnected))?;
        serde_json::from_str(result.get())
            .map_err(|cause| CallError::Rejected(format!("its answer cannot be read: {cause}")))
    }

    pub(crate) async fn done(self) -> Result<(), CallError> {
        self.0.await.unwrap_or(Err(CallError::Disconnected)).map(drop)
    }
}

/// Something that the browser tells by itself.
pub(crate) struct Event<'a> {
    pub(crate) session: &'a str,
    pub(crate) method: &'a str,
    params: &'a RawValue,
}

impl Event<'_> {
    pub(crate) fn params<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.params.get()).ok()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Incoming<'a> {
    id: Option<u64>,
    #[serde(default)]
    session_id: &'a str,
    method: Option<&'a str>,
    params: Option<&'a RawValue>,
    result: Option<&'a RawValue>,
    error: Option<ProtocolError>,
}

#[derive(Deserialize)]
struct ProtocolError {
    message: String,
}

impl Connection {
    /// Nothing is received until the messages are passed to [`receive`](Self::receive).
    pub(crate) fn new(transport: Transport) -> (Self, BoxStream<'static, Vec<u8>>) {
        let calls =
            Calls { outgoing: Some(transport.outgoing), last_id: 0, waiting: HashMap::new() };
        (Self { calls: Mutex::new(calls), trace: Trace::default() }, transport.incoming)
    }

    fn calls(&self) -> MutexGuard<'_, Calls> {
        self.calls.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sends at once, so commands run in the order of these calls however they are awaited.
    pub(crate) fn send(&self, session: &str, method: &str, params: Value) -> Pending {
        let (answer, pending) = oneshot::channel();
        let mut calls = self.calls();
        calls.last_id += 1;
        let id = calls.last_id;
        let mut message = json!({"id": id, "method": method});
        message["params"] = params;
        if session != BROWSER {
            message["sessionId"] = session.into();
        }
        let message = message.to_string();
        self.trace.record(true, method, Some(&*message).filter(|_| !holds_credentials(method)));
        if calls.outgoing.as_ref().is_some_and(|out| out.send(message).is_ok()) {
            calls.waiting.insert(id, (session.into(), answer));
        }
        Pending(pending)
    }

    /// Completes the command that `message` answers, or gives the event in it to `handle`.
    pub(crate) fn receive(&self, mut message: Vec<u8>, handle: impl FnOnce(Event<'_>)) {
        replace_lone_surrogates(&mut message);
        let text = String::from_utf8_lossy(&message);
        let Ok(incoming) = serde_json::from_str::<Incoming<'_>>(&text) else { return };
        let kind = incoming.method.unwrap_or("a reply");
        self.trace.record(false, kind, Some(&*text).filter(|_| !holds_credentials(kind)));
        if let Some((method, params)) = incoming.method.zip(incoming.params) {
            return handle(Event { session: incoming.session_id, method, params });
        }
        if let Some((_, answer)) = incoming.id.and_then(|id| self.calls().waiting.remove(&id)) {
            let rejected =
                || CallError::Rejected(incoming.error.map(|e| e.message).unwrap_or_default());
            let _ = answer.send(incoming.result.map(RawValue::to_owned).ok_or_else(rejected));
        }
    }

    /// Chromium never answers a command that was under way when its target went.
    pub(crate) fn abandon(&self, session: &str) {
        for (_, (_, answer)) in self.calls().waiting.extract_if(|_, (own, _)| own == session) {
            let _ = answer.send(Err(CallError::Detached));
        }
    }

    pub(crate) fn close(&self) {
        let mut calls = self.calls();
        calls.outgoing = None;
        calls.waiting.clear();
    }
}

/// Cookies, passwords, and the bodies of requests in base64.
fn holds_credentials(method: &str) -> bool {
    method.ends_with("ExtraInfo")
        || matches!(method, "Fetch.requestPaused" | "Fetch.authRequired" | "Fetch.continueWithAuth")
        || method == "Network.requestWillBeSent"
}

/// JavaScript's strings may hold half of an emoji, which JSON can spell but Rust cannot hold.
pub(crate) fn replace_lone_surrogates(json: &mut [u8]) {
    if memchr::memmem::find(json, br"\ud").or_else(|| memchr::memmem::find(json, br"\uD")).is_none()
    {
        return;
    }
    let unit = |json: &[u8], at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    while let Some(offset) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += offset;
        match (unit(json, at), unit(json, at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => at += 10,
            (Some(0xd800..=0xdfff), _) => json[at..at + 6].copy_from_slice(br"\ufffd"),
            _ => {}
        }
        at += 2;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_javascript_string_is_read_as_a_lossy_decoder_would(
            units in prop::collection::vec(prop::sample::select(&[0xd83c_u16, 0xdf75, 0x5c, 0x75, 0x64][..]), 0..12)
        ) {
            let spell = |unit: &u16| match unit {
                0x5c => r"\\".into(),
                0..0x80 => char::from(*unit as u8).to_string(),
                _ => format!(r"\u{unit:04x}"),
            };
            let mut json = format!("\"{}\"", units.iter().map(spell).collect::<String>()).into_bytes();
            super::replace_lone_surrogates(&mut json);
            prop_assert_eq!(serde_json::from_slice::<String>(&json).unwrap(), String::from_utf16_lossy(&units));
        }
    }
}
