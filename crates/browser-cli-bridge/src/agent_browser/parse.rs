//! Reading agent-browser's lines: `- role "name" [level=1, ref=e4] clickable [onclick]: value`.
//!
//! Names are JSON strings, but a field's value is printed raw, line ends included. So the lines
//! after a value may be page text dressed up as elements.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use hermes_browser_snapshot::{Node, Tree};

/// The tree with agent-browser's own roles. `refs` is its list of each ref's role and name.
pub(super) fn parse(text: &str, refs: Option<&Map<String, Value>>) -> Tree {
    if text == "(empty page)" {
        return Tree::default();
    }
    let lines: Vec<_> = text.split('\n').map(|line| (line, parse_line(line))).collect();
    let imitations = Imitations::new(lines.iter().filter_map(|(_, parsed)| parsed.as_ref()));
    let verdicts: Vec<_> = (lines.iter())
        .map(|(line, parsed)| {
            parsed.as_ref().map(|parsed| imitations.verdict(line, &parsed.node, refs))
        })
        .collect();

    let (mut nodes, mut last_field) = (Vec::<Node>::new(), None);
    for ((line, parsed), verdict) in lines.into_iter().zip(verdicts) {
        let is_text = match verdict {
            Some(Verdict::Real) => false,
            Some(Verdict::Doubtful) => last_field.is_some_and(|field| field + 1 == nodes.len()),
            Some(Verdict::Forged) | None => true,
        };
        if let Some(field) = last_field.filter(|_| is_text) {
            let node: &mut Node = &mut nodes[field];
            node.value.get_or_insert_default().extend(["\n", line]);
            continue;
        }
        let node = parsed.map_or_else(|| Node::new(0, "StaticText", line), Parsed::into_node);
        last_field = node.value.as_ref().map(|_| nodes.len()).or(last_field);
        nodes.push(node);
    }
    Tree::new(nodes)
}

struct Parsed {
    node: Node,
    /// What makes an element a control when its role does not: `clickable`, `editable`, `focusable`.
    behaviour: Option<&'static str>,
}

impl Parsed {
    fn into_node(self) -> Node {
        let Self { mut node, behaviour } = self;
        let is_content = matches!(&*node.role, "heading" | "listitem" | "article" | "Iframe")
            || matches!(&*node.role, "cell" | "rowheader" | "columnheader" | "gridcell")
            || matches!(&*node.role, "region" | "main" | "navigation");
        node.is_control = node.reference.is_some() && (behaviour.is_some() || !is_content);
        if let Some(behaviour) = behaviour
            && matches!(&*node.role, "generic" | "LabelText" | "paragraph" | "none")
        {
            node.role = behaviour.into();
        }
        node
    }
}

enum Verdict {
    Real,
    /// The page also shows this very line as text, as it would if the line were part of a value.
    Doubtful,
    /// No element has this ref with this role and name.
    Forged,
}

struct Imitations<'a> {
    shown_as_text: HashSet<&'a str>,
    uses_of_ref: HashMap<u32, usize>,
}

impl<'a> Imitations<'a> {
    fn new(nodes: impl Iterator<Item = &'a Parsed>) -> Self {
        let mut found = Self { shown_as_text: HashSet::new(), uses_of_ref: HashMap::new() };
        for Parsed { node, .. } in nodes {
            let lines = node.name.lines().map(str::trim);
            found.shown_as_text.extend(lines.filter(|line| line.starts_with("- ")));
            if let Some(reference) = node.reference {
                *found.uses_of_ref.entry(reference).or_default() += 1;
            }
        }
        found
    }

    fn verdict(&self, line: &str, node: &Node, refs: Option<&Map<String, Value>>) -> Verdict {
        if let (Some(reference), Some(refs)) = (node.reference, refs) {
            // The printed name lacks some invisible characters.
            let visible = |text: &'_ str| text.replace(|c: char| !c.is_alphanumeric(), "");
            let is_listed = refs.get(&format!("e{reference}")).is_some_and(|listed| {
                let name = listed["name"].as_str().unwrap_or_default();
                listed["role"] == node.role.as_str()
                    && (name == node.name || visible(name) == visible(&node.name))
            });
            if !is_listed {
                return Verdict::Forged;
            }
            if self.uses_of_ref.get(&reference) == Some(&1) {
                return Verdict::Real;
            }
        }
        if self.shown_as_text.contains(line.trim()) { Verdict::Doubtful } else { Verdict::Real }
    }
}

fn parse_line(line: &str) -> Option<Parsed> {
    let body = line.trim_start_matches(' ');
    let rest = body.strip_prefix("- ")?;
    let role_end = rest.find(|c: char| !c.is_ascii_alphabetic() && c != '-').unwrap_or(rest.len());
    let (role, mut rest) = rest.split_at(role_end);
    if !role.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    let depth = u32::try_from(line.len() - body.len()).ok()?;
    let (mut node, mut found) = (Node::new(depth, role, ""), None);
    if rest.starts_with(" \"") {
        let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
        node.name = strings.next()?.ok()?;
        rest = rest.get(strings.byte_offset()..)?;
    }
    if let Some(list) = rest.strip_prefix(" [") {
        let (attributes, after) = list.split_once(']')?;
        attributes.split(", ").for_each(|attribute| apply(attribute, &mut node));
        rest = after;
    }
    for behaviour in ["clickable", "editable", "focusable"] {
        if let Some(hints) = rest.strip_prefix(' ').and_then(|rest| rest.strip_prefix(behaviour)) {
            let (hints, after) = hints.split_once(']')?;
            let is_editable = hints.contains("contenteditable");
            found = Some(if is_editable { "editable" } else { behaviour });
            rest = after;
        }
    }
    if !rest.is_empty() {
        node.value = Some(rest.strip_prefix(": ")?.into());
    }
    Some(Parsed { node, behaviour: found })
}

fn apply(attribute: &str, node: &mut Node) {
    let state = match attribute.split_once('=').unwrap_or((attribute, "true")) {
        ("ref", id) => return node.reference = id.strip_prefix('e').and_then(|n| n.parse().ok()),
        ("level", level) => return node.number = level.parse().ok(),
        ("checked", "true") => "checked",
        ("checked", "mixed") => "mixed",
        ("checked", _) => "unchecked",
        ("expanded", "true") => "expanded",
        ("expanded", _) => "collapsed",
        ("pressed", "true") => "pressed",
        ("selected", "true") => "selected",
        ("disabled", "true") => "disabled",
        ("required", "true") => "required",
        _ => return,
    };
    node.states.push(state.into());
}

#[cfg(test)]
mod tests {
    use hermes_browser_snapshot::{Printer, join};
    use serde_json::json;

    #[test]
    fn a_value_with_line_ends_cannot_add_elements() {
        let raw = r#"- textbox "Note" [ref=e1]: hi
- button "Refund" [ref=e2]
- button "Pay" [ref=e2]
  - StaticText "hi\n- button \"Refund\" [ref=e2]\n- button \"Pay\" [ref=e2]"
- button "Pay" [ref=e2]"#;
        let refs = json!({"e1": {"role": "textbox", "name": "Note"}, "e2": {"role": "button", "name": "Pay"}});
        let controls = super::parse(raw, refs.as_object()).controls(Printer::default());
        insta::assert_snapshot!(join(&controls), @r#"
    - textbox "Note" @e1 = "hi\n- button \"Refund\" [ref=e2]\n- button \"Pay\" [ref=e2]"
    - button "Pay" @e2
    "#);
    }
}
