//! The short form of a snapshot: one control a line.

use super::render::{Line, Rank};
use super::text::Printer;
use super::tree::{Element, Tree};

const MAX_BORROWED_NAME: usize = 80;

impl Tree {
    pub(crate) fn controls(&self, printer: Printer<'_>) -> Vec<Line> {
        let listed = |element: &Element<'_>| element.is_control() || element.is_date();
        let line = |element: Element<'_>| {
            let indent = "  ".repeat(element.ancestors().filter(listed).count());
            let rank = std::iter::once(element).chain(element.ancestors()).find_map(Rank::of);
            let text = format!("{indent}- {}", element.summary(printer));
            Line::new(text, rank.unwrap_or_default())
        };
        self.elements().filter(listed).map(line).collect()
    }
}

impl Element<'_> {
    /// The element on one line. One without a name goes by the text in it.
    pub(crate) fn summary(self, printer: Printer<'_>) -> String {
        printer.describe(&self, &self.label(printer), self.shown_ref())
    }

    pub(crate) fn label(self, printer: Printer<'_>) -> String {
        let name = match self.name.trim() {
            "" if !self.is_text_field() && !self.is_date() => self.inner_text(),
            name => return printer.redact(name).into_owned(),
        };
        printer.redact(&name).chars().take(MAX_BORROWED_NAME).collect()
    }

    /// A date input goes by the ref of its first part.
    pub(super) fn shown_ref(self) -> Option<u32> {
        self.reference.or_else(|| self.is_date().then(|| self.date_parts().next())?)
    }
}
