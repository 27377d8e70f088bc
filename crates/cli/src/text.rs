//! The user's input as text.

/// The largest argument, line of a batch, or text on stdin.
pub(crate) const MAX_INPUT: usize = 64 << 20;

/// Text as editors save it: UTF-8, or whatever its byte order mark says.
pub(crate) fn into_text(bytes: Vec<u8>) -> Result<String, String> {
    if bytes.len() > MAX_INPUT {
        return Err(format!("it is larger than {} MiB", MAX_INPUT >> 20));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err("it is not UTF-8 text".into()),
    }
}
