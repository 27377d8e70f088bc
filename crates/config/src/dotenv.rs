//! `.env` files as people write them. `$WORD` is text, as in Hermes Agent and unlike in most libraries.

use std::path::Path;

use crate::file::Text;
use crate::vars::{Vars, is_name};
use crate::{Error, Redactor};

const MAX_VALUE_BYTES: usize = 1 << 20;

/// Sets the variables of `text` in `vars`, and tells `redactor` of their secrets.
pub(crate) fn apply(
    text: &Text,
    path: &Path,
    vars: &mut Vars,
    redactor: &Redactor,
    warnings: &mut Vec<String>,
) -> Result<(), Error> {
    let (mut rest, mut line_number) = (text.content.as_str(), 1);
    while !rest.is_empty() {
        let mut warn =
            |what: &str| warnings.push(format!("{}, line {line_number}: {what}", path.display()));
        let undecodable = || Error::Encoding { path: path.to_owned(), line: line_number };
        let mut used = line_length(rest);
        let line = rest[..used].trim();
        if !line.is_empty() && !line.starts_with('#') {
            match assignment(rest) {
                Ok(found) if text.is_damaged_in(&found.value) => return Err(undecodable()),
                Ok(Assignment { name, value, is_literal, length }) => {
                    used = length;
                    let (value, unset) =
                        if is_literal { (value, None) } else { vars.expand(&value) };
                    if unset.is_some() {
                        warn(&format!(
                            "{name} names a variable that is not set; single quotes keep ${{…}} as it is"
                        ));
                    }
                    // Keys pasted from a PDF or a chat bring invisible characters along.
                    if is_credential(name) && !value.is_ascii() {
                        warn(&format!("{name} holds characters that are not ASCII; they are kept"));
                    }
                    if value.len() > MAX_VALUE_BYTES {
                        warn(&format!("skipped, since {name} is longer than 1 MiB"));
                    } else {
                        redactor.add_setting(name, &value);
                        vars.values.insert(name.to_owned(), value);
                    }
                }
                Err(_) if text.is_damaged_in(line) => return Err(undecodable()),
                Err(reason) => warn(&format!("skipped, since {reason}")),
            }
        }
        line_number += rest[..used].matches('\n').count();
        rest = &rest[used..];
    }
    Ok(())
}

fn line_length(text: &str) -> usize {
    text.find('\n').map_or(text.len(), |end| end + 1)
}

fn is_credential(name: &str) -> bool {
    ["_KEY", "_TOKEN", "_SECRET"].iter().any(|ending| name.ends_with(ending))
}

struct Assignment<'a> {
    name: &'a str,
    value: String,
    /// Whether the value is in single quotes, where nothing has a meaning.
    is_literal: bool,
    /// How many bytes of the file it takes.
    length: usize,
}

/// The assignment that `text` starts with.
fn assignment(text: &str) -> Result<Assignment<'_>, &'static str> {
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
        let value = value[..comment.unwrap_or(value.len())].trim_ascii().to_owned();
        return Ok(Assignment { name, value, is_literal: false, length: line.len() });
    };
    let (value, after) = quoted(&text[line.len() - value.trim_start().len() + 1..], quote)
        .ok_or("its quote is never closed")?;
    let tail = &after[..line_length(after)];
    if !tail.trim().is_empty() && !tail.trim().starts_with('#') {
        return Err("text follows its closing quote");
    }
    Ok(Assignment {
        name,
        value,
        is_literal: quote == '\'',
        length: text.len() - after.len() + tail.len(),
    })
}

/// The value up to the closing `quote`, and the text after it.
fn quoted(text: &str, quote: char) -> Option<(String, &str)> {
    let (mut value, mut letters) = (String::new(), text.chars());
    loop {
        match letters.next()? {
            letter if letter == quote => return Some((value, letters.as_str())),
            '\\' if quote == '"' => match letters.next()? {
                letter @ ('"' | '\\') => value.push(letter),
                'n' => value.push('\n'),
                'r' => value.push('\r'),
                't' => value.push('\t'),
                letter => value.extend(['\\', letter]),
            },
            letter => value.push(letter),
        }
    }
}
