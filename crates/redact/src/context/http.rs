//! Authorization headers, cookies and the passwords in URLs.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use crate::classify::{
    HEAD, has_digit, is_generated, is_noise, is_number, is_ordinary, is_placeholder, is_reference,
    is_wordy, looks_random,
};
use crate::scan::Found;
use crate::text::{
    Quote, among, before, byte, contains_folded, has, has_folded, is_word, run, run_back,
    skip_blanks, starts_word, window,
};

#[rustfmt::skip]
const SCHEMES: &[&str] = &[
    "bearer", "basic", "token", "bot", "apikey", "api-key", "key", "negotiate", "ntlm", "oauth", "jwt",
    "dpop", "ssws", "splunk", "sharedkey", "geniekey", "digest", "aws", "aws4-hmac-sha256",
];

fn in_token(byte: u8) -> bool {
    is_word(byte) || b"-.~+/=%:|!$*@#^".contains(&byte)
}

fn token_end(text: &[u8], mut at: usize, limit: usize) -> usize {
    let (start, last) = (at, at.saturating_add(limit));
    loop {
        at = run(text, at, last.saturating_sub(at), in_token);
        if at >= last || !has(text, at, "\\/") {
            let stops = at
                - run_back(text, at.min(text.len()), 3.min(at - start), |byte| {
                    b".:".contains(&byte)
                });
            return if stops < 3 { at - stops } else { at };
        }
        at += 2;
    }
}

/// Reads `Scheme credentials`, and says whether a scheme was there.
pub(super) fn credentials(text: &[u8], at: usize, any_scheme: bool, found: &mut Found) -> bool {
    let scheme = window(text, at, run(text, at, 24, |byte| is_word(byte) || byte == b'-') - at);
    let start = skip_blanks(text, at + scheme.len());
    if byte(text, at + scheme.len()) != b' ' || scheme.is_empty() {
        return false;
    }
    let head = &text[start..token_end(text, start, HEAD)];
    let known =
        among(scheme, if any_scheme || is_generated(head) { SCHEMES } else { &SCHEMES[..2] });
    let custom = any_scheme && !looks_random(scheme) && head.len() >= 16 && looks_random(head);
    if !known && !custom {
        return false;
    }
    let first_word = window(text, start, run(text, start, 24, is_word) - start);
    let parameters = ["realm", "error", "token", "credential", "signedheaders"];
    let has_parameters = byte(text, start + first_word.len()) == b'='
        && (among(first_word, &parameters) || has(first_word, 0, "oauth_"));
    let goes_on = byte(text, start + head.len()) == b' ';
    let is_prose =
        goes_on && head.iter().all(u8::is_ascii_alphabetic) && (head.len() < 6 || is_wordy(head));
    if among(scheme, &["digest"]) {
        digest_response(text, start, found);
    } else if head.len() >= 3 && !has_parameters && !is_prose && is_value(head) {
        found.add(start..token_end(text, start, usize::MAX));
    }
    true
}

fn is_value(head: &[u8]) -> bool {
    !is_ordinary(head)
        && !is_placeholder(head)
        && !is_reference(head)
        && !among(head, &["access_token", "api_key", "jwt"])
}

fn digest_response(text: &[u8], at: usize, found: &mut Found) {
    let line = &text[at..run(text, at, 400, |byte| byte != b'\n')];
    if let Some(offset) = memchr::memmem::find(line, b"response=") {
        let value = at + offset + "response=".len();
        let start = Quote::at(text, value).map_or(value, |quote| quote.end);
        let end = run(text, start, 128, |byte| byte.is_ascii_hexdigit());
        if end - start >= 32 {
            found.add(start..end);
        }
    }
}

/// Wakes at `Bearer`, which prose uses too.
pub(super) fn bearer(text: &[u8], at: usize, found: &mut Found) {
    let end = at + "bearer".len();
    let start = if has(text, end, "%20") { end + 3 } else { skip_blanks(text, end) };
    if start == end || !starts_word(text, at) {
        return;
    }
    let head = &text[start..token_end(text, start, HEAD)];
    // A token has `=` only as padding at its end.
    let is_parameter = head.iter().position(|byte| *byte == b'=').is_some_and(|at| {
        let is_name = head[..at].iter().all(|byte| byte.is_ascii_lowercase() || *byte == b'_');
        is_name && !is_noise(&head[..at]) && byte(head, at + 1) != b'='
    });
    let is_compound = text[at] == b'B'
        && head.len() >= 12
        && head.contains(&b'-')
        && !has_folded(head, 0, "token")
        && !has_folded(head, 0, "auth");
    let plausible = looks_random(head) || head.len() >= 6 && has_digit(head) || is_compound;
    if plausible && !is_parameter && is_value(head) {
        found.add(start..token_end(text, start, usize::MAX));
    }
}

/// Wakes at `Basic `, and takes what follows if it decodes to `user:password`.
pub(super) fn basic(text: &[u8], at: usize, found: &mut Found) {
    let start = at + "basic ".len();
    let end = run(text, start, 1024, |byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte));
    let is_login = |login: Vec<u8>| {
        login.contains(&b':') && login.iter().all(|byte| (b' '..0x7f).contains(byte))
    };
    if end - start >= 10 && STANDARD_NO_PAD.decode(&text[start..end]).is_ok_and(is_login) {
        found.add(start..run(text, end, 2, |byte| byte == b'='));
    }
}

/// Reads `name=value; name=value`, and says whether that was there. Preferences stay.
pub(super) fn cookies(text: &[u8], first: usize, found: &mut Found) -> bool {
    let mut at = first;
    loop {
        let sign = run(text, at, 128, |byte| is_word(byte) || b"-.%$[]".contains(&byte));
        if sign == at || byte(text, sign) != b'=' || matches!(byte(text, sign + 1), b'=' | 0) {
            return at > first;
        }
        let name = &text[at..sign];
        let opening = Quote::at(text, sign + 1)
            .filter(|quote| in_token(byte(text, quote.end)) && byte(text, quote.end) != b':');
        let start = opening.map_or(sign + 1, |quote| quote.end);
        let is_marker = has(text, start, crate::REDACTED);
        let end = if is_marker {
            start + crate::REDACTED.len()
        } else {
            token_end(text, start, usize::MAX)
        };
        let head = window(text, start, HEAD.min(end - start));
        let telling = [
            "sess", "sid", "token", "auth", "jwt", "srf", "login", "remember", "secret", "key",
            "pass",
        ];
        let is_named = telling.iter().any(|word| contains_folded(name, word)) && head.len() >= 4;
        let is_attribute = among(name, &["path", "domain", "expires", "max-age", "samesite"]);
        if !is_attribute && (is_named || looks_random(head)) && is_value(head) {
            found.add(start..end);
        }
        found.skip_to(end);
        let end = opening.and(Quote::at(text, end)).map_or(end, |quote| quote.end);
        if byte(text, end) != b';' {
            return true;
        }
        at = skip_blanks(text, end + 1);
    }
}

/// Wakes at `://`.
pub(super) fn userinfo(text: &[u8], at: usize, found: &mut Found) {
    let slash = |at| run(text, at, 7, |byte| byte == b'\\') + 1;
    let start = slash(slash(at + 1));
    if start > text.len() || before(text, start) != b'/' {
        return;
    }
    let in_url = |byte: u8| byte > b' ' && !b"\"`\\<>".contains(&byte);
    let colon = run(text, start, 256, |byte| in_url(byte) && !b":/?#[,'".contains(&byte));
    let user = &text[start..colon];
    let is_token = |user: &[u8]| user.len() >= 20 && looks_random(user) && is_value(user);
    let bare_user = user.iter().rposition(|byte| *byte == b'@').map(|sign| &user[..sign]);
    let port_end = run(text, colon + 1, 6, |byte| byte.is_ascii_digit());
    let is_port = port_end > colon + 1
        && (b"/?#,;)'".contains(&byte(text, port_end)) || !in_url(byte(text, port_end)));
    if byte(text, colon) != b':' || is_port {
        if let Some(user) = bare_user.filter(|user| is_token(user)) {
            found.add(start..start + user.len());
            sentry_dsn(text, start..start + user.len(), found);
        }
        return;
    }
    // People leave `@`, `#` and `/` in passwords unescaped: the last `@` before the path counts.
    let mut sign = None;
    for at in colon + 1..text.len().min(colon + 2048) {
        match text[at] {
            b'@' => sign = Some(at),
            b'/' | b'\'' | b',' if sign.is_some() => break,
            b'?' if sign.is_some() && byte(text, run(text, at + 1, 32, is_word)) == b'=' => break,
            byte if !in_url(byte) || has(text, at, "://") => break,
            _ => {}
        }
    }
    let Some(sign) = sign else { return };
    let password = window(text, colon + 1, HEAD.min(sign - colon - 1));
    let is_path = password.contains(&b'/') && !looks_random(password);
    if !is_path && !is_ordinary(password) && !is_placeholder(password) {
        found.add(colon + 1..sign);
    } else if !has(password, 0, crate::REDACTED) && is_token(user) && !is_number(user) && !is_path {
        found.add(start..colon);
    }
}

/// A Sentry DSN is a credential as a whole: its key, its host and its project's number.
fn sentry_dsn(text: &[u8], key: std::ops::Range<usize>, found: &mut Found) {
    let slash = run(text, key.end + 1, 128, |byte| is_word(byte) || b".-:".contains(&byte));
    let end = run(text, slash + 1, 20, |byte| byte.is_ascii_digit());
    if byte(text, slash) == b'/'
        && end > slash + 1
        && contains_folded(&text[key.end..slash], "sentry")
    {
        found.add(key.start..end);
    }
}

/// Wakes at `://` in a URL that is itself a parameter.
pub(super) fn encoded_userinfo(text: &[u8], at: usize, found: &mut Found) {
    let start = at + "%3A%2F%2F".len();
    let mut colon = None;
    for at in start..text.len().min(start + 256) {
        if !(is_word(text[at]) || b"%-.~!*".contains(&text[at])) || has_folded(text, at, "%2F") {
            return;
        }
        match colon {
            None if has_folded(text, at, "%3A") => colon = Some(at + 3),
            Some(from) if has(text, at, "%40") && from < at && is_value(&text[from..at]) => {
                return found.add(from..at);
            }
            _ => {}
        }
    }
}

/// Wakes at the `@tcp(` of `user:password@tcp(host)`, which is how Go names a MySQL database.
pub(super) fn go_database(text: &[u8], at: usize, found: &mut Found) {
    let start = run_back(text, at, HEAD, |byte| byte > b' ' && !b":\"'\\".contains(&byte));
    if before(text, start) == b':' && is_value(&text[start..at]) {
        found.add(start..at);
    }
}

/// Wakes at the `oracle:thin:` of `jdbc:oracle:thin:user/password@host`.
pub(super) fn oracle_database(text: &[u8], at: usize, found: &mut Found) {
    let slash = run(text, at + "oracle:thin:".len(), 64, is_word);
    let end = run(text, slash + 1, HEAD, |byte| byte > b' ' && !b"@\"'\\".contains(&byte));
    if byte(text, slash) == b'/' && byte(text, end) == b'@' && is_value(&text[slash + 1..end]) {
        found.add(slash + 1..end);
    }
}
