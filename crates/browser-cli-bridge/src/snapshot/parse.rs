//! Reading agent-browser's lines: `- role "name" [level=1, ref=e4] clickable [onclick]: value`.
//!
//! Names are JSON strings, but a field's value is printed raw, line ends included. So the lines
//! after a value may be page text dressed up as elements.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use super::tree::{Node, Tree};

/// Deeper nodes become siblings, which bounds every recursion over the tree.
const MAX_DEPTH: usize = 100;

impl Tree {
    /// `refs` is agent-browser's own list of each ref's role and name.
    pub(crate) fn parse(text: &str, refs: Option<&Map<String, Value>>) -> Self {
        let mut tree = Self::default();
        if text == "(empty page)" {
            return tree;
        }
        let lines: Vec<_> = text.split('\n').map(|line| (line, parse_line(line))).collect();
        let imitations = Imitations::new(lines.iter().filter_map(|(_, parsed)| parsed.as_ref()));
        let verdicts: Vec<_> = (lines.iter())
            .map(|(line, parsed)| {
                parsed.as_ref().map(|(_, node)| imitations.judge(line, node, refs))
            })
            .collect();

        let mut open: Vec<(usize, usize)> = Vec::new();
        let mut last_field = None;
        for ((line, parsed), verdict) in lines.into_iter().zip(verdicts) {
            let follows_value = last_field.is_some_and(|field| field + 1 == tree.nodes.len());
            let is_text = match verdict {
                Some(Verdict::Real) => false,
                Some(Verdict::Doubtful) => follows_value,
                Some(Verdict::Forged) | None => last_field.is_some(),
            };
            if let Some(field) = last_field.filter(|_| is_text) {
                let node: &mut Node = &mut tree.nodes[field];
                node.value.get_or_insert_default().extend(["\n", line]);
                continue;
            }
            let (indent, mut node) = parsed.unwrap_or_else(|| {
                (0, Node { role: "StaticText".into(), name: line.into(), ..Node::default() })
            });
            let index = tree.nodes.len();
            while let Some((_, closed)) = {
                let is_full = open.len() > MAX_DEPTH;
                open.pop_if(|(outer, _)| *outer >= indent || is_full)
            } {
                tree.nodes[closed].end = index;
            }
            node.parent = open.last().map(|&(_, parent)| parent);
            last_field = node.value.as_ref().map(|_| index).or(last_field);
            open.push((indent, index));
            tree.nodes.push(node);
        }
        for (_, index) in open {
            tree.nodes[index].end = tree.nodes.len();
        }
        tree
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
    fn new(nodes: impl Iterator<Item = &'a (usize, Node)>) -> Self {
        let mut found = Self { shown_as_text: HashSet::new(), uses_of_ref: HashMap::new() };
        for (_, node) in nodes {
            let lines = node.name.lines().map(str::trim);
            found.shown_as_text.extend(lines.filter(|line| line.starts_with("- ")));
            if let Some(reference) = node.reference {
                *found.uses_of_ref.entry(reference).or_default() += 1;
            }
        }
        found
    }

    fn judge(&self, line: &str, node: &Node, refs: Option<&Map<String, Value>>) -> Verdict {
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

fn parse_line(line: &str) -> Option<(usize, Node)> {
    let body = line.trim_start_matches(' ');
    let rest = body.strip_prefix("- ")?;
    let role_end = rest.find(|c: char| !c.is_ascii_alphabetic() && c != '-').unwrap_or(rest.len());
    let (role, mut rest) = rest.split_at(role_end);
    if !role.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    let mut node = Node { role: role.into(), ..Node::default() };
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
            node.behaviour = Some(if is_editable { "editable" } else { behaviour });
            rest = after;
        }
    }
    if !rest.is_empty() {
        node.value = Some(rest.strip_prefix(": ")?.into());
    }
    Some((line.len() - body.len(), node))
}

fn apply(attribute: &str, node: &mut Node) {
    let state = match attribute.split_once('=').unwrap_or((attribute, "true")) {
        ("ref", id) => return node.reference = id.strip_prefix('e').and_then(|n| n.parse().ok()),
        ("level", level) => return node.level = level.parse().unwrap_or_default(),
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
    node.states.push(state);
}
