//! Finds a secret's name, and the way from it to the value.

use super::names::{Kind, classify};
use super::value::{Label, Syntax};
use super::{calls, caption};
use crate::classify::{HEAD, is_placeholder};
use crate::scan::Found;
use crate::text::{
    Quote, among, before, byte, follows_escape, has, has_folded, is_blank, is_word, line_break,
    line_start, run, run_back, skip_blanks, skip_colours, window, word_start,
};

const MAX_NAME: usize = 64;
const PASSWORD_WORDS: &[&str] = &["pw", "pwd", "pass", "passwd", "password"];

fn in_name(byte: u8) -> bool {
    is_word(byte) || byte == b'-'
}

/// Wakes at a word that a secret's name may hold.
pub(crate) fn read(text: &[u8], at: usize, found: &mut Found) {
    let end = run(text, at, MAX_NAME, in_name);
    if !is_mention(text, at, end) {
        read_value(text, word_start(text, at, MAX_NAME, in_name), end, found);
    }
    if !found.has_read(end) {
        caption::read(text, at, end, found);
    }
}

/// Reads the value of the name at `start..end`.
fn read_value(text: &[u8], start: usize, end: usize, found: &mut Found) {
    if calls::read(text, start, end, found) {
        return;
    }
    let Some((syntax, value)) = separator(text, end) else { return };
    let name = &text[start..end];
    if syntax == Syntax::Colon && among(name, PASSWORD_WORDS) && follows_user(text, start) {
        return Label { name, kind: Kind::Password, syntax: Syntax::Flag }.read(text, value, found);
    }
    let Some(kind) = kind_in_place(text, start, end, syntax) else { return };
    let syntax = match syntax {
        Syntax::Loose | Syntax::Listed if name.starts_with(b"-") => Syntax::Flag,
        Syntax::Cell if !in_table_row(text, start) && !is_blank(before(text, value)) => return,
        Syntax::Cell if !in_table_row(text, start) => Syntax::Loose,
        Syntax::Assigned if is_member(text, start) => Syntax::Spaced,
        Syntax::Colon if starts_line(text, start) => Syntax::Line,
        Syntax::Element if !names_element(&text[..start]) => return,
        syntax => syntax,
    };
    let label = Label { name, kind, syntax };
    let is_entry =
        syntax == Syntax::Line || syntax == Syntax::Assigned && starts_entry(text, start);
    if syntax == Syntax::Line
        && let Some(first_line) = block_start(text, value)
    {
        block(text, start, first_line, found);
    } else if is_entry && let Some(end) = label.passphrase_end(text, value) {
        found.add(value..end);
    } else {
        label.read(text, value, found);
    }
}

/// Whether the name that holds `at..end` is plainly just a word of prose or code. Most are, so this
/// spares the closer look.
fn is_mention(text: &[u8], at: usize, end: usize) -> bool {
    match byte(text, end) {
        b'.' | b',' => !calls::may_follow(text, end),
        b';' | b')' | b'/' | b'<' | b'}' | b'?' => true,
        b' ' => {
            // After a mere space, only a flag takes a short word for its value.
            let word = &text[end + 1..run(text, end + 1, 15, |byte| byte.is_ascii_lowercase())];
            !word.is_empty()
                && byte(text, end + 1 + word.len()) == b' '
                && !matches!(word, b"is" | b"was")
                && !text[run_back(text, at, MAX_NAME, in_name)..end].contains(&b'-')
        }
        _ => false,
    }
}

/// Whether `user: NAME` and a space come just before `start`. In code, a comma would part the two.
fn follows_user(text: &[u8], start: usize) -> bool {
    let gap = run_back(text, start, 4, |byte| is_blank(byte) || byte == b'/');
    let in_user = |byte: u8| in_name(byte) || b"@.".contains(&byte);
    let user = run_back(text, gap, MAX_NAME, in_user);
    let colon = run_back(text, user, 2, is_blank);
    let names_user = || {
        let label = &text[word_start(text, colon - 1, 12, is_word)..colon - 1];
        among(label, &["user", "username", "login", "email", "account", "id", "u"])
    };
    gap < start && user < gap && before(text, colon) == b':' && names_user()
}

/// Wakes at the Chinese and Japanese words for password, key and token.
pub(super) fn read_cjk(text: &[u8], at: usize, found: &mut Found) {
    let password = ["密码", "パスワード"].into_iter().find(|word| has(text, at, word));
    let end = at + password.unwrap_or("密钥").len();
    let kind = if password.is_some() { Kind::Password } else { Kind::Token };
    let is = ["是", "为", "は"].iter().any(|verb| has(text, end, verb));
    let after_verb = (Syntax::Colon, skip_blanks(text, end + "是".len()));
    let way =
        if is { separator(text, after_verb.1).or(Some(after_verb)) } else { separator(text, end) };
    if let Some((syntax, value)) = way {
        Label { name: &text[at..end], kind, syntax }.read(text, value, found);
    }
}

/// The kind of the name at `start..end`, given the words and signs before it.
fn kind_in_place(text: &[u8], start: usize, end: usize, syntax: Syntax) -> Option<Kind> {
    let name = &text[start..end];
    // `API key`, `Unexpected token`, `spring.api.key`.
    let continues =
        before(text, start) == b'.' || before(text, start) == b' ' && syntax != Syntax::Assigned;
    let kind = if continues && among(name, &["key", "token", "pass", "login"]) {
        let earlier = run_back(text, start - 1, 16, |byte| byte.is_ascii_alphabetic());
        classify(&text[earlier + usize::from(before(text, earlier) == b'\\')..end])?
    } else {
        classify(name)?
    };
    if kind != Kind::Parameter {
        return Some(kind);
    }
    let lead = &text[..start];
    let in_query = [&b"?"[..], b"&", b"&amp;", b"\\u0026", b"%26", b"%3F"]
        .iter()
        .any(|sign| lead.ends_with(sign));
    let is_variable = name.len() > 4 && !name.iter().any(u8::is_ascii_lowercase);
    let is_signed_header = matches!(
        name,
        b"Signature" | b"oauth_signature" | b"X-Amz-Signature" | b"X-Goog-Signature"
    );
    let assigned = syntax == Syntax::Assigned && (in_query || is_signed_header);
    // In data, a bare `key` is that of a map or a list's item.
    let is_set = among(name, &["key"]) && syntax == Syntax::Spaced;
    (assigned
        || is_set
        || name == b"--key"
        || is_variable && !matches!(syntax, Syntax::Loose | Syntax::Listed | Syntax::Cell))
    .then_some(Kind::Opaque)
}

/// Whether a name after `lead` is that of an XML element, or in its `name` or `key` attribute.
fn names_element(lead: &[u8]) -> bool {
    ["<", ":", ".", "name=\"", "key=\"", "name=\\\""]
        .iter()
        .any(|sign| lead.ends_with(sign.as_bytes()))
}

fn is_member(text: &[u8], start: usize) -> bool {
    let owner =
        &text[run_back(text, start, 8, |byte| byte.is_ascii_lowercase() || byte == b'.')..start];
    matches!(owner, b"self." | b"this." | [_, b'.'])
}

fn starts_line(text: &[u8], start: usize) -> bool {
    let indent = run_back(text, start, MAX_NAME, |byte| is_blank(byte) || byte == b'-');
    line_start(text, indent, 3) == indent
}

/// Whether the name at `start` opens a line of an env or properties file.
fn starts_entry(text: &[u8], start: usize) -> bool {
    let path = run_back(text, start, MAX_NAME, |byte| in_name(byte) || byte == b'.');
    let path = if follows_escape(text, start) { start } else { path };
    let export = if text[..path].ends_with(b"export ") { "export ".len() } else { 0 };
    starts_line(text, path - export)
}

fn in_table_row(text: &[u8], at: usize) -> bool {
    byte(text, skip_blanks(text, line_start(text, at, 400))) == b'|'
}

/// How the name that ends at `end` is tied to a value, and where that starts.
fn separator(text: &[u8], end: usize) -> Option<(Syntax, usize)> {
    let mut at = skip_colours(text, end);
    let quote = Quote::at(text, at);
    at = quote.map_or(at, |quote| quote.end);
    // `env["KEY"] =`, `user[password]=`, `**Password**:`.
    at = run(text, at, 2, |byte| matches!(byte, b']' | b'*'));
    let sign = skip_blanks(text, at);
    // `Key 2:`
    let number = run(text, sign, 2, |byte| byte.is_ascii_digit());
    if sign > at && number > sign && has(text, number, ": ") {
        return Some((Syntax::Loose, number + 2));
    }
    if let Some(value) = after_attribute(text, sign).filter(|_| sign > at) {
        return Some((Syntax::Element, value));
    }
    let after = |length: usize| skip_blanks(text, sign + length);
    if (quote.is_some() || line_break(text, sign).is_some() || has(text, sign, "value="))
        && let Some(value) = value_field(text, sign)
    {
        return Some(value);
    }
    Some(match (byte(text, sign), byte(text, sign + 1)) {
        (b'=', b'=' | b'~') | (b':', b':' | b'/') => return None,
        (b'=', b'>') | (b':', b'=') => (Syntax::Spaced, after(2)),
        // An empty value must not take just any next word for its own.
        (b'=', b' ') if sign == at && Quote::at(text, after(1)).is_some() => {
            (Syntax::Spaced, after(1))
        }
        (b'=', b' ') if sign == at => (Syntax::Loose, after(1)),
        (b'=', _) if sign == skip_colours(text, at) => {
            (Syntax::Assigned, skip_colours(text, sign + 1))
        }
        (b'=', _) => (Syntax::Spaced, after(1)),
        (b':', b' ') if byte(text, after(1)) == b'|' && in_table_row(text, end) => {
            (Syntax::Cell, skip_blanks(text, after(1) + 1))
        }
        (b':', b'*') if has(text, sign, ":** ") => (Syntax::Colon, after(3)),
        (b':', _) => typed_assignment(text, after(1)).unwrap_or((Syntax::Colon, after(1))),
        (b'%', _) if among(window(text, sign, 3), &["%3D", "%3A"]) => (Syntax::Encoded, sign + 3),
        (b'\\', _) if has_folded(text, sign, "\\u003d") => (Syntax::Assigned, sign + 6),
        (0xef, _) if has(text, sign, "：") => (Syntax::Colon, after(3)),
        (b'|', next) if next != b'|' => (Syntax::Cell, after(1)),
        (b'>', _) if sign == at => {
            (Syntax::Element, sign + if has(text, sign, "><![CDATA[") { 10 } else { 1 })
        }
        (b',', _) if quote.is_some() || calls::may_follow(text, end) => {
            let next = skip_blanks(text, line_break(text, after(1)).unwrap_or(after(1)));
            Quote::at(text, next).map(|_| (Syntax::Listed, next))?
        }
        (b'{', _) if sign > at || quote.is_some() => {
            (Syntax::Spaced, default_value(text, sign + 1)?)
        }
        (b'(', _) if sign == end => {
            Quote::at(text, sign + 1).map(|_| (Syntax::Listed, sign + 1))?
        }
        _ if quote.is_none() && sign > at => {
            let verb = ["is: ", "is ", "was ", "provided: "]
                .into_iter()
                .find(|verb| has(text, sign, verb));
            (Syntax::Loose, sign + verb.map_or(0, str::len))
        }
        _ => return None,
    })
}

/// The value in `name="password" value="…"`, `{"name": "TOKEN", "value": "…"}` and their YAML
/// form, or the arguments in `{"method": "set_token", "params": ["…"]}`.
fn value_field(text: &[u8], at: usize) -> Option<(Syntax, usize)> {
    let at = skip_blanks(text, at + usize::from(byte(text, at) == b','));
    let at = skip_blanks(text, line_break(text, at).unwrap_or(at));
    let at = Quote::at(text, at).map_or(at, |quote| quote.end);
    let fields = [("value", Syntax::Colon), ("params", Syntax::Listed)];
    let (field, syntax) = fields.into_iter().find(|(field, _)| has_folded(text, at, field))?;
    let end = at + field.len();
    let sign = skip_blanks(text, Quote::at(text, end).map_or(end, |quote| quote.end));
    let value = skip_blanks(text, sign + 1);
    let first_item = line_break(text, value + 1).filter(|_| byte(text, value) == b'[');
    let value = first_item.map_or(value, |line| skip_blanks(text, line));
    matches!(byte(text, sign), b':' | b'=').then_some((syntax, value))
}

/// The value in Terraform's `variable "token" { default = "…"`.
fn default_value(text: &[u8], at: usize) -> Option<usize> {
    let at = skip_blanks(text, line_break(text, at).unwrap_or(at));
    let sign = has(text, at, "default").then(|| skip_blanks(text, at + "default".len()))?;
    (byte(text, sign) == b'=').then(|| skip_blanks(text, sign + 1))
}

/// The content in `<Password encoding="base64">…`.
fn after_attribute(text: &[u8], at: usize) -> Option<usize> {
    let sign = run(text, at, 16, |byte| byte.is_ascii_lowercase());
    let quote = Quote::at(text, sign + 1).filter(|_| byte(text, sign) == b'=')?;
    let end = Quote::at(text, run(text, quote.end, 32, in_name))?.end;
    (byte(text, end) == b'>' && !has(text, at, "value=")).then_some(end + 1)
}

/// The value in `API_KEY: &str = "…"`.
fn typed_assignment(text: &[u8], at: usize) -> Option<(Syntax, usize)> {
    let types = ["&str = ", "&'static str = ", "str = ", "string = "];
    types
        .iter()
        .find(|name| has_folded(text, at, name))
        .map(|name| (Syntax::Spaced, at + name.len()))
}

/// The line after YAML's `|` or `>-`.
fn block_start(text: &[u8], at: usize) -> Option<usize> {
    let end = matches!(byte(text, at), b'|' | b'>')
        .then(|| run(text, at + 1, 1, |byte| b"+-".contains(&byte)))?;
    line_break(text, end)
}

/// The lines of a YAML block that are one word each. Anything else is left to the other rules.
fn block(text: &[u8], name: usize, mut line: usize, found: &mut Found) {
    let indent = name - line_start(text, name, MAX_NAME);
    let mut range = None;
    loop {
        let start = run(text, line, MAX_NAME * 2, is_blank);
        let end = run(text, start, usize::MAX, |byte| {
            byte.is_ascii_graphic() && !b"\\\"".contains(&byte)
        });
        let next = line_break(text, end);
        let whole_line = next.is_some() || end == text.len();
        if start - line <= indent
            || !whole_line
            || is_placeholder(&text[start..end.min(start + HEAD)])
        {
            break;
        }
        range.get_or_insert(start..end).end = end;
        line = next.unwrap_or(end);
    }
    range.into_iter().for_each(|range| found.add_multiline(range));
}
