//! The short form of a snapshot: one control a line.

use crate::line::Rank;
use crate::text::excerpt;
use crate::{Element, Line, Printer, Tree, captions, marks};

const MAX_BORROWED_NAME: usize = 80;

impl Tree {
    /// Only the controls, one a line.
    pub fn controls(&self, printer: Printer<'_>) -> Vec<Line> {
        let mut lines = Vec::new();
        for root in self.roots() {
            list(root, printer, (0, Rank::default()), &mut lines);
        }
        // A caption is no control, so only the whole page shows it.
        if lines.iter().any(captions::may_show_credential) {
            captions::hide(&mut lines, &captions::announced(&self.lines_apart(printer), printer));
        }
        lines
    }
}

fn list(element: Element<'_>, printer: Printer<'_>, place: (usize, Rank), lines: &mut Vec<Line>) {
    let (mut indent, rank) = (place.0, Rank::of(&element).unwrap_or(place.1));
    if element.is_control {
        let (description, _) = printer.describe(&element, &element.label(printer));
        lines.push(Line::new(format!("{}- {description}", "  ".repeat(indent)), rank));
        indent += 1;
    }
    element.children().for_each(|child| list(child, printer, (indent, rank), lines));
}

impl Element<'_> {
    /// Its name, redacted. An element without one goes by the start of the text in it.
    pub fn label(self, printer: Printer<'_>) -> String {
        let borrowed = match (self.name.trim(), self.role.as_str()) {
            ("", "editable") => printer.redact_address(self.value.as_deref().unwrap_or("")).into(),
            ("", _) if !self.is_field() => self.inner_text(),
            (name, _) => return printer.styled(&name.replace(marks::CODE, "")).0,
        };
        excerpt(&printer.styled(&borrowed.replace(marks::CODE, "")).0, MAX_BORROWED_NAME).into()
    }
}
