//! Builds a [`Node`] from YAML, with anchors and merges as PyYAML resolves them.

use std::collections::HashMap;
use std::path::Path;

use granit_parser::{Event, Parser, ScalarStyle, StrInput};

use crate::Error;
use crate::node::{NULL, Node};

const MAX_DEPTH: usize = 64;
/// Anchors and aliases copy, so a few lines could otherwise fill the memory.
const MAX_COPIED_BYTES: usize = 16 << 20;

pub(crate) fn parse(text: &str, path: &Path) -> Result<Node, Error> {
    let parser = Parser::new_from_str(text);
    let mut builder = Builder { parser, path, line: 1, anchors: HashMap::new(), copied: 0 };
    let mut root = NULL.clone();
    loop {
        match builder.next()? {
            Event::StreamEnd { .. } => return Ok(root),
            Event::DocumentStart { .. } => {
                let first = builder.next()?;
                let line = builder.line;
                let document = builder.node(first, 0)?;
                builder.line = line;
                match document {
                    _ if document.is_null() => {}
                    _ if !root.is_null() => {
                        return Err(builder.error("a second document starts here"));
                    }
                    Node::Map(_) => root = document,
                    _ => return Err(builder.error("expected settings of the form 'name: value'")),
                }
            }
            _ => {}
        }
    }
}

struct Builder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    path: &'a Path,
    line: usize,
    anchors: HashMap<usize, Node>,
    copied: usize,
}

impl<'a> Builder<'a> {
    fn error(&self, reason: impl Into<String>) -> Error {
        Error::Syntax { path: self.path.to_owned(), line: self.line, reason: reason.into() }
    }

    fn next(&mut self) -> Result<Event<'a>, Error> {
        match self.parser.next() {
            Some(Ok((event, span))) => {
                self.line = span.start.line();
                Ok(event)
            }
            Some(Err(error)) => {
                self.line = error.marker().line();
                Err(self.error(error.info()))
            }
            None => Err(self.error("the file ends too early")),
        }
    }

    fn node(&mut self, event: Event<'a>, depth: usize) -> Result<Node, Error> {
        if depth > MAX_DEPTH {
            return Err(self.error(format!("settings are nested more than {MAX_DEPTH} deep")));
        }
        let (node, anchor) = match event {
            // The parser spells a missing value `~`, which here would be taken as written.
            Event::Scalar {
                style: ScalarStyle::Plain { implicit: true, .. }, anchor_id, ..
            } => (NULL.clone(), anchor_id),
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let tagged_text = tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                let quoted = tagged_text || !matches!(style, ScalarStyle::Plain { .. });
                (Node::Scalar { text: value.into_owned(), quoted }, anchor_id)
            }
            Event::SequenceStart { anchor_id, .. } => (self.list(depth)?, anchor_id),
            Event::MappingStart { anchor_id, .. } => (self.map(depth)?, anchor_id),
            Event::Alias { anchor_id, .. } => {
                let node = self.anchors.get(&anchor_id).cloned();
                let node =
                    node.ok_or_else(|| self.error("an alias stands inside its own anchor"))?;
                self.count_copy(&node, depth)?;
                return Ok(node);
            }
            _ => return Err(self.error("expected a value")),
        };
        if anchor != 0 {
            self.count_copy(&node, depth)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn count_copy(&mut self, node: &Node, depth: usize) -> Result<(), Error> {
        self.copied += size_of::<Node>();
        if self.copied > MAX_COPIED_BYTES || depth > MAX_DEPTH {
            return Err(self.error("aliases repeat too much of the file"));
        }
        match node {
            Node::Scalar { text, .. } => self.copied += text.len(),
            Node::List(items) => {
                items.iter().try_for_each(|item| self.count_copy(item, depth + 1))?
            }
            Node::Map(entries) => {
                for (key, value) in entries {
                    self.copied += key.len();
                    self.count_copy(value, depth + 1)?;
                }
            }
        }
        Ok(())
    }

    fn list(&mut self, depth: usize) -> Result<Node, Error> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd { .. } => return Ok(Node::List(items)),
                event => items.push(self.node(event, depth + 1)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<Node, Error> {
        let (mut merged, mut own) = (Vec::new(), Vec::new());
        loop {
            let key = match self.next()? {
                Event::MappingEnd { .. } => break,
                event => self.node(event, depth + 1)?,
            };
            let Node::Scalar { text: key, quoted } = key else {
                return Err(self.error("expected a name before the colon"));
            };
            let event = self.next()?;
            let value = self.node(event, depth + 1)?;
            match value {
                _ if key != "<<" || quoted => own.push((key, value)),
                Node::List(maps) => {
                    merged.extend(maps.iter().rev().flat_map(Node::entries).cloned())
                }
                map => merged.extend_from_slice(map.entries()),
            }
        }
        // A repeated key keeps its first place and its last value.
        let (mut entries, mut indices) = (Vec::new(), HashMap::new());
        for (key, value) in merged.into_iter().chain(own) {
            let index = *indices.entry(key.clone()).or_insert(entries.len());
            match entries.get_mut(index) {
                Some(entry) => *entry = (key, value),
                None => entries.push((key, value)),
            }
        }
        Ok(Node::Map(entries))
    }
}
