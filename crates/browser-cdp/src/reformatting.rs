//! Telling a value that a page only dressed up from one that it changed.

/// What a mask may take out. Any other symbol is a part of the value.
const SEPARATORS: &str = "-–./:,'()+$€£%";

pub(crate) fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

/// Whether `content` is the one line `text` with only its case or its separators changed, or with
/// zeros put before a whole number.
pub fn is_reformatted(content: &str, text: &str) -> bool {
    let letters = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
    let amount = |text: &str| number(&text.replace([',', ' ', '$', '€', '£'], ""));
    let is_symbol =
        |c: &char| !c.is_alphanumeric() && !c.is_whitespace() && !SEPARATORS.contains(*c);
    let is_lost = |c: char| content.matches(c).count() < text.matches(c).count();
    if content.contains('\n')
        || text.contains('\n')
        || letters(text).is_empty()
        || text.chars().filter(is_symbol).any(is_lost)
    {
        return false;
    }
    match (amount(content), amount(text)) {
        // A point or a sign that came or went makes another number.
        (Some(kept), Some(given)) if text.contains(['.', '-']) || content.contains(['.', '-']) => {
            kept == given
        }
        (Some(kept), Some(given)) if kept == given && content.ends_with(text) => true,
        _ => letters(content) == letters(text),
    }
}

#[cfg(test)]
mod tests {
    use super::is_reformatted;

    #[test]
    fn only_case_and_separators_count_as_reformatting() {
        for (typed, kept, expected) in [
            ("abc", "ABC", true),
            ("4242424242424242", "4242 4242 4242 4242", true),
            ("5551234567", "(555) 123-4567", true),
            ("555-123-4567", "5551234567", true),
            ("1234.5", "$1,234.50", true),
            ("3", "03", true),
            ("2 * 3", "2  3", false),
            ("ann_lee@example.com", "annlee@example.com", false),
            ("Ann@Example.com", "ann@example.com", true),
            ("007", "7", false),
            ("3", "13", false),
            ("1.5", "15", false),
            ("-5", "5", false),
            ("1250", "12.50", false),
            ("abcdef", "abc", false),
            ("a\n  b", "a\nb", false),
            ("!!", "", false),
        ] {
            assert_eq!(is_reformatted(kept, typed), expected, "{typed:?} as {kept:?}");
        }
    }
}
