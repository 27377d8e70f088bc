//! Names of keys. agent-browser reports success for any name at all.

use crate::Error;
use crate::error::Result;

/// Each key's name, then its other spellings in lower case.
const MODIFIERS: [&[&str]; 4] =
    [&["Control", "ctrl"], &["Alt", "option"], &["Shift"], &["Meta", "cmd", "command"]];
const KEYS: [&[&str]; 15] = [
    &["Enter", "return"],
    &["Tab"],
    &["Escape", "esc"],
    &["Backspace"],
    &["Delete", "del"],
    &["Insert"],
    &["Space", " "],
    &["ArrowUp", "up"],
    &["ArrowDown", "down"],
    &["ArrowLeft", "left"],
    &["ArrowRight", "right"],
    &["Home"],
    &["End"],
    &["PageUp"],
    &["PageDown"],
];

fn look_up(table: &[&[&str]], name: &str) -> Option<String> {
    let found =
        table.iter().find(|names| names.iter().any(|known| known.eq_ignore_ascii_case(name)));
    found.map(|names| names[0].into())
}

/// The combination in agent-browser's spelling.
pub(crate) fn parse_key(text: &str) -> Result<String> {
    let (held, key) = match text.strip_suffix("++") {
        Some(held) => (Some(held), "+"),
        None if text == "+" => (None, text),
        None => text.rsplit_once('+').map_or((None, text), |(held, key)| (Some(held), key)),
    };
    let modifiers: Option<Vec<_>> = held
        .into_iter()
        .flat_map(|held| held.split('+'))
        .map(|name| look_up(&MODIFIERS, name))
        .collect();
    let key = look_up(&KEYS, key).or_else(|| match key.as_bytes() {
        // Shift does not change which character arrives.
        [_] if modifiers.as_ref().is_some_and(|held| held == &["Shift"]) && is_printable(key) => {
            Some(key.to_ascii_uppercase())
        }
        [_] => is_printable(key).then(|| key.into()),
        _ => {
            (1..=12).map(|number| format!("F{number}")).find(|name| name.eq_ignore_ascii_case(key))
        }
    });
    match (modifiers, key) {
        (Some(modifiers), Some(key)) => Ok([modifiers, vec![key]].concat().join("+")),
        _ => Err(Error::usage(format!("{text:?} is not a key")).with_hint(
            "keys look like Enter, Tab, Escape, ArrowDown, PageUp, F2, a and Control+a; for text use `browser type`",
        )),
    }
}

fn is_printable(key: &str) -> bool {
    key.bytes().all(|byte| byte.is_ascii_graphic())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::parse_key;

    #[test]
    fn keys_are_spelt_one_way_and_nonsense_is_refused() {
        let spelt =
            [("enter", "Enter"), ("ctrl+a", "Control+a"), ("Control++", "Control++"), ("+", "+")];
        let more = [
            ("shift+a", "Shift+A"),
            ("f12", "F12"),
            (" ", "Space"),
            ("cmd+shift+up", "Meta+Shift+ArrowUp"),
        ];
        for (given, expected) in spelt.into_iter().chain(more) {
            assert_eq!(parse_key(given).unwrap(), expected);
        }
        for given in ["", "NoSuchKey", "F13", "Hyper+a", "Control+", "+a", "--help", "é", "\n"] {
            assert!(parse_key(given).is_err(), "{given:?}");
        }
    }

    proptest! {
        #![proptest_config(crate::snapshot::tests::seeded())]

        #[test]
        fn an_accepted_key_is_accepted_again_unchanged(text in "((ctrl|Shift|alt|x)\\+){0,3}(.{0,2}|up|F1)") {
            if let Ok(key) = parse_key(&text) {
                prop_assert_eq!(parse_key(&key).unwrap(), key);
            }
        }
    }
}
