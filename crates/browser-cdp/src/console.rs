//! What pages have logged, thrown, and failed to fetch.

use std::collections::VecDeque;

use hermes_browser_snapshot::excerpt;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const MAX_ENTRIES: usize = 200;
const MAX_ENTRY_CHARS: usize = 4000;

/// What pages have written to the console since it was last cleared.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ConsoleLog {
    /// The latest messages, oldest first.
    pub messages: Vec<ConsoleMessage>,
    /// The latest uncaught errors and rejections.
    pub errors: Vec<String>,
    /// How many of the first `errors` came from an earlier page than the one that is open.
    pub earlier_errors: usize,
    /// How many messages there were in all.
    pub total_messages: usize,
    /// How many errors there were in all.
    pub total_errors: usize,
}

/// One call of `console.log` or its like, or a request that failed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ConsoleMessage {
    /// `log`, `warning`, `error` and so on; `network` for a request.
    pub level: String,
    /// The arguments, as text.
    pub text: String,
    /// Whether it came from another page than the one that is open.
    pub is_earlier: bool,
}

/// The latest entries of one kind, each with the number of the page that it came from.
#[derive(Default)]
struct Entries {
    latest: VecDeque<(u64, ConsoleMessage)>,
    total: usize,
}

#[derive(Default)]
pub(crate) struct Console {
    messages: Entries,
    errors: Entries,
}

impl Entries {
    fn push(&mut self, page: u64, level: &str, text: &str) {
        if self.latest.len() == MAX_ENTRIES {
            self.latest.pop_front();
        }
        let text = excerpt(text, MAX_ENTRY_CHARS).into();
        self.latest
            .push_back((page, ConsoleMessage { level: level.into(), text, is_earlier: false }));
        self.total += 1;
    }

    /// Those of earlier pages first.
    fn seen_from(&self, page: u64) -> Vec<ConsoleMessage> {
        let mut all: Vec<_> = (self.latest.iter())
            .map(|(own, entry)| ConsoleMessage { is_earlier: *own != page, ..entry.clone() })
            .collect();
        all.sort_by_key(|entry| !entry.is_earlier);
        all
    }
}

impl Console {
    pub(crate) fn log(&mut self, page: u64, level: &str, text: &str) {
        self.messages.push(page, level, text);
    }

    pub(crate) fn uncaught(&mut self, page: u64, text: &str) {
        self.errors.push(page, "", text);
    }

    pub(crate) fn seen_from(&self, page: u64) -> ConsoleLog {
        let errors = self.errors.seen_from(page);
        ConsoleLog {
            messages: self.messages.seen_from(page),
            earlier_errors: errors.iter().filter(|error| error.is_earlier).count(),
            errors: errors.into_iter().map(|error| error.text).collect(),
            total_messages: self.messages.total,
            total_errors: self.errors.total,
        }
    }
}

/// A JavaScript value, as the protocol describes it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RemoteObject {
    #[serde(rename = "type")]
    kind: String,
    subtype: String,
    pub(crate) value: Option<Value>,
    description: Option<String>,
    pub(crate) object_id: Option<String>,
    preview: Option<Preview>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Preview {
    overflow: bool,
    properties: Vec<Property>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Property {
    name: String,
    value: String,
}

/// What a script threw.
#[derive(Debug, Deserialize)]
pub(crate) struct Exception {
    text: String,
    exception: Option<RemoteObject>,
}

impl Exception {
    pub(crate) fn describe(&self) -> String {
        self.exception.as_ref().map_or_else(|| self.text.clone(), RemoteObject::describe)
    }
}

impl RemoteObject {
    pub(crate) fn is_undefined(&self) -> bool {
        self.kind == "undefined"
    }

    fn describe(&self) -> String {
        match (&self.value, &self.preview, self.subtype.as_str()) {
            (Some(Value::String(text)), ..) => text.clone(),
            (Some(value), ..) => value.to_string(),
            (_, Some(preview), kind @ ("" | "array")) => {
                // Chromium cuts the middle out of a long string, and half a credential would show.
                let whole = |value: &str| {
                    if value.contains('…') { "…".into() } else { value.to_owned() }
                };
                let part = |own: &Property| match kind {
                    "array" => whole(&own.value),
                    _ => format!("{}: {}", own.name, whole(&own.value)),
                };
                let parts =
                    preview.properties.iter().map(part).chain(preview.overflow.then(|| "…".into()));
                let inside = parts.collect::<Vec<_>>().join(", ");
                if kind == "array" { format!("[{inside}]") } else { format!("{{{inside}}}") }
            }
            (.., "null") => "null".into(),
            _ => self.description.clone().unwrap_or_else(|| self.kind.clone()),
        }
    }
}

/// The arguments of `console.log` as one text, with `%s` and its like filled in.
pub(crate) fn format(arguments: &[RemoteObject]) -> String {
    let mut texts = arguments.iter().map(RemoteObject::describe);
    let first = texts.next().unwrap_or_default();
    let mut pieces = first.split('%');
    let mut line = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let filling = piece.starts_with(['s', 'd', 'i', 'f', 'o', 'O', 'c']).then(|| texts.next());
        match filling.flatten() {
            Some(_style) if piece.starts_with('c') => line.push_str(&piece[1..]),
            Some(text) => line.extend([&text, &piece[1..]]),
            None => line.extend(["%", piece]),
        }
    }
    std::iter::once(line).chain(texts).collect::<Vec<_>>().join(" ")
}
