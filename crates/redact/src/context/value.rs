//! Reads a named value, and decides whether it is a secret.

use std::ops::Range;

use super::http;
use super::names::Kind;
use crate::REDACTED;
use crate::classify::{
    HEAD, has_digit, is_date, is_generated, is_noise, is_number, is_ordinary, is_placeholder,
    is_public_address, is_reference, is_sentence, is_serial, is_version, is_wordy, looks_random,
    parts,
};
use crate::scan::Found;
use crate::text::{
    Quote, before, byte, has, is_word, line_break, run, run_back, skip_blanks, window,
};

/// How a name and its value are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    /// `name=value`
    Assigned,
    /// `name%3Dvalue`
    Encoded,
    /// `name = value`
    Spaced,
    /// `name: value`
    Colon,
    /// `name: value`, first on its line
    Line,
    /// `<name>value`
    Element,
    /// `--name value`
    Flag,
    /// `"name", "value"`
    Listed,
    /// `name value`
    Loose,
    /// `| name | value |`
    Cell,
    /// Any of the above with the value in quotes
    Quoted,
    /// An entry of the user's configuration
    Setting,
}

#[derive(Clone, Copy)]
pub(super) struct Label<'a> {
    pub(super) name: &'a [u8],
    pub(super) kind: Kind,
    pub(super) syntax: Syntax,
}

const WRAPPERS: &[&str] = &[
    "\"\"",
    "''",
    "\\\"\\\"",
    "Some(",
    "String(",
    "Secret(",
    "SecretStr(",
    "String::from(",
    "[",
    "[ ",
    "b",
    "r",
    "u",
    "@",
    "",
];

impl Label<'_> {
    /// Reads the value that starts at `at`.
    pub(super) fn read(self, text: &[u8], at: usize, found: &mut Found) {
        if self.syntax == Syntax::Cell {
            return self.read_cell(text, at, found);
        }
        let opening = |wrapper: &&str| {
            has(text, at, wrapper).then(|| Quote::at(text, at + wrapper.len())).flatten()
        };
        if let Some(quote) = WRAPPERS.iter().find_map(opening) {
            return self.read_quoted(text, quote, byte(text, at) == b'[', found);
        }
        if self.syntax == Syntax::Element {
            let end = run(text, at, 4096, |byte| !matches!(byte, b'<' | b'\n' | b'\r' | b'"'));
            if has(text, end, "</") || has(text, end, "<\\/") {
                let end = if text[at..end].ends_with(b"]]>") { end - 3 } else { end };
                Self { syntax: Syntax::Quoted, ..self }.add_if_secret(text, at..end, found);
            }
        } else if !self.read_header(text, at..text.len(), found) {
            self.read_bare(text, at, found);
        }
    }

    /// A word that has its cell to itself may be less random than one in running text.
    fn read_cell(self, text: &[u8], at: usize, found: &mut Found) {
        let is_markup = |byte| matches!(byte, b'`' | b'*');
        let start = run(text, at, 3, is_markup);
        let stop =
            run(text, start, HEAD, |byte| byte.is_ascii_graphic() && !b"|\"\\".contains(&byte));
        let end = run_back(text, stop, (start - at).min(stop - start), is_markup);
        let next = skip_blanks(text, stop);
        // A page's snapshot puts a ref after some cells.
        if (byte(text, next) == b'|' || has(text, next, "@e")) && self.is_secret(&text[start..end])
        {
            found.add(start..end);
        } else {
            Self { syntax: Syntax::Loose, ..self }.read(text, at, found);
        }
    }

    fn read_quoted(self, text: &[u8], mut quote: Quote, in_list: bool, found: &mut Found) {
        let syntax = if matches!(self.syntax, Syntax::Loose | Syntax::Listed) {
            self.syntax
        } else if in_list && self.kind == Kind::Token {
            Syntax::Listed
        } else {
            Syntax::Quoted
        };
        for _ in 0..16 {
            // Gradle writes a string's source within a string: `'"…"'`.
            let is_word_in_quotes = |inner: &Quote| {
                let end = run(text, inner.end, HEAD, is_word);
                inner.mark == b'"' && end > inner.end && Quote::at(text, end).is_some()
            };
            if quote.mark == b'\'' {
                quote = Quote::at(text, quote.end).filter(is_word_in_quotes).unwrap_or(quote);
            }
            let first = byte(text, quote.end);
            if first <= b' ' || line_break(text, quote.end).is_some() {
                return;
            }
            let (end, closed) = quote.close(text);
            let head = window(text, quote.end, HEAD.min(end - quote.end));
            let generated = is_noise(head) || looks_random(head) && !head.contains(&b' ');
            // In `"password=" + text`, the quote ends a string; in Markdown, backticks hold names.
            let doubtful = b",:;.)]}>+".contains(&first) || quote.mark == b'`' && !is_mixed(head);
            if doubtful && !(closed && generated) {
                return;
            }
            if !closed {
                return Self { syntax: Syntax::Colon, ..self }.read_bare(text, quote.end, found);
            }
            Self { syntax, ..self }.add_if_secret(text, quote.end..end, found);
            let comma = Quote::at(text, end).map_or(end, |quote| quote.end);
            match Quote::at(text, skip_blanks(text, comma + 1)) {
                Some(next) if in_list && byte(text, comma) == b',' => quote = next,
                _ => return,
            }
        }
    }

    /// Adds a value whose extent is known, if it is a secret.
    pub(super) fn add_if_secret(self, text: &[u8], range: Range<usize>, found: &mut Found) {
        if !self.read_header(text, range.clone(), found)
            && self.is_secret(window(text, range.start, range.len().min(HEAD)))
        {
            found.add(range);
        }
    }

    /// Reads a value that has parts of its own, and says whether it had.
    fn read_header(self, text: &[u8], range: Range<usize>, found: &mut Found) -> bool {
        let text = &text[..range.end];
        match self.kind {
            _ if self.syntax == Syntax::Loose => false,
            Kind::Cookie => http::cookies(text, range.start, found),
            kind => http::credentials(text, range.start, kind == Kind::Authorization, found),
        }
    }

    pub(super) fn is_secret(self, value: &[u8]) -> bool {
        let is_dashed = has(value, 0, "-----") || has(value, 0, "--") && !looks_random(value);
        // Each marker is read again, so it is turned away first.
        if value.len() < 3 || has(value, 0, REDACTED) || is_dashed {
            return false;
        }
        let random = looks_random(value);
        let plausible = match (self.kind, self.syntax) {
            (Kind::Likely, Syntax::Setting) => {
                let is_chosen = is_mixed(value) && !is_compound(value) || is_noise(value);
                value.len() >= 8
                    && !value.contains(&b' ')
                    && (random || is_chosen || is_generated(value))
            }
            (Kind::Likely, Syntax::Loose | Syntax::Listed | Syntax::Cell) => {
                value.len() >= 20 && is_generated(value) && !is_path(value)
            }
            (Kind::Likely, _) => {
                let is_one_word = value.iter().all(u8::is_ascii_alphanumeric);
                // Without quotes, signs are those of code.
                let is_short_secret = is_mixed(value)
                    && (is_one_word || matches!(self.syntax, Syntax::Quoted | Syntax::Line))
                    && value.iter().all(|byte| byte.is_ascii_graphic() && !b"(\\".contains(byte))
                    && (is_noise(value) || value.len() >= 12 && random && is_one_word);
                (is_generated(value) || value.len() >= 10 && is_short_secret) && !is_path(value)
            }
            // With no scheme, this is as often the number of a permit as a header.
            (Kind::Authorization, syntax) if syntax != Syntax::Setting => {
                is_generated(value) || value.len() >= 12 && is_noise(value)
            }
            (Kind::Cookie, Syntax::Loose | Syntax::Listed | Syntax::Cell) => false,
            (Kind::Password | Kind::Secret, Syntax::Cell) => {
                let has_sign = value.iter().any(|byte| b"!#%@^".contains(byte));
                let is_chosen = (is_mixed(value) || has_sign) && !is_compound(value);
                value.len() >= 7
                    && !value.iter().any(|byte| b"<[".contains(byte))
                    && (is_chosen || is_noise(value) || random && is_mixed(value))
            }
            (Kind::Password, Syntax::Loose | Syntax::Listed) => {
                value.len() >= 7
                    && is_mixed(value)
                    && !value.contains(&b' ')
                    && (random || is_noise(value) || !is_compound(value))
            }
            (Kind::Opaque | Kind::Parameter | Kind::Cookie, _)
            | (_, Syntax::Loose | Syntax::Listed | Syntax::Cell) => is_generated(value),
            _ if value.contains(&b' ') => {
                matches!(self.kind, Kind::Password | Kind::Secret)
                    && (self.syntax == Syntax::Setting || !is_sentence(value))
            }
            _ if has(value, 0, "0x") && value.len() <= 10 => false,
            (Kind::Token, _) if value[0] == b'#' || self.syntax == Syntax::Spaced && !random => {
                false
            }
            // A scope of a syntax highlighter.
            (Kind::Token, _) if !random && value.contains(&b'$') => false,
            _ if is_number(value) => {
                value.len() >= if self.kind == Kind::Password { 4 } else { 10 }
            }
            _ => random || self.may_be_chosen(value),
        };
        plausible
            && !(is_ordinary(value) || is_placeholder(value) || is_reference(value))
            && !self.is_data(value)
    }

    /// Whether `value` is something that a form or a table gives beside such a name, for its reader.
    fn is_data(self, value: &[u8]) -> bool {
        let is_set = matches!(
            self.syntax,
            Syntax::Setting | Syntax::Assigned | Syntax::Encoded | Syntax::Flag
        );
        let is_dated = || is_date(value) || is_version(value);
        match self.kind {
            // People do choose their birthday.
            Kind::Password => {
                !is_set && !matches!(self.syntax, Syntax::Quoted | Syntax::Line) && is_dated()
            }
            Kind::Secret => !is_set && is_dated(),
            _ if is_public_address(value) => true,
            _ => !is_set && (is_dated() || !is_number(value) && is_serial(value)),
        }
    }

    /// Whether a value that is not random may still be a secret here.
    fn may_be_chosen(self, value: &[u8]) -> bool {
        let long_password = self.kind == Kind::Password && value.len() > 5;
        if !long_password && !value.iter().any(u8::is_ascii_alphabetic) {
            return false;
        }
        let sure = matches!(self.kind, Kind::Password | Kind::Secret);
        let names_itself = !has_digit(value)
            && parts(self.name).last().is_some_and(|word| {
                // Its start is enough, for `secrets` and `Passwort`.
                let stem = window(word, 0, 5);
                parts(value).any(|part| window(part, 0, 5).eq_ignore_ascii_case(stem))
            });
        match self.syntax {
            Syntax::Setting => sure || value.len() >= 8,
            Syntax::Assigned | Syntax::Encoded | Syntax::Flag => {
                let is_metavariable =
                    value.iter().all(|byte| byte.is_ascii_uppercase() || *byte == b'_');
                let is_prose = self.syntax == Syntax::Flag
                    && is_wordy(value)
                    && !is_mixed(value)
                    && self.kind != Kind::Password;
                !(is_metavariable || is_prose || value.eq_ignore_ascii_case(self.name))
            }
            // A version, or a rule of a form's validation.
            _ if is_version(value) || has(value, 0, "required|") => false,
            _ if is_mixed(value) => value.len() >= 6 || self.kind == Kind::Password,
            Syntax::Quoted => sure && value.len() >= 4 && !names_itself,
            Syntax::Line => sure && !value.contains(&b'\'') && value.len() >= 6 && !names_itself,
            _ => self.kind == Kind::Password && value.iter().any(|byte| b"!#%@^".contains(byte)),
        }
    }
}

/// Whether letters and digits are mixed, as in the passwords that people choose.
fn is_mixed(value: &[u8]) -> bool {
    has_digit(value) && value.iter().any(u8::is_ascii_alphabetic)
}

/// `uploads/…`, `user:…` and `….png`, as the keys of objects and caches are.
fn is_path(value: &[u8]) -> bool {
    let folder = run(value, 0, HEAD, |byte| byte.is_ascii_lowercase() || b"-_".contains(&byte));
    let ending = run_back(value, value.len(), 4, |byte| byte.is_ascii_lowercase());
    b"/:".contains(&byte(value, folder)) && folder > 2 && is_wordy(&value[..folder])
        || ending + 2 <= value.len() && before(value, ending) == b'.'
}

fn is_compound(value: &[u8]) -> bool {
    value.iter().any(|byte| b"-_./(=".contains(byte)) || byte(value, 0).is_ascii_digit()
}
