//! agent-browser's accessibility tree, read into a typed one and printed in under half the size.

mod compare;
mod controls;
mod identity;
mod paging;
mod parse;
mod render;
mod text;
mod tree;

use hermes_redact::Redactor;

pub(crate) use compare::{diff, find};
pub(crate) use identity::is_same_element;
pub(crate) use paging::paginate;
#[cfg(feature = "model")]
pub(crate) use paging::tokens;
pub(crate) use render::Line;
#[cfg(feature = "model")]
pub(crate) use text::from_model;
pub(crate) use text::{Printer, quote, refs_in};
pub(crate) use tree::{Element, Tree};

/// What a page shows, and its controls.
///
/// ```
/// use hermes_browser_cli_bridge::{Redactor, Snapshot};
///
/// let snapshot = Snapshot::parse("- paragraph\n  - StaticText \"Read \"\n  - link \"this\" [ref=e7]");
/// assert_eq!(snapshot.to_text(&Redactor::new()), "Read [this](@e7)");
/// ```
#[derive(Debug, Clone)]
pub struct Snapshot(Tree);

impl Snapshot {
    /// Reads what `agent-browser snapshot` prints. Any text is accepted, in linear time.
    pub fn parse(text: &str) -> Self {
        Self(Tree::parse(text, None))
    }

    /// The whole page.
    pub fn to_text(&self, redactor: &Redactor) -> String {
        join(&self.0.lines(Printer(Some(redactor))))
    }

    /// Only the controls, one a line.
    pub fn to_controls(&self, redactor: &Redactor) -> String {
        join(&self.0.controls(Printer(Some(redactor))))
    }
}

pub(crate) fn join(lines: &[Line]) -> String {
    lines.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
pub(crate) mod tests;
