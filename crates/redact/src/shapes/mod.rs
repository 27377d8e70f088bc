//! Credentials that are known by their shape alone.

mod structured;
mod table;

use std::ops::Range;

pub(crate) use table::SHAPES;

use crate::classify::{is_placeholder, is_wordy, looks_random};
use crate::prefilter::Anchor;
use crate::scan::Found;
use crate::text::{before, byte, contains_folded, has, run, run_back, starts_word, window};

/// The characters of a token after its prefix, besides ASCII letters and digits.
#[derive(Clone, Copy)]
enum Body {
    Alnum,
    /// Only `0-9` and `a-f`, though dashes may stand between them.
    Hex,
    UrlSafe,
    Dotted,
    Base64,
    Path,
}

impl Body {
    fn holds(self, byte: u8) -> bool {
        byte.is_ascii_alphanumeric()
            || match self {
                Self::Alnum => false,
                Self::Hex => byte == b'-',
                Self::UrlSafe => matches!(byte, b'-' | b'_'),
                Self::Dotted => matches!(byte, b'-' | b'_' | b'.'),
                Self::Base64 => matches!(byte, b'-' | b'_' | b'+' | b'/' | b'='),
                Self::Path => matches!(byte, b'-' | b'_' | b'/' | b'@'),
            }
    }

    fn end(self, text: &[u8], mut at: usize) -> usize {
        loop {
            at = run(text, at, usize::MAX, |byte| self.holds(byte));
            let escapes = ["\\/", "%2B", "%2F", "%3D", "\\u002B", "\\u003d"];
            match escapes.iter().find(|escape| has(text, at, escape)) {
                Some(escape) if matches!(self, Self::Base64) => at += escape.len(),
                // A full stop after a token ends the sentence.
                _ => return run_back(text, at, 3, |byte| byte == b'.'),
            }
        }
    }
}

/// Gives the span of the token around an anchor.
type Finder = fn(&[u8], Range<usize>) -> Option<Range<usize>>;

#[derive(Clone, Copy)]
enum Form {
    /// A prefix that nothing else has, then at least so many characters.
    Marked(Body, usize),
    /// A prefix that words have too, then at least so many characters that look random.
    Random(Body, usize),
    /// A part of a URL, which stays, then at least so many characters that look random.
    After(Body, usize),
    Custom(Finder),
    /// As `Custom`, for an anchor so near the end that the prefilter must not expect more of the token.
    Ending(Finder),
}

pub(crate) struct Shape {
    pub(crate) anchors: &'static [&'static str],
    form: Form,
    #[cfg(test)]
    example: &'static str,
}

const fn shape(anchors: &'static [&'static str], form: Form, _example: &'static str) -> Shape {
    Shape {
        anchors,
        form,
        #[cfg(test)]
        example: _example,
    }
}

impl Shape {
    pub(crate) const fn anchor(&self, column: usize) -> Anchor {
        match self.form {
            Form::Ending(_) => Anchor::Word(self.anchors[column]),
            _ => Anchor::Prefix(self.anchors[column]),
        }
    }

    pub(crate) fn read(&self, text: &[u8], anchor: Range<usize>, found: &mut Found) {
        if let Some(range) = self.find(text, anchor, found) {
            found.add(range);
        }
    }

    fn find(&self, text: &[u8], anchor: Range<usize>, found: &Found) -> Option<Range<usize>> {
        let (body, least) = match self.form {
            Form::Custom(find) | Form::Ending(find) => return find(text, anchor),
            Form::Marked(body, least) | Form::Random(body, least) | Form::After(body, least) => {
                (body, least)
            }
        };
        // Any few letters turn up in base64 sooner or later.
        let bare_prefix = text[anchor.clone()].iter().all(u8::is_ascii_alphanumeric);
        let glued = !starts_word(text, anchor.start);
        if glued && (bare_prefix || matches!(self.form, Form::Random(..))) {
            return None;
        }
        let seen = window(text, anchor.end, least.max(40) + 8);
        let head = &seen[..body.end(seen, 0)];
        let is_hex = |byte: &u8| byte.is_ascii_hexdigit() || *byte == b'-';
        if head.len() < least || matches!(body, Body::Hex) && !head[..least].iter().all(is_hex) {
            return None;
        }
        let plausible = match self.form {
            Form::Marked(..) if !glued => {
                !is_wordy(head) || looks_random(head) || head.iter().all(u8::is_ascii_alphanumeric)
            }
            _ => looks_random(head) && !(bare_prefix && contains_folded(head, "AAAAA")),
        };
        let is_url = matches!(self.form, Form::After(..));
        let may_be_chance = anchor.len() < 6;
        if !plausible
            || is_placeholder(head)
            || may_be_chance && inside_blob(text, anchor.start, bare_prefix, found)
        {
            return None;
        }
        let end = body.end(text, anchor.end);
        Some(if is_url { anchor.end } else { anchor.start }..end)
    }
}

/// Whether `at` is in the middle of encoded data.
fn inside_blob(text: &[u8], at: usize, any_base64: bool, found: &Found) -> bool {
    let start = run_back(text, at, 32, |byte| {
        Body::UrlSafe.holds(byte) || any_base64 && b"+/".contains(&byte)
    });
    let blob = &text[start..at];
    let after_other_token = found.spans.last().is_some_and(|span| span.end > start);
    blob.len() == 32
        && blob.iter().any(u8::is_ascii_uppercase)
        && looks_random(blob)
        && !after_other_token
}

fn stands_alone(text: &[u8], range: &Range<usize>) -> bool {
    let in_base64 = before(text, range.start) == b'+' || byte(text, range.end) == b'+';
    starts_word(text, range.start) && !byte(text, range.end).is_ascii_alphanumeric() && !in_base64
}

#[cfg(test)]
mod tests {
    use super::SHAPES;
    use crate::Redactor;

    /// Fills each `{kN}` with N random characters of the kind `k`.
    fn fill(example: &str, random: &mut fastrand::Rng) -> String {
        let mut pieces = example.split(['{', '}']);
        let mut token = String::new();
        while let Some(literal) = pieces.next() {
            token.push_str(literal);
            let Some((kind, length)) = pieces.next().map(|hole| hole.split_at(1)) else { break };
            token.extend((0..length.parse().unwrap()).map(|_| match kind {
                "a" => random.alphanumeric(),
                "l" => random.alphabetic(),
                "h" => random.digit(16),
                "d" => random.digit(10),
                "u" => random.uppercase(),
                "s" if random.u8(..32) == 0 => random.choice(['-', '_']).unwrap(),
                "b" if random.u8(..32) == 0 => random.choice(['+', '/']).unwrap(),
                "s" | "b" => random.alphanumeric(),
                _ => panic!("unknown kind in {example}"),
            }));
        }
        token
    }

    #[test]
    fn each_example_goes_whole_wherever_it_stands() {
        let (redactor, mut random) = (Redactor::new(), fastrand::Rng::with_seed(1));
        let wrappings = [
            "@",
            "got @. Bye",
            "(\"@\")",
            r"a\n@\tb",
            "\x1b[1m@\x1b[0m",
            "密钥@无效",
            "a%20@%20",
            r"\u003c@\u003e",
        ];
        for shape in SHAPES {
            let (kept, secret) = shape.example.split_once('|').unwrap_or(("", shape.example));
            for wrapping in wrappings {
                let text = wrapping.replace('@', &format!("{kept}{}", fill(secret, &mut random)));
                assert_eq!(
                    redactor.redact(&text),
                    wrapping.replace('@', &format!("{kept}[REDACTED]")),
                    "{text}"
                );
            }
        }
    }
}
