//! Reads a configuration file as text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::UTF_8;

use crate::Error;
use crate::node::Node;

const MAX_MEBIBYTES: u64 = 16;

/// What stands for bytes that cannot be decoded.
const DAMAGE: char = char::REPLACEMENT_CHARACTER;

/// A file's text. Bytes that could not be decoded do no harm in a comment, so they are only marked.
#[derive(Default)]
pub(crate) struct Text {
    pub(crate) content: String,
    is_damaged: bool,
}

impl Text {
    /// Decodes UTF-8, or what the byte order mark says.
    fn decode(bytes: &[u8]) -> Self {
        let (text, _, has_errors) = UTF_8.decode(bytes);
        let text = tidy(&text);
        // No text holds NUL; UTF-16 without its mark is full of it.
        let is_damaged = has_errors || text.contains('\0');
        Self { content: text.replace('\0', &DAMAGE.to_string()), is_damaged }
    }

    pub(crate) fn is_damaged_in(&self, part: &str) -> bool {
        self.is_damaged && part.contains(DAMAGE)
    }

    /// The document that `parse` makes of the text, unless a key or value in it is damaged.
    pub(crate) fn parse(
        &self,
        path: &Path,
        parse: impl Fn(&str) -> Result<Node, Error>,
    ) -> Result<Node, Error> {
        if !self.is_damaged {
            return parse(&self.content);
        }
        // Each mark gets its line's number, so that one which ends up in a value says where it was.
        let number = |(index, line): (usize, &str)| {
            let parts: Vec<_> = line.split(DAMAGE).collect();
            parts.join(&format!("{DAMAGE}{}{DAMAGE}", index + 1))
        };
        let lines = || self.content.split_inclusive('\n');
        let line = match parse(&lines().enumerate().map(number).collect::<String>()) {
            Ok(root) => match first_damaged_line(&root) {
                Some(line) => line,
                None => return Ok(root),
            },
            Err(Error::Syntax { line, .. })
                if lines()
                    .nth(line.saturating_sub(1))
                    .is_some_and(|text| text.contains(DAMAGE)) =>
            {
                line
            }
            Err(error) => return Err(error),
        };
        Err(Error::Encoding { path: path.to_owned(), line })
    }
}

fn first_damaged_line(node: &Node) -> Option<usize> {
    let in_text = |text: &str| text.split(DAMAGE).nth(1)?.parse().ok();
    match node {
        Node::Scalar { text, .. } => in_text(text),
        Node::List(items) => items.iter().find_map(first_damaged_line),
        Node::Map(entries) => {
            entries.iter().find_map(|(key, it)| in_text(key).or_else(|| first_damaged_line(it)))
        }
    }
}

/// The text of the file at `path`, or `None` if there is no such file.
pub(crate) fn read(path: &Path) -> Result<Option<Text>, Error> {
    Ok(read_bytes(path)?.map(|bytes| Text::decode(&bytes)))
}

/// Like [`read`], for a file that is one value.
pub(crate) fn read_value(path: &Path) -> Result<Option<String>, Error> {
    read_value_within(path, MAX_MEBIBYTES)
}

pub(crate) fn read_value_within(path: &Path, mebibytes: u64) -> Result<Option<String>, Error> {
    let Some(bytes) = read_bytes_within(path, mebibytes)? else { return Ok(None) };
    let text = Text::decode(&bytes);
    match text.content.lines().position(|line| text.is_damaged_in(line)) {
        Some(index) => Err(Error::Encoding { path: path.to_owned(), line: index + 1 }),
        None => Ok(Some(text.content)),
    }
}

pub(crate) fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    read_bytes_within(path, MAX_MEBIBYTES)
}

/// The error for a file that must exist.
pub(crate) fn missing(path: &Path) -> Error {
    Error::Read { path: path.to_owned(), reason: "there is no such file".into() }
}

fn read_bytes_within(path: &Path, mebibytes: u64) -> Result<Option<Vec<u8>>, Error> {
    let limit = mebibytes << 20;
    let failed = |reason: String| Error::Read { path: path.to_owned(), reason };
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes)) {
        Ok(size) if size as u64 > limit => {
            Err(failed(format!("it is larger than {mebibytes} MiB")))
        }
        Ok(_) => Ok(Some(bytes)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(failed(error.to_string())),
    }
}

/// With one kind of line end, and without the marks that joining files and old editors leave.
pub(crate) fn tidy(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').trim_end_matches(['\0', '\x1a']);
    text.replace("\r\n", "\n").replace('\r', "\n").replace("\n\u{feff}", "\n")
}
