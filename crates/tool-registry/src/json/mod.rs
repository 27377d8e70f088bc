//! JSON that is kept as text. A tree of small records takes fifty times their size, so a result is
//! read where it stands and passed on as it came.

mod compare;
mod rewrite;
pub(crate) mod scan;

use std::borrow::Cow;
use std::fmt;

use serde::de::IgnoredAny;
use serde_json::Value;

/// One JSON value as text: valid, on one line, and nested at most 1,024 deep.
#[derive(Clone, PartialEq, Eq)]
pub struct JsonText(String);

/// A value inside a [`JsonText`]. Looking into it reads its text, and builds nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct JsonSlice<'a>(&'a str);

impl JsonText {
    /// Checks `text`, and takes out its white space and needless escapes.
    pub fn parse(text: impl AsRef<str> + Into<String>) -> Option<Self> {
        serde_json::from_str::<IgnoredAny>(text.as_ref()).ok()?;
        rewrite::compact(text.into()).map(Self)
    }

    /// An object with these members, in this order.
    pub fn object<'a>(members: impl IntoIterator<Item = (impl AsRef<str>, JsonSlice<'a>)>) -> Self {
        let mut text = String::from("{");
        for (key, value) in members {
            let comma = if text.len() > 1 { "," } else { "" };
            // In one step, or the last brace would double the buffer of a large value.
            text.reserve(value.0.len() + key.as_ref().len() + 64);
            text.extend([comma, &quoted(key.as_ref()), ":", value.0]);
        }
        text.push('}');
        Self(text)
    }

    /// An array of these items.
    pub fn array(items: impl IntoIterator<Item = Self>) -> Self {
        let mut array = Self::empty_array();
        items.into_iter().for_each(|item| array.push(item.as_slice()));
        array
    }

    /// A string.
    pub fn string(text: &str) -> Self {
        Self(quoted(text))
    }

    pub(crate) fn empty_array() -> Self {
        Self("[]".into())
    }

    /// Appends to an array.
    pub(crate) fn push(&mut self, item: JsonSlice<'_>) {
        self.0.pop();
        let comma = if self.0.len() > 1 { "," } else { "" };
        self.0.reserve(item.0.len() + 2);
        self.0.extend([comma, item.0, "]"]);
    }

    /// The value of `key`, in the memory that the whole took.
    pub(crate) fn into_member(mut self, key: &str) -> Self {
        let member = self.as_slice().get(key);
        if member.is_null() {
            return member.into();
        }
        let start = member.0.as_ptr().addr() - self.0.as_ptr().addr();
        self.0.truncate(start + member.0.len());
        self.0.drain(..start);
        self.0.shrink_to_fit();
        self
    }

    /// The whole value, to look into.
    pub fn as_slice(&self) -> JsonSlice<'_> {
        JsonSlice(&self.0)
    }

    /// The JSON.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The value as a tree.
    pub fn to_value(&self) -> Value {
        self.as_slice().to_value()
    }
}

impl<'a> JsonSlice<'a> {
    /// `null`.
    pub const NULL: JsonSlice<'static> = JsonSlice("null");
    /// `true`.
    pub const TRUE: JsonSlice<'static> = JsonSlice("true");

    /// The JSON.
    pub fn as_str(self) -> &'a str {
        self.0
    }

    /// What a string holds; `None` for any other value.
    pub fn text(self) -> Option<Cow<'a, str>> {
        let inside = self.0.strip_prefix('"')?.strip_suffix('"')?;
        if inside.contains('\\') { serde_json::from_str(self.0).ok() } else { Some(inside.into()) }
    }

    /// Whether this is an object.
    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    /// Whether this is an array.
    pub fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    /// Whether this is `null`.
    pub fn is_null(self) -> bool {
        self == Self::NULL
    }

    /// The items of an array; none for any other value.
    pub fn items(self) -> impl Iterator<Item = Self> {
        Self(if self.is_array() { self.0 } else { "[]" }).children()
    }

    /// The keys and values of an object; none for any other value.
    pub fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Self)> {
        let mut children = Self(if self.is_object() { self.0 } else { "{}" }).children();
        std::iter::from_fn(move || Some((children.next()?.text()?, children.next()?)))
    }

    /// The value of `key`, or null.
    pub fn get(self, key: &str) -> Self {
        let [value] = self.pick([key]);
        value
    }

    /// The value of each key, or null, in one reading. Of a repeated key the last counts.
    pub fn pick<const N: usize>(self, keys: [&str; N]) -> [Self; N] {
        let mut values = [Self::NULL; N];
        for (name, value) in self.members() {
            if let Some(index) = keys.iter().position(|key| *key == name) {
                values[index] = value;
            }
        }
        values
    }

    /// An object with these `members` in place of any that have their keys.
    pub fn with(self, members: &[(&str, JsonSlice<'_>)]) -> JsonText {
        let kept = self.members().filter(|(name, _)| members.iter().all(|(key, _)| key != name));
        JsonText::object(kept.chain(members.iter().map(|(key, value)| (Cow::from(*key), *value))))
    }

    /// The value as a tree; null if it holds a number that a [`Value`] cannot.
    pub fn to_value(self) -> Value {
        let mut parser = serde_json::Deserializer::from_str(self.0);
        parser.disable_recursion_limit();
        parser.into_iter().next().and_then(Result::ok).unwrap_or_default()
    }

    /// For people: indented, unless it is so long that only a program will read it.
    pub fn to_pretty(self) -> Cow<'a, str> {
        const LONGEST_INDENTED: usize = 100_000;
        if self.0.len() > LONGEST_INDENTED {
            return self.0.into();
        }
        format!("{:#}", self.to_value()).into()
    }

    /// A part of a [`JsonText`] that is one whole value.
    #[cfg(feature = "check")]
    pub(crate) fn of_part(text: &'a str) -> Self {
        Self(text)
    }

    /// What stands between the brackets: items, or keys and values in turn.
    fn children(self) -> impl Iterator<Item = Self> {
        let mut start = 1;
        std::iter::from_fn(move || {
            let rest = self.0.get(start..self.0.len() - 1).filter(|rest| !rest.is_empty())?;
            let length = scan::value_length(rest.as_bytes());
            start += length + 1;
            Some(Self(&rest[..length]))
        })
    }
}

fn quoted(text: &str) -> String {
    // Cannot fail: any string can be written.
    serde_json::to_string(text).unwrap_or_default()
}

impl From<&Value> for JsonText {
    fn from(value: &Value) -> Self {
        Self(value.to_string())
    }
}

impl From<Value> for JsonText {
    fn from(value: Value) -> Self {
        Self::from(&value)
    }
}

impl From<JsonSlice<'_>> for JsonText {
    fn from(value: JsonSlice<'_>) -> Self {
        Self(value.0.to_owned())
    }
}

impl fmt::Debug for JsonText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for JsonSlice<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}
