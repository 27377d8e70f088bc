//! The full form of a snapshot: running text with links inline, and structure where it matters.

use crate::line::Rank;
use crate::text::{covers, disarm, escape_start, refs_in, single_spaced};
use crate::{Element, Line, Printer, Tree, captions, marks};

/// An element without a name goes by the text in it, if that is no longer than this.
const MAX_BORROWED_NAME: usize = 200;
const MAX_BORROWED_LINES: usize = 3;

/// Roles that get a line even without a name.
fn is_structure(role: &str) -> bool {
    matches!(role, "main" | "navigation" | "banner" | "contentinfo" | "complementary" | "search")
        || matches!(role, "dialog" | "alertdialog" | "alert" | "status" | "form" | "article")
        || matches!(role, "table" | "grid" | "treegrid" | "tree" | "tablist" | "menu" | "menubar")
        || matches!(role, "radiogroup" | "blockquote" | "frame")
}

/// Whether the element loses nothing by being squeezed into one line.
fn is_flat(element: Element<'_>) -> bool {
    !element.descendants().any(|inner| {
        is_structure(&inner.role)
            || matches!(inner.role.as_str(), "heading" | "listitem" | "row" | "code")
    })
}

/// The text with which a card begins, if that is a short line of its own.
fn first_line(card: Element<'_>) -> Option<&str> {
    let first = card.descendants().find(|inner| inner.role != "block" || inner.is_leaf())?;
    let name = first.node().name.as_str();
    (first.role == "block" && !name.trim().is_empty() && name.len() <= MAX_BORROWED_NAME)
        .then_some(name)
}

fn has_refs(element: Element<'_>) -> bool {
    element.descendants().any(|inner| inner.reference.is_some())
}

impl Tree {
    /// The whole page.
    pub fn lines(&self, printer: Printer<'_>) -> Vec<Line> {
        let mut lines = self.lines_apart(printer);
        let credentials = captions::announced(&lines, printer);
        captions::hide(&mut lines, &credentials);
        lines
    }

    /// The whole page, with each block redacted by itself.
    pub(crate) fn lines_apart(&self, printer: Printer<'_>) -> Vec<Line> {
        let mut writer = Writer { printer, only_links: Some(Vec::new()), ..Writer::default() };
        writer.all(self.roots());
        writer.end_block();
        writer.lines
    }
}

/// Running text under construction.
///
/// Page text is redacted and disarmed only when one of our marks ends it, so that a token or a ref
/// split over several elements is still seen whole.
#[derive(Default)]
struct Run {
    printed: String,
    plain: String,
    page_text: String,
}

impl Run {
    fn push_mark(&mut self, mark: &str, printer: Printer<'_>) {
        if !self.page_text.is_empty() {
            let (printed, plain) = printer.styled(&self.page_text);
            self.printed.push_str(&disarm(&printed));
            self.plain.push_str(&plain);
            self.page_text.clear();
        }
        self.printed.push_str(mark);
    }

    fn last_char(&self) -> Option<char> {
        self.page_text.chars().next_back().or(self.printed.chars().next_back())
    }

    fn push_space(&mut self) {
        if self.last_char().is_some_and(|last| !last.is_whitespace()) {
            self.page_text.push(' ');
        }
    }

    fn take(&mut self, printer: Printer<'_>) -> (String, String) {
        self.push_mark("", printer);
        (std::mem::take(&mut self.printed), std::mem::take(&mut self.plain))
    }
}

#[derive(Default)]
struct Writer<'a> {
    printer: Printer<'a>,
    lines: Vec<Line>,
    run: Run,
    /// The run's links while it holds nothing else; each then gets a line of its own.
    only_links: Option<Vec<(Element<'a>, String)>>,
    /// Inside a heading or a table row, where everything joins the run.
    one_line: bool,
    columns: crate::cells::Columns,
    in_code: bool,
    depth: usize,
    /// The bullet or number that the next line starts with.
    marker: Option<String>,
    rank: Rank,
    place: [Option<usize>; 2],
    /// The last line's words, if it is text that may turn out to be the next field's label.
    label_above: Option<String>,
    /// The name of the field or the card on the last line, which the next text need not repeat.
    field_above: Option<String>,
}

impl<'a> Writer<'a> {
    fn all(&mut self, siblings: impl Iterator<Item = Element<'a>>) {
        let mut siblings = siblings.peekable();
        while let Some(element) = siblings.next() {
            let is_pair = |next: &Element<'_>| {
                [(element, "term"), (*next, "definition")]
                    .iter()
                    .all(|(part, role)| part.role == *role && !part.is_control && is_flat(*part))
            };
            match siblings.next_if(is_pair) {
                Some(definition) => {
                    self.end_block();
                    self.content(element);
                    self.run.page_text.truncate(self.run.page_text.trim_end().len());
                    self.text(if self.run.last_char() == Some(':') { " " } else { ": " });
                    self.content(definition);
                    self.end_block();
                }
                None => self.element(element),
            }
        }
    }

    fn element(&mut self, element: Element<'a>) {
        match element.role.as_str() {
            "" => {
                self.text(&element.name);
                self.all(element.children());
            }
            "link" if element.reference.is_some() => self.link(element),
            "heading" if !self.one_line && is_flat(element) => self.heading(element),
            "row" if !self.one_line => self.row(element),
            _ if element.is_control || element.value.is_some() => self.on_its_own_line(element),
            _ if !element.states.is_empty() => self.on_its_own_line(element),
            "code" if !self.one_line => self.code(element),
            "listitem" if !self.one_line => self.list_item(element),
            "image"
                if self.run.last_char().is_some() && element.is_leaf() && !element.is("canvas") =>
            {
                if !element.name.is_empty() {
                    self.inline(element, &element.name);
                }
            }
            "block" | "code" | "listitem" | "term" | "definition" | "cell" | "row" => {
                self.block(element);
            }
            role if is_structure(role)
                || !element.name.is_empty()
                || element.reference.is_some() =>
            {
                self.on_its_own_line(element);
            }
            _ => self.block(element),
        }
    }

    /// The children, after the name if that says more than they do.
    fn content(&mut self, element: Element<'a>) {
        if element.is_leaf() {
            return self.text(&element.name);
        }
        if !element.name.is_empty() && !covers(&element.inner_text(), &element.name) {
            self.text(&element.name);
            self.run.push_space();
        }
        self.all(element.children());
    }

    fn block(&mut self, element: Element<'a>) {
        self.end_block();
        self.content(element);
        self.end_block();
    }

    fn text(&mut self, text: &str) {
        if text.contains(|c: char| !c.is_whitespace() && c != marks::CODE) {
            self.only_links = None;
        }
        let follows_space = !self.in_code && self.run.last_char() == Some(' ');
        self.run
            .page_text
            .push_str(text.strip_prefix(' ').filter(|_| follows_space).unwrap_or(text));
    }

    fn mark(&mut self, mark: &str) {
        self.run.push_mark(mark, self.printer);
    }

    fn inline(&mut self, element: Element<'a>, name: &str) {
        let (description, plain) = self.printer.describe(&element, name);
        self.only_links = None;
        self.run.push_space();
        self.mark(&format!("[{description}]"));
        self.run.plain.extend([&plain, " "]);
    }

    fn code(&mut self, element: Element<'a>) {
        self.end_block();
        let outside = std::mem::replace(&mut self.in_code, true);
        self.block(element);
        self.in_code = outside;
    }

    fn link(&mut self, link: Element<'a>) {
        if link.value.is_some() || link.descendants().any(|inner| inner.is_control) {
            return self.on_its_own_line(link);
        }
        let (name, inner) = (link.name.trim(), link.inner_text());
        let label = match name {
            "" => inner,
            _ if inner.is_empty() || covers(name, &inner) => name.to_owned(),
            _ if covers(&inner, name) => inner,
            _ => format!("{name}: {inner}"),
        };
        let label = label.replace(marks::CODE, "").replace('\n', " ");
        let needs_space = !self.in_code && self.run.last_char().is_some_and(char::is_alphanumeric);
        self.mark(if needs_space { " [" } else { "[" });
        self.run.page_text.push_str(&label);
        let states: String = self.printer.states(&link).iter().flat_map(|s| [" ", s]).collect();
        self.mark(&format!("](@e{}{states})", link.reference.unwrap_or_default()));
        if let Some(links) = &mut self.only_links {
            links.push((link, label));
        }
    }

    /// What `write` adds, as one line.
    fn squeeze(&mut self, write: impl FnOnce(&mut Self)) -> (String, String) {
        self.end_block();
        self.one_line = true;
        write(self);
        self.one_line = false;
        self.only_links = Some(Vec::new());
        let (printed, plain) = self.run.take(self.printer);
        (printed.trim().replace('\n', " "), plain)
    }

    fn heading(&mut self, heading: Element<'a>) {
        let (text, plain) = self.squeeze(|writer| writer.content(heading));
        let level = heading.number.unwrap_or(2).clamp(1, 6) as usize;
        let mut line = format!("{} {}", "#".repeat(level), single_spaced(&text));
        if heading.is_control || !has_refs(heading) {
            line += &self.ref_and_states(heading);
        }
        self.push_line(&line, plain);
        self.place[1] = Some(self.lines.len() - 1);
    }

    fn ref_and_states(&self, element: Element<'a>) -> String {
        let reference = element.reference.map(|number| format!(" @e{number}"));
        let states = Some(self.printer.states(&element)).filter(|states| !states.is_empty());
        reference.into_iter().chain(states.map(|all| format!(" [{}]", all.join(", ")))).collect()
    }

    fn row(&mut self, row: Element<'a>) {
        // Stands for our own bars until the page's are escaped. Page text has no control characters.
        const BAR: &str = "\u{1}";
        let (mut line, mut plain) = self.squeeze(|writer| {
            writer.mark(BAR);
            for cell in row.children() {
                writer.mark(" ");
                writer.run.plain.push(' ');
                if matches!(&*cell.role, "cell" | "gridcell" | "columnheader" | "rowheader") {
                    writer.content(cell);
                    writer.mark("");
                    writer.run.printed.truncate(writer.run.printed.trim_end().len());
                    writer.mark(&writer.ref_and_states(cell));
                } else {
                    writer.element(cell);
                }
                writer.run.push_space();
                writer.mark(BAR);
            }
            let says_more = !row.name.is_empty() && !covers(&row.inner_text(), &row.name);
            if row.reference.is_some() || !row.states.is_empty() || says_more {
                writer.inline(row, if says_more { &row.name } else { "" });
            }
        });
        for (at, text, shown) in self.columns.hidden_in(row, self.printer) {
            let mut cells: Vec<_> = line.split(BAR).map(String::from).collect();
            if let Some(cell) = cells.get_mut(at + 1) {
                *cell = cell.replacen(&text, &crate::text::disarm(&shown), 1);
            }
            (line, plain) = (cells.join(BAR), plain.replace(&text, " "));
        }
        let line = line.replace('|', "\\|").replace(BAR, "|");
        // Only the whole row shows that a cell has a credential's label beside it.
        let redacted = self.printer.redact(&line);
        self.push_line(
            if refs_in(&redacted).eq(refs_in(&line)) { &redacted } else { &line },
            plain,
        );
    }

    fn list_item(&mut self, item: Element<'a>) {
        self.end_block();
        self.marker = Some(item.number.map_or("*".into(), |number| format!("{number}.")));
        self.depth += 1;
        self.block(item);
        self.depth -= 1;
        self.marker = None;
    }

    /// A control or a container: one line, and under it whatever that line does not say.
    fn on_its_own_line(&mut self, element: Element<'a>) {
        let has_refs = has_refs(element);
        let is_simple = element.reference.is_some() && !has_refs && is_flat(element);
        let inner = if is_simple { element.inner_text() } else { String::new() };
        let is_unnamed = element.is_control && !element.is_field() && element.name.is_empty();
        let is_short = inner.len() <= MAX_BORROWED_NAME
            && element
                .descendants()
                .filter(|inner| inner.role == "block")
                .nth(MAX_BORROWED_LINES)
                .is_none();
        let lead = (is_unnamed && !(is_simple && is_short)).then(|| first_line(element)).flatten();
        let name = match lead {
            Some(lead) => lead,
            None if is_unnamed && is_short => &inner,
            None => &element.name,
        };
        let said = format!("{name} {}", element.value.as_deref().unwrap_or_default());
        let is_said = |text: &str| covers(&said, text) && (text.is_empty() || said != " ");
        let says_all = element.is_leaf() || (is_simple && is_said(&inner));
        let is_blank = said == " " && element.reference.is_none() && element.states.is_empty();
        if is_blank && element.is_leaf() {
            return;
        }
        // The text of an open summary or of a tree's item stands under it anyway.
        let repeats = has_refs && name.len() > 40 && element.role == "summary";
        let name = if repeats { "" } else { name };
        if self.one_line {
            self.inline(element, name);
            self.run.push_space();
            return if !says_all {
                self.all(element.children());
            };
        }
        self.end_block();
        let outside = (self.rank, self.place, std::mem::take(&mut self.in_code));
        self.rank = Rank::of(&element).unwrap_or(self.rank);
        let (description, plain) = self.printer.describe(&element, name);
        let label = element.is_field().then(|| single_spaced(&marks::plain(name)));
        if label.is_some() && self.label_above == label {
            self.lines.pop();
        }
        self.push_line(&format!("- {description}"), plain);
        self.field_above = label.or(lead.map(|lead| single_spaced(&marks::plain(lead))));
        if !says_all {
            if is_structure(&element.role) {
                self.place[0] = Some(self.lines.len() - 1);
            }
            self.depth += 1;
            self.all(element.children());
            self.end_block();
            self.depth -= 1;
        }
        (self.rank, self.place, self.in_code) = outside;
    }

    fn end_block(&mut self) {
        if self.one_line {
            return self.run.push_space();
        }
        if self.run.last_char().is_none() {
            self.only_links.get_or_insert_default();
            return;
        }
        let (text, mut plain) = self.run.take(self.printer);
        if let Some(links) = self.only_links.replace(Vec::new()) {
            for (link, label) in links {
                let (description, plain) = self.printer.describe(&link, &label);
                self.push_line(&format!("- {description}"), plain);
            }
            return;
        }
        // Redaction can join lines. The words then all count for the first.
        let is_aligned = text.matches('\n').count() == plain.matches('\n').count();
        if !is_aligned {
            plain = plain.replace('\n', " ");
        }
        let is_one_line = !text.trim().contains('\n');
        let mut has_begun = false;
        for (line, plain) in text.trim_end().split('\n').zip(plain.split('\n').chain(blanks())) {
            let line = line.trim_end();
            has_begun |= !line.is_empty();
            if self.in_code && has_begun {
                self.push_line(format!("` {line}").trim_end(), plain.into());
            } else if !line.is_empty() {
                self.push_text(if is_one_line { line.trim_start() } else { line }, plain);
            }
        }
    }

    fn push_text(&mut self, line: &str, plain: &str) {
        let words = (line.len() <= MAX_BORROWED_NAME && self.marker.is_none())
            .then(|| single_spaced(plain))
            .filter(|words| !words.is_empty() && refs_in(line).next().is_none());
        if words.is_none() || self.field_above.take() != words {
            self.push_line(&escape_start(line), plain.into());
            self.label_above = words;
        }
    }

    fn push_line(&mut self, line: &str, plain: String) {
        let text = match self.marker.take() {
            None => "  ".repeat(self.depth) + line,
            Some(marker) if marker == "*" && line.starts_with("- ") => {
                "  ".repeat(self.depth - 1) + line
            }
            Some(marker) => format!("{}{marker} {line}", "  ".repeat(self.depth - 1)),
        };
        (self.label_above, self.field_above) = (None, None);
        self.lines.push(Line { text, plain, rank: self.rank, place: self.place });
    }
}

fn blanks<'a>() -> impl Iterator<Item = &'a str> {
    std::iter::repeat("")
}
