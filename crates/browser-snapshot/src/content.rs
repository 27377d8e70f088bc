//! An element's bare content, and the formats in which it is given.

use std::collections::HashSet;

use serde::{Deserialize, Serialize, Serializer};

use crate::printer::Printer;
use crate::{Tree, cells, marks};

/// What an element holds, without refs. Text may have [marks](crate::marks) until it is printed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Content {
    /// Running text: a line for each block, and a tab between cells.
    Text(String),
    /// What a field or an editor holds.
    Value {
        /// The field's name.
        label: String,
        /// Exactly its content.
        value: String,
    },
    /// The texts of a list's items.
    List(Vec<String>),
    /// A table. A cell that spans rows stands in each of them.
    Table {
        /// The rows that name the columns.
        head: Vec<Vec<String>>,
        /// The others.
        rows: Vec<Vec<String>>,
    },
    /// Markup.
    Html(String),
}

impl Content {
    /// Each text that is laid out on the page.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let texts: Vec<_> = match self {
            Self::Text(text) => vec![text],
            Self::List(items) => items.iter_mut().collect(),
            Self::Table { head, rows } => head.iter_mut().chain(rows).flatten().collect(),
            Self::Value { .. } | Self::Html(_) => Vec::new(),
        };
        texts.into_iter()
    }

    /// Whether it may hold a table's cells, without saying which of them are headers.
    pub fn has_loose_cells(&self) -> bool {
        match self {
            Self::Text(text) => text.contains('\t'),
            Self::Html(markup) => markup.contains("<td") || markup.contains("cell\""),
            _ => false,
        }
    }

    /// Without the [loose cells](Self::has_loose_cells) that `page` shows to be credentials.
    #[must_use]
    pub fn without_secret_cells(mut self, page: &Tree, printer: Printer<'_>) -> Self {
        if let Self::Text(text) | Self::Html(text) = &mut self {
            *text = cells::hide_in(text, page, printer);
        }
        self
    }

    /// With its marks spelt out, and without what `printer` hides.
    #[must_use]
    pub fn printed(mut self, printer: Printer<'_>) -> Self {
        self.texts_mut().for_each(|text| *text = marks::printed(text).into());
        let names = self.column_names();
        match &mut self {
            Self::Value { label, value } => *value = printer.redact_value(label, value),
            Self::Html(markup) => *markup = printer.redact_address(markup).into(),
            Self::Table { rows, .. } => {
                for row in rows {
                    printer.redact_row(row);
                    for (cell, name) in row.iter_mut().zip(&names) {
                        *cell = printer.redact_cell(name, cell);
                    }
                }
            }
            Self::Text(text) if text.contains('\t') => {
                let line = |line: &str| {
                    let mut cells: Vec<_> = line.split('\t').map(String::from).collect();
                    printer.redact_row(&mut cells);
                    cells.join("\t")
                };
                *text = printer.redact(text).split('\n').map(line).collect::<Vec<_>>().join("\n");
            }
            _ => {}
        }
        self.texts_mut().for_each(|text| *text = printer.redact(text).into());
        self
    }

    /// A different name for each column of a table: its headers from the top down, or else its number.
    fn column_names(&self) -> Vec<String> {
        let Self::Table { head, rows } = self else { return Vec::new() };
        let width = head.iter().chain(rows).map(Vec::len).max().unwrap_or(0);
        let mut taken = HashSet::new();
        let name = |column: usize| {
            let mut words: Vec<_> = head
                .iter()
                .filter_map(|row| row.get(column))
                .map(|text| text.replace('\n', " "))
                .collect();
            words.retain(|text| !text.is_empty());
            words.dedup();
            let name = if words.is_empty() { (column + 1).to_string() } else { words.join(" ") };
            let numbered = (2..).map(|number| format!("{name} {number}"));
            std::iter::once(name.clone())
                .chain(numbered)
                .find(|own| taken.insert(own.clone()))
                .unwrap_or_default()
        };
        (0..width).map(name).collect()
    }

    /// As plain text.
    pub fn to_text(&self) -> String {
        match self {
            Self::Text(text) | Self::Value { value: text, .. } | Self::Html(text) => text.clone(),
            Self::List(items) => items.join("\n"),
            Self::Table { head, rows } => {
                head.iter().chain(rows).map(|row| row.join("\t")).collect::<Vec<_>>().join("\n")
            }
        }
    }

    /// A table as an array of objects, a list as an array, and anything else as a string.
    pub fn to_json(&self) -> String {
        /// Keeps the order of the columns, which a map would not.
        struct Record<'a>(&'a [String], &'a [String]);
        impl Serialize for Record<'_> {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                let cells = self.1.iter().map(String::as_str).chain(std::iter::repeat(""));
                to.collect_map(self.0.iter().zip(cells))
            }
        }
        let json = match self {
            Self::Table { rows, .. } => {
                let names = self.column_names();
                serde_json::to_string(
                    &rows.iter().map(|row| Record(&names, row)).collect::<Vec<_>>(),
                )
            }
            Self::List(items) => serde_json::to_string(items),
            other => serde_json::to_string(&other.to_text()),
        };
        json.unwrap_or_default()
    }

    /// A table or a list as CSV; `None` for anything else. A cell that a spreadsheet would run as a
    /// formula starts with an apostrophe.
    pub fn to_csv(&self) -> Option<String> {
        let names = self.column_names();
        let records: Vec<&[String]> = match self {
            Self::Table { head, rows } => {
                let first = (!head.is_empty()).then_some(&names);
                first.into_iter().chain(rows).map(Vec::as_slice).collect()
            }
            Self::List(items) => items.iter().map(std::slice::from_ref).collect(),
            _ => return None,
        };
        let mut csv = csv::Writer::from_writer(Vec::new());
        for record in records {
            let cells =
                record.iter().map(|cell| as_text(cell)).chain(std::iter::repeat(String::new()));
            csv.write_record(cells.take(names.len().max(1))).ok()?;
        }
        String::from_utf8(csv.into_inner().ok()?).ok()
    }
}

fn as_text(cell: &str) -> String {
    let start = cell.trim_start();
    let is_number = start.len() > 1
        && start.starts_with('-')
        && start[1..].chars().all(|c| c.is_ascii_digit() || c == '.');
    let is_formula = !is_number && start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    format!("{}{cell}", if is_formula { "'" } else { "" })
}
