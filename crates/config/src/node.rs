//! A document as it was written, in whatever format.

/// Scalars stay text: typed, `010` would become 8 and `yes` would become true.
#[derive(Clone)]
pub(crate) enum Node {
    Scalar { text: String, quoted: bool },
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

pub(crate) static NULL: Node = Node::Scalar { text: String::new(), quoted: false };

impl Node {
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
        let entries = self.entries();
        let exact = entries.iter().find(|(name, _)| name == key);
        exact.or_else(|| entries.iter().find(|(name, _)| same_key(name, key))).map(|(_, node)| node)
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
