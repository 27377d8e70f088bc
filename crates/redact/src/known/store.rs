//! Which secrets are known, and for how long.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

/// How many secrets an owner keeps. Replies that are under way may hold a token that was just replaced.
const KEPT: usize = 16;

/// Orders additions across redactors, so that copying an old secret does not make it the newest.
static CLOCK: AtomicU64 = AtomicU64::new(0);

#[derive(Clone)]
pub(crate) struct Entry {
    /// Empty if it has none.
    pub(super) name: String,
    /// Whether it is hidden everywhere even if it is an ordinary word.
    pub(super) is_strict: bool,
    /// Who has added it, and when last. `None` keeps it for good.
    owners: BTreeMap<Option<String>, u64>,
}

impl Entry {
    pub(crate) fn new(name: &str, is_strict: bool, owner: Option<&str>) -> Self {
        // The name is shown, so what is more than a name is dropped whole.
        let is_in_marker = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        let name = Some(name.trim_start_matches('-'))
            .filter(|name| name.len() <= LONGEST_NAME && name.chars().all(is_in_marker))
            .unwrap_or_default();
        let now = CLOCK.fetch_add(1, Ordering::Relaxed);
        Self { name: name.into(), is_strict, owners: [(owner.map(String::from), now)].into() }
    }
}

const LONGEST_NAME: usize = 64;

/// Each value with what is known of it. A method says whether it has changed what is hidden.
#[derive(Clone, Default)]
pub(crate) struct Store(pub(super) BTreeMap<String, Entry>);

impl Store {
    /// The first name that a value is given stays.
    pub(super) fn add(&mut self, secret: &str, new: Entry) -> bool {
        let owners: Vec<String> = new.owners.keys().flatten().cloned().collect();
        let mut has_changed = true;
        if let Some(old) = self.0.get_mut(secret) {
            let is_named = old.name.is_empty() && !new.name.is_empty();
            has_changed = is_named || new.is_strict && !old.is_strict;
            old.is_strict |= new.is_strict;
            if is_named {
                old.name = new.name;
            }
            for (owner, time) in new.owners {
                let last = old.owners.entry(owner).or_default();
                *last = time.max(*last);
            }
        } else {
            self.0.insert(secret.into(), new);
        }
        owners.iter().fold(has_changed, |has_changed, owner| self.trim(owner, KEPT) | has_changed)
    }

    /// Takes from `owner` all but its `kept` latest secrets, and forgets those that nobody else has.
    pub(super) fn trim(&mut self, owner: &str, kept: usize) -> bool {
        let (owner, known) = (Some(owner.to_owned()), self.0.len());
        let mut own: Vec<_> =
            self.0.values_mut().filter(|entry| entry.owners.contains_key(&owner)).collect();
        own.sort_by_key(|entry| std::cmp::Reverse(entry.owners[&owner]));
        for entry in own.into_iter().skip(kept) {
            entry.owners.remove(&owner);
        }
        self.0.retain(|_, entry| !entry.owners.is_empty());
        self.0.len() < known
    }
}
