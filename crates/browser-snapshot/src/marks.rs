//! How text is styled, as characters within the text of a [`Node`](crate::Node).
//!
//! They are noncharacters, which Unicode keeps for such use. A name can then hold them too, and a
//! credential is still seen whole when styling runs through it.

use std::borrow::Cow;

/// Starts raised text, such as an exponent or the cents of a price.
pub const RAISE: char = '\u{fdd0}';
/// Ends raised text.
pub const END_RAISE: char = '\u{fdd1}';
/// Starts or ends text that is struck out.
pub const STRIKE: char = '\u{fdd2}';
/// Starts or ends code.
pub const CODE: char = '\u{fdd3}';
/// Starts lowered text.
pub const LOWER: char = '\u{fdd4}';

fn is_mark(c: char) -> bool {
    (RAISE..=LOWER).contains(&c)
}

fn has_marks(text: &str) -> bool {
    // The first byte of each mark, which is quicker to look for.
    text.as_bytes().contains(&0xef)
}

/// `text` as it is printed: `10^6`, `~~$25~~`, and code in backticks.
pub fn printed(text: &str) -> Cow<'_, str> {
    if !has_marks(text) {
        return text.into();
    }
    let (mut printed, mut is_bracketed) = (String::with_capacity(text.len()), false);
    for (at, c) in text.char_indices() {
        let rest = &text[at + c.len_utf8()..];
        match c {
            RAISE => {
                // Brackets show where it ends, if a reader could not tell.
                is_bracketed = rest.split_once(END_RAISE).is_some_and(|(raised, after)| {
                    raised.trim().contains(' ') || after.starts_with(char::is_alphanumeric)
                });
                printed.push_str(if is_bracketed { "^(" } else { "^" });
            }
            END_RAISE => printed.extend(std::mem::take(&mut is_bracketed).then_some(')')),
            STRIKE => printed.push_str("~~"),
            CODE => printed.push('`'),
            LOWER => printed.extend(parts_digits(&printed, rest).then_some('_')),
            _ => printed.push(c),
        }
    }
    printed.into()
}

/// `text` as it is searched: without marks, but for a space between two numbers.
pub fn plain(text: &str) -> Cow<'_, str> {
    if !has_marks(text) {
        return text.into();
    }
    let mut plain = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        if !is_mark(c) {
            plain.push(c);
        } else if parts_digits(&plain, &text[at..]) {
            plain.push(' ');
        }
    }
    plain.into()
}

fn parts_digits(before: &str, after: &str) -> bool {
    before.ends_with(char::is_numeric)
        && after.trim_start_matches(is_mark).starts_with(char::is_numeric)
}
