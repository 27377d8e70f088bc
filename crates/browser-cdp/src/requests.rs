//! The session's latest requests, with their headers and the start of their bodies.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

const MAX_EXCHANGES: usize = 300;
/// Of one body.
pub(crate) const MAX_BODY_BYTES: usize = 64 << 10;
/// Of one address, and of one side's headers.
const MAX_HEAD_BYTES: usize = 16 << 10;

/// A request, and what came of it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Exchange {
    /// Its number in the session.
    pub id: u32,
    /// Such as `GET`.
    pub method: String,
    /// Its address.
    pub url: String,
    /// Such as `document`, `fetch` or `image`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The answer's HTTP status.
    pub status: Option<u16>,
    /// Why no whole answer came.
    pub error: Option<String>,
    /// How long it took. `None` while it is under way.
    pub milliseconds: Option<u64>,
    /// What was sent. Only for a request that was asked for by its number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<Payload>,
    /// What came back. Likewise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub response: Option<Payload>,
}

impl Exchange {
    /// Whether it got an HTTP error, or no whole answer.
    pub fn has_failed(&self) -> bool {
        self.error.is_some() || self.status.is_some_and(|status| status >= 400)
    }
}

/// The headers and the body of a request or an answer. Cookies are not among the headers.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Payload {
    /// By name.
    pub headers: BTreeMap<String, String>,
    /// The body, if it is text.
    pub body: Option<String>,
    /// Why the body is missing or not whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl Payload {
    pub(crate) fn new(mut headers: BTreeMap<String, String>) -> Self {
        let mut room = MAX_HEAD_BYTES;
        headers.retain(|name, value| {
            room.checked_sub(name.len() + value.len()).inspect(|left| room = *left).is_some()
        });
        Self { headers, ..Self::default() }
    }

    pub(crate) fn set_body(&mut self, body: &str) {
        let kept = start_of(body, MAX_BODY_BYTES);
        self.note = (kept.len() < body.len())
            .then(|| format!("these are the first {} of {} bytes", kept.len(), body.len()));
        self.body = Some(kept.into());
    }
}

/// Cuts only between words, since half a credential would not be recognised.
pub(crate) fn start_of(text: &str, limit: usize) -> &str {
    if text.len() <= limit {
        return text;
    }
    let head = &text[..text.floor_char_boundary(limit)];
    &head[..head.rfind([',', '\n', '&', '<', '?']).unwrap_or(0)]
}

pub(crate) struct Logged {
    pub(crate) exchange: Exchange,
    /// The session and the id by which the protocol knows it. A redirect passes the id on.
    pub(crate) key: Option<(String, String)>,
    /// By the protocol's clock, in seconds.
    started: f64,
}

impl Logged {
    pub(crate) fn finish(&mut self, now: f64) {
        self.exchange.milliseconds = Some(((now - self.started) * 1000.0).round() as u64);
    }
}

#[derive(Default)]
pub(crate) struct RequestLog {
    latest: VecDeque<Logged>,
    pub(crate) total: u32,
}

impl RequestLog {
    pub(crate) fn add(&mut self, mut exchange: Exchange, key: (String, String), started: f64) {
        if self.latest.len() == MAX_EXCHANGES {
            // Scripts and pictures that loaded go first.
            let is_dull = |own: &Logged| !own.exchange.has_failed() && !is_data(&own.exchange);
            let older = self.latest.iter().take(MAX_EXCHANGES * 2 / 3).position(is_dull);
            self.latest.remove(older.unwrap_or(0));
        }
        self.total += 1;
        exchange.id = self.total;
        exchange.url = start_of(&exchange.url, MAX_HEAD_BYTES).into();
        self.latest.push_back(Logged { exchange, key: Some(key), started });
    }

    pub(crate) fn with_key(&mut self, request_id: &str) -> Option<&mut Logged> {
        let has_it = |own: &&mut Logged| own.key.as_ref().is_some_and(|(_, id)| id == request_id);
        self.latest.iter_mut().rfind(has_it)
    }

    pub(crate) fn with_id(&mut self, id: u32) -> Option<&mut Logged> {
        self.latest.iter_mut().find(|own| own.exchange.id == id)
    }

    /// Without headers and bodies.
    pub(crate) fn list(&self) -> Vec<Exchange> {
        let short =
            |own: &Logged| Exchange { request: None, response: None, ..own.exchange.clone() };
        self.latest.iter().map(short).collect()
    }
}

/// Whether it is a page or something that a script asked for, and no part of a page's looks.
pub(crate) fn is_data(exchange: &Exchange) -> bool {
    matches!(&*exchange.kind, "document" | "fetch" | "xhr")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_is_bounded_and_keeps_a_failure_longest() {
        let mut log = RequestLog::default();
        for number in 0..1000 {
            let mut exchange = Exchange { kind: "image".into(), ..Exchange::default() };
            exchange.status = Some(if number == 0 { 500 } else { 200 });
            log.add(exchange, Default::default(), 0.0);
        }
        let ids: Vec<_> = log.list().iter().map(|own| own.id).collect();
        assert_eq!((ids.len(), ids[0], ids[MAX_EXCHANGES - 1]), (MAX_EXCHANGES, 1, 1000));
        assert_eq!(start_of("a=1&key=abcdef", 10), "a=1");
    }
}
