//! Reading a response, whether it is JSON or an event stream.

use std::io;

use hermes_http::{header, root_cause};
use reqwest::Response;

use crate::error::shorten;
use crate::{Decoder, Error, ErrorKind, EventDecoder, Inbox, Incoming, StreamEvent};

/// Well beyond what an error shows, so that no secret is cut in two before it is redacted.
const START_KEPT: usize = 8 << 10;

/// Decodes the body by what it holds, since servers mislabel both kinds.
pub(super) struct Body<'a> {
    inbox: &'a Inbox,
    /// Set once the body has turned out to be JSON.
    json: Option<Decoder>,
    is_stream: bool,
    /// The first bytes, to show what came instead of an answer.
    start: Vec<u8>,
    /// All of a plain body, if there is an audit.
    audited: Vec<u8>,
    /// Outlives one response, to resume the stream where it ended.
    pub(super) events: EventDecoder,
}

impl<'a> Body<'a> {
    pub(super) fn new(inbox: &'a Inbox) -> Self {
        Self {
            inbox,
            json: None,
            is_stream: false,
            start: Vec::new(),
            audited: Vec::new(),
            events: EventDecoder::new(inbox.limits),
        }
    }

    /// Whether the body is plain JSON, and so speaks only of its own request.
    pub(super) fn is_json(&self) -> bool {
        self.json.is_some()
    }

    /// For a response that has ended without an answer.
    pub(super) fn why_unanswered(&self, response: &Response) -> String {
        let start = self.start.trim_ascii();
        let has_events = [&b"data:"[..], b"event:", b"id:", b"retry:", b":"]
            .iter()
            .any(|field| start.starts_with(field));
        if start.is_empty() || has_events {
            return "its response ended without an answer".into();
        }
        let start = String::from_utf8_lossy(start);
        format!(
            "its response cannot be decoded as an answer; it has the type '{}' and starts with {:?}",
            header(response, "content-type").unwrap_or_default(),
            shorten(&self.inbox.redactor.redact(&start), 200),
        )
    }

    /// Reads the next chunk, and says whether more may follow.
    pub(super) async fn read(
        &mut self,
        response: &mut Response,
        found: &mut Vec<Incoming>,
    ) -> Result<bool, Error> {
        let inbox = self.inbox;
        // The HTTP client takes this header away where it decodes the body itself.
        let encoding =
            header(response, "content-encoding").unwrap_or_default().to_ascii_lowercase();
        if ["br", "zstd", "deflate", "compress"].iter().any(|name| encoding.contains(name)) {
            let message = format!(
                "its response has Content-Encoding: {encoding}, which we did not ask for and cannot decode"
            );
            return Err(Error::new(ErrorKind::Lost, message));
        }
        let chunk = response.chunk().await;
        let Ok(Some(chunk)) = chunk else {
            if let Some(json) = &mut self.json {
                json.finish(&mut |incoming| found.push(incoming));
            } else if let Some(event) = self.events.finish() {
                // An event without its blank line counts only if it is whole.
                found.extend(
                    decode_event(&event, inbox).into_iter().filter(|item| {
                        matches!(item, Incoming::Message(_) | Incoming::Result { .. })
                    }),
                );
            }
            return chunk.map(|_| false).map_err(unreadable);
        };
        self.start.extend(chunk.iter().take(START_KEPT - self.start.len()));
        if self.json.is_none() && !self.is_stream {
            match chunk.iter().find(|byte| byte.is_ascii_graphic()) {
                Some(b'{' | b'[') => self.json = Some(inbox.document_decoder()),
                Some(b'<') => {
                    let error =
                        Error::new(ErrorKind::Lost, "it answered with a web page, not with MCP");
                    return Err(error.with_hint("check the URL; many servers end theirs in /mcp"));
                }
                first => self.is_stream = first.is_some(),
            }
        }
        self.audit(response, &chunk);
        match &mut self.json {
            Some(json) => json.push(&chunk, &mut |incoming| found.push(incoming)),
            None => {
                self.events.push(&chunk, &mut |event| found.extend(decode_event(&event, inbox)))
            }
        }
        Ok(true)
    }

    fn audit(&mut self, response: &Response, chunk: &[u8]) {
        let Some(audit) = self.inbox.audit().filter(|_| self.is_stream || self.is_json()) else {
            return;
        };
        let given = header(response, "content-type").unwrap_or_default();
        let wanted = if self.is_stream { "text/event-stream" } else { "application/json" };
        if !given.to_ascii_lowercase().starts_with(wanted) {
            audit.report(format!("a response has the Content-Type '{given}', and holds {wanted}"));
        }
        if self.is_json() && self.audited.len() <= self.inbox.limits.max_bytes {
            self.audited.extend(chunk);
        }
    }
}

impl Drop for Body<'_> {
    fn drop(&mut self) {
        self.inbox.audit().iter().for_each(|audit| audit.received(&self.audited));
    }
}

fn unreadable(error: reqwest::Error) -> Error {
    let chain =
        std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    let innermost = chain.last().and_then(|cause| cause.downcast_ref::<io::Error>());
    let what = match innermost.map(io::Error::kind) {
        Some(io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput | io::ErrorKind::Other) => {
            "its response cannot be decoded"
        }
        _ => "the connection broke",
    };
    Error::new(ErrorKind::Lost, format!("{what}: {}", root_cause(error)))
}

/// The messages in one event.
pub(super) fn decode_event(event: &StreamEvent, inbox: &Inbox) -> Vec<Incoming> {
    let mut found = Vec::new();
    if event.is_cut {
        inbox.tracer().received(b"[an event over the size limit]");
    }
    // Half a secret would not be recognised, so an event that is cut is not traced.
    let mut decoder =
        if event.is_cut { Decoder::new(inbox.limits) } else { inbox.document_decoder() };
    inbox.audit().iter().for_each(|audit| audit.received(&event.data));
    decoder.push(&event.data, &mut |incoming| found.push(incoming));
    decoder.finish(&mut |incoming| found.push(incoming));
    if event.is_cut {
        let id = found
            .into_iter()
            .find_map(|item| if let Incoming::Unreadable { id, .. } = item { id } else { None });
        return vec![Incoming::Unreadable { id, reason: inbox.limits.too_large() }];
    }
    found
}

pub(super) fn is_event_stream(response: &Response) -> bool {
    header(response, "content-type").is_some_and(|kind| kind.contains("event-stream"))
}
