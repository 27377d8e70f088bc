//! Telling whether two values mean the same, without building either.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::JsonSlice;
use super::scan::each_token;

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// An array or object whose end has not been read yet.
struct Open {
    is_object: bool,
    sum: u64,
    /// The key whose value comes next.
    key: Option<u64>,
}

impl JsonSlice<'_> {
    /// A hash of the meaning: the order of keys does not count, and `1.0` is `1`.
    pub(crate) fn fingerprint(self) -> u64 {
        let (mut open, mut last) = (Vec::<Open>::new(), 0);
        each_token(self.0, |start, token| {
            last = match token[0] {
                b',' | b':' => return,
                bracket @ (b'{' | b'[') => {
                    return open.push(Open { is_object: bracket == b'{', sum: 0, key: None });
                }
                b'}' | b']' => hash((token, open.pop().map(|closed| closed.sum))),
                b'-' | b'0'..=b'9' => number_hash(&self.0[start..start + token.len()]),
                _ => hash(token),
            };
            match open.last_mut() {
                Some(parent) if parent.is_object => match parent.key.take() {
                    Some(key) => parent.sum = parent.sum.wrapping_add(hash((key, last))),
                    None => parent.key = Some(last),
                },
                Some(parent) => parent.sum = hash((parent.sum, last)),
                None => {}
            }
        });
        last
    }
}

fn number_hash(text: &str) -> u64 {
    // Long integers differ in digits that a float would drop.
    match text.parse::<f64>() {
        Ok(real) if text.contains(['.', 'e', 'E']) => hash(real.to_string().as_str()),
        _ => hash(text),
    }
}
