//! Mending JSON whose meaning is plain.

use memchr::memmem;

/// Whether `text` may hold half a surrogate pair, which only parsing its strings would show.
pub(super) fn may_have_surrogates(text: &[u8]) -> bool {
    memmem::find_iter(text, b"\\u").any(|at| matches!(text.get(at + 2), Some(b'd' | b'D')))
}

pub(super) fn mend(mut rest: &str) -> String {
    let mut mended = String::with_capacity(rest.len());
    let mut in_string = false;
    while let Some(first) = rest.chars().next() {
        let mut used = first.len_utf8();
        match first {
            '"' => {
                in_string = !in_string;
                mended.push(first);
            }
            '\\' if in_string => used = mend_escape(rest, &mut mended),
            '\0'..='\x1f' if in_string => mended.push_str(&format!("\\u{:04x}", first as u32)),
            ',' if !in_string && rest[1..].trim_start().starts_with(['}', ']']) => {}
            'N' | 'I' | '-' if !in_string => {
                // Python writes these for the numbers that JSON lacks.
                match ["NaN", "Infinity", "-Infinity"]
                    .into_iter()
                    .find(|word| rest.starts_with(word))
                {
                    Some(word) => {
                        mended.push_str("null");
                        used = word.len();
                    }
                    None => mended.push(first),
                }
            }
            _ => mended.push(first),
        }
        rest = &rest[used..];
    }
    mended
}

/// Copies or replaces the escape that `text` starts with, and gives the number of bytes used.
fn mend_escape(text: &str, mended: &mut String) -> usize {
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix("\\u")?;
        digits
            .bytes()
            .all(|byte| byte.is_ascii_hexdigit())
            .then(|| u16::from_str_radix(digits, 16).ok())?
    };
    let (replacement, used) = match unit(0) {
        Some(0xd800..=0xdbff) if matches!(unit(6), Some(0xdc00..=0xdfff)) => (&text[..12], 12),
        Some(0xd800..=0xdfff) => ("\u{fffd}", 6),
        Some(_) => (&text[..6], 6),
        None if text[1..].starts_with(['"', '\\', '/', 'b', 'f', 'n', 'r', 't']) => (&text[..2], 2),
        None => ("\\\\", 1),
    };
    mended.push_str(replacement);
    used
}
