//! Writes a [`Node`] so that YAML 1.1, which Hermes Agent reads, and 1.2 agree on it.

use crate::node::Node;

/// `key: value` as whole lines.
pub(crate) fn block(key: &str, value: &Node, indent: usize, step: usize) -> String {
    let head = format!("{}{}:", " ".repeat(indent), word(key));
    match value {
        Node::Map(entries) if !entries.is_empty() => {
            let lines = entries.iter().map(|(key, value)| block(key, value, indent + step, step));
            format!("{head}\n{}", lines.collect::<String>())
        }
        _ => format!("{head} {}\n", flow(value, word)),
    }
}

/// `key: value` on one line, as JSON.
pub(crate) fn json(key: &str, value: &Node) -> String {
    format!("{}: {}", quoted(key), flow(value, quoted))
}

fn flow(node: &Node, write: fn(&str) -> String) -> String {
    match node {
        Node::Scalar { text, quoted: true } => write(text),
        _ if node.is_null() => "null".to_owned(),
        Node::Scalar { text, .. } if is_number_or_switch(text) => text.clone(),
        Node::Scalar { text, .. } => write(text),
        Node::List(items) => {
            let items: Vec<_> = items.iter().map(|item| flow(item, write)).collect();
            format!("[{}]", items.join(", "))
        }
        Node::Map(entries) => {
            let pair = |(key, value): &(String, Node)| [write(key), flow(value, write)].join(": ");
            format!("{{{}}}", entries.iter().map(pair).collect::<Vec<_>>().join(", "))
        }
    }
}

fn is_number_or_switch(text: &str) -> bool {
    let is_decimal = text.parse::<f64>().is_ok_and(|n| n.is_finite() && n.to_string() == text);
    is_decimal || matches!(text, "true" | "false")
}

/// Bare only where no reader could take it for anything but text.
fn word(text: &str) -> String {
    const KEYWORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    let is_bare = text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '/')
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-./".contains(letter))
        && !KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(text));
    if is_bare { text.to_owned() } else { quoted(text) }
}

fn quoted(text: &str) -> String {
    let escape = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        '\n' => "\\n".to_owned(),
        '\0'..' '
        | '\x7f'..='\u{9f}'
        | '\u{2028}'
        | '\u{2029}'
        | '\u{feff}'
        | '\u{fffd}'..='\u{ffff}' => {
            format!("\\u{:04x}", u32::from(letter))
        }
        _ => letter.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
