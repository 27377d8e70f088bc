//! Finding where things end in JSON that is known to be valid.

use memchr::memchr;

/// The length of the token that `bytes` start with: a string, a number, a word, or one other byte.
pub(crate) fn token_length(bytes: &[u8]) -> usize {
    let mut at = 1;
    match bytes[0] {
        b'"' => loop {
            let quote = at + memchr(b'"', &bytes[at..]).expect("a valid string ends");
            let backslashes = bytes[..quote].iter().rev().take_while(|byte| **byte == b'\\');
            at = quote + 1;
            if backslashes.count() % 2 == 0 {
                break;
            }
        },
        first if is_in_word(first) => {
            while at < bytes.len() && is_in_word(bytes[at]) {
                at += 1;
            }
        }
        _ => {}
    }
    at
}

fn is_in_word(byte: u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'a'..=b'z' | b'E' | b'-' | b'+' | b'.')
}

/// The length of the value that `bytes` start with.
pub(crate) fn value_length(bytes: &[u8]) -> usize {
    if !matches!(bytes[0], b'{' | b'[') {
        return token_length(bytes);
    }
    let (mut at, mut depth) = (1, 1_usize);
    while depth > 0 {
        match bytes[at] {
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            b'"' => at += token_length(&bytes[at..]) - 1,
            _ => {}
        }
        at += 1;
    }
    at
}

/// Calls `visit` with the start and the bytes of each token.
pub(crate) fn each_token(text: &str, mut visit: impl FnMut(usize, &[u8])) {
    let (bytes, mut at) = (text.as_bytes(), 0);
    while at < bytes.len() {
        let end = at + token_length(&bytes[at..]);
        visit(at, &bytes[at..end]);
        at = end;
    }
}
