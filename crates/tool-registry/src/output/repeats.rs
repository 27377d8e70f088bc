//! Whether a result's blocks already say what its structured content says.

use crate::content::text_of;
use crate::{JsonSlice, JsonText};

/// SDKs write a tool's return value twice: as structured content, wrapped in an object of one key
/// unless it is an object, and as one block, or one block for each item of a list.
pub(super) fn is_repeated(structured: JsonSlice<'_>, blocks: JsonSlice<'_>) -> bool {
    let mut members = structured.members();
    // Any other key is the only label of a number or a word, and so says something new.
    let wrapped = members.next().filter(|(key, value)| {
        ["result", "content"].contains(&&**key) || value.is_array() || value.is_object()
    });
    let wrapped = wrapped.filter(|_| members.next().is_none()).map(|(_, value)| value);
    [structured].into_iter().chain(wrapped).any(|value| {
        let is_list = || {
            let (mut items, mut blocks) = (value.items().peekable(), blocks.items());
            items.peek().is_some()
                && items.all(|item| blocks.next().is_some_and(|block| says(block, item)))
        };
        // A second reading of the value for each of very many blocks would take too long.
        blocks.items().take(16).any(|block| says(block, value)) || is_list()
    })
}

fn says(block: JsonSlice<'_>, value: JsonSlice<'_>) -> bool {
    let is_same =
        |other: JsonSlice<'_>| other == value || other.fingerprint() == value.fingerprint();
    let Some(text) = text_of(block) else { return is_same(block) };
    value.text().is_some_and(|string| string == text)
        || JsonText::parse(&*text).is_some_and(|parsed| is_same(parsed.as_slice()))
        || text_of(value).is_some_and(|inner| inner == text) && is_same(block)
}
