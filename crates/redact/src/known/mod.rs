//! Secrets that are known by their value, in each form in which programs print them.

mod forms;
mod store;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use forms::forms;
pub(crate) use forms::percent_decode;
use memchr::memmem;
pub(crate) use store::{Entry, Store};

use crate::REDACTED;
use crate::scan::Found;
use crate::text::{backslashes_before, before, byte, has_folded, run, run_back, starts_word};

/// Anything shorter would hide ordinary text.
const MIN_LENGTH: usize = 4;
/// Below this size, searching for each form in turn is quicker than building an automaton.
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

/// What a marker calls a secret that came without a name.
const UNNAMED: &str = "SECRET";
/// Up to this many lower-case letters may be an ordinary word, such as `postgres`.
const LONGEST_WORD: usize = 10;

struct Form {
    text: String,
    edges: Edges,
    /// The name of its secret, unless that may be an ordinary word.
    name: Option<String>,
    /// Whether it is an ordinary word, which is a secret only where a password would stand.
    needs_label: bool,
}

#[derive(Default)]
pub(crate) struct Known {
    pub(crate) secrets: Store,
    /// Made on first use, since most commands never redact anything.
    forms: OnceLock<Vec<Form>>,
    search: OnceLock<Option<AhoCorasick>>,
}

impl Known {
    pub(crate) fn add(&mut self, secret: &str, entry: Entry) {
        let secret = secret.trim();
        if secret.len() >= MIN_LENGTH && !REDACTED.contains(secret) {
            self.change(|store| store.add(secret, entry));
        }
    }

    pub(crate) fn add_all(&mut self, other: Store) {
        other.0.into_iter().for_each(|(secret, entry)| self.add(&secret, entry));
    }

    pub(crate) fn forget(&mut self, secret: &str) {
        self.change(|store| store.0.remove(secret.trim()).is_some());
    }

    pub(crate) fn forget_owner(&mut self, owner: &str) {
        self.change(|store| store.trim(owner, 0));
    }

    fn change(&mut self, change: impl FnOnce(&mut Store) -> bool) {
        if change(&mut self.secrets) {
            self.forms.take();
            self.search.take();
        }
    }

    pub(crate) fn find(&self, text: &[u8], found: &mut Found) {
        self.each_hit(text, text.len() >= LONG_TEXT, |range, form| {
            if !form.needs_label || follows_label(text, range.start) {
                found.add(range);
            }
        });
    }

    /// `text` with `[REDACTED:NAME]` for each secret that cannot be an ordinary word.
    pub(crate) fn hide<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut hits = Vec::new();
        // A result is very many short texts, so the search pays for itself.
        self.each_hit(text.as_bytes(), true, |range, form| {
            hits.extend(form.name.as_deref().map(|name| (range, name)));
        });
        if hits.is_empty() {
            return text.into();
        }
        hits.sort_by_key(|(range, _)| (range.start, usize::MAX - range.end));
        let (mut hidden, mut done) = (String::with_capacity(text.len()), 0);
        for (range, name) in hits {
            if range.start >= done {
                hidden.extend([&text[done..range.start], "[REDACTED:", name, "]"]);
            }
            done = done.max(range.end);
        }
        (hidden + &text[done..]).into()
    }

    fn forms(&self) -> &[Form] {
        let forms_of = |(secret, entry): (&String, &Entry)| {
            let name = &entry.name;
            let is_spared = is_word(secret) && !entry.is_strict;
            let gives_away = |other: &String| !is_word(other) && name.contains(other.as_str());
            let is_shown = !name.is_empty() && !self.secrets.0.keys().any(gives_away);
            let name =
                (!is_word(secret)).then(|| if is_shown { name.clone() } else { UNNAMED.into() });
            forms(secret).into_iter().map(move |(text, edges)| Form {
                text,
                edges,
                name: name.clone(),
                needs_label: is_spared && !matches!(edges, Edges::Base64 { .. }),
            })
        };
        self.forms.get_or_init(|| self.secrets.0.iter().flat_map(forms_of).collect())
    }

    fn each_hit<'a>(
        &'a self,
        text: &[u8],
        builds_search: bool,
        mut hit: impl FnMut(Range<usize>, &'a Form),
    ) {
        if self.secrets.0.is_empty() || text.len() < MIN_LENGTH {
            return;
        }
        let forms = self.forms();
        let mut consider = |start, form: &'a Form| {
            if let Some(range) = extent(text, start, form) {
                hit(range, form);
            }
        };
        let build = || AhoCorasick::new(forms.iter().map(|form| &form.text)).ok();
        let search =
            if builds_search { Some(self.search.get_or_init(build)) } else { self.search.get() };
        if let Some(Some(search)) = search {
            let hits = search.find_overlapping_iter(text);
            return hits.for_each(|hit| consider(hit.start(), &forms[hit.pattern()]));
        }
        for form in forms {
            let mut from = 0;
            while let Some(offset) = memmem::find(&text[from..], form.text.as_bytes()) {
                consider(from + offset, form);
                from += offset + 1;
            }
        }
    }
}

fn is_word(secret: &str) -> bool {
    secret.len() <= LONGEST_WORD
        && secret.bytes().all(|byte| byte.is_ascii_lowercase())
        && secret.split(['a', 'e', 'i', 'o', 'u', 'y']).all(|consonants| consonants.len() < 6)
}

/// Whether a word such as `password` comes before `at`, with at most signs and `is` between them.
fn follows_label(text: &[u8], at: usize) -> bool {
    let skip_signs = |at| run_back(text, at, 8, |byte| b" \t:=\"'`|>\\".contains(&byte));
    let end = skip_signs(at);
    let end = if text[..end].ends_with(b" is") { skip_signs(end - 2) } else { end };
    let labels = ["password", "passwd", "passphrase", "pass", "pwd", "pw", "secret", "token"];
    labels.iter().any(|label| has_folded(text, end.wrapping_sub(label.len()), label))
}

/// What to hide for `form` at `start`, unless it is only a part of another word there.
fn extent(text: &[u8], mut start: usize, form: &Form) -> Option<Range<usize>> {
    let mut end = start + form.text.len();
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(&byte);
    match form.edges {
        Edges::Word if !starts_word(text, start) || byte(text, end).is_ascii_alphanumeric() => {
            return None;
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
    Some(start - usize::from(splits_escape)..end)
}
