//! The typed tree.

use std::ops::Deref;

use super::text::covers;

/// Nodes in document order, so that a subtree is a range.
#[derive(Debug, Clone, Default)]
pub(crate) struct Tree {
    pub(super) nodes: Vec<Node>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Node {
    pub(crate) role: String,
    pub(crate) name: String,
    pub(crate) value: Option<String>,
    /// The number in `@e7`.
    pub(crate) reference: Option<u32>,
    pub(super) level: usize,
    /// In our own words: `checked`, `collapsed`, `disabled`.
    pub(crate) states: Vec<&'static str>,
    /// What makes an element a control when its role does not: `clickable`, `editable`, `focusable`.
    pub(super) behaviour: Option<&'static str>,
    pub(super) parent: Option<usize>,
    /// One past the last descendant.
    pub(super) end: usize,
}

impl Node {
    /// Whether a user acts on it. Headings, cells and landmarks have refs too, but are not controls.
    pub(crate) fn is_control(&self) -> bool {
        let is_content = matches!(
            self.role.as_str(),
            "heading" | "cell" | "rowheader" | "columnheader" | "gridcell" | "listitem" | "article"
        ) || matches!(
            self.role.as_str(),
            "region" | "main" | "navigation" | "Iframe"
        );
        self.reference.is_some() && (self.behaviour.is_some() || !is_content)
    }

    /// A date or time input. It has no ref of its own; its parts do.
    pub(crate) fn is_date(&self) -> bool {
        matches!(self.role.as_str(), "Date" | "DateTime" | "InputTime")
    }

    pub(crate) fn is_text_field(&self) -> bool {
        matches!(self.role.as_str(), "textbox" | "searchbox" | "spinbutton" | "combobox")
    }

    /// The role as we print it.
    pub(crate) fn kind(&self) -> &str {
        match (self.role.as_str(), self.behaviour) {
            ("generic" | "LabelText" | "paragraph" | "none", Some(behaviour)) => behaviour,
            ("Iframe", _) => "frame",
            ("Date", _) => "date",
            ("DateTime", _) => "datetime",
            ("InputTime", _) => "time",
            ("ColorWell", _) => "color",
            ("DisclosureTriangle" | "DisclosureTriangleGrouped", _) => "summary",
            (role, _) => role,
        }
    }
}

/// A node together with its tree.
#[derive(Clone, Copy)]
pub(crate) struct Element<'a> {
    pub(super) tree: &'a Tree,
    pub(super) index: usize,
}

impl Tree {
    pub(super) fn elements(&self) -> impl Iterator<Item = Element<'_>> + Clone {
        (0..self.nodes.len()).map(|index| Element { tree: self, index })
    }

    pub(super) fn roots(&self) -> impl Iterator<Item = Element<'_>> {
        self.siblings(0, self.nodes.len())
    }

    pub(crate) fn element(&self, reference: u32) -> Option<Element<'_>> {
        self.elements().find(|element| element.reference == Some(reference))
    }

    pub(crate) fn at(&self, index: usize) -> Element<'_> {
        Element { tree: self, index }
    }

    pub(crate) fn references(&self) -> impl Iterator<Item = u32> {
        self.nodes.iter().filter_map(|node| node.reference)
    }

    fn siblings(&self, first: usize, end: usize) -> impl Iterator<Item = Element<'_>> {
        let within = move |index: usize| (index < end).then_some(index);
        std::iter::successors(within(first), move |&index| within(self.nodes[index].end))
            .map(|index| Element { tree: self, index })
    }
}

impl Deref for Element<'_> {
    type Target = Node;

    fn deref(&self) -> &Node {
        self.node()
    }
}

impl<'a> Element<'a> {
    /// For [`Tree::at`].
    pub(crate) fn index(self) -> usize {
        self.index
    }

    pub(super) fn node(self) -> &'a Node {
        &self.tree.nodes[self.index]
    }

    pub(super) fn children(self) -> impl Iterator<Item = Element<'a>> {
        self.tree.siblings(self.index + 1, self.end)
    }

    pub(crate) fn descendants(self) -> impl Iterator<Item = Element<'a>> {
        (self.index + 1..self.end).map(move |index| Element { index, ..self })
    }

    pub(crate) fn ancestors(self) -> impl Iterator<Item = Element<'a>> {
        std::iter::successors(self.parent, move |&index| self.tree.nodes[index].parent)
            .map(move |index| Element { index, ..self })
    }

    pub(super) fn contains(self, other: Element<'_>) -> bool {
        (self.index..self.end).contains(&other.index)
    }

    pub(super) fn is_leaf(self) -> bool {
        self.end == self.index + 1
    }

    /// The text that the descendants show, with a space between the pieces.
    pub(super) fn inner_text(self) -> String {
        let mut text = String::new();
        self.write_inner_text(&mut text);
        text.truncate(text.trim_end().len());
        text
    }

    fn write_inner_text(self, text: &mut String) {
        for child in self.children() {
            let start = text.len();
            child.write_inner_text(text);
            for own in std::iter::once(&child.name).chain(&child.value) {
                if text.len() == start || !covers(&text[start..], own) {
                    text.extend(own.split_whitespace().flat_map(|word| [word, " "]));
                }
            }
        }
    }

    /// The refs of a date input's month, day and so on.
    pub(crate) fn date_parts(self) -> impl Iterator<Item = u32> {
        self.descendants()
            .filter(|part| part.role == "spinbutton")
            .filter_map(|part| part.reference)
    }
}
