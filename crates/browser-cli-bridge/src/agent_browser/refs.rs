//! Whether one of agent-browser's refs still means what the caller saw.
//!
//! Its ref follows a DOM node, but frameworks reuse nodes: after a row is deleted, its Delete button
//! may belong to the next row. Only the name and the text around the node can tell.

use std::collections::HashMap;
use std::rc::Rc;

use hermes_browser_cdp::Error;
use hermes_browser_snapshot::{Element, Tree};

/// The one kind of target that this driver takes.
#[derive(Clone, Copy)]
pub(super) struct Ref {
    pub(super) reference: u32,
    pub(super) force: bool,
}

/// An element that has changed gets its old number plus this, since agent-browser has no other for it.
const NEXT_GENERATION: u32 = 1_000_000;
/// agent-browser's tree leaves out plain containers, so this many texts before a control stand in.
const TEXTS_BEFORE: usize = 3;

struct Meaning {
    role: String,
    name: String,
    texts: Rc<[String]>,
    /// The refs of the fields whose edits may change `texts`.
    fields: Rc<[u32]>,
}

#[derive(Default)]
pub(super) struct Refs {
    /// By agent-browser's number: ours, and what it means.
    current: HashMap<u32, (u32, Meaning)>,
    /// Our numbers that are no longer good: what changed, from what and to what.
    retired: HashMap<u32, (&'static str, [String; 2])>,
}

/// agent-browser's number for one of ours.
pub(super) fn theirs(reference: u32) -> u32 {
    reference % NEXT_GENERATION
}

impl Refs {
    /// Compares a new snapshot with what is known, and gives it our numbers.
    pub(super) fn update(&mut self, tree: Tree, is_shown: bool, edited: Option<u32>) -> Tree {
        let mut meanings = Vec::new();
        collect(tree.roots().collect(), None, &mut meanings);
        let mut known = std::mem::take(&mut self.current);
        for (number, now) in meanings {
            let entry = match known.remove(&number) {
                Some((ours, then)) => {
                    let is_own_doing =
                        edited.is_some_and(|field| now.fields.contains(&theirs(field)));
                    match change(&then, &now, is_own_doing) {
                        Some(change) => {
                            self.retired.insert(ours, change);
                            (ours.saturating_add(NEXT_GENERATION), now)
                        }
                        None => (ours, if is_shown || is_own_doing { now } else { then }),
                    }
                }
                None if is_shown => (number, now),
                None => continue,
            };
            self.current.insert(number, entry);
        }
        let mut nodes = tree.into_nodes();
        for node in &mut nodes {
            node.reference = node.reference.and_then(|number| Some(self.current.get(&number)?.0));
        }
        Tree::new(nodes)
    }

    /// After an update: the target's number now, unless it has to be refused.
    pub(super) fn check(&self, Ref { reference, force }: Ref) -> Result<u32, Error> {
        let current = self.current.get(&theirs(reference)).map(|(ours, _)| *ours);
        match (current, self.retired.get(&reference)) {
            (Some(ours), _) if ours == reference => Ok(ours),
            (Some(ours), Some(_)) if force => Ok(ours),
            (Some(ours), Some((what, [before, after]))) => {
                Err(Error::changed(reference, what, [before, after], Some(ours)))
            }
            _ => Err(Error::unknown_ref(reference)),
        }
    }
}

fn change(
    then: &Meaning,
    now: &Meaning,
    is_own_doing: bool,
) -> Option<(&'static str, [String; 2])> {
    let mut rest = now.texts.iter();
    if then.role != now.role {
        Some(("its role", [then.role.clone(), now.role.clone()]))
    } else if then.name != now.name {
        Some(("its name", [then.name.clone(), now.name.clone()]))
    } else if is_own_doing || then.texts.iter().all(|text| rest.any(|other| other == text)) {
        None
    } else {
        let only_in = |own: &Meaning, other: &Meaning| {
            own.texts
                .iter()
                .filter(|text| !other.texts.contains(text))
                .take(8)
                .cloned()
                .collect::<Vec<_>>()
                .join(" ")
        };
        Some(("the text around it", [only_in(then, now), only_in(now, then)]))
    }
}

type Container = (Rc<[String]>, Rc<[u32]>);

fn container_of(parts: &[Element<'_>]) -> Container {
    fn add_texts(element: Element<'_>, texts: &mut Vec<String>) {
        texts.extend(Some(element.name.trim()).filter(|text| !text.is_empty()).map(String::from));
        let inner = element.children().filter(|child| !element.is_field() && !is_row(*child));
        inner.for_each(|child| add_texts(child, texts));
    }
    let mut texts = Vec::new();
    parts.iter().filter(|part| !is_row(**part)).for_each(|part| add_texts(*part, &mut texts));
    let all = parts.iter().flat_map(|part| std::iter::once(*part).chain(part.descendants()));
    (
        texts.into(),
        all.filter(|inner| inner.is_field()).filter_map(|field| field.reference).collect(),
    )
}

fn is_row(element: Element<'_>) -> bool {
    matches!(&*element.role, "row" | "listitem")
}

/// `row` is the table row or list item that the siblings are in.
fn collect(siblings: Vec<Element<'_>>, row: Option<&Container>, out: &mut Vec<(u32, Meaning)>) {
    let fields = container_of(&siblings).1;
    for (at, element) in siblings.iter().enumerate() {
        if let Some(number) = element.reference {
            let (texts, fields) = match row {
                _ if !element.is_control => Container::default(),
                Some(row) => row.clone(),
                None => {
                    let before = siblings[..at]
                        .iter()
                        .rev()
                        .filter(|other| !other.is_control && other.descendants().nth(20).is_none());
                    let mut before: Vec<_> = before.take(TEXTS_BEFORE).copied().collect();
                    before.reverse();
                    (container_of(&before).0, fields.clone())
                }
            };
            let name = if element.name.is_empty() && !element.is_field() && element.is_control {
                element.inner_text()
            } else {
                element.name.clone()
            };
            out.push((number, Meaning { role: element.role.clone(), name, texts, fields }));
        }
        let children: Vec<_> = element.children().collect();
        let own = is_row(*element).then(|| container_of(&children));
        collect(children, own.as_ref().or(row), out);
    }
}
