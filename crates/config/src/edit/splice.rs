//! The smallest change of text that sets or removes one entry. `None` means it cannot be found.

use std::ops::Range;

use super::outline::{Entry, Span, outline};
use crate::emit;
use crate::node::Node;

const BREAKS: [char; 2] = ['\r', '\n'];

/// Sets `name` in the section under `keys`.
pub(super) fn set(text: &mut String, keys: &[String], name: &str, value: &Node) -> Option<()> {
    let root = outline(text)?;
    let step = indent_step(text, &root);
    let Some((parent, holder)) = find(&root, keys) else {
        let section = Node::Map(vec![(name.to_owned(), value.clone())]);
        return append(text, &root, keys.first()?, &section, step);
    };
    let section = &holder.value;
    if let Some(old) = section.position(name).map(|index| &section.entries[index]) {
        let (range, new) = match section.is_flow {
            true => (old.start..old.value.end, emit::json(name, value)),
            false => {
                let lines = emit::block(name, value, indentation(text, old.start), step);
                (lines_of(text, old), lines.replace('\n', line_break(text)))
            }
        };
        text.replace_range(range, &new);
    } else if !section.entries.is_empty() || (parent.is_flow && section.is_flow) {
        append(text, section, name, value, step)?;
    } else if parent.is_flow {
        let new = format!(" {{{}}}", emit::json(name, value));
        text.replace_range(holder.after_colon..section.end, &new);
    } else {
        let lines = emit::block(name, value, indentation(text, holder.start) + step, step);
        insert_lines(text, section.end, &lines);
        // The `{}` or `null` goes, with the space before it.
        let start = text[..section.start].trim_end_matches([' ', '\t']).len();
        text.replace_range(start..section.end, "");
    }
    Some(())
}

pub(super) fn remove(text: &mut String, keys: &[String], name: &str) -> Option<()> {
    // A repeated key would bring an earlier entry back.
    loop {
        let root = outline(text)?;
        let (_, holder) = find(&root, keys)?;
        let Span { entries, is_flow, .. } = &holder.value;
        let Some(index) = holder.value.position(name) else { return Some(()) };
        let entry = &entries[index];
        if *is_flow {
            let neighbour = index.checked_sub(1).map(|before| &entries[before]);
            remove_from_flow(text, entry, neighbour);
        } else {
            text.replace_range(lines_of(text, entry), "");
            // Left empty, the section would be null, which readers that expect a mapping trip over.
            if entries.len() == 1 {
                text.insert_str(holder.after_colon, " {}");
            }
        }
    }
}

/// Takes the entry and one comma: its own, or else the one before it.
fn remove_from_flow(text: &mut String, entry: &Entry, before: Option<&Entry>) {
    let own_comma = comma_after(text, entry.value.end);
    own_comma.into_iter().for_each(|comma| text.replace_range(comma..=comma, ""));
    let start = text[..entry.start].trim_end_matches([' ', '\t']).len();
    let lines = lines_of(text, entry);
    let is_alone = lines.start == start && text[entry.value.end..lines.end].trim().is_empty();
    text.replace_range(if is_alone { lines } else { start..entry.value.end }, "");
    if let (None, Some(before)) = (own_comma, before)
        && let Some(comma) = comma_after(text, before.value.end)
    {
        text.remove(comma);
    }
}

fn comma_after(text: &str, position: usize) -> Option<usize> {
    let mut rest = text[position..].trim_start();
    while rest.starts_with('#') {
        rest = rest[rest.find(BREAKS)?..].trim_start();
    }
    rest.starts_with(',').then(|| text.len() - rest.len())
}

/// The entry at the end of `keys`, and the section that holds it.
fn find<'a>(section: &'a Span, keys: &[String]) -> Option<(&'a Span, &'a Entry)> {
    let (key, rest) = keys.split_first()?;
    let entry = &section.entries[section.position(key)?];
    if rest.is_empty() { Some((section, entry)) } else { find(&entry.value, rest) }
}

fn append(text: &mut String, section: &Span, key: &str, value: &Node, step: usize) -> Option<()> {
    match (section.is_flow, section.entries.last()) {
        (true, None) => text.insert_str(section.end.checked_sub(1)?, &emit::json(key, value)),
        (true, Some(last)) => {
            let margin = &text[line_start(text, last.start)..last.start];
            let gap = match margin.trim().is_empty() {
                true => format!("{}{margin}", line_break(text)),
                false => " ".to_owned(),
            };
            text.insert_str(last.value.end, &format!(",{gap}{}", emit::json(key, value)));
        }
        (false, None) => insert_lines(text, text.len(), &emit::block(key, value, 0, step)),
        (false, Some(last)) => {
            let indent = indentation(text, last.start);
            let end = past_deeper_comments(text, last.value.end, indent);
            insert_lines(text, end, &emit::block(key, value, indent, step));
        }
    }
    Some(())
}

/// A commented-out setting stays with the entry that it is indented under.
fn past_deeper_comments(text: &str, mut position: usize, indent: usize) -> usize {
    loop {
        let next = line_end(text, position);
        if indentation(text, next) <= indent
            || !text[next..].trim_start_matches(' ').starts_with('#')
        {
            return position;
        }
        position = next;
    }
}

/// Inserts after the line that `position` is on.
fn insert_lines(text: &mut String, position: usize, lines: &str) {
    let end = line_end(text, position);
    let lead = if end == 0 || text[..end].ends_with(BREAKS) { "" } else { "\n" };
    text.insert_str(end, &format!("{lead}{lines}").replace('\n', line_break(text)));
}

fn lines_of(text: &str, entry: &Entry) -> Range<usize> {
    line_start(text, entry.start)..line_end(text, entry.value.end)
}

fn line_start(text: &str, position: usize) -> usize {
    text[..position].rfind(BREAKS).map_or(0, |found| found + 1)
}

/// Where the next line starts.
fn line_end(text: &str, position: usize) -> usize {
    let Some(found) = text[position..].find(BREAKS) else { return text.len() };
    position + found + if text[position + found..].starts_with("\r\n") { 2 } else { 1 }
}

fn line_break(text: &str) -> &'static str {
    match text.find(BREAKS).map(|found| &text[found..]) {
        Some(rest) if rest.starts_with("\r\n") => "\r\n",
        Some(rest) if rest.starts_with('\r') => "\r",
        _ => "\n",
    }
}

fn indentation(text: &str, position: usize) -> usize {
    text[line_start(text, position)..].bytes().take_while(|byte| *byte == b' ').count()
}

/// How far the file's author indents.
fn indent_step(text: &str, root: &Span) -> usize {
    let step = |entry: &Entry| {
        let child = entry.value.entries.first().filter(|_| !entry.value.is_flow)?;
        indentation(text, child.start).checked_sub(indentation(text, entry.start))
    };
    root.entries.iter().filter_map(step).find(|step| *step > 0).unwrap_or(2)
}
