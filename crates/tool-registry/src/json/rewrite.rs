//! Changing JSON on its way from text to text.

use std::borrow::Cow;

use serde_json::Value;

use super::scan::each_token;
use super::{JsonSlice, JsonText, quoted};

/// Trees are built and dropped by recursion, so their depth needs a bound.
const MAX_DEPTH: usize = 1024;
/// The most text that becomes a tree at once.
const LARGEST_PIECE: usize = 64 << 10;

/// `text` with each token for which `replace` gives something replaced by that.
fn replace_tokens(text: String, mut replace: impl FnMut(&str) -> Option<String>) -> String {
    let (mut out, mut done) = (String::new(), 0);
    each_token(&text, |start, token| {
        if let Some(new) = replace(&text[start..start + token.len()]) {
            out.reserve(if done == 0 { text.len() } else { 0 });
            out.push_str(&text[done..start]);
            out.push_str(&new);
            done = start + token.len();
        }
    });
    if done == 0 { text } else { out + &text[done..] }
}

/// Valid JSON as serde_json would write it. `None` if it is too deep, or has half a surrogate pair.
pub(super) fn compact(text: String) -> Option<String> {
    let (mut depth, mut is_usable) = (0, true);
    let compacted = replace_tokens(text, |token| {
        match token.as_bytes()[0] {
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            b' ' | b'\t' | b'\r' | b'\n' => return Some(String::new()),
            b'"' if token.contains('\\') => match serde_json::from_str::<String>(token) {
                Ok(string) => return Some(quoted(&string)),
                Err(_) => is_usable = false,
            },
            _ => {}
        }
        is_usable &= depth <= MAX_DEPTH;
        None
    });
    is_usable.then_some(compacted)
}

impl JsonText {
    /// Passes each key, string and number through `replace`. A number that changes becomes a string.
    pub fn replace_text(&mut self, replace: impl Fn(&str) -> Cow<'_, str>) {
        self.0 = replace_tokens(std::mem::take(&mut self.0), |written| {
            let old = match written.as_bytes()[0] {
                b'"' => JsonSlice(written).text()?,
                b'-' | b'0'..=b'9' => written.into(),
                _ => return None,
            };
            match replace(&old) {
                Cow::Owned(new) => Some(quoted(&new)),
                Cow::Borrowed(_) => None,
            }
        });
    }

    /// Lets `edit` change the value as a tree: all of it if it is small, and else piece by piece,
    /// each as an object of one member with the nearest key above it.
    pub fn edit_in_pieces(&mut self, edit: impl Fn(&mut Value)) {
        let mut out = String::with_capacity(self.0.len());
        write_edited(self.as_slice(), "", &edit, &mut out);
        self.0 = out;
    }
}

fn write_edited(value: JsonSlice<'_>, key: &str, edit: &dyn Fn(&mut Value), out: &mut String) {
    let edited = |value: Value, key: &str| {
        let mut piece = Value::from_iter([(key, value)]);
        edit(&mut piece);
        piece
            .as_object()
            .and_then(|piece| piece.values().next())
            .unwrap_or(&Value::Null)
            .to_string()
    };
    if value.0.len() <= LARGEST_PIECE || !(value.is_array() || value.is_object()) {
        return out.push_str(&edited(value.to_value(), key));
    }
    out.push_str(&value.0[..1]);
    for item in value.items() {
        write_edited(item, key, edit, out);
        out.push(',');
    }
    for (key, member) in value.members() {
        out.extend([&edited(key.as_ref().into(), ""), ":"]);
        write_edited(member, &key, edit, out);
        out.push(',');
    }
    out.pop();
    out.push_str(&value.0[value.0.len() - 1..]);
}
