//! The ways to name an element.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::Error;

/// The element that a command acts on. It parses from `@e7`, `text=Sign Up`, `label=Email`,
/// `role=button:Save`, `css=SELECTOR`, `X,Y` and `@e7:X,Y`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Target {
    /// How the element is found.
    pub locator: Locator,
    /// A point within it, from its upper left corner.
    pub offset: Option<Point>,
    /// Acts on the element whatever it says now, and on a value that is only partly shown.
    pub force: bool,
}

/// How an element is found. Exactly one must match.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Locator {
    /// By the number in `@e7`.
    Ref(u32),
    /// By all of its visible text.
    Text(String),
    /// A field, by its label.
    Label(String),
    /// By its role, and its name if one is given.
    Role(String, Option<String>),
    /// By a CSS selector.
    Css(String),
    /// Whatever is at this point of the window.
    Point(Point),
}

/// A place in CSS pixels.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// From the left.
    pub x: f64,
    /// From the top.
    pub y: f64,
}

fn point(text: &str) -> Option<Point> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| (0.0..1e7).contains(side));
    let (x, y) = text.split_once(',')?;
    Some(Point { x: side(x)?, y: side(y)? })
}

fn reference(text: &str) -> Option<u32> {
    let digits = text.trim_start_matches('@').strip_prefix('e')?;
    digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| digits.parse().ok())?
}

/// `text` without the point at its end, if it has one.
fn split_offset(text: &str) -> (&str, Option<Point>) {
    let split = text.rsplit_once(':').and_then(|(head, tail)| Some((head, Some(point(tail)?))));
    split.unwrap_or((text, None))
}

fn parse(text: &str) -> Option<(Locator, Option<Point>)> {
    let Some((kind, rest)) = text.split_once('=') else {
        let (head, offset) = split_offset(text);
        let by_ref = reference(head).map(|number| (Locator::Ref(number), offset));
        return by_ref.or(point(text).map(|at| (Locator::Point(at), None)));
    };
    let rest = Some(rest.trim()).filter(|rest| !rest.is_empty())?;
    let locator = match (kind, rest.split_once(':')) {
        ("text", _) => Locator::Text(rest.into()),
        ("label", _) => Locator::Label(rest.into()),
        ("role", Some((role, name))) => Locator::Role(role.to_lowercase(), Some(name.into())),
        ("role", None) => Locator::Role(rest.to_lowercase(), None),
        ("css", _) => {
            let (selector, offset) = split_offset(rest);
            return (!selector.is_empty()).then(|| (Locator::Css(selector.into()), offset));
        }
        _ => return None,
    };
    Some((locator, None))
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (locator, offset) = parse(text.trim()).ok_or_else(|| {
            Error::usage(format!("{text:?} is not a ref or a selector")).with_hint(
                "give @e4 from a snapshot, text=Sign Up, label=Email, role=button:Save, \
                 css=SELECTOR, or a point X,Y",
            )
        })?;
        Ok(Self { locator, offset, force: false })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.locator {
            Locator::Ref(number) => write!(f, "@e{number}"),
            Locator::Text(text) => write!(f, "text={text}"),
            Locator::Label(text) => write!(f, "label={text}"),
            Locator::Role(role, Some(name)) => write!(f, "role={role}:{name}"),
            Locator::Role(role, None) => write!(f, "role={role}"),
            Locator::Css(selector) => write!(f, "css={selector}"),
            Locator::Point(Point { x, y }) => write!(f, "{x},{y}"),
        }?;
        self.offset.map_or(Ok(()), |Point { x, y }| write!(f, ":{x},{y}"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn each_form_is_told_apart() {
        let at = Some(Point { x: 3.0, y: 4.5 });
        for (text, parsed) in [
            ("e7", Some((Locator::Ref(7), None))),
            ("@e7:3, 4.5", Some((Locator::Ref(7), at))),
            ("text=Time:3,4.5", Some((Locator::Text("Time:3,4.5".into()), None))),
            ("css=a[b=c]:hover:3,4.5", Some((Locator::Css("a[b=c]:hover".into()), at))),
            ("role=Link:a:b", Some((Locator::Role("link".into(), Some("a:b".into())), None))),
            ("3,4.5", at.map(|at| (Locator::Point(at), None))),
        ] {
            assert_eq!(parse(text), parsed);
        }
        for text in
            ["", "a.link", "text= ", "id=x", "@e+1", "@e99999999999", "-1,2", "NaN,1", "1,2:3,4"]
        {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn what_is_printed_parses_to_the_same(text in "(@e|e|text=|label=|role=|css=|)[0-9a:,=. é]{0,9}") {
            if let Ok(target) = text.parse::<Target>() {
                prop_assert_eq!(target.to_string().parse::<Target>().ok(), Some(target));
            }
        }
    }
}
