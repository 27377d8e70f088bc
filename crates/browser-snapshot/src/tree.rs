//! The typed tree.

use std::ops::Deref;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::text::covers;

/// Deeper nodes become siblings, which bounds every recursion over the tree.
const MAX_DEPTH: u32 = 100;

/// What a page shows: nodes in the order of the page, so that a subtree is a range.
#[derive(Debug, Clone, Default)]
pub struct Tree {
    nodes: Vec<Node>,
    /// For each node, one past its last descendant.
    ends: Vec<usize>,
}

/// A piece of text, or an element. In JSON it is a list of its fields, since a page has many.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Node {
    /// How many nodes enclose it.
    pub depth: u32,
    /// Its text or its name, which may hold [marks](crate::marks).
    pub name: String,
    /// An ARIA role, or one of `block`, `code` (a block of it), `frame`, `summary`, `clickable`,
    /// `editable`, `focusable`, `date`, `datetime`, `time` and `color`. Empty for text.
    pub role: String,
    /// The number in `@e7`.
    pub reference: Option<u32>,
    /// Whether a person acts on it. A heading has a ref too, but is no control.
    pub is_control: bool,
    /// Such as `checked`, `collapsed` and `icon=trash`.
    pub states: Vec<String>,
    /// A field's content.
    pub value: Option<String>,
    /// A heading's level, a list item's number, or a frame's number in its document.
    pub number: Option<i64>,
}

impl Node {
    /// An element.
    pub fn new(depth: u32, role: &str, name: &str) -> Self {
        Self { depth, role: role.into(), name: name.into(), ..Self::default() }
    }

    /// A piece of text, which continues the line before it.
    pub fn text(depth: u32, text: &str) -> Self {
        Self::new(depth, "", text)
    }

    /// Whether it has this state.
    pub fn is(&self, state: &str) -> bool {
        self.states.iter().any(|own| own == state)
    }

    /// Whether it holds a value that a person sets.
    pub fn is_field(&self) -> bool {
        matches!(self.role.as_str(), "textbox" | "searchbox" | "spinbutton" | "combobox" | "slider")
            || matches!(self.role.as_str(), "date" | "datetime" | "time" | "color" | "editable")
            || matches!(self.role.as_str(), "checkbox" | "radio" | "switch" | "listbox")
    }
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { depth, name, role, reference, is_control, states, value, number } = self;
        if reference.is_none() && states.is_empty() && value.is_none() && number.is_none() {
            return (depth, name, role).serialize(serializer);
        }
        (depth, name, role, reference, is_control, states, value, number).serialize(serializer)
    }
}

impl Serialize for Tree {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.nodes.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::new)
    }
}

impl Tree {
    /// Each node is a child of the last one before it that is less deep.
    pub fn new(mut nodes: Vec<Node>) -> Self {
        let mut ends = vec![nodes.len(); nodes.len()];
        let mut open: Vec<(u32, usize)> = Vec::new();
        for (index, node) in nodes.iter_mut().enumerate() {
            let depth = node.depth;
            if open.len() > MAX_DEPTH as usize {
                open.pop().into_iter().for_each(|(_, closed)| ends[closed] = index);
            }
            while let Some((_, closed)) = open.pop_if(|(outer, _)| *outer >= depth) {
                ends[closed] = index;
            }
            node.depth = open.len() as u32;
            open.push((depth, index));
        }
        nodes.shrink_to_fit();
        Self { nodes, ends }
    }

    /// Every node, in the order of the page.
    pub fn elements(&self) -> impl DoubleEndedIterator<Item = Element<'_>> {
        (0..self.nodes.len()).map(|index| Element { tree: self, index })
    }

    /// The numbers of all its refs.
    pub fn references(&self) -> impl Iterator<Item = u32> {
        self.nodes.iter().filter_map(|node| node.reference)
    }

    /// The nodes, to change them and build another tree.
    pub fn into_nodes(self) -> Vec<Node> {
        self.nodes
    }

    /// The nodes that nothing encloses.
    pub fn roots(&self) -> impl Iterator<Item = Element<'_>> {
        self.siblings(0, self.nodes.len())
    }

    fn siblings(&self, first: usize, end: usize) -> impl Iterator<Item = Element<'_>> {
        let within = move |index: usize| (index < end).then_some(index);
        std::iter::successors(within(first), move |&index| within(self.ends[index]))
            .map(|index| Element { tree: self, index })
    }
}

/// A node together with its tree.
#[derive(Debug, Clone, Copy)]
pub struct Element<'a> {
    tree: &'a Tree,
    index: usize,
}

impl Deref for Element<'_> {
    type Target = Node;

    fn deref(&self) -> &Node {
        self.node()
    }
}

impl<'a> Element<'a> {
    /// The node, for as long as the tree lives.
    pub fn node(self) -> &'a Node {
        &self.tree.nodes[self.index]
    }

    /// The nodes directly in it.
    pub fn children(self) -> impl Iterator<Item = Element<'a>> {
        self.tree.siblings(self.index + 1, self.tree.ends[self.index])
    }

    /// All the nodes in it.
    pub fn descendants(self) -> impl Iterator<Item = Element<'a>> {
        (self.index + 1..self.tree.ends[self.index]).map(move |index| Element { index, ..self })
    }

    /// The nodes around it, from the nearest. This takes time in proportion to the tree.
    pub fn ancestors(self) -> impl Iterator<Item = Element<'a>> {
        let earlier = (0..self.index).rev().map(move |index| Element { index, ..self });
        earlier.filter(move |other| other.contains(self))
    }

    /// Whether `other` is this node or lies in it.
    pub fn contains(self, other: Element<'_>) -> bool {
        (self.index..self.tree.ends[self.index]).contains(&other.index)
    }

    /// Whether nothing is in it.
    pub fn is_leaf(self) -> bool {
        self.tree.ends[self.index] == self.index + 1
    }

    /// The text that the descendants show, on one line.
    pub fn inner_text(self) -> String {
        let mut text = String::new();
        self.write_inner_text(&mut text);
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn write_inner_text(self, text: &mut String) {
        for child in self.children() {
            let gap = if child.role.is_empty() { "" } else { " " };
            text.push_str(gap);
            let start = text.len();
            child.write_inner_text(text);
            for own in std::iter::once(&child.name).chain(&child.value) {
                if text.len() == start || !covers(&text[start..], own) {
                    text.extend([gap, own]);
                }
            }
            text.push_str(gap);
        }
    }
}
