//! Credentials that only a cell's neighbour or its column's header gives away.

use hermes_redact::{REDACTED, Redactor};

use crate::tree::Element;
use crate::{Printer, Tree};

/// `text`, which comes from `page`, without the cells that a snapshot of the page hides whole.
pub(crate) fn hide_in(text: &str, page: &Tree, printer: Printer<'_>) -> String {
    let (mut columns, mut cells) = (Columns::default(), None);
    for row in page.elements().filter(|element| element.role == "row") {
        for (_, cell, shown) in columns.hidden_in(row, printer) {
            if shown == REDACTED {
                // A redactor also knows the cell in markup and in a link's address.
                cells.get_or_insert_with(Redactor::new).add_secret(&cell);
            }
        }
    }
    cells.map_or(text.into(), |cells| cells.redact(text)).into()
}

/// Follows the rows of a page in order.
#[derive(Default)]
pub(crate) struct Columns {
    /// Those of the last row of headers.
    headers: Vec<String>,
}

impl Columns {
    /// For each cell that holds such a credential: its place, its text, and what to show instead.
    /// This goes by bare text, since a link's marks would hide a name from the redactor.
    pub(crate) fn hidden_in(
        &mut self,
        row: Element<'_>,
        printer: Printer<'_>,
    ) -> Vec<(usize, String, String)> {
        let texts: Vec<String> =
            row.children().map(|cell| cell.inner_text().trim().into()).collect();
        let is_header =
            |(cell, text): (Element<'_>, &String)| cell.role == "columnheader" || text.is_empty();
        if row.children().any(|cell| cell.role == "columnheader")
            && row.children().zip(&texts).all(is_header)
        {
            self.headers = texts;
            return Vec::new();
        } else if texts.len() != self.headers.len() {
            self.headers.clear();
        }
        let mut shown = texts.clone();
        printer.redact_row(&mut shown);
        for (cell, header) in shown.iter_mut().zip(&self.headers) {
            *cell = printer.redact_cell(header, cell);
        }
        let cells = texts.into_iter().zip(shown).enumerate();
        cells
            .filter(|(_, (text, shown))| text != shown)
            .map(|(at, (text, shown))| (at, text, shown))
            .collect()
    }
}
