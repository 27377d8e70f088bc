//! Credentials that only a cell's neighbour or its column's header gives away.

use crate::Printer;
use crate::tree::Element;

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
