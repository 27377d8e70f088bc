//! Small steps through bytes that may hold escapes and colour codes.

/// The most spaces, backslashes or colour codes that one step crosses. It keeps the time linear.
const STEP: usize = 64;

/// The byte at `at`, or 0 past the end.
pub(crate) fn byte(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(0)
}

/// The byte before `at`, or 0 at the start.
pub(crate) fn before(text: &[u8], at: usize) -> u8 {
    byte(text, at.wrapping_sub(1))
}

/// At most `length` bytes from `at`.
pub(crate) fn window(text: &[u8], at: usize, length: usize) -> &[u8] {
    let rest = text.get(at..).unwrap_or_default();
    &rest[..rest.len().min(length)]
}

pub(crate) fn has(text: &[u8], at: usize, literal: &str) -> bool {
    window(text, at, literal.len()) == literal.as_bytes()
}

pub(crate) fn has_folded(text: &[u8], at: usize, literal: &str) -> bool {
    window(text, at, literal.len()).eq_ignore_ascii_case(literal.as_bytes())
}

pub(crate) fn contains_folded(text: &[u8], literal: &str) -> bool {
    text.windows(literal.len()).any(|part| part.eq_ignore_ascii_case(literal.as_bytes()))
}

/// Whether `word` is in `list`, in any case.
#[inline]
pub(crate) fn among(word: &[u8], list: &[&str]) -> bool {
    // Length and first letter in one test, which the processor seldom guesses wrong.
    let outline = |word: &[u8]| word.len() << 8 | usize::from(byte(word, 0) | 0x20);
    let mut list = list.iter().map(|listed| listed.as_bytes());
    list.any(|listed| outline(listed) == outline(word) && word.eq_ignore_ascii_case(listed))
}

/// The end of the run of at most `limit` bytes from `at` that `accept`.
pub(crate) fn run(text: &[u8], at: usize, limit: usize, accept: impl Fn(u8) -> bool) -> usize {
    at + window(text, at, limit).iter().take_while(|byte| accept(**byte)).count()
}

/// The start of the run of at most `limit` bytes before `at` that `accept`.
pub(crate) fn run_back(text: &[u8], at: usize, limit: usize, accept: impl Fn(u8) -> bool) -> usize {
    at - text[..at].iter().rev().take(limit).take_while(|byte| accept(**byte)).count()
}

pub(crate) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

pub(crate) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub(crate) fn backslashes_before(text: &[u8], at: usize) -> usize {
    at - run_back(text, at, STEP, |byte| byte == b'\\')
}

fn skip_backslashes(text: &[u8], at: usize) -> usize {
    run(text, at, 15, |byte| byte == b'\\')
}

/// The end of the colour code at `at`, raw or escaped.
pub(crate) fn colour(text: &[u8], at: usize) -> Option<usize> {
    let start = match byte(text, at) {
        0x1b => at + 1,
        b'\\' => {
            let at = skip_backslashes(text, at);
            at + ["u001b", "u{1b}", "x1b", "033", "e"]
                .iter()
                .find(|escape| has_folded(text, at, escape))?
                .len()
        }
        _ => return None,
    };
    let end = run(text, start + 1, 24, |byte| byte.is_ascii_digit() || byte == b';');
    (byte(text, start) == b'[' && matches!(byte(text, end), b'm' | b'K')).then_some(end + 1)
}

pub(crate) fn skip_colours(text: &[u8], at: usize) -> usize {
    std::iter::successors(Some(at), |at| colour(text, *at)).take(8).last().unwrap_or(at)
}

/// Skips spaces, tabs and colour codes.
pub(crate) fn skip_blanks(text: &[u8], at: usize) -> usize {
    let at = run(text, skip_colours(text, at), STEP, is_blank);
    run(text, skip_colours(text, at), STEP, is_blank)
}

/// The end of the line break at `at`, raw or escaped.
pub(crate) fn line_break(text: &[u8], at: usize) -> Option<usize> {
    let one = |at: usize, raw: u8, letter: u8| {
        let end = skip_backslashes(text, at);
        (byte(text, end) == if end == at { raw } else { letter }).then_some(end + 1)
    };
    let after_return = one(at, b'\r', b'r');
    one(after_return.unwrap_or(at), b'\n', b'n').or(after_return)
}

/// The start of the line that holds `at`, looking back `limit` bytes at most.
pub(crate) fn line_start(text: &[u8], at: usize, limit: usize) -> usize {
    let earliest = at.saturating_sub(limit);
    let ends =
        memchr::memrchr2_iter(b'\n', b'\\', &text[earliest..at]).map(|offset| earliest + offset);
    let start_after = |end: usize| {
        if text[end] == b'\n' {
            Some(end + 1)
        } else {
            has(&text[..at], end, "\\n").then_some(end + 2)
        }
    };
    ends.filter_map(start_after).next().unwrap_or(earliest)
}

/// Whether an escape such as `\n`, `\u003d` or `%20`, or a colour code, ends at `at`.
pub(crate) fn follows_escape(text: &[u8], at: usize) -> bool {
    let hex_after = |lead: &str, digits: usize| {
        at >= digits
            && text[..at - digits].ends_with(lead.as_bytes())
            && text[at - digits..at].iter().all(u8::is_ascii_hexdigit)
    };
    match before(text, at) {
        b'n' | b'r' | b't' | b'b' | b'f' if before(text, at - 1) == b'\\' => true,
        b'm' | b'K' => {
            let start = run_back(text, at - 1, 24, |byte| byte.is_ascii_digit() || byte == b';');
            before(text, start) == b'['
        }
        last => {
            last.is_ascii_hexdigit()
                && (hex_after("%", 2)
                    || hex_after("%25", 2)
                    || hex_after("\\x", 2)
                    || hex_after("\\u", 4))
        }
    }
}

/// As `run_back`, but it leaves alone the end of an escape that stands before the run.
pub(crate) fn word_start(
    text: &[u8],
    at: usize,
    limit: usize,
    accept: impl Fn(u8) -> bool,
) -> usize {
    let start = run_back(text, at, limit, accept);
    (start..=at).take(7).find(|at| follows_escape(text, *at)).unwrap_or(start)
}

pub(crate) fn starts_word(text: &[u8], at: usize) -> bool {
    !before(text, at).is_ascii_alphanumeric() || follows_escape(text, at)
}

/// A quotation mark, as many levels of escaping deep as its backslashes say.
#[derive(Clone, Copy)]
pub(crate) struct Quote {
    pub(crate) mark: u8,
    backslashes: usize,
    /// Where the text after the mark starts.
    pub(crate) end: usize,
}

impl Quote {
    pub(crate) fn at(text: &[u8], at: usize) -> Option<Self> {
        let position = skip_backslashes(text, at);
        let (mark, length) = match byte(text, position) {
            mark @ (b'"' | b'\'' | b'`') => (mark, 1),
            b'&' if has(text, position, "&quot;") => (b'&', 6),
            b'%' if has(text, position, "%22") => (b'%', 3),
            _ => return None,
        };
        Some(Self { mark, backslashes: position - at, end: position + length })
    }

    /// Where the quoted text ends, and whether it was closed rather than cut off.
    pub(crate) fn close(&self, text: &[u8]) -> (usize, bool) {
        let mut backslashes = 0;
        for at in self.end..text.len() {
            let is_mark = text[at] == self.mark && Self::at(text, at).is_some();
            match text[at] {
                _ if is_mark && backslashes % (2 * self.backslashes + 2) == self.backslashes => {
                    return (at - self.backslashes, true);
                }
                // The end of a string that holds this one.
                _ if is_mark && backslashes < self.backslashes => return (at - backslashes, false),
                b'"' if !is_mark && b",:}]\n\0".contains(&byte(text, at + 1)) => {
                    return (at - backslashes, false);
                }
                b'\n' | b'\r' => return (at, false),
                _ => {}
            }
            backslashes = if text[at] == b'\\' { backslashes + 1 } else { 0 };
        }
        (text.len(), false)
    }
}
