//! JSON text as the validator reads it, at a cost that its size bounds.
//!
//! The validator tells yes from no in linear time. To say why not, it reports every branch of every
//! union that failed, which for a recursive schema is exponential. So a document allows only so many
//! errors; after that its arrays and objects read as empty, and the validator soon runs out of work.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashSet;

use jsonschema::JsonType;
use jsonschema::json::{Array, Json, Node, NodeIdentity, Object, cmp};
use serde_json::{Number, Value, json};

use crate::json::scan::{each_token, value_length};
use crate::{JsonSlice, JsonText};

const MAX_ERRORS: usize = 200;
/// The end of a longer array or object is noted, so that no level of nesting reads it again.
const LONGEST_SCANNED: usize = 512;

pub(super) struct Document<'a> {
    text: &'a str,
    /// Where each long array and object starts and ends, sorted.
    long: Vec<(usize, usize)>,
    errors: Cell<usize>,
}

impl<'a> Document<'a> {
    pub(super) fn new(value: JsonSlice<'a>) -> Self {
        let (text, mut open, mut long) = (value.as_str(), Vec::new(), Vec::new());
        each_token(text, |at, token| match token[0] {
            b'{' | b'[' => open.push(at),
            b'}' | b']' => {
                let start = open.pop().filter(|start| at - start > LONGEST_SCANNED);
                long.extend(start.map(|start| (start, at + 1)));
            }
            _ => {}
        });
        long.sort_unstable();
        Self { text, long, errors: Cell::new(0) }
    }

    /// The whole value, with a new allowance of errors.
    pub(super) fn root(&'a self) -> Part<'a> {
        self.errors.set(0);
        Part { document: self, start: 0, end: self.text.len() }
    }

    /// Whether it has begun to read as empty, so that later errors are not to be believed.
    pub(super) fn is_spent(&self) -> bool {
        self.errors.get() > MAX_ERRORS
    }

    fn end_of(&self, start: usize) -> usize {
        match self.long.binary_search_by_key(&start, |(start, _)| *start) {
            Ok(index) => self.long[index].1,
            Err(_) => start + value_length(&self.text.as_bytes()[start..]),
        }
    }
}

/// One value of a document.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    document: &'a Document<'a>,
    start: usize,
    end: usize,
}

impl<'a> Part<'a> {
    fn json(self) -> JsonSlice<'a> {
        JsonSlice::of_part(&self.document.text[self.start..self.end])
    }

    fn first_byte(self) -> u8 {
        self.document.text.as_bytes()[self.start]
    }

    fn children(self) -> Children<'a> {
        Children { parent: self, next: self.start + 1 }
    }
}

/// Items, or keys and values in turn.
pub(super) struct Children<'a> {
    parent: Part<'a>,
    next: usize,
}

impl<'a> Iterator for Children<'a> {
    type Item = Part<'a>;

    fn next(&mut self) -> Option<Part<'a>> {
        let (document, start) = (self.parent.document, self.next);
        if start + 1 >= self.parent.end || document.is_spent() {
            return None;
        }
        let end = document.end_of(start);
        self.next = end + 1;
        Some(Part { document, start, end })
    }
}

pub(super) struct Members<'a>(Children<'a>);

impl<'a> Iterator for Members<'a> {
    type Item = (Cow<'a, str>, Part<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        Some((self.0.next()?.json().text()?, self.0.next()?))
    }
}

/// The name of this representation.
#[derive(Debug)]
pub(super) struct Text;

impl Json for Text {
    type Node<'a> = Part<'a>;
    type PreparedKey = String;
    type StringBuffer = ();

    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> String {
        key.to_owned()
    }

    fn with_string_node<T>((): &mut (), string: &str, read: impl FnOnce(Part<'_>) -> T) -> T {
        read(Document::new(JsonText::string(string).as_slice()).root())
    }
}

impl<'a> Node<'a, Text> for Part<'a> {
    type Object = Self;
    type Array = Self;
    type Number = Number;

    fn as_object(&self) -> Option<Self> {
        (self.first_byte() == b'{').then_some(*self)
    }

    fn as_array(&self) -> Option<Self> {
        (self.first_byte() == b'[').then_some(*self)
    }

    fn as_string(&self) -> Option<Cow<'a, str>> {
        self.json().text()
    }

    fn as_number(&self) -> Option<Number> {
        let text = (self.json_type() == JsonType::Number).then(|| self.json().as_str())?;
        // The validator compares floats, and there is none for 1e999.
        let extreme = || Number::from_f64(if text.starts_with('-') { f64::MIN } else { f64::MAX });
        text.parse().ok().filter(|number: &Number| number.as_f64().is_some()).or_else(extreme)
    }

    fn as_boolean(&self) -> Option<bool> {
        self.json().as_str().parse().ok()
    }

    fn is_null(&self) -> bool {
        self.json().is_null()
    }

    fn json_type(&self) -> JsonType {
        match self.first_byte() {
            b'{' => JsonType::Object,
            b'[' => JsonType::Array,
            b'"' => JsonType::String,
            b't' | b'f' => JsonType::Boolean,
            b'n' => JsonType::Null,
            _ => JsonType::Number,
        }
    }

    fn equals_value(&self, expected: &Value) -> bool {
        match (self.json_type(), expected) {
            (JsonType::Object | JsonType::Array, _) => {
                (expected.is_object() || expected.is_array())
                    && self.json().fingerprint()
                        == JsonText::from(expected).as_slice().fingerprint()
            }
            (JsonType::Number, _) => cmp::equal(&json!(self.as_number()), expected),
            _ => self.json().to_value() == *expected,
        }
    }

    /// Only errors ask for this. Their sentences leave the value out, so its type is enough.
    fn to_value(&self) -> Cow<'a, Value> {
        self.document.errors.update(|count| count + 1);
        Cow::Owned(match self.json_type() {
            JsonType::Object => json!({}),
            JsonType::Array => json!([]),
            JsonType::String => json!(""),
            _ => self.json().to_value(),
        })
    }

    fn identity(&self) -> Option<NodeIdentity> {
        Some(NodeIdentity::new(self.json().as_str().as_ptr().addr()))
    }
}

impl<'a> Object<'a, Text> for Part<'a> {
    type Node = Self;
    type MemberName = Cow<'a, str>;
    type MembersIter = Members<'a>;

    fn len(&self) -> usize {
        self.children().count() / 2
    }

    fn get(&self, key: &String) -> Option<Self> {
        self.members().filter(|(name, _)| name == key).last().map(|(_, value)| value)
    }

    fn members(&self) -> Members<'a> {
        Members(self.children())
    }
}

impl<'a> Array<'a, Text> for Part<'a> {
    type Node = Self;
    type ElementsIter = Children<'a>;

    fn len(&self) -> usize {
        self.children().count()
    }

    fn elements(&self) -> Children<'a> {
        self.children()
    }

    fn is_unique(&self) -> bool {
        let mut seen = HashSet::new();
        self.children().all(|item| seen.insert(item.json().fingerprint()))
    }
}
