//! Searching the page's own words, and never our marks.

use crate::text::single_spaced;
use crate::{Line, Printer, Tree};

/// The result of a search.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Found {
    /// The lines that match, each run of them under a line that says where it is.
    pub lines: Vec<Line>,
    /// How many lines match.
    pub count: usize,
}

impl Tree {
    /// The lines that hold `wanted`, in any case. A phrase may run over several of them.
    pub fn find(&self, printer: Printer<'_>, wanted: &str) -> Found {
        let lines = self.lines(printer);
        let mut found = Found { lines: Vec::new(), count: 0 };
        let mut last_place = None;
        for line in matching(&lines, wanted).into_iter().map(|index| &lines[index]) {
            if last_place.replace(line.place) != Some(line.place) {
                let names: Vec<_> = (line.place.iter().flatten())
                    .map(|&index| lines[index].text.trim_start_matches([' ', '-', '#']))
                    .collect();
                let place = if names.is_empty() { "the page".into() } else { names.join(" > ") };
                found.lines.push(Line::new(format!("-- in {place}"), line.rank));
            }
            found.lines.push(Line::new(line.text.trim_start().into(), line.rank));
            found.count += 1;
        }
        found
    }
}

fn matching(lines: &[Line], wanted: &str) -> Vec<usize> {
    let searchable = |text: &str| single_spaced(text).to_lowercase();
    let (mut whole, mut starts) = (String::new(), Vec::new());
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| !line.plain.trim().is_empty())
    {
        starts.push((whole.len(), index));
        whole.extend([&searchable(&line.plain), " "]);
    }
    let wanted = searchable(wanted);
    let line_at = |offset: usize| starts.partition_point(|&(start, _)| start <= offset) - 1;
    let matches = whole.match_indices(&wanted).filter(|_| !wanted.is_empty());
    let spans = matches.flat_map(|(at, _)| line_at(at)..=line_at(at + wanted.len() - 1));
    let mut indices: Vec<_> = spans.map(|position| starts[position].1).collect();
    indices.dedup();
    indices
}
