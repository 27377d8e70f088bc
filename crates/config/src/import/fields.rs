//! Takes an entry apart, so that what is left over can be reported.

use super::source::Source;
use crate::node::{Node, same_key};
use crate::section::{parse_flag, parse_number};

/// Keys that change nothing about how a server is reached.
const LABELS: [&str; 5] = ["name", "description", "gallery", "version", "icon"];

/// Our keys, with their values.
pub(super) type Settings = Vec<(&'static str, Node)>;

/// The keys of an entry that have not been translated yet.
pub(super) struct Fields<'a> {
    pub(super) source: &'a Source<'a>,
    left: Vec<&'a (String, Node)>,
    pub(super) notes: Vec<String>,
}

impl<'a> Fields<'a> {
    pub(super) fn new(source: &'a Source<'a>, entry: &'a Node) -> Self {
        let left = entry.entries().iter().filter(|(_, value)| !value.is_null()).collect();
        Self { source, left, notes: Vec::new() }
    }

    pub(super) fn peek(&self, key: &str) -> Option<&'a Node> {
        self.left.iter().find(|(name, _)| same_key(name, key)).map(|(_, value)| value)
    }

    /// Takes the first of `keys` that `read` understands. The others are left to be reported.
    pub(super) fn take_as<T>(
        &mut self,
        keys: &[&str],
        read: impl Fn(&'a Node) -> Option<T>,
    ) -> Option<T> {
        let (key, value) = keys.iter().find_map(|key| Some((key, read(self.peek(key)?)?)))?;
        self.left.retain(|(name, _)| !same_key(name, key));
        Some(value)
    }

    pub(super) fn take(&mut self, keys: &[&str]) -> Option<&'a Node> {
        self.take_as(keys, Some)
    }

    /// Takes each key that `is_wanted`.
    pub(super) fn take_keys(&mut self, is_wanted: impl Fn(&str) -> bool) -> Vec<&'a str> {
        let taken = self.left.extract_if(.., |(name, _)| is_wanted(name));
        taken.map(|(name, _)| name.as_str()).collect()
    }

    pub(super) fn verbatim(&mut self, keys: &'static str) -> Settings {
        keys.split_whitespace().filter_map(|key| Some((key, self.take(&[key])?.clone()))).collect()
    }

    pub(super) fn text(&mut self, keys: &[&str]) -> Option<String> {
        let text = self.take_as(keys, Node::as_text).filter(|text| !text.trim().is_empty())?;
        Some(self.source.rewrite(text.trim(), &mut self.notes))
    }

    pub(super) fn flag(&mut self, key: &str) -> Option<bool> {
        self.take_as(&[key], |node| parse_flag(node.as_text()?))
    }

    pub(super) fn number(&mut self, keys: &[&str]) -> Option<f64> {
        self.take_as(keys, |node| parse_number(node.as_text()?).filter(|number| *number > 0.0))
    }

    pub(super) fn list(&mut self, keys: &[&str]) -> Option<Vec<String>> {
        // Codex also writes a variable as `{name, source}`.
        let item = |node: &'a Node| node.get("name").unwrap_or(node).as_text();
        let texts: Vec<_> = self.take_as(keys, |node| match node {
            Node::List(items) => items.iter().map(item).collect(),
            _ => Some(vec![node.as_text().filter(|text| !text.is_empty())?]),
        })?;
        Some(texts.into_iter().map(|text| self.source.rewrite(text, &mut self.notes)).collect())
    }

    pub(super) fn pairs(&mut self, keys: &[&str]) -> Vec<(String, Node)> {
        let section =
            self.take_as(keys, |node| matches!(node, Node::Map(_)).then(|| node.entries()));
        let mut pairs = Vec::new();
        for (name, value) in
            section.unwrap_or_default().iter().filter(|(_, value)| !value.is_null())
        {
            match value.as_text() {
                Some(text) => pairs
                    .push((name.clone(), Node::text(self.source.rewrite(text, &mut self.notes)))),
                None => self.notes.push(format!("{}.{name} is not carried over", keys[0])),
            }
        }
        pairs
    }

    pub(super) fn finish(self, prefix: &str) -> Vec<String> {
        let is_lost = |(name, value): &&(String, Node)| {
            !value.is_blank()
                && value.as_text() != Some("false")
                && !LABELS.contains(&name.as_str())
        };
        let lost = self.left.into_iter().filter(is_lost);
        let mut notes = self.notes;
        notes.extend(lost.map(|(name, _)| format!("{prefix}{name} is not carried over")));
        let mut seen = std::collections::HashSet::new();
        notes.retain(|note| seen.insert(note.clone()));
        notes
    }
}
