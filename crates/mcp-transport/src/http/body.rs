//! Reading a response, whether it is JSON or an event stream.

use reqwest::Response;

use super::endpoint::causes;
use crate::{Decoder, Error, ErrorKind, EventDecoder, Incoming, Limits, StreamEvent};

/// Decodes the body by what it holds, since servers mislabel both kinds.
pub(super) struct Body {
    limits: Limits,
    /// Set once the body has turned out to be JSON.
    json: Option<Decoder>,
    is_stream: bool,
    /// Outlives one response, to resume the stream where it ended.
    pub(super) events: EventDecoder,
}

impl Body {
    pub(super) fn new(limits: Limits) -> Self {
        Self { limits, json: None, is_stream: false, events: EventDecoder::new(limits) }
    }

    /// Whether the body is plain JSON, and so speaks only of its own request.
    pub(super) fn is_json(&self) -> bool {
        self.json.is_some()
    }

    /// Reads the next chunk, and says whether more may follow.
    pub(super) async fn read(
        &mut self,
        response: &mut Response,
        found: &mut Vec<Incoming>,
    ) -> Result<bool, Error> {
        let limits = self.limits;
        let chunk = response.chunk().await;
        let Ok(Some(chunk)) = chunk else {
            if let Some(json) = &mut self.json {
                json.finish(&mut |incoming| found.push(incoming));
            } else if let Some(event) = self.events.finish() {
                // An event without its blank line counts only if it is whole.
                found.extend(
                    decode_event(&event, limits)
                        .into_iter()
                        .filter(|item| matches!(item, Incoming::Message(_))),
                );
            }
            let broke = |error| {
                Error::new(ErrorKind::Lost, format!("the connection broke: {}", causes(error)))
            };
            return chunk.map(|_| false).map_err(broke);
        };
        if self.json.is_none() && !self.is_stream {
            match chunk.iter().find(|byte| byte.is_ascii_graphic()) {
                Some(b'{' | b'[') => self.json = Some(Decoder::new(limits)),
                Some(b'<') => {
                    let error =
                        Error::new(ErrorKind::Lost, "it answered with a web page, not with MCP");
                    return Err(error.with_hint("check the URL; many servers end theirs in /mcp"));
                }
                first => self.is_stream = first.is_some(),
            }
        }
        match &mut self.json {
            Some(json) => json.push(&chunk, &mut |incoming| found.push(incoming)),
            None => {
                self.events.push(&chunk, &mut |event| found.extend(decode_event(&event, limits)))
            }
        }
        Ok(true)
    }
}

/// The messages in one event.
pub(super) fn decode_event(event: &StreamEvent, limits: Limits) -> Vec<Incoming> {
    let mut found = Vec::new();
    let mut decoder = Decoder::new(limits);
    decoder.push(&event.data, &mut |incoming| found.push(incoming));
    decoder.finish(&mut |incoming| found.push(incoming));
    if event.is_cut {
        let id = found
            .into_iter()
            .find_map(|item| if let Incoming::Unreadable { id, .. } = item { id } else { None });
        return vec![Incoming::Unreadable { id, reason: limits.too_large() }];
    }
    found
}
