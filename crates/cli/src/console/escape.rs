//! Keeping other people's text from commanding the terminal.

use std::borrow::Cow;

/// `text` with the control characters that a terminal would obey written as JSON escapes.
pub(super) fn escape_controls(text: &str) -> Cow<'_, str> {
    let is_obeyed = |c: char| c.is_control() && c != '\n' && c != '\t';
    if !text.contains(is_obeyed) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_obeyed(c) { shown.push_str(&format!("\\u{:04x}", c as u32)) } else { shown.push(c) }
    }
    shown.into()
}
