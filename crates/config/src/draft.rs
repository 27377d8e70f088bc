use std::fmt;

use crate::emit;
use crate::node::Node;

/// A server's entry that is not saved yet, with its variables unexpanded.
#[derive(Clone)]
pub struct Draft {
    pub(crate) name: String,
    pub(crate) entry: Node,
    pub(crate) notes: Vec<String>,
}

impl Draft {
    /// A server that runs `command`.
    pub fn stdio(name: &str, command: &str, args: &[String], env: &[(String, String)]) -> Self {
        let args = Node::List(args.iter().map(Node::text).collect());
        Self::new(name, vec![("command", Node::text(command)), ("args", args), ("env", map(env))])
    }

    /// A server at `url`.
    pub fn remote(name: &str, url: &str, headers: &[(String, String)]) -> Self {
        Self::new(name, vec![("url", Node::text(url)), ("headers", map(headers))])
    }

    /// Tells Hermes Agent too that the server needs a sign-in, which we find out by ourselves.
    #[must_use]
    pub fn with_oauth(mut self) -> Self {
        self.entry.overlay(Node::section(vec![("auth", Node::text("oauth"))]));
        self
    }

    pub(crate) fn new(name: &str, settings: Vec<(&str, Node)>) -> Self {
        Self { name: name.to_owned(), entry: Node::section(settings), notes: Vec::new() }
    }

    /// The server's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What an import could not carry over, or had to assume.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The entry as it would be written. It may hold secrets.
    pub fn to_yaml(&self) -> String {
        emit::block(&self.name, &self.entry, 0, 2)
    }
}

/// A repeated name keeps its last value.
fn map(pairs: &[(String, String)]) -> Node {
    let mut entries: Vec<(String, Node)> = Vec::new();
    for (name, value) in pairs {
        entries.retain(|(other, _)| other != name);
        entries.push((name.clone(), Node::text(value)));
    }
    Node::Map(entries)
}

impl fmt::Debug for Draft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Draft").field("name", &self.name).finish_non_exhaustive()
    }
}
