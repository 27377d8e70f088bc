//! Printing page text so that it cannot pass for a ref or for a line of ours.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::Write;

use hermes_redact::Redactor;

use super::tree::Node;

/// Redacts page text, unless the user turned that off, and disarms it.
#[derive(Clone, Copy)]
pub(crate) struct Printer<'a>(pub(crate) Option<&'a Redactor>);

impl Printer<'_> {
    pub(crate) fn redact<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.0.map_or(text.into(), |redactor| redactor.redact(text))
    }

    /// A field's content, which its label may show to be a credential.
    pub(crate) fn redact_value(&self, label: &str, value: &str) -> String {
        let Some(redactor) = self.0 else { return value.into() };
        let label = label.trim_matches(|c: char| !c.is_alphanumeric()).replace(' ', "_");
        let mut field = serde_json::json!({"name": label, "value": value});
        redactor.redact_json(&mut field);
        field["value"].as_str().unwrap_or_default().into()
    }

    /// `role "name" @e4 [state] = "value"`.
    pub(crate) fn describe(&self, node: &Node, name: &str, reference: Option<u32>) -> String {
        let mut line = node.kind().to_owned();
        let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
        if !name.is_empty() {
            let _ = write!(line, " {}", quote(&self.redact(&name)));
        }
        if let Some(reference) = reference {
            let _ = write!(line, " @e{reference}");
        }
        if !node.states.is_empty() {
            let _ = write!(line, " [{}]", node.states.join(", "));
        }
        match node.value.as_deref() {
            // One bullet a character would give away a password's length.
            Some(value) if value.chars().all(|c| c == '•') => line.push_str(" = ••••"),
            Some(value) => line.extend([" = ", &quote(&self.redact_value(&name, value))]),
            None => {}
        }
        line
    }
}

/// `text` in quotes, on one line.
pub(crate) fn quote(text: &str) -> String {
    serde_json::Value::from(disarm(text)).to_string()
}

/// Without control characters other than line feed and tab, and with `@e7` as `@\e7`.
pub(super) fn disarm(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        match c {
            '@' if starts_with_ref(&text[at..]) => safe.push_str("@\\"),
            '\n' | '\t' => safe.push(c),
            '\u{2028}' | '\u{2029}' => safe.push(' '),
            _ if c.is_control() => safe.push(' '),
            _ => safe.push(c),
        }
    }
    safe
}

/// The refs in text that we printed.
pub(crate) fn refs_in(text: &str) -> impl Iterator<Item = u32> {
    let starts = text.match_indices('@').filter(|&(at, _)| starts_with_ref(&text[at..]));
    starts.filter_map(|(at, _)| {
        text[at + 2..].split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    })
}

/// A model's text with only the refs that exist, and no line that passes for a note of ours.
#[cfg(feature = "model")]
pub(crate) fn from_model(text: &str, exists: impl Fn(u32) -> bool) -> String {
    let mut pieces = text.split("@e");
    let mut safe = disarm(pieces.next().unwrap_or_default());
    for piece in pieces {
        let (number, rest) =
            piece.split_at(piece.find(|c: char| !c.is_ascii_digit()).unwrap_or(piece.len()));
        let is_ref = !number.is_empty() && !rest.starts_with(|c: char| c.is_ascii_alphabetic());
        if is_ref && !number.parse().is_ok_and(&exists) {
            safe.push_str("(no ref)");
        } else {
            safe.extend(["@e", number]);
        }
        safe.push_str(&disarm(rest));
    }
    let line = |line| {
        if str::trim_start(line).starts_with("--") { escape_start(line) } else { line.into() }
    };
    safe.lines().map(line).collect::<Vec<_>>().join("\n")
}

/// Leaves addresses such as `ann@e2open.example` alone.
fn starts_with_ref(text: &str) -> bool {
    let Some(number) = text.strip_prefix("@e") else { return false };
    let rest = number.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.len() < number.len() && !rest.starts_with(|c: char| c.is_ascii_alphabetic())
}

/// Puts a backslash before text that would start a line the way one of ours does.
pub(super) fn escape_start(line: &str) -> Cow<'_, str> {
    let text = line.trim_start();
    let is_ours = ["- ", "--", "#", "|", "* ", "` "].iter().any(|start| text.starts_with(start));
    if is_ours { format!("\\{text}").into() } else { line.into() }
}

/// Whether `whole` holds every word of `part`.
pub(super) fn covers(whole: &str, part: &str) -> bool {
    if whole.contains(part) {
        return true;
    }
    let known: HashSet<_> = words(whole).collect();
    // A search costs the length of `whole`, so only a few words get one.
    let mut unknown = words(part).filter(|word| !known.contains(word));
    unknown.by_ref().take(32).all(|word| whole.contains(word)) && unknown.next().is_none()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Running text under construction.
///
/// Page text is redacted and disarmed only when one of our marks ends it, so that a token or a ref
/// split over several elements is still seen whole.
#[derive(Default)]
pub(super) struct Run {
    done: String,
    page_text: String,
    /// Where in `page_text` two numbers meet, and what is to part them.
    seams: Vec<(usize, char)>,
}

impl Run {
    pub(super) fn push_text(&mut self, text: &str) {
        self.page_text.push_str(text);
    }

    /// Keeps `next` from continuing a number that the run ends with.
    pub(super) fn part_numbers(&mut self, next: &str, separator: char) {
        let at = self.page_text.len();
        let meet = self.page_text.ends_with(char::is_numeric) && next.starts_with(char::is_numeric);
        if meet && self.seams.last().is_none_or(|(last, _)| *last < at) {
            self.seams.push((at, separator));
        }
    }

    pub(super) fn push_mark(&mut self, mark: &str, printer: Printer<'_>) {
        if !self.page_text.is_empty() {
            let mut text = printer.redact(&self.page_text);
            // A separator in a credential would hide it from the redactor.
            if !self.seams.is_empty() && text == self.page_text {
                let (mut parted, mut start) = (String::new(), 0);
                for &(at, separator) in &self.seams {
                    parted.push_str(&self.page_text[start..at]);
                    parted.push(separator);
                    start = at;
                }
                text = (parted + &self.page_text[start..]).into();
            }
            self.done.push_str(&disarm(&text));
            self.page_text.clear();
            self.seams.clear();
        }
        self.done.push_str(mark);
    }

    pub(super) fn last_char(&self) -> Option<char> {
        self.page_text.chars().next_back().or(self.done.chars().next_back())
    }

    pub(super) fn push_space(&mut self) {
        if self.last_char().is_some_and(|last| !last.is_whitespace()) {
            self.page_text.push(' ');
        }
    }

    pub(super) fn take(&mut self, printer: Printer<'_>) -> String {
        self.push_mark("", printer);
        std::mem::take(&mut self.done)
    }
}
