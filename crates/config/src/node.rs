//! A document as it was written, in whatever format.

use std::collections::HashMap;

/// Scalars stay text: typed, `010` would become 8 and `yes` would become true.
#[derive(Clone)]
pub(crate) enum Node {
    Scalar { text: String, quoted: bool },
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

pub(crate) static NULL: Node = Node::Scalar { text: String::new(), quoted: false };

impl Node {
    pub(crate) fn text(text: impl AsRef<str>) -> Self {
        Self::Scalar { text: text.as_ref().to_owned(), quoted: true }
    }

    /// A number or a switch.
    pub(crate) fn bare(value: impl ToString) -> Self {
        Self::Scalar { text: value.to_string(), quoted: false }
    }

    /// A section of those `settings` that say something.
    pub(crate) fn section(settings: Vec<(&str, Node)>) -> Self {
        let filled = settings.into_iter().filter(|(_, value)| !value.is_blank());
        Self::Map(filled.map(|(key, value)| (key.to_owned(), value)).collect())
    }

    pub(crate) fn as_text(&self) -> Option<&str> {
        match self {
            Self::Scalar { text, .. } => Some(text),
            _ => None,
        }
    }

    pub(crate) fn is_blank(&self) -> bool {
        match self {
            Self::Scalar { text, .. } => text.is_empty() || self.is_null(),
            Self::List(items) => items.is_empty(),
            Self::Map(entries) => entries.is_empty(),
        }
    }

    /// Whether both say the same, whatever their quotes and their order of keys.
    pub(crate) fn means(&self, other: &Node) -> bool {
        match (self, other) {
            _ if self.is_null() || other.is_null() => self.is_blank() && other.is_blank(),
            (Self::Scalar { text: ours, .. }, Self::Scalar { text: theirs, .. }) => ours == theirs,
            (Self::List(ours), Self::List(theirs)) => {
                ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| a.means(b))
            }
            (Self::Map(ours), Self::Map(theirs)) => {
                let theirs: HashMap<_, _> = theirs.iter().map(|(key, node)| (key, node)).collect();
                ours.len() == theirs.len()
                    && ours.iter().all(|(key, a)| theirs.get(key).is_some_and(|b| a.means(b)))
            }
            _ => false,
        }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Self::Scalar { text, quoted: false }
            if matches!(text.as_str(), "" | "~" | "null" | "Null" | "NULL"))
    }

    pub(crate) fn entries(&self) -> &[(String, Node)] {
        match self {
            Self::Map(entries) => entries,
            _ => &[],
        }
    }

    /// The value of `key`, in its exact spelling if that is there, else in any.
    pub(crate) fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|(_, node)| node)
    }

    pub(crate) fn entry(&self, key: &str) -> Option<&(String, Node)> {
        let entries = self.entries();
        let exact = entries.iter().find(|(name, _)| name == key);
        exact.or_else(|| entries.iter().find(|(name, _)| same_key(name, key)))
    }

    /// Lays `other` over this document, leaf by leaf.
    pub(crate) fn overlay(&mut self, other: Node) {
        match (self, other) {
            (Self::Map(ours), Self::Map(theirs)) => {
                for (key, node) in theirs {
                    match ours.iter_mut().find(|(name, _)| *name == key) {
                        Some((_, existing)) => existing.overlay(node),
                        None => ours.push((key, node)),
                    }
                }
            }
            (_, other) if other.is_null() => {}
            (ours, other) => *ours = other,
        }
    }
}

/// `connect_timeout`, `connectTimeout` and `connect-timeout` are one key.
pub(crate) fn same_key(a: &str, b: &str) -> bool {
    fn letters(key: &str) -> impl Iterator<Item = u8> {
        key.bytes().filter(|byte| !b"_- ".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}
