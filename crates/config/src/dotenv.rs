//! `.env` files as Hermes Agent reads them. `$WORD` is text there, unlike in most libraries.

use std::path::Path;

use crate::Redactor;
use crate::vars::{Vars, is_name};

const MAX_VALUE_BYTES: usize = 1 << 20;

/// Sets the variables of `text` in `vars`, and tells `redactor` of their secrets.
pub(crate) fn apply(
    text: &str,
    path: &Path,
    vars: &mut Vars,
    redactor: &Redactor,
    warnings: &mut Vec<String>,
) {
    let (mut rest, mut line_number) = (text, 1);
    while !rest.is_empty() {
        let mut warn =
            |what: &str| warnings.push(format!("{}, line {line_number}: {what}", path.display()));
        let mut used = line_length(rest);
        let line = rest[..used].trim();
        if !line.is_empty() && !line.starts_with('#') {
            match assignment(rest) {
                Ok((name, value, length)) => {
                    used = length;
                    let mut value = vars.expand(&value).0;
                    // Keys pasted from a PDF or a chat bring invisible characters along.
                    if is_credential(name) && !value.is_ascii() {
                        value.retain(|letter| letter.is_ascii());
                        warn(&format!("dropped the characters of {name} that are not ASCII"));
                    }
                    if value.len() > MAX_VALUE_BYTES {
                        warn(&format!("skipped, since {name} is longer than 1 MiB"));
                    } else {
                        redactor.add_setting(name, &value);
                        vars.0.insert(name.to_owned(), value);
                    }
                }
                Err(reason) => warn(&format!("skipped, since {reason}")),
            }
        }
        line_number += rest[..used].matches('\n').count();
        rest = &rest[used..];
    }
}

fn line_length(text: &str) -> usize {
    text.find('\n').map_or(text.len(), |end| end + 1)
}

fn is_credential(name: &str) -> bool {
    ["_KEY", "_TOKEN", "_SECRET"].iter().any(|ending| name.ends_with(ending))
}

/// The name and value that `text` starts with, and how many bytes they take.
fn assignment(text: &str) -> Result<(&str, String, usize), &'static str> {
    let line = &text[..line_length(text)];
    let (name, value) = line.split_once('=').ok_or("it is not NAME=value")?;
    let name = match name.trim().split_once(char::is_whitespace) {
        Some(("export", name)) => name.trim(),
        _ => name.trim(),
    };
    if !is_name(name) {
        return Err("it is not NAME=value");
    }
    let Some(quote) = value.trim_start().chars().next().filter(|first| "\"'".contains(*first))
    else {
        let comment = value.find(" #").into_iter().chain(value.find("\t#")).min();
        return Ok((name, value[..comment.unwrap_or(value.len())].trim().to_owned(), line.len()));
    };
    let (value, after) = quoted(&text[line.len() - value.trim_start().len() + 1..], quote)
        .ok_or("its quote is never closed")?;
    let tail = &after[..line_length(after)];
    if !tail.trim().is_empty() && !tail.trim().starts_with('#') {
        return Err("text follows its closing quote");
    }
    Ok((name, value, text.len() - after.len() + tail.len()))
}

/// The value up to the closing `quote`, and the text after it.
fn quoted(text: &str, quote: char) -> Option<(String, &str)> {
    let (mut value, mut letters) = (String::new(), text.chars());
    loop {
        match letters.next()? {
            letter if letter == quote => return Some((value, letters.as_str())),
            '\\' => match (letters.next()?, quote) {
                (letter, _) if letter == quote || letter == '\\' => value.push(letter),
                ('n', '"') => value.push('\n'),
                ('r', '"') => value.push('\r'),
                ('t', '"') => value.push('\t'),
                (letter, _) => value.extend(['\\', letter]),
            },
            letter => value.push(letter),
        }
    }
}
