//! Who wants to hear that a resource has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Is given the URI that has changed.
pub(crate) type Watcher = Arc<dyn Fn(&str) + Send + Sync>;

#[derive(Default)]
pub(crate) struct Watchers {
    by_number: BTreeMap<u64, (String, Watcher)>,
    count: u64,
}

impl Watchers {
    /// Gives the number to remove it by.
    pub(crate) fn add(&mut self, uri: &str, watcher: Watcher) -> u64 {
        self.count += 1;
        self.by_number.insert(self.count, (uri.to_owned(), watcher));
        self.count
    }

    pub(crate) fn remove(&mut self, number: u64) {
        self.by_number.remove(&number);
    }

    pub(crate) fn uris(&self) -> BTreeSet<String> {
        self.by_number.values().map(|(uri, _)| uri.clone()).collect()
    }

    /// Those of `changed`, or of a resource that it is a part of.
    pub(crate) fn of(&self, changed: &str) -> Vec<Watcher> {
        let covers = |uri: &str| {
            let rest = changed.strip_prefix(uri);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || uri.ends_with('/'))
        };
        self.by_number.values().filter(|(uri, _)| covers(uri)).map(|(_, it)| it.clone()).collect()
    }
}
