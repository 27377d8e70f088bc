//! Passwords on command lines whose flags mean something else to other programs.

use super::names::Kind;
use super::value::{Label, Syntax};
use crate::classify::looks_random;
use crate::scan::Found;
use crate::text::{
    Quote, byte, contains_folded, has, has_folded, is_word, line_break, line_start, run,
    skip_blanks,
};

/// Whether one of `programs` is named earlier in the command, which may go on over lines.
fn follows(text: &[u8], at: usize, programs: &[&str]) -> bool {
    let mut start = line_start(text, at, 200);
    for _ in 0..8 {
        if [&b"\\\n"[..], b"\\\\\\n"].iter().any(|end| text[..start].ends_with(end)) {
            start = line_start(text, start - 1, 200);
        }
    }
    programs
        .iter()
        .any(|program| memchr::memmem::find(&text[start..at], program.as_bytes()).is_some())
}

const PASSWORD: Label<'static> =
    Label { name: b"password", kind: Kind::Password, syntax: Syntax::Flag };

/// Wakes at `-u` and `--user`, for `curl -u name:password`.
pub(super) fn user_flag(text: &[u8], at: usize, found: &mut Found) {
    let flag_end = at + if has(text, at, "-user") { 5 } else { 3 };
    let start = skip_blanks(text, flag_end + usize::from(byte(text, flag_end) == b'='));
    let start = Quote::at(text, start).map_or(start, |quote| quote.end);
    let colon = run(text, start, 128, |byte| is_word(byte) || b"-.@/${}".contains(&byte));
    if byte(text, colon) != b':' || !follows(text, at, &["curl"]) {
        return;
    }
    if byte(text, colon + 1) > b' '
        && Quote::at(text, colon + 1).is_none()
        && line_break(text, colon + 1).is_none()
    {
        Label { syntax: Syntax::Encoded, ..PASSWORD }.read_bare(text, colon + 1, found);
    } else if colon - start >= 16 && looks_random(&text[start..colon]) {
        // Many APIs take their key as the name, with no password.
        found.add(start..colon);
    }
}

/// Wakes at `-p` and `-a`.
pub(super) fn password_flag(text: &[u8], at: usize, found: &mut Found) {
    let value = skip_blanks(text, at + 3);
    let programs: &[&str] = match text[at + 2] {
        b'a' => &["redis-cli"],
        b'p' if value == at + 3 => &["mysql", "mariadb", "sshpass"],
        b'p' => &[
            "sshpass",
            " login ",
            "mongosh",
            "mongodump",
            "mongorestore",
            "psexec",
            "PsExec",
            "PSEXEC",
        ],
        _ => &["sqlcmd"],
    };

    // After these, `-p` is a port or another program's flag.
    let is_other = || follows(text, at + 1, &[" ssh ", "find "]);
    if byte(text, value) != b'-' && follows(text, at, programs) && !is_other() {
        PASSWORD.read(text, value, found);
    }
}

/// Wakes at SQL's `IDENTIFIED`, for `IDENTIFIED [WITH plugin] BY password`.
pub(super) fn sql_password(text: &[u8], at: usize, found: &mut Found) {
    let mut by = skip_blanks(text, at + "identified".len());
    if has_folded(text, by, "with ") {
        let plugin = run(text, by + "with ".len(), 40, |byte| is_word(byte) || byte == b'\'');
        by = skip_blanks(text, plugin);
    }
    if !has_folded(text, by, "by ") {
        return;
    }
    let value = skip_blanks(text, by + "by".len());
    let line = &text[line_start(text, at, 200)..at];
    let statements = ["create user", "alter user", "create role", "grant "];
    // Prose has the same words.
    let is_sql = has(text, at, "IDENTIFIED")
        || statements.iter().any(|statement| contains_folded(line, statement));
    if is_sql && !["random ", "values "].iter().any(|word| has_folded(text, value, word)) {
        PASSWORD.read(text, value, found);
    }
}
