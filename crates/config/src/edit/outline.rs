//! Where in the text each setting stands.

use granit_parser::{Event, Parser, ScalarStyle, Span as TokenSpan, StrInput, StructureStyle};

/// A value, from its first byte to the end of its last token.
#[derive(Default)]
pub(super) struct Span {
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
    pub(super) value: Span,
}

impl Span {
    /// Of a repeated key, the last one counts.
    pub(super) fn position(&self, key: &str) -> Option<usize> {
        self.entries.iter().rposition(|entry| entry.key == key)
    }
}

/// The top-level value of a text that has parsed already, and so is not nested too deep.
pub(super) fn outline(text: &str) -> Option<Span> {
    // What reading drops must not stop the parser, nor move anything.
    let text = text.replace(['\0', '\x1a'], " ");
    let mut reader = Reader { parser: Parser::new_from_str(&text), text: &text };
    loop {
        match reader.next()? {
            (event @ Event::MappingStart { .. }, token) => return reader.value(event, token, 0),
            (Event::StreamEnd { .. }, _) => return Some(Span::default()),
            _ => {}
        }
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    text: &'a str,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Option<(Event<'a>, TokenSpan)> {
        self.parser.next()?.ok()
    }

    /// `after` is where the token before this value ends.
    fn value(&mut self, event: Event<'a>, token: TokenSpan, after: usize) -> Option<Span> {
        let range = token.byte_range()?;
        let end = self.text.get(..range.end)?.trim_end_matches([' ', '\t', '\r', '\n']).len();
        let mut span = Span { start: range.start.min(end), end, ..Span::default() };
        let (style, is_map) = match event {
            Event::MappingStart { style, .. } => (style, true),
            Event::SequenceStart { style, .. } => (style, false),
            Event::Scalar { style: ScalarStyle::Plain { implicit: true, .. }, .. } => {
                return Some(Span { start: after, end: after, ..Span::default() });
            }
            Event::Scalar { value, .. } => return Some(Span { text: value.into(), ..span }),
            _ => return Some(span),
        };
        span.is_flow = matches!(style, StructureStyle::Flow);
        loop {
            let (event, token) = self.next()?;
            if matches!(event, Event::MappingEnd { .. } | Event::SequenceEnd { .. }) {
                if span.is_flow {
                    span.end = token.byte_range()?.start + 1;
                }
                return Some(span);
            }
            let item = self.value(event, token, span.end)?;
            span.end = item.end;
            if is_map {
                let rest = self.text.get(item.end..)?.trim_start_matches([' ', '\t']);
                let after_colon =
                    rest.strip_prefix(':').map_or(item.end, |rest| self.text.len() - rest.len());
                let (event, token) = self.next()?;
                let value = self.value(event, token, after_colon)?;
                span.end = value.end;
                span.entries.push(Entry { key: item.text, start: item.start, after_colon, value });
            }
        }
    }
}
