//! Tells random text from words, and values from stand-ins.

use crate::REDACTED;
use crate::text::{among, byte, contains_folded, has, is_word, run, window};

/// A value is judged by this many of its first bytes.
pub(crate) const HEAD: usize = 96;

/// The parts of an identifier: `getAPIKey_v2` gives `get`, `API`, `Key`, `v` and `2`.
pub(crate) fn parts(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = run(text, at, usize::MAX, |byte| !byte.is_ascii_alphanumeric());
        let capitals = run(text, start, usize::MAX, |byte| byte.is_ascii_uppercase());
        at = match text.get(start)? {
            b'0'..=b'9' => run(text, start, usize::MAX, |byte| byte.is_ascii_digit()),
            _ if capitals <= start + 1 => {
                run(text, capitals, usize::MAX, |byte| byte.is_ascii_lowercase())
            }
            _ => capitals - usize::from(byte(text, capitals).is_ascii_lowercase()),
        };
        Some(&text[start..at])
    })
}

/// For each letter from a to z, the letters that often follow it in a word.
#[rustfmt::skip]
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy", "abeijlorsuy", "acehiklorstuy", "adegilmorsuvy", "abcdefgilmnpqrstvwxy",
    "aefilorstuy", "aeghilnorsu", "aeimnortuy", "abcdefgklmnoprstvxz", "aeosu", "aeinsu",
    "adefgilopstuvy", "abeimopsuy", "acdefgiklnopstuvy", "abcdfgiklmnoprstuvwx", "adehiloprstuy", "u",
    "acdefgiklmnoprstuvy", "acehiklopstuwy", "acehilorstuwy", "abcdefgilmnprst", "aeio", "adehinors",
    "aceipt", "elmnopst", "aeio",
];

fn is_speakable(part: &[u8]) -> bool {
    let is_odd = |pair: &&[u8]| {
        !FOLLOWERS[usize::from((pair[0] | 0x20) - b'a')].as_bytes().contains(&(pair[1] | 0x20))
    };
    (3..=24).contains(&part.len())
        && part.iter().any(|byte| b"aeiouy".contains(&(byte | 0x20)))
        && part.windows(2).filter(is_odd).count() * 6 <= part.len()
}

#[rustfmt::skip]
const ABBREVIATIONS: &[&str] = &[
    "id", "to", "of", "is", "by", "in", "on", "as", "my", "db", "http", "https", "html", "xml", "url",
    "str", "pwd", "jwt", "ssl", "tls", "ssh", "sql", "aws", "sha", "utf", "cfg", "ctx", "16", "32",
    "64", "128", "256", "509", "512", "25519",
];

/// Whether `text` is mostly words.
pub(crate) fn is_wordy(text: &[u8]) -> bool {
    let (mut total, mut spoken) = (0, 0);
    for part in parts(text) {
        total += part.len();
        if is_speakable(part) || among(part, ABBREVIATIONS) {
            spoken += part.len();
        }
    }
    spoken * 10 >= total * 7
}

/// Whether `text` jumps between cases, digits and signs as a generated password does. Then a
/// bracket or a dollar sign in it is no sign of code.
pub(crate) fn is_noise(text: &[u8]) -> bool {
    let (count, letters) =
        parts(text).fold((0, 0), |(count, letters), part| (count + 1, letters + part.len()));
    count >= 4
        && letters < count * 3
        && text.iter().any(u8::is_ascii_uppercase)
        && text.iter().any(u8::is_ascii_lowercase)
        && !text.contains(&b' ')
        && !is_wordy(text)
}

/// Whether `text` holds a stretch that a machine drew rather than a person wrote.
pub(crate) fn looks_random(text: &[u8]) -> bool {
    let mut chunks = text.split(|byte| !byte.is_ascii_alphanumeric());
    chunks.any(|chunk| chunk.len() >= 8 && !is_number(chunk) && !is_wordy(chunk))
}

/// Whether `value` is long, random and spelt as tokens are, so that a faint hint is enough to hide it.
pub(crate) fn is_generated(value: &[u8]) -> bool {
    let is_digest = |chunk: &[u8]| {
        let digits = chunk.iter().filter(|byte| byte.is_ascii_digit()).count();
        chunk.len() >= 30
            && digits < chunk.len()
            && (digits >= 8 || chunk.iter().all(u8::is_ascii_hexdigit))
    };
    let is_jumbled =
        || value.len() >= 32 && value.iter().any(u8::is_ascii_uppercase) && !is_wordy(value);
    value.len() >= 16
        && value.iter().all(|byte| is_word(*byte) || b"-+/=.%~:,!".contains(byte))
        && (looks_random(value) && (has_digit(value) || is_noise(value) || is_jumbled())
            || is_uuid(value)
            || is_noise(value) && has_digit(value) && !value.iter().any(|c| b".,:!".contains(c))
            || value.split(|byte| !byte.is_ascii_alphanumeric()).any(is_digest))
}

fn is_uuid(value: &[u8]) -> bool {
    value.split(|byte| *byte == b'-').map(<[u8]>::len).eq([8, 4, 4, 4, 12])
        && value.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b'-')
}

/// The address of an account or a contract on a blockchain. A private key is longer.
pub(crate) fn is_public_address(value: &[u8]) -> bool {
    value.len() == 42 && has(value, 0, "0x") && value[2..].iter().all(u8::is_ascii_hexdigit)
}

/// `v2.1`, `^1.0.0-rc.1`.
pub(crate) fn is_version(value: &[u8]) -> bool {
    let start = run(value, 0, 2, |byte| b"^~>=vV".contains(&byte));
    let dot = run(value, start, 4, |byte| byte.is_ascii_digit());
    let end = run(value, dot + 1, 4, |byte| byte.is_ascii_digit());
    dot > start
        && byte(value, dot) == b'.'
        && end > dot + 1
        && matches!(
            &value[end..],
            [] | [b'.' | b'-' | b'+', ..] | [b'a' | b'b', _] | [b'r', b'c', _]
        )
        && value.len() <= 32
}

#[rustfmt::skip]
const MONTHS: &[&str] = &[
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];

/// `2024-01-15`, `15/1/24`, `15-Jan-2024`, `Jan 15, 2024`, with or without a time.
pub(crate) fn is_date(value: &[u8]) -> bool {
    let is_field = |part: &[u8]| {
        is_number(part)
            || among(part, &["t", "z", "utc", "gmt", "am", "pm"])
            || among(window(part, 0, 3), MONTHS) && part.len() <= 9
    };
    let is_short = |part: &[u8]| !is_number(part) || matches!(part.len(), 1 | 2 | 4);
    parts(value).count() >= 3
        && parts(value).all(is_field)
        && parts(value).take(3).all(is_short)
        && value.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-/.:+, ".contains(byte))
}

/// The number of a case, an order or a ticket, such as `PA-2024-88213`.
pub(crate) fn is_serial(value: &[u8]) -> bool {
    value.len() <= if value.contains(&b'-') { 24 } else { 12 }
        && parts(value).filter(|part| !is_number(part)).count() <= 2
        && value.iter().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || b"-/#".contains(c))
}

pub(crate) fn is_number(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_digit)
}

pub(crate) fn has_digit(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_digit)
}

/// Whether `value` shows where a secret would go, or where one was.
pub(crate) fn is_placeholder(value: &[u8]) -> bool {
    is_masked(value) || is_template(value) || is_instruction(value)
}

fn is_masked(value: &[u8]) -> bool {
    let filler = |byte: &u8| matches!(byte, b'x' | b'X' | b'0') || !byte.is_ascii_alphanumeric();
    value.iter().all(|byte| filler(byte) && !(0xc3..0xe0).contains(byte))
        || has(value, 0, &REDACTED[..9])
        || value
            .windows(3)
            .any(|three| matches!(three, b"***" | b"..." | b"\xe2\x80\xa6" | b"\xe2\x80\xa2"))
        || value.windows(6).any(|six| matches!(six, b"xxxxxx" | b"XXXXXX"))
}

fn is_template(value: &[u8]) -> bool {
    let plain_from = |at: usize| !looks_random(&value[at..run(value, at, HEAD, is_word)]);
    let name_end = run(value, 1, HEAD, is_word);
    let interpolates = |at: usize| {
        let end = run(value, at + 1, HEAD, |byte| is_word(byte) || byte == b'.');
        value[at] == b'{' && byte(value, end) == b'}' && !looks_random(value)
    };
    match value {
        [b'$' | b'#' | b'%' | b'{', b'{', ..]
        | [b'$' | b'%', b'(', ..]
        | [b'<', b'%' | b'?', ..] => true,
        [b'\\', b'$' | b'{' | b'(', ..] => true,
        _ if is_noise(value) => false,
        [b'<' | b'{' | b'[' | b'(', ..] => !looks_random(value),
        [b'$' | b'%', ..] if name_end > 1 => {
            let name = &value[1..name_end];
            let variable = !has_digit(name) && !looks_random(name)
                || !name.iter().any(u8::is_ascii_lowercase) && plain_from(1);
            variable && (name.len() > 5 || !looks_random(value))
                || name.len() == 1 && value.len() < 6
        }
        _ => value.windows(2).any(|two| two == b"${") || (0..value.len()).any(interpolates),
    }
}

#[rustfmt::skip]
const INSTRUCTIONS: &[&str] = &[
    "your", "here", "example", "placeholder", "redacted", "changeme", "change", "replace", "insert",
    "todo", "dummy", "sample", "masked", "hidden", "filtered", "removed", "xxx", "xxxx",
];

fn is_instruction(value: &[u8]) -> bool {
    parts(value).any(|part| among(part, INSTRUCTIONS)) && !looks_random(value)
}

#[rustfmt::skip]
const ORDINARY: &[&str] = &[
    "true", "false", "yes", "off", "null", "nil", "none", "undefined", "unset", "empty", "blank",
    "default", "auto", "required", "optional", "enabled", "disabled", "missing", "invalid", "valid",
    "expired", "unknown", "incorrect", "wrong", "failed", "denied", "mismatch", "changed", "updated",
    "present", "provided", "accepted", "rejected", "prompt", "always", "never", "include", "omit",
    "same-origin", "inherit", "string", "str", "text", "bytes", "bool", "boolean", "number", "int",
    "integer", "object", "any", "value", "name", "type", "function", "await", "new", "self", "this",
    "read", "write", "bearer", "basic", "oauth", "oauth2", "token", "tokens", "password", "passwd",
    "pass", "pwd", "key", "apikey", "credentials", "not-needed", "no-key-required", "ollama",
    "lm-studio", "n/a", "utf8", "utf-8", "sha256", "base64", "x-oauth-basic",
];

/// Whether `value` is a word that settings, types and messages put after a secret's name.
pub(crate) fn is_ordinary(value: &[u8]) -> bool {
    among(value, ORDINARY)
}

/// Whether `value` says where a secret is kept: a file, a URL or a variable's name.
pub(crate) fn is_reference(value: &[u8]) -> bool {
    let top_folder =
        &value[value.len().min(1)..run(value, 1, HEAD, |byte| byte != b'/').min(value.len())];
    let file = ["./", "../", "~/"].iter().any(|start| has(value, 0, start))
        || has(value, 1, ":\\")
        || has(value, 0, "/")
            && (!looks_random(value)
                || among(top_folder, &["tmp", "users", "srv", "mnt", "etc"])
                || top_folder.iter().all(u8::is_ascii_lowercase) && is_speakable(top_folder))
        || [".pem", ".json", ".key", ".txt"].iter().any(|end| value.ends_with(end.as_bytes()))
            && !looks_random(value);
    let scheme_end = run(value, 0, 12, |byte| byte.is_ascii_lowercase());
    let variable = value.contains(&b'_')
        && value.iter().all(|byte| is_word(*byte) && !byte.is_ascii_lowercase())
        && !looks_random(value);
    file || variable
        || has(value, scheme_end, "://")
        || has(value, 0, "arn:")
        || has(value, 0, "env:")
}

#[rustfmt::skip]
pub(crate) const PROSE: &[&str] = &[
    "the", "a", "an", "is", "are", "be", "to", "of", "for", "in", "or", "and", "not", "no", "must",
    "enter", "this", "with", "if", "from", "token", "key", "secret", "required", "invalid",
];

/// Whether text of several words is a sentence or a caption rather than a passphrase.
pub(crate) fn is_sentence(value: &[u8]) -> bool {
    let mut words = value.split(|byte| *byte == b' ');
    let capitalised = byte(value, 0).is_ascii_uppercase() && !has_digit(value);
    capitalised
        || contains_folded(value, "passw")
        || words.any(|word| word.is_empty() || among(word, PROSE))
}
