//! What changed between two readings of a page.

use std::collections::HashSet;
use std::fmt;
use std::time::{Duration, Instant};

use serde::Serialize;
use similar::{Algorithm, DiffTag};

use crate::text::{excerpt, refs_in, starts_with_ref};
use crate::{Line, Printer, Tree};

const MAX_DIFF_TIME: Duration = Duration::from_millis(500);
const MAX_REMOVED: usize = 5;
const MAX_ADDED: usize = 15;
const MAX_LINE_CHARS: usize = 300;

/// The lines that went and those that came, for each stretch of the page that differs.
fn hunks<'a>(before: &'a [Line], after: &'a [Line]) -> Vec<[Vec<&'a str>; 2]> {
    let [old, new] =
        [before, after].map(|lines| lines.iter().map(|line| line.text.trim()).collect::<Vec<_>>());
    let deadline = Some(Instant::now() + MAX_DIFF_TIME);
    let operations = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
    (operations.iter().map(|operation| operation.as_tag_tuple()))
        .filter(|(tag, ..)| *tag != DiffTag::Equal)
        .map(|(_, removed, added)| [old[removed].to_vec(), new[added].to_vec()])
        .collect()
}

/// What went and what came, in the order of the page. A ref that went is not shown again.
pub fn diff(before: &[Line], after: &[Line]) -> Vec<Line> {
    let live: HashSet<_> = after.iter().flat_map(|line| refs_in(&line.text)).collect();
    let mut changes = Vec::new();
    for [removed, added] in hunks(before, after) {
        for (title, lines) in [("-- removed", removed), ("-- added", added)] {
            changes.extend((!lines.is_empty()).then(|| Line::from(title)));
            let shown = lines.iter().map(|line| keep_refs(line, |number| live.contains(&number)));
            changes.extend(shown.map(|text| Line::from(text.as_str())));
        }
    }
    changes
}

/// `line` without the refs that `keep` turns down.
fn keep_refs(line: &str, keep: impl Fn(u32) -> bool) -> String {
    let (mut kept, mut done) = (String::new(), 0);
    for (at, _) in line.match_indices('@').filter(|&(at, _)| starts_with_ref(&line[at..])) {
        let rest = line[at + 2..].trim_start_matches(|c: char| c.is_ascii_digit());
        let end = line.len() - rest.len();
        if !line[at + 2..end].parse().is_ok_and(&keep) {
            kept.push_str(line[done..at].trim_end_matches(' '));
            done = end;
        }
    }
    (kept + &line[done..]).replace("]()", "]")
}

/// What an action changed on the page, in a few lines of a snapshot.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Changes {
    /// Lines that are gone, without their refs. A control that only changed is not among them.
    pub removed: Vec<String>,
    /// Lines that are new or different.
    pub added: Vec<String>,
    /// Whether more changed than these lines show.
    pub more: bool,
}

impl Changes {
    /// Compares two readings of the same parts of a page. That the focus left an element is no
    /// news, nor that it went to `target`.
    pub fn between(before: Tree, after: Tree, target: Option<u32>, printer: Printer<'_>) -> Self {
        let focused = before.elements().find(|node| node.is("focused")).and_then(|n| n.reference);
        let lines = |tree: Tree, is_news: &dyn Fn(Option<u32>) -> bool| {
            let mut nodes = tree.into_nodes();
            for node in nodes.iter_mut().filter(|node| !is_news(node.reference)) {
                node.states.retain(|state| state != "focused");
            }
            Tree::new(nodes).lines(printer)
        };
        let before = lines(before, &|_| false);
        let after = lines(after, &|reference| reference != focused && reference != target);

        let (mut removed, mut added) = (Vec::new(), Vec::new());
        for [went, came] in hunks(&before, &after) {
            removed.extend(went);
            added.extend(came);
        }
        let live: HashSet<_> = added.iter().flat_map(|line| refs_in(line)).collect();
        let bare = |line: &str| keep_refs(line, |_| false);
        let still_shown: HashSet<_> = added.iter().map(|line| bare(line)).collect();
        // A line that only has new refs must not push out one with news.
        let was_shown: HashSet<_> = removed.iter().map(|line| bare(line)).collect();
        added.sort_by_cached_key(|line| was_shown.contains(&bare(line)));
        removed.retain(|line| {
            let is_same_control =
                line.starts_with("- ") && refs_in(line).any(|r| live.contains(&r));
            !is_same_control && !still_shown.contains(&bare(line))
        });
        let short = |line: &str| excerpt(line, MAX_LINE_CHARS).into_owned();
        Self {
            more: removed.len() > MAX_REMOVED || added.len() > MAX_ADDED,
            removed: removed.iter().take(MAX_REMOVED).map(|line| short(&bare(line))).collect(),
            added: added.iter().take(MAX_ADDED).map(|line| short(line)).collect(),
        }
    }

    /// For a page on which too much changed to compare.
    pub fn too_many() -> Self {
        Self { more: true, ..Self::default() }
    }
}

impl fmt::Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = Vec::new();
        for (title, texts) in [("-- removed", &self.removed), ("-- added", &self.added)] {
            lines.extend((!texts.is_empty()).then_some(title));
            lines.extend(texts.iter().map(String::as_str));
        }
        lines.extend(match (self.more, lines.is_empty()) {
            (true, true) => Some("-- much of the page may have changed; take a snapshot"),
            (true, false) => Some("-- more has changed; take a snapshot"),
            (false, true) => Some("-- no text or control has changed"),
            (false, false) => None,
        });
        f.write_str(&lines.join("\n"))
    }
}
