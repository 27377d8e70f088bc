//! From bytes to messages.

mod document;
mod events;
mod frames;
mod repair;
mod scan;

pub use events::{EventDecoder, StreamEvent};
pub use frames::Decoder;

/// Values are dropped and printed by recursion, so no setting may allow more than this.
const DEEPEST_ALLOWED: usize = 1000;

/// Bounds on one message. Past one, that message is refused and the connection goes on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    pub(crate) max_bytes: usize,
    max_depth: usize,
    unparsed_results: bool,
    pub(crate) is_strict: bool,
}

impl Default for Limits {
    /// 64 MiB and 512 levels.
    fn default() -> Self {
        Self { max_bytes: 64 << 20, max_depth: 512, unparsed_results: false, is_strict: false }
    }
}

impl Limits {
    /// Sets the size of the largest message.
    #[must_use]
    pub fn with_max_bytes(mut self, bytes: usize) -> Self {
        self.max_bytes = bytes;
        self
    }

    /// Sets how deeply arrays and objects may nest, up to 1,000.
    #[must_use]
    pub fn with_max_depth(mut self, levels: usize) -> Self {
        self.max_depth = levels.min(DEEPEST_ALLOWED);
        self
    }

    /// Has each result delivered as text, in [`Incoming::Result`](crate::Incoming::Result), which
    /// bounds its memory: a tree of small records takes fifty times their size.
    #[must_use]
    pub fn with_unparsed_results(mut self) -> Self {
        self.unparsed_results = true;
        self
    }

    /// Has nothing repaired, for messages that will be acted on. Each line is then one valid JSON
    /// document, or else [`Incoming::Unreadable`](crate::Incoming::Unreadable).
    #[must_use]
    pub fn without_repairs(mut self) -> Self {
        self.is_strict = true;
        self
    }

    fn too_deep(self) -> String {
        format!("it nests deeper than the limit of {} levels (limits.max_depth)", self.max_depth)
    }

    pub(crate) fn too_large(self) -> String {
        format!(
            "it is larger than the limit of {} bytes (limits.max_message_bytes)",
            self.max_bytes
        )
    }
}
