//! Picking lines out of a snapshot: those that match, and those that changed.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use super::render::Line;

const MAX_DIFF_TIME: Duration = Duration::from_millis(500);

/// The lines that hold `wanted`, each run of them under a line that says where it is; and how many.
pub(crate) fn find(lines: &[Line], wanted: &str) -> (Vec<Line>, usize) {
    let wanted = searchable(wanted);
    let (mut found, mut count, mut last_place) = (Vec::new(), 0, None);
    for line in lines.iter().filter(|line| searchable(&line.text).contains(&wanted)) {
        if last_place.replace(line.place) != Some(line.place) {
            let names: Vec<_> = (line.place.iter().flatten())
                .map(|&index| lines[index].text.trim_start_matches([' ', '-', '#']))
                .collect();
            let place = if names.is_empty() { "the page".into() } else { names.join(" > ") };
            found.push(Line::new(format!("-- in {place}"), line.rank));
        }
        found.push(Line::new(line.text.trim_start().into(), line.rank));
        count += 1;
    }
    (found, count)
}

/// In lower case and without our marks, so that a phrase is found across links and code.
fn searchable(line: &str) -> String {
    let mut pieces = line.split("](@e");
    let first = pieces.next().into_iter();
    let unlinked = pieces.map(|piece| piece.split_once(')').map_or(piece, |(_, after)| after));
    let text = first.chain(unlinked).collect::<String>().replace(['[', ']', '`', '\\'], "");
    text.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What went and what came, in the order of the page.
pub(crate) fn diff(before: &[Line], after: &[Line]) -> Vec<Line> {
    let [old, new] =
        [before, after].map(|lines| lines.iter().map(|line| line.text.trim()).collect::<Vec<_>>());
    let deadline = Some(Instant::now() + MAX_DIFF_TIME);
    let mut changes = Vec::new();
    for operation in similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline) {
        let (tag, removed, added) = operation.as_tag_tuple();
        for (title, lines) in [("-- removed", &old[removed]), ("-- added", &new[added])] {
            if tag != DiffTag::Equal && !lines.is_empty() {
                let texts = std::iter::once(&title).chain(lines);
                changes.extend(texts.map(|&text| Line::from(text)));
            }
        }
    }
    changes
}
