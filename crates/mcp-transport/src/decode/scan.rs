//! Following the brackets of JSON that may be broken, unfinished or too large to keep.

use memchr::{memchr2, memmem};
use serde_json::Value;

const OUTLINE_BYTES: usize = 1024;
const OUTLINE_STRING_BYTES: usize = 64;

#[derive(Debug, Clone, Default)]
pub(super) struct Scan {
    depth: usize,
    pub(super) deepest: usize,
    /// Bytes so far of the string that we are in.
    string: Option<usize>,
    escaped: bool,
    /// The outermost level alone, without blanks and with its strings cut short.
    outline: Vec<u8>,
}

impl Scan {
    /// Goes on from an opening bracket, and gives the offset just past the one that closes it.
    pub(super) fn feed(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut offset = 0;
        while let Some(&byte) = bytes.get(offset) {
            offset += 1;
            let mut in_outline = self.depth == 1 && !byte.is_ascii_whitespace();
            match (&mut self.string, byte) {
                (Some(_), b'"') if !self.escaped => self.string = None,
                (Some(length), _) => {
                    self.escaped = byte == b'\\' && !self.escaped;
                    *length += 1;
                    in_outline &= *length <= OUTLINE_STRING_BYTES && byte != b'"';
                    // Most of a large message is the inside of long strings.
                    if *length > OUTLINE_STRING_BYTES && !self.escaped {
                        offset += memchr2(b'"', b'\\', &bytes[offset..])?;
                    }
                }
                (None, b'"') => self.string = Some(0),
                (None, b'{' | b'[') => {
                    self.depth += 1;
                    self.deepest = self.deepest.max(self.depth);
                }
                (None, b'}' | b']') => self.depth = self.depth.saturating_sub(1),
                (None, _) => {}
            }
            if in_outline && self.outline.len() < OUTLINE_BYTES {
                self.outline.push(byte);
            }
            if self.depth == 0 && self.deepest > 0 {
                return Some(offset);
            }
        }
        None
    }

    /// The text after `key`. Single quotes count, since a dict that was printed is a common mistake.
    fn after(&self, key: &str) -> Option<&[u8]> {
        ['"', '\''].into_iter().find_map(|quote| {
            let label = format!("{quote}{key}{quote}:");
            memmem::find(&self.outline, label.as_bytes())
                .map(|start| &self.outline[start + label.len()..])
        })
    }

    pub(super) fn id(&self) -> Option<Value> {
        let rest = self.after("id")?;
        let end = rest.iter().position(|byte| b",}".contains(byte))?;
        serde_json::from_slice(&rest[..end]).ok().filter(|id: &Value| !id.is_null())
    }

    pub(super) fn is_reply(&self) -> bool {
        let has = |key| self.after(key).is_some();
        !has("method")
            && (has("jsonrpc")
                || (has("result") && (has("id") || self.outline.starts_with(b"\"result\""))))
    }

    pub(super) fn is_request(&self) -> bool {
        self.after("method").is_some()
    }
}
