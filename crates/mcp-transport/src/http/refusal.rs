//! What a response that is no success says about the request.

use std::time::Duration;

use hermes_http::header;
use reqwest::Response;

use super::exchange::Exchange;
use crate::error::shorten;
use crate::message::request_number;
use crate::{Error, ErrorKind, Inbox, Incoming, Message, RpcError};

const MAX_BODY: usize = 64 << 10;
const BODY_TIME: Duration = Duration::from_secs(1);

/// What the body of a refusal holds.
#[derive(Default)]
struct Contents {
    rpc: Option<RpcError>,
    /// It has the request's id, so the server got as far as handling the request.
    is_reply: bool,
    /// It was read to its end.
    is_whole: bool,
    text: String,
}

pub(super) async fn explain(mut response: Response, exchange: &Exchange, inbox: &Inbox) -> Error {
    let status = response.status();
    let is_page = header(&response, "content-type").is_some_and(|it| it.starts_with("text/html"));
    let body = read(&mut response, exchange.id, inbox).await;
    let mut message = format!("it answered HTTP {status}");
    let text = if is_page { String::new() } else { shorten(&body.text, 300) };
    if !text.is_empty() {
        message = format!("{message}: {text}");
    }
    let kind = classify(status.as_u16(), exchange, &body);
    Error::new(kind, message).with_refusal(status.as_u16(), text, body.rpc)
}

async fn read(response: &mut Response, request: Option<u64>, inbox: &Inbox) -> Contents {
    let (mut bytes, mut contents) = (Vec::new(), Contents::default());
    let reading = async {
        while bytes.len() < MAX_BODY {
            match response.chunk().await {
                Ok(Some(chunk)) => bytes.extend_from_slice(&chunk),
                end => return end.is_ok(),
            }
        }
        false
    };
    contents.is_whole = tokio::time::timeout(BODY_TIME, reading).await == Ok(true);
    let mut note = |incoming| {
        let id = match incoming {
            Incoming::Message(Message::Response { id, outcome }) => {
                contents.rpc = outcome.err();
                id
            }
            Incoming::Result { id, .. } | Incoming::Unreadable { id: Some(id), .. } => id,
            _ => return,
        };
        contents.is_reply |= request.is_some() && request_number(&id) == request;
    };
    let mut decoder = inbox.document_decoder();
    decoder.push(&bytes, &mut note);
    decoder.finish(&mut note);
    let text = match &contents.rpc {
        Some(rpc) => rpc.message.as_str().into(),
        None => String::from_utf8_lossy(&bytes),
    };
    contents.text = inbox.redactor.redact(&text).split_whitespace().collect::<Vec<_>>().join(" ");
    contents
}

/// `SessionExpired` has the request sent again, so for a call it takes proof that no tool ran.
fn classify(status: u16, exchange: &Exchange, body: &Contents) -> ErrorKind {
    let has_session = exchange.headers.contains_key("mcp-session-id");
    // The standard says 404, but servers built on the TypeScript SDK's examples answer 400.
    let blames_session = has_session
        && ["session", "not initialized"]
            .iter()
            .any(|word| body.text.to_ascii_lowercase().contains(word));
    let is_unhandled = body.is_whole && !body.is_reply;
    match status {
        404 | 410 if has_session => ErrorKind::SessionExpired,
        400 | 401 if blames_session && is_unhandled => ErrorKind::SessionExpired,
        400 | 401 | 422 if blames_session && !exchange.runs_tool => ErrorKind::SessionExpired,
        401 | 403 => ErrorKind::Unauthorized,
        429 => ErrorKind::Refused,
        303 | 408 | 499 => ErrorKind::Lost,
        301 | 302 if exchange.runs_tool => ErrorKind::Lost,
        _ if exchange.runs_tool && body.rpc.is_none() && !is_unhandled => ErrorKind::Lost,
        422 if exchange.runs_tool && body.rpc.is_none() && blames_session => ErrorKind::Lost,
        300..=498 | 501 => ErrorKind::Refused,
        _ => ErrorKind::Lost,
    }
}
