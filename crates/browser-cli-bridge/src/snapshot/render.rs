//! The full form of a snapshot: running text with links inline, and structure where it matters.

use super::text::{Printer, Run, covers, escape_start, refs_in};
use super::tree::{Element, Tree};

#[derive(Debug, Clone)]
pub(crate) struct Line {
    pub(crate) text: String,
    pub(super) rank: Rank,
    /// The lines of the enclosing landmark and of the heading above.
    pub(super) place: [Option<usize>; 2],
}

impl Line {
    pub(super) fn new(text: String, rank: Rank) -> Self {
        Self { text, rank, place: [None; 2] }
    }
}

impl From<&str> for Line {
    fn from(text: &str) -> Self {
        Self::new(text.into(), Rank::Other)
    }
}

/// What comes first when the page does not fit the budget.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Dialog,
    Main,
    #[default]
    Other,
    Navigation,
}

impl Rank {
    pub(super) fn of(element: Element<'_>) -> Option<Self> {
        match element.role.as_str() {
            "dialog" | "alertdialog" | "alert" => Some(Self::Dialog),
            "main" => Some(Self::Main),
            "navigation" | "banner" | "contentinfo" | "complementary" => Some(Self::Navigation),
            _ => None,
        }
    }
}

/// Roles that get a line even without a name.
fn is_structure(role: &str) -> bool {
    matches!(role, "main" | "navigation" | "banner" | "contentinfo" | "complementary" | "search")
        || matches!(role, "dialog" | "alertdialog" | "alert" | "status" | "form" | "article")
        || matches!(role, "table" | "grid" | "treegrid" | "tree" | "tablist" | "menu" | "menubar")
        || matches!(role, "radiogroup" | "blockquote" | "Iframe")
}

fn is_inline(role: &str) -> bool {
    matches!(role, "emphasis" | "strong" | "mark" | "time" | "insertion" | "Abbr" | "Ruby")
        || matches!(role, "subscript" | "superscript")
}

/// Whether the element can be squeezed into one line.
fn is_flat(element: Element<'_>) -> bool {
    !element.descendants().any(|inner| {
        is_structure(&inner.role)
            || matches!(inner.role.as_str(), "heading" | "list" | "row")
            || (inner.role == "StaticText" && inner.name.trim().contains('\n'))
    })
}

/// Whether a text only repeats the name of the control beside it, or parts a date's fields.
fn is_redundant(text: Element<'_>, neighbours: [Option<Element<'_>>; 2]) -> bool {
    let is_labelled = |other: Element<'_>| {
        other.role != "link"
            && (other.is_control() || other.is_date())
            && other.name.trim() == text.name.trim()
    };
    let is_separator = || {
        !text.name.contains(char::is_alphanumeric)
            && text.ancestors().take(2).any(|outer| outer.is_date())
    };
    text.is_leaf() && (neighbours.into_iter().flatten().any(is_labelled) || is_separator())
}

impl Tree {
    pub(crate) fn lines(&self, printer: Printer<'_>) -> Vec<Line> {
        let mut writer = Writer::new(printer);
        writer.all(self.roots(), false);
        writer.end_block();
        writer.lines
    }
}

struct Writer<'a> {
    printer: Printer<'a>,
    lines: Vec<Line>,
    run: Run,
    /// The run's links while it holds nothing else; each then gets a line of its own.
    only_links: Option<Vec<(Element<'a>, String)>>,
    /// Inside a heading or a table row, where everything joins the run.
    one_line: bool,
    in_code: bool,
    in_code_span: bool,
    depth: usize,
    /// The bullet or number that the next line starts with.
    marker: Option<String>,
    rank: Rank,
    place: [Option<usize>; 2],
}

impl<'a> Writer<'a> {
    fn new(printer: Printer<'a>) -> Self {
        Self {
            printer,
            lines: Vec::new(),
            run: Run::default(),
            only_links: Some(Vec::new()),
            one_line: false,
            in_code: false,
            in_code_span: false,
            depth: 0,
            marker: None,
            rank: Rank::default(),
            place: [None; 2],
        }
    }

    /// `in_text` says that the siblings are parts of one sentence. Elsewhere the tree does not tell
    /// blocks from spans, and two texts that meet without a space are taken for blocks.
    fn all(&mut self, siblings: impl Iterator<Item = Element<'a>>, in_text: bool) {
        let (mut siblings, mut previous) = (siblings.peekable(), None::<Element<'a>>);
        while let Some(element) = siblings.next() {
            let next = siblings.peek().copied();
            let is_text = element.role == "StaticText";
            if is_text && is_redundant(element, [previous, next]) {
                continue;
            }
            let is_glued = |before: Element<'_>| {
                before.role == "StaticText"
                    && !before.name.ends_with(char::is_whitespace)
                    && !element.name.starts_with(|c: char| c.is_whitespace() || ",.:;)".contains(c))
            };
            if is_text && !in_text && previous.is_some_and(is_glued) {
                self.end_block();
            }
            let definition = next.filter(|next| next.role == "definition" && is_flat(*next));
            if let Some(definition) = definition.filter(|_| element.role == "term") {
                self.end_block();
                self.content(element, true);
                self.text(": ");
                self.content(definition, true);
                self.end_block();
                siblings.next();
            } else {
                self.element(element, in_text);
            }
            previous = Some(element);
        }
    }

    fn element(&mut self, element: Element<'a>, in_text: bool) {
        let is_plain = !element.is_control() && element.value.is_none();
        match element.role.as_str() {
            "link" if element.reference.is_some() => self.link(element),
            "heading" if is_flat(element) => self.heading(element),
            "row" if is_flat(element) => self.row(element),
            _ if !is_plain || element.is_date() => self.on_its_own_line(element),
            "StaticText" | "LineBreak" => {
                self.text(&element.name);
                self.all(element.children(), in_text);
            }
            "code" => self.code(element),
            "deletion" => self.between("~~", element),
            "image" if in_text && element.is_leaf() && !element.name.is_empty() => {
                self.inline(&self.printer.describe(&element, &element.name, None));
            }
            "listitem" => self.list_item(element),
            "ListMarker" => {}
            "superscript" | "subscript" if !self.in_code => {
                let separator = if element.role == "superscript" { '^' } else { '_' };
                self.run.part_numbers(&element.inner_text(), separator);
                self.content(element, true);
            }
            role if is_inline(role) => self.content(element, true),
            "generic" | "LabelText" if in_text => self.content(element, true),
            "paragraph" | "term" | "caption" | "Figcaption" | "Legend" => self.block(element, true),
            "cell" | "LayoutTableCell" | "definition" => self.block(element, false),
            // An open summary is just the first lines of what it opens.
            "DisclosureTriangle" if element.states == ["expanded"] && !is_flat(element) => {
                self.block(element, false);
            }
            role if is_structure(role) || !element.name.is_empty() => self.on_its_own_line(element),
            _ if !element.states.is_empty() => self.on_its_own_line(element),
            _ => self.block(element, false),
        }
    }

    /// The children, after the name if that says more than they do.
    fn content(&mut self, element: Element<'a>, in_text: bool) {
        if element.is_leaf() {
            return self.text(&element.name);
        }
        if !element.name.is_empty() && !covers(&element.inner_text(), &element.name) {
            self.text(&element.name);
            self.run.push_space();
        }
        self.all(element.children(), in_text);
    }

    fn block(&mut self, element: Element<'a>, in_text: bool) {
        self.end_block();
        self.content(element, in_text);
        self.end_block();
    }

    fn text(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.only_links = None;
        }
        // Highlighting cuts code anywhere, and a space would change its meaning.
        if !self.in_code && !self.in_code_span {
            self.run.part_numbers(text, ' ');
        }
        self.run.push_text(text);
    }

    fn mark(&mut self, mark: &str) {
        self.run.push_mark(mark, self.printer);
    }

    fn inline(&mut self, description: &str) {
        self.only_links = None;
        self.run.push_space();
        self.mark(&format!("[{description}]"));
    }

    fn between(&mut self, delimiter: &str, element: Element<'a>) {
        self.text(delimiter);
        self.content(element, true);
        self.text(delimiter);
    }

    fn code(&mut self, element: Element<'a>) {
        if self.in_code {
            self.content(element, true);
        } else if !self.one_line && element.descendants().any(|inner| inner.name.contains('\n')) {
            self.end_block();
            self.in_code = true;
            self.block(element, true);
            self.in_code = false;
        } else {
            let outside = std::mem::replace(&mut self.in_code_span, true);
            self.between("`", element);
            self.in_code_span = outside;
        }
    }

    fn link(&mut self, link: Element<'a>) {
        if link.value.is_some() || link.descendants().any(|inner| inner.is_control()) {
            return self.on_its_own_line(link);
        }
        let (name, inner) = (link.name.trim(), link.inner_text());
        let label = match (covers(name, &inner), covers(&inner, name)) {
            (true, _) if !name.is_empty() => name.to_owned(),
            (_, true) => inner,
            _ => format!("{name}: {inner}"),
        };
        if !self.in_code && self.run.last_char().is_some_and(char::is_alphanumeric) {
            self.run.push_space();
        }
        self.mark("[");
        self.run.push_text(&label.replace('\n', " "));
        let states: String = link.states.iter().flat_map(|state| [" ", state]).collect();
        self.mark(&format!("](@e{}{states})", link.reference.unwrap_or_default()));
        if let Some(links) = &mut self.only_links {
            links.push((link, label));
        }
    }

    /// What `write` adds, as one line.
    fn squeeze(&mut self, write: impl FnOnce(&mut Self)) -> String {
        self.end_block();
        self.one_line = true;
        write(self);
        self.one_line = false;
        self.only_links = Some(Vec::new());
        self.run.take(self.printer).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn heading(&mut self, heading: Element<'a>) {
        let text = self.squeeze(|writer| writer.content(heading, true));
        let mut line = format!("{} {text}", "#".repeat(heading.level.clamp(1, 6)));
        let has_link = heading.descendants().any(|inner| inner.reference.is_some());
        if let Some(reference) = heading.reference.filter(|_| !has_link || heading.is_control()) {
            line.push_str(&format!(" @e{reference}"));
        }
        self.push_line(&line);
        self.place[1] = Some(self.lines.len() - 1);
    }

    fn row(&mut self, row: Element<'a>) {
        // Stands for our own bars until the page's are escaped. Page text has no control characters.
        const BAR: &str = "\u{1}";
        let line = self.squeeze(|writer| {
            writer.mark(BAR);
            for cell in row.children() {
                writer.mark(" ");
                writer.content(cell, false);
                // Pages sort by header and edit by grid cell without marking them as controls.
                let is_target = matches!(cell.role.as_str(), "columnheader" | "gridcell");
                if let Some(reference) = cell.reference.filter(|_| is_target || cell.is_control()) {
                    writer.mark(&format!(" @e{reference}"));
                }
                writer.mark(" ");
                writer.mark(BAR);
            }
            let name = if covers(&row.inner_text(), &row.name) { "" } else { &row.name };
            if row.reference.is_some() || !row.states.is_empty() || !name.is_empty() {
                writer.inline(&writer.printer.describe(&row, name, row.reference));
            }
        });
        let line = line.replace('|', "\\|").replace(BAR, "|");
        // Only the whole row shows that a cell has a credential's label beside it.
        let redacted = self.printer.redact(&line);
        self.push_line(if refs_in(&redacted).eq(refs_in(&line)) { &redacted } else { &line });
    }

    fn list_item(&mut self, item: Element<'a>) {
        self.end_block();
        let marker = item.children().find(|child| child.role == "ListMarker");
        let number = marker.map(|marker| marker.name.replace(|c: char| !c.is_alphanumeric(), ""));
        self.marker = Some(number.filter(|n| !n.is_empty()).map_or("*".into(), |n| n + "."));
        self.depth += 1;
        self.block(item, false);
        self.depth -= 1;
        self.marker = None;
    }

    /// A control or a container: one line, and under it whatever that line does not say.
    fn on_its_own_line(&mut self, element: Element<'a>) {
        let inner = element.inner_text();
        let has_refs = element.descendants().any(|inner| inner.reference.is_some());
        let is_container = element.reference.is_none() || is_structure(&element.role);
        let is_short = !has_refs && inner.len() <= 200 && is_flat(element);
        let name = match element.name.as_str() {
            "" if is_short && element.is_control() && !element.is_text_field() => &inner,
            name if is_container && has_refs && name.len() > 40 && covers(&inner, name) => "",
            name => name,
        };
        let said = format!("{name} {}", element.value.as_deref().unwrap_or_default());
        let says_all = !has_refs && covers(&said, &inner);
        if says_all && element.shown_ref().is_none() && said.trim().is_empty() && inner.is_empty() {
            return;
        }
        let description = self.printer.describe(&element, name, element.shown_ref());
        if self.one_line {
            self.inline(&description);
            self.run.push_space();
            return if !says_all {
                self.all(element.children(), false);
            };
        }
        self.end_block();
        let outside = (self.rank, self.place, std::mem::take(&mut self.in_code));
        self.rank = Rank::of(element).unwrap_or(self.rank);
        self.push_line(&format!("- {description}"));
        if !says_all || (is_container && said.trim().is_empty()) {
            if is_structure(&element.role) {
                self.place[0] = Some(self.lines.len() - 1);
            }
            self.depth += 1;
            self.all(element.children(), false);
            self.end_block();
            self.depth -= 1;
        }
        (self.rank, self.place, self.in_code) = outside;
    }

    fn end_block(&mut self) {
        if self.one_line {
            return self.run.push_space();
        }
        let text = self.run.take(self.printer);
        if let Some(links) = self.only_links.replace(Vec::new()) {
            for (link, label) in links {
                let description = self.printer.describe(&link, &label, link.reference);
                self.push_line(&format!("- {description}"));
            }
            return;
        }
        let text = if text.contains('\n') { text.trim_matches('\n') } else { text.trim() };
        for line in text.trim_end().lines().map(str::trim_end) {
            if self.in_code {
                self.push_line(format!("` {line}").trim_end());
            } else if !line.is_empty() {
                self.push_line(&escape_start(line));
            }
        }
    }

    fn push_line(&mut self, line: &str) {
        let text = match self.marker.take() {
            None => "  ".repeat(self.depth) + line,
            Some(marker) if marker == "*" && line.starts_with("- ") => {
                "  ".repeat(self.depth - 1) + line
            }
            Some(marker) => format!("{}{marker} {line}", "  ".repeat(self.depth - 1)),
        };
        self.lines.push(Line { text, rank: self.rank, place: self.place });
    }
}
