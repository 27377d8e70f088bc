//! One line of a snapshot.

use crate::Node;

/// A line, with what paging and searching need to know about it.
#[derive(Debug, Clone, Default)]
pub struct Line {
    pub(crate) text: String,
    /// The page's own words in it, which is what a search looks at.
    pub(crate) plain: String,
    pub(crate) rank: Rank,
    /// The lines of the enclosing landmark and of the heading above.
    pub(crate) place: [Option<usize>; 2],
}

impl Line {
    pub(crate) fn new(text: String, rank: Rank) -> Self {
        Self { text, rank, ..Self::default() }
    }
}

impl From<&str> for Line {
    fn from(text: &str) -> Self {
        Self::new(text.into(), Rank::Other)
    }
}

/// The lines as one text.
pub fn join(lines: &[Line]) -> String {
    lines.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n")
}

/// What comes first when the page does not fit the budget.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    Dialog,
    Main,
    #[default]
    Other,
    Navigation,
}

impl Rank {
    pub(crate) fn of(node: &Node) -> Option<Self> {
        match node.role.as_str() {
            "dialog" | "alertdialog" | "alert" => Some(Self::Dialog),
            "main" => Some(Self::Main),
            "navigation" | "banner" | "contentinfo" | "complementary" => Some(Self::Navigation),
            _ => None,
        }
    }
}
