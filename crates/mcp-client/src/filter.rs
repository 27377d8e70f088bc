//! Which of a server's tools are offered.

use glob::Pattern;
use hermes_tool_registry::{closest_name, hashed_name, portable_name};

use crate::utility::Utility;

#[derive(Clone, PartialEq, Default)]
pub(crate) struct Filter {
    server: String,
    include: Option<Vec<Entry>>,
    exclude: Vec<Entry>,
}

#[derive(Clone, PartialEq)]
struct Entry {
    text: String,
    /// `None` for text that is no glob, such as one with an open bracket.
    glob: Option<Pattern>,
    /// Whether it is also held against the names that a registry lists.
    is_for_listed_names: bool,
}

impl Entry {
    fn new(text: String, is_for_listed_names: bool) -> Self {
        // To this library `**` means folders; to fnmatch it is `*`.
        let mut letters: Vec<_> = text.chars().collect();
        letters.dedup_by(|a, b| (*a, *b) == ('*', '*'));
        Self { glob: Pattern::new(&String::from_iter(letters)).ok(), text, is_for_listed_names }
    }

    fn is(&self, name: &str) -> bool {
        self.text == name || self.glob.as_ref().is_some_and(|glob| glob.matches(name))
    }
}

impl Filter {
    pub(crate) fn new(server: &str, include: Option<Vec<String>>, exclude: Vec<String>) -> Self {
        // Every listed name starts with `mcp_` and the server's, so an include such as `m*` or
        // `*search*` would let all of them in. It counts for them only if it spells that start out.
        let prefixes = [server, &portable_name(server)]
            .map(|server| [format!("mcp_{server}_"), format!("mcp__{server}__")]);
        let included = |text: String| {
            let is_prefixed = prefixes.iter().flatten().any(|prefix| text.starts_with(prefix));
            let is_exact = !text.contains(['*', '?', '[']);
            Entry::new(text, is_prefixed || is_exact)
        };
        let excluded = |text: String| {
            let is_prefixed = text.starts_with("mcp_");
            Entry::new(text, is_prefixed)
        };
        Self {
            server: server.to_owned(),
            include: include.map(|texts| texts.into_iter().map(included).collect()),
            exclude: exclude.into_iter().map(excluded).collect(),
        }
    }

    pub(crate) fn offers(&self, tool: &str) -> bool {
        self.include.as_ref().is_none_or(|include| self.any_matches(include, tool))
            && !self.any_matches(&self.exclude, tool)
    }

    /// The helpers for resources and prompts need not be included, unless nothing is.
    pub(crate) fn offers_utility(&self, name: &str) -> bool {
        self.include.as_ref().is_none_or(|include| !include.is_empty())
            && !self.any_matches(&self.exclude, name)
    }

    /// A warning for each entry that matches none of `tools`, which are all that the server has.
    pub(crate) fn unmatched(&self, tools: &[&str]) -> Vec<String> {
        let names = || tools.iter().copied().chain(Utility::ALL.map(Utility::name));
        let include = self.include.iter().flatten().map(|entry| ("include", entry));
        let entries = include.chain(self.exclude.iter().map(|entry| ("exclude", entry)));
        (entries.filter(|(_, entry)| !names().any(|name| self.matches(entry, name))))
            .map(|(key, Entry { text, .. })| {
                let advice =
                    closest_name(text, names()).map(|name| format!("; did you mean '{name}'?"));
                format!("'{text}' in tools.{key} matches no tool{}", advice.unwrap_or_default())
            })
            .collect()
    }

    fn any_matches(&self, entries: &[Entry], tool: &str) -> bool {
        entries.iter().any(|entry| self.matches(entry, tool))
    }

    fn matches(&self, entry: &Entry, tool: &str) -> bool {
        let is_listed = || self.listed_names(tool).iter().any(|name| entry.is(name));
        entry.is(tool)
            || (entry.is_for_listed_names && entry.text.starts_with("mcp_") && is_listed())
    }

    /// Every name under which a registry may list or accept `tool`, whatever it collides with.
    fn listed_names(&self, tool: &str) -> [String; 6] {
        let server = &self.server;
        let (own, alias) = (format!("mcp_{server}_{tool}"), format!("mcp__{server}__{tool}"));
        let toolset = format!("mcp_{}", portable_name(server));
        let [hashed, twice_hashed] = [hashed_name(&toolset, server), toolset]
            .map(|toolset| hashed_name(&own, &format!("{toolset}\0{own}")));
        [portable_name(&own), portable_name(&alias), own, alias, hashed, twice_hashed]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::Filter;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(14), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_name_excludes_itself_whatever_is_included(name in r"[a-c*?\[\]!/._-]{1,8}", cut in 0..8usize) {
            let all = || Some(vec!["**".to_owned(), name.clone()]);
            prop_assert!(Filter::new("s", all(), Vec::new()).offers(&name));
            prop_assert!(!Filter::new("s", all(), vec![name.clone()]).offers(&name));
            let start: String = name.chars().take_while(|c| !"[*".contains(*c)).take(cut).collect();
            let glob = start + "*";
            prop_assert!(!Filter::new("s", all(), vec![glob]).offers(&name));
        }
    }
}
