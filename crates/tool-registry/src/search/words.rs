//! From text to the terms that are compared.

use rust_stemmers::{Algorithm, Stemmer};

const STOP_WORDS: &str = "a about an and any are as at be by can could do does for from how i if in into is it \
    its me my of on or our please should so some that the their them there these this those to us using want \
    was we what when where which will with would you your";

/// Lower-case stems, split at punctuation and camelCase humps. Words that say nothing are left out,
/// unless there are no others.
pub(super) fn terms(text: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(text.len());
    let mut after_lower = false;
    for c in text.chars() {
        if c.is_uppercase() && after_lower {
            spaced.push(' ');
        }
        after_lower = c.is_lowercase();
        spaced.extend(c.to_lowercase());
    }
    let mut words: Vec<_> =
        spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let says_something =
        |word: &&str| word.len() > 6 || STOP_WORDS.split(' ').all(|stop| stop != *word);
    if words.iter().any(says_something) {
        words.retain(says_something);
    }
    let stemmer = Stemmer::create(Algorithm::English);
    words.into_iter().map(|word| stemmer.stem(word).into_owned()).collect()
}
