//! Keys: their names, and the codes that a US keyboard gives them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Error;

/// Each modifier's spellings, its key code, and its bit in the protocol.
const MODIFIERS: [(&[&str], u32, u8); 4] = [
    (&["Control", "ctrl"], 17, CONTROL),
    (&["Alt", "option"], 18, 1),
    (&["Shift"], 16, SHIFT),
    (&["Meta", "cmd", "command"], 91, META),
];
const CONTROL: u8 = 2;
const META: u8 = 4;
const SHIFT: u8 = 8;

const NAMED: [(&[&str], u32); 16] = [
    (&["Enter", "return"], 13),
    (&["Tab"], 9),
    (&["Escape", "esc"], 27),
    (&["Backspace"], 8),
    (&["Delete", "del"], 46),
    (&["Insert"], 45),
    (&["Space", " "], 32),
    (&["ArrowUp", "up"], 38),
    (&["ArrowDown", "down"], 40),
    (&["ArrowLeft", "left"], 37),
    (&["ArrowRight", "right"], 39),
    (&["Home"], 36),
    (&["End"], 35),
    (&["PageUp"], 33),
    (&["PageDown"], 34),
    (&["ContextMenu"], 93),
];

/// What each key types without and with Shift, its name and its key code.
const PUNCTUATION: [(char, char, &str, u32); 11] = [
    (';', ':', "Semicolon", 186),
    ('=', '+', "Equal", 187),
    (',', '<', "Comma", 188),
    ('-', '_', "Minus", 189),
    ('.', '>', "Period", 190),
    ('/', '?', "Slash", 191),
    ('`', '~', "Backquote", 192),
    ('[', '{', "BracketLeft", 219),
    ('\\', '|', "Backslash", 220),
    (']', '}', "BracketRight", 221),
    ('\'', '"', "Quote", 222),
];
const SHIFTED_DIGITS: &str = ")!@#$%^&*(";

/// A key with the modifiers that are held for it. It parses from `Enter`, `a` or `Control+a`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chord {
    held: u8,
    /// A name from the tables, or one character.
    key: String,
}

/// Keys that are held during a click. It parses from `Shift` or `Control+Shift`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Modifiers(pub(crate) u8);

impl FromStr for Modifiers {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        held_in(text).map(Self).ok_or_else(|| {
            Error::usage(format!("{text:?} cannot be held"))
                .with_hint("give Shift, Control, Alt or Meta, or several as in Control+Shift")
        })
    }
}

impl Modifiers {
    /// The parameters of `Input.dispatchKeyEvent` that press them, and those that let them go.
    pub(crate) fn events(self) -> [Vec<Value>; 2] {
        let event = |kind: &str, (names, key_code, _): (&[&str], u32, u8), held: u8| {
            json!({"type": kind, "key": names[0], "code": format!("{}Left", names[0]), "location": 1,
                   "windowsVirtualKeyCode": key_code, "modifiers": held})
        };
        let (mut downs, mut ups, mut held) = (Vec::new(), Vec::new(), 0);
        for key in MODIFIERS.into_iter().filter(|(.., bit)| self.0 & bit != 0) {
            ups.insert(0, event("keyUp", key, held));
            held |= key.2;
            downs.push(event("rawKeyDown", key, held));
        }
        [downs, ups]
    }
}

fn modifier(name: &str) -> Option<(&'static [&'static str], u32, u8)> {
    MODIFIERS.into_iter().find(|(names, ..)| is_spelt(names, name))
}

fn held_in(names: &str) -> Option<u8> {
    names.split('+').try_fold(0, |held, name| Some(held | modifier(name)?.2))
}

/// A key that types a character.
struct Printable {
    code: String,
    key_code: u32,
    plain: char,
    shifted: char,
}

fn printable(c: char) -> Option<Printable> {
    let digit = c.to_digit(10).or_else(|| SHIFTED_DIGITS.find(c).map(|at| at as u32));
    let (code, key_code, plain, shifted) = if c.is_ascii_alphabetic() {
        let upper = c.to_ascii_uppercase();
        (format!("Key{upper}"), upper.into(), c.to_ascii_lowercase(), upper)
    } else if let Some(digit) = digit {
        let shifted = SHIFTED_DIGITS.chars().nth(digit as usize)?;
        (format!("Digit{digit}"), 48 + digit, char::from_digit(digit, 10)?, shifted)
    } else {
        let &(plain, shifted, name, key_code) =
            PUNCTUATION.iter().find(|(plain, shifted, ..)| [*plain, *shifted].contains(&c))?;
        (name.into(), key_code, plain, shifted)
    };
    Some(Printable { code, key_code, plain, shifted })
}

fn is_spelt(names: &[&str], text: &str) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(text))
}

fn single(text: &str) -> Option<char> {
    text.chars().next().filter(|c| c.len_utf8() == text.len())
}

fn function_key(text: &str) -> Option<u32> {
    (1..=12).find(|number| format!("F{number}").eq_ignore_ascii_case(text))
}

impl FromStr for Chord {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (held, key) = match text.strip_suffix("++") {
            Some(held) => (Some(held), "+"),
            None if text == "+" => (None, text),
            None => text.rsplit_once('+').map_or((None, text), |(held, key)| (Some(held), key)),
        };
        let held = held.map_or(Some(0), held_in);
        let named = NAMED.iter().find(|(names, _)| is_spelt(names, key)).map(|(names, _)| names[0]);
        let key = (named.or(modifier(key).map(|(names, ..)| names[0])).map(String::from))
            .or_else(|| function_key(key).map(|number| format!("F{number}")))
            .or_else(|| {
                let (c, held) = (single(key)?, held?);
                let found = printable(c)?;
                Some(match held {
                    _ if held & SHIFT != 0 => found.shifted.into(),
                    // People write Control+A for the key that has an A on it.
                    1.. if c.is_ascii_alphabetic() => found.plain.into(),
                    _ => c.into(),
                })
            });
        held.zip(key).map(|(held, key)| Self { held, key }).ok_or_else(|| {
            Error::usage(format!("{text:?} is not a key")).with_hint(
                "keys look like Enter, Tab, Escape, ArrowDown, PageUp, F2, a and Control+a; for text use `browser type`",
            )
        })
    }
}

impl fmt::Display for Chord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.modifiers().try_for_each(|(names, ..)| write!(f, "{}+", names[0]))?;
        f.write_str(&self.key)
    }
}

impl Chord {
    pub(crate) fn named(key: &str) -> Self {
        Self { held: 0, key: key.into() }
    }

    pub(crate) fn typing(c: char) -> Self {
        if c == ' ' { Self::named("Space") } else { Self { held: 0, key: c.into() } }
    }

    pub(crate) fn select_all(is_mac: bool) -> Self {
        Self { held: if is_mac { META } else { CONTROL }, key: "a".into() }
    }

    /// Whether it edits a field that has the focus, and does nothing else.
    pub(crate) fn is_editing(&self) -> bool {
        self.held & !SHIFT == 0 && !matches!(self.key.as_str(), "Enter" | "Tab" | "Escape")
    }

    fn modifiers(&self) -> impl DoubleEndedIterator<Item = (&[&str], u32, u8)> {
        MODIFIERS.into_iter().filter(|(.., bit)| self.held & bit != 0)
    }

    /// The parameters of `Input.dispatchKeyEvent`, from the first key down to the last one up.
    pub(crate) fn events(&self) -> Vec<Value> {
        let alone = modifier(&self.key).map(|(.., bit)| bit);
        let [downs, ups] = Modifiers(self.held | alone.unwrap_or(0)).events();
        let own = alone.is_none().then(|| self.own_events());
        downs.into_iter().chain(own.into_iter().flatten()).chain(ups).collect()
    }

    fn own_events(&self) -> [Value; 2] {
        let named = NAMED.iter().find(|(names, _)| names[0] == self.key).map(|(_, code)| *code);
        let character = single(&self.key);
        let (code, key_code, needs_shift) = match character.and_then(printable) {
            Some(found) => (found.code, found.key_code, character != Some(found.plain)),
            None if character.is_some() => (String::new(), 0, false),
            None => {
                let key_code = named.or(function_key(&self.key).map(|number| 111 + number));
                (self.key.clone(), key_code.unwrap_or_default(), false)
            }
        };
        let key = if self.key == "Space" { " " } else { &self.key };
        let text = match key {
            _ if self.held & !SHIFT != 0 => "",
            "Enter" => "\r",
            _ if single(key).is_some() => key,
            _ => "",
        };
        let held = self.held | if needs_shift { SHIFT } else { 0 };
        let up = json!({"type": "keyUp", "key": key, "code": code, "windowsVirtualKeyCode": key_code, "modifiers": held});
        let mut down = up.clone();
        down["type"] = if text.is_empty() { "rawKeyDown" } else { "keyDown" }.into();
        down["text"] = text.into();
        // On a Mac the system does the editing shortcuts, and our keys do not pass through it.
        let shortcuts =
            [("a", "selectAll"), ("c", "copy"), ("v", "paste"), ("x", "cut"), ("z", "undo")];
        if let Some((_, command)) = shortcuts.iter().find(|(own, _)| *own == key && held == META) {
            down["commands"] = json!([command]);
        }
        [down, up]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Chord;

    #[test]
    fn keys_are_spelt_one_way_and_nonsense_is_refused() {
        for (given, expected) in [
            ("enter", "Enter"),
            ("ctrl+A", "Control+a"),
            ("Control++", "Control++"),
            ("+", "+"),
            ("shift+a", "Shift+A"),
            ("shift+1", "Shift+!"),
            ("f12", "F12"),
            (" ", "Space"),
            ("cmd+shift+up", "Shift+Meta+ArrowUp"),
        ] {
            assert_eq!(given.parse::<Chord>().unwrap().to_string(), expected);
        }
        for given in ["", "NoSuchKey", "F13", "Hyper+a", "Control+", "+a", "--help", "é", "\n"] {
            assert!(given.parse::<Chord>().is_err(), "{given:?}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn an_accepted_key_is_accepted_again_and_every_key_comes_up(
            text in "((ctrl|Shift|alt|x)\\+){0,3}(.{0,2}|up|F1|shift)"
        ) {
            if let Ok(chord) = text.parse::<Chord>() {
                prop_assert_eq!(&chord.to_string().parse::<Chord>().unwrap(), &chord);
                let events = chord.events();
                let ups = events.iter().filter(|event| event["type"] == "keyUp").count();
                prop_assert_eq!(2 * ups, events.len());
            }
        }
    }
}
