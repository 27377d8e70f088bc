//! Secrets that source code compares with, or passes to a function.

use super::names::Kind;
use super::value::{Label, Syntax};
use crate::classify::parts;
use crate::scan::Found;
use crate::text::{Quote, among, before, byte, contains_folded, has, is_word, run, skip_blanks};

/// Reads `name == "…"`, `name.equals("…")`, `setName("…")` and `Credentials("user", "…")`, and says
/// whether one of them stands at the name `start..end`.
pub(super) fn read(text: &[u8], start: usize, end: usize, found: &mut Found) -> bool {
    let name = &text[start..end];
    if let Some(password) = second_of_login(text, name, end) {
        Label { name, kind: Kind::Password, syntax: Syntax::Quoted }.read(text, password, found);
        return true;
    }
    let Some((name, value)) =
        compared(text, end).map(|value| (name, value)).or_else(|| setter(text, start, end))
    else {
        return false;
    };
    if let Some(kind) = super::names::classify(name).filter(|kind| *kind != Kind::Parameter) {
        // A parser compares its tokens with all sorts of text.
        let is_sure = matches!(kind, Kind::Password | Kind::Secret);
        let (kind, syntax) = match Quote::at(text, value) {
            Some(_) if is_sure => (kind, Syntax::Quoted),
            _ => (Kind::Opaque, Syntax::Listed),
        };
        Label { name, kind, syntax }.read(text, value, found);
    }
    true
}

/// Whether a comparison or an option's value may follow the name that ends at `end`.
pub(super) fn may_follow(text: &[u8], end: usize) -> bool {
    let is_option = before(text, end).is_ascii_uppercase() && has(text, end, ", ");
    has(text, end, ".equals(") || is_option && Quote::at(text, end + 2).is_some()
}

/// Where the other side of a comparison starts.
fn compared(text: &[u8], end: usize) -> Option<usize> {
    if has(text, end, ".equals(") {
        return Some(end + ".equals(".len());
    }
    // `form["password"] ==`
    let end = Quote::at(text, end)
        .filter(|quote| byte(text, quote.end) == b']')
        .map_or(end, |quote| quote.end + 1);
    let sign = skip_blanks(text, end);
    (has(text, sign, "==") || has(text, sign, "!="))
        .then(|| skip_blanks(text, run(text, sign + 2, 1, |byte| byte == b'=')))
}

/// What `setPassword(`, `WithToken(` or a builder's `.password(` sets, and where its literal starts.
fn setter(text: &[u8], start: usize, end: usize) -> Option<(&[u8], usize)> {
    let name = &text[start..end];
    Quote::at(text, end + 1).filter(|_| byte(text, end) == b'(')?;
    let verb = parts(name).next().filter(|verb| among(verb, &["set", "with", "use"]));
    let is_builder = before(text, start) == b'.' && among(name, &["password"]);
    (verb.is_some() || is_builder).then(|| (&name[verb.map_or(0, <[u8]>::len)..], end + 1))
}

/// Where the second of two arguments starts, if the call makes a login of them.
fn second_of_login(text: &[u8], name: &[u8], end: usize) -> Option<usize> {
    let sign = skip_blanks(text, end);
    let open = if byte(text, sign) == b'=' { skip_blanks(text, sign + 1) } else { end };
    let logins = ["auth", "authentication", "credential", "credentials"];
    if byte(text, open) != b'(' || !among(parts(name).last()?, &logins) {
        return None;
    }
    let is_in_user = |byte: u8| is_word(byte) || b"@.-\\\"'".contains(&byte);
    let comma = run(text, open + 1, 96, is_in_user);
    let second = skip_blanks(text, comma + 1);
    // `field_of_auth(response, "scope")` is no login.
    let has_user = Quote::at(text, open + 1).is_some() || contains_folded(name, "basic");
    (has_user && byte(text, comma) == b',' && Quote::at(text, second).is_some()).then_some(second)
}
