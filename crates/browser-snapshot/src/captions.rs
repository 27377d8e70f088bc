//! Credentials that only the lines above them give away, as under the heading "Your new token".

use hermes_redact::REDACTED;

use crate::{Line, Printer};

/// A caption, a remark or two, and the credential.
const LINES_ABOVE: usize = 3;
/// No shorter word is taken for a credential on a caption's say.
const MIN_LENGTH: usize = 20;

fn long_words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_+/=.~".contains(c));
    words.filter(|word| word.len() >= MIN_LENGTH)
}

pub(crate) fn may_show_credential(line: &Line) -> bool {
    long_words(&line.text).next().is_some()
}

/// The words of `lines` that are credentials, given what stands above them.
pub(crate) fn announced(lines: &[Line], printer: Printer<'_>) -> Vec<String> {
    let mut credentials = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let Some(word) = long_words(&line.plain).next() else { continue };
        let (before, _) = line.plain.split_once(word).unwrap_or_default();
        let is_value = line.text.contains(&format!("= \"{word}\""));
        let has_button =
            ["", "`"].iter().any(|end| line.text.contains(&format!("{word}{end} [button")));
        let is_alone = line.plain.trim() == word || has_button && before.trim().is_empty();
        if !(is_value || is_alone) {
            continue;
        }
        let above = lines[index.saturating_sub(LINES_ABOVE)..index].iter();
        let above: String = above.flat_map(|line| [&line.plain, "\n"]).collect();
        if printer.redact(&format!("{above}{before}\n{word}")).ends_with(REDACTED) {
            credentials.push(word.to_owned());
        }
    }
    credentials
}

pub(crate) fn hide(lines: &mut [Line], credentials: &[String]) {
    for credential in credentials {
        for line in lines.iter_mut().filter(|line| line.text.contains(credential)) {
            line.text = line.text.replace(credential, REDACTED);
            line.plain = line.plain.replace(credential, " ");
        }
    }
}
