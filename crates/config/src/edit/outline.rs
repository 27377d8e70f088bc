//! Where in the text each setting stands.

use granit_parser::{Event, Parser, ScalarStyle, Span, StrInput, StructureStyle};

/// A value, from its first byte to the end of its last token.
#[derive(Default)]
pub(super) struct Place {
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) is_flow: bool,
    pub(super) entries: Vec<Entry>,
    text: String,
}

pub(super) struct Entry {
    pub(super) key: String,
    pub(super) start: usize,
    pub(super) after_colon: usize,
    pub(super) value: Place,
}

impl Place {
    /// Of a repeated key, the last one counts.
    pub(super) fn position(&self, key: &str) -> Option<usize> {
        self.entries.iter().rposition(|entry| entry.key == key)
    }
}

/// The top-level value of a text that has parsed already, and so is not nested too deep.
pub(super) fn outline(text: &str) -> Option<Place> {
    // What reading drops must not stop the parser, nor move anything.
    let text = text.replace(['\0', '\x1a'], " ");
    let mut reader = Reader { parser: Parser::new_from_str(&text), text: &text };
    loop {
        match reader.next()? {
            (event @ Event::MappingStart { .. }, span) => return reader.place(event, span, 0),
            (Event::StreamEnd { .. }, _) => return Some(Place::default()),
            _ => {}
        }
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    text: &'a str,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Option<(Event<'a>, Span)> {
        self.parser.next()?.ok()
    }

    /// `after` is where the token before this value ends.
    fn place(&mut self, event: Event<'a>, span: Span, after: usize) -> Option<Place> {
        let range = span.byte_range()?;
        let end = self.text.get(..range.end)?.trim_end_matches([' ', '\t', '\r', '\n']).len();
        let mut place = Place { start: range.start.min(end), end, ..Place::default() };
        let (style, is_map) = match event {
            Event::MappingStart { style, .. } => (style, true),
            Event::SequenceStart { style, .. } => (style, false),
            Event::Scalar { style: ScalarStyle::Plain { implicit: true, .. }, .. } => {
                return Some(Place { start: after, end: after, ..Place::default() });
            }
            Event::Scalar { value, .. } => return Some(Place { text: value.into(), ..place }),
            _ => return Some(place),
        };
        place.is_flow = matches!(style, StructureStyle::Flow);
        loop {
            let (event, span) = self.next()?;
            if matches!(event, Event::MappingEnd { .. } | Event::SequenceEnd { .. }) {
                if place.is_flow {
                    place.end = span.byte_range()?.start + 1;
                }
                return Some(place);
            }
            let item = self.place(event, span, place.end)?;
            place.end = item.end;
            if is_map {
                let rest = self.text.get(item.end..)?.trim_start_matches([' ', '\t']);
                let after_colon =
                    rest.strip_prefix(':').map_or(item.end, |rest| self.text.len() - rest.len());
                let (event, span) = self.next()?;
                let value = self.place(event, span, after_colon)?;
                place.end = value.end;
                place.entries.push(Entry { key: item.text, start: item.start, after_colon, value });
            }
        }
    }
}
