//! Secrets that are known by their value, in each form in which programs print them.

mod forms;
mod search;

use std::collections::BTreeSet;
use std::sync::OnceLock;

use forms::forms;
pub(crate) use forms::percent_decode;
use memchr::memmem;
use search::Search;

use crate::REDACTED;
use crate::scan::Found;
use crate::text::{backslashes_before, before, byte, run, starts_word};

/// Anything shorter would hide ordinary text.
const MIN_LENGTH: usize = 4;
/// Below this size, searching for each form in turn is quicker than building a `Search`.
const LONG_TEXT: usize = 32 << 10;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Edges {
    Any,
    /// A short or wordlike secret counts only as a whole word.
    Word,
    /// The letters on either side may hold a few of the secret's bits too.
    Base64 {
        left: bool,
        right: bool,
    },
}

#[derive(Default)]
pub(crate) struct Known {
    secrets: BTreeSet<String>,
    /// Made on first use, since most commands never redact anything.
    forms: OnceLock<Vec<(String, Edges)>>,
    search: OnceLock<Option<Search>>,
}

impl Known {
    pub(crate) fn add(&mut self, secret: &str) {
        let secret = secret.trim();
        if secret.len() >= MIN_LENGTH
            && !REDACTED.contains(secret)
            && self.secrets.insert(secret.to_owned())
        {
            self.forms.take();
            self.search.take();
        }
    }

    pub(crate) fn find(&self, text: &[u8], found: &mut Found) {
        if self.secrets.is_empty() {
            return;
        }
        let forms = self
            .forms
            .get_or_init(|| self.secrets.iter().flat_map(|secret| forms(secret)).collect());
        let build = || Search::new(forms.iter().map(|(form, _)| form.as_bytes()));
        let search = if text.len() < LONG_TEXT {
            self.search.get()
        } else {
            Some(self.search.get_or_init(build))
        };
        if let Some(Some(search)) = search {
            return search.find(text, |start, form| add(text, start, &forms[form], found));
        }
        for form in forms {
            let mut from = 0;
            while let Some(offset) = memmem::find(&text[from..], form.0.as_bytes()) {
                add(text, from + offset, form, found);
                from += offset + 1;
            }
        }
    }
}

fn add(text: &[u8], mut start: usize, (form, edges): &(String, Edges), found: &mut Found) {
    let mut end = start + form.len();
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(&byte);
    match *edges {
        Edges::Word if !starts_word(text, start) || byte(text, end).is_ascii_alphanumeric() => {
            return;
        }
        Edges::Base64 { left, right } => {
            start -= usize::from(left && is_base64(before(text, start)));
            end += usize::from(right && is_base64(byte(text, end)));
            end = run(text, end, 2, |byte| byte == b'=');
        }
        _ => {}
    }
    // Taking the `n` of `\n` alone would leave a broken escape.
    let splits_escape =
        b"nrtbfu\"\\/".contains(&text[start]) && backslashes_before(text, start) % 2 == 1;
    found.add(start - usize::from(splits_escape)..end);
}
