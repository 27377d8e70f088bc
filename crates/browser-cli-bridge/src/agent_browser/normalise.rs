//! From Chromium's accessibility roles, as agent-browser prints them, to those of our snapshots.

use hermes_browser_snapshot::{Element, Node, Printer, Tree, join, marks};
use hermes_redact::Redactor;

use super::parse::parse;

/// What agent-browser printed for a page, in our format.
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
    /// Reads what `agent-browser snapshot` prints. Any text is accepted.
    pub fn parse(text: &str) -> Self {
        Self(normalise(&parse(text, None)))
    }

    /// The whole page.
    pub fn to_text(&self, redactor: &Redactor) -> String {
        join(&self.0.lines(Printer::default().with_redactor(Some(redactor))))
    }

    /// Only the controls, one a line.
    pub fn to_controls(&self, redactor: &Redactor) -> String {
        join(&self.0.controls(Printer::default().with_redactor(Some(redactor))))
    }
}

#[derive(Clone, Copy, Default)]
struct Context {
    depth: u32,
    /// Among the parts of one sentence. Elsewhere the tree does not tell blocks from spans, and two
    /// texts that meet without a space are taken for blocks.
    in_text: bool,
    in_code: bool,
}

pub(super) fn normalise(raw: &Tree) -> Tree {
    let mut nodes = Vec::new();
    add_all(raw.roots(), Context::default(), &mut nodes);
    Tree::new(nodes)
}

fn add_all<'a>(siblings: impl Iterator<Item = Element<'a>>, context: Context, out: &mut Vec<Node>) {
    let mut previous = None::<Element<'_>>;
    for element in siblings {
        let is_glued = previous.is_some_and(|before| {
            [before, element].iter().all(|text| text.role == "StaticText")
                && !before.name.ends_with(char::is_whitespace)
                && !element.name.starts_with(|c: char| c.is_whitespace() || ",.:;)".contains(c))
        });
        if is_glued && !context.in_text {
            out.push(Node::new(context.depth, "block", ""));
        }
        add(element, context, out);
        previous = Some(element);
    }
}

fn add(element: Element<'_>, context: Context, out: &mut Vec<Node>) {
    let is_plain = element.reference.is_none() && element.value.is_none();
    let has_lines = || element.descendants().any(|inner| inner.name.contains('\n'));
    let around: &[char] = match element.role.as_str() {
        _ if !is_plain => return add_element(element, context, out),
        "ListMarker" => return,
        "code" if !context.in_code && has_lines() => return add_element(element, context, out),
        "code" if !context.in_code => &[marks::CODE, marks::CODE],
        "deletion" => &[marks::STRIKE, marks::STRIKE],
        "superscript" if !context.in_code => &[marks::RAISE, marks::END_RAISE],
        "subscript" => &[marks::LOWER],
        "StaticText" | "LineBreak" | "code" | "superscript" | "emphasis" | "strong" | "mark" => &[],
        "time" | "insertion" | "Abbr" | "Ruby" => &[],
        "generic" | "LabelText" if context.in_text => &[],
        _ => return add_element(element, context, out),
    };
    let mark = |at: usize| around.get(at).map(|mark| Node::text(context.depth, &mark.to_string()));
    out.extend(mark(0));
    if element.is_leaf() || !element.inner_text().contains(element.name.trim()) {
        // The tree knows nothing of layout, so two numbers that meet are taken to be apart.
        let follows_digit = out
            .last()
            .is_some_and(|last| last.role.is_empty() && last.name.ends_with(char::is_numeric));
        let is_apart = follows_digit
            && !context.in_code
            && element.name.starts_with(char::is_numeric)
            && is_number(&element.name);
        out.push(Node::text(
            context.depth,
            &format!("{}{}", if is_apart { " " } else { "" }, element.name),
        ));
    }
    let in_code = context.in_code || element.role == "code";
    add_all(element.children(), Context { in_text: true, in_code, ..context }, out);
    out.extend(mark(1));
}

/// Whether the text starts with a number, and not with the rest of a credential.
fn is_number(text: &str) -> bool {
    text.split(' ')
        .next()
        .is_some_and(|word| word.chars().filter(|c| c.is_alphabetic()).count() <= 3)
}

fn add_element(element: Element<'_>, context: Context, out: &mut Vec<Node>) {
    let mut node = element.node().clone();
    node.depth = context.depth;
    let role = match element.role.as_str() {
        "Iframe" => "frame",
        "Date" => "date",
        "DateTime" => "datetime",
        "InputTime" => "time",
        "ColorWell" => "color",
        "DisclosureTriangle" | "DisclosureTriangleGrouped" => "summary",
        "paragraph" | "caption" | "Figcaption" | "Legend" | "LayoutTableCell" => "block",
        "generic" | "LabelText" | "MenuListPopup"
            if node.name.is_empty() && node.reference.is_none() =>
        {
            "block"
        }
        role => role,
    };
    node.role = role.into();
    if role == "listitem" {
        let marker = element.children().find(|child| child.role == "ListMarker");
        node.number =
            marker.and_then(|marker| marker.name.trim_end_matches(['.', ' ']).parse().ok());
    }
    // These have a ref only for agent-browser's own purposes.
    if !node.is_control && matches!(role, "cell" | "rowheader" | "listitem" | "article" | "main") {
        node.reference = None;
    }
    out.push(node);
    let in_text = matches!(
        &*element.role,
        "paragraph" | "term" | "definition" | "heading" | "caption" | "code" | "link"
    );
    let inner =
        Context { depth: context.depth + 1, in_text, in_code: context.in_code || role == "code" };
    add_all(element.children(), inner, out);
}
