//! Typing into date and time inputs, which take one digit at a time in each of their parts.

use super::Page;
use super::target::Target;
use super::typing::VERB;
use crate::driver::command;
use crate::error::Result;

/// In the order of ISO 8601, which is also how a value is given.
const UNITS: [&str; 8] =
    ["year", "month", "week", "day", "hour", "minute", "second", "millisecond"];

/// What to enter into one part.
#[derive(Debug, PartialEq)]
struct Entry {
    /// The position of the part.
    part: usize,
    keys: String,
    /// What the part then reports as its number.
    value: u32,
}

impl Page<'_> {
    pub(super) async fn type_date(&mut self, target: &Target, text: &str) -> Result<()> {
        let input = target.element().ancestors().find(|outer| outer.is_date());
        let parts: Vec<_> = input.into_iter().flat_map(|input| input.date_parts()).collect();
        let each = |attribute: &str| -> Vec<_> {
            parts
                .iter()
                .map(|part| command(&["get", "attr", &format!("@e{part}"), attribute]))
                .collect()
        };
        let explain = |failure| target.explain(VERB, failure);
        // Labels are translated, but `pseudo` reads `-webkit-datetime-edit-month-field` everywhere.
        let names = self.ask(&each("pseudo")).await.map_err(explain)?;
        if target.element().states.contains(&"disabled") {
            return Err(target.refusal(VERB, "it is disabled"));
        }
        let units: Vec<_> = (names.iter())
            .map(|reply| {
                reply["value"].as_str().and_then(|name| name.rsplit('-').nth(1)).unwrap_or_default()
            })
            .collect();
        let aimed_at = parts.iter().position(|part| *part == target.reference);
        let entries = plan(&units, aimed_at, text).ok_or_else(|| {
            target
                .refusal(VERB, "the text is no date or time that fits it")
                .with_hint("write 2031-03-14, 17:45, 2031-03-14T17:45, 2031-03 or 2031-W11")
        })?;

        let mut action = Vec::new();
        for Entry { part, keys, .. } in &entries {
            action.push(command(&["focus", &format!("@e{}", parts[*part])]));
            action.push(command(&["press", "Backspace"]));
            action.extend(keys.chars().map(|key| command(&["press", &key.to_string()])));
        }
        self.act(action, target.pause()).await.map_err(explain)?;
        let shown = self.ask(&each("aria-valuenow")).await.map_err(explain)?;
        let arrived = |entry: &Entry| {
            shown[entry.part]["value"].as_str().and_then(|now| now.parse().ok()).unwrap_or(0)
                == entry.value
        };
        if entries.iter().all(arrived) {
            Ok(())
        } else {
            Err(target.refusal(VERB, "it did not take the value, and may be read-only"))
        }
    }
}

/// `units` names the input's parts as they are shown. `text` is a whole value, in ISO order or in
/// that of the parts; or one number, for the part `aimed_at`; or empty, to clear them all.
fn plan(units: &[&str], aimed_at: Option<usize>, text: &str) -> Option<Vec<Entry>> {
    let text = text.trim().to_ascii_lowercase();
    if text.is_empty() {
        return Some(
            (0..units.len()).map(|part| Entry { part, keys: String::new(), value: 0 }).collect(),
        );
    }
    let half_day = ["am", "pm"].iter().position(|suffix| text.ends_with(suffix));
    let digits = text.trim_end_matches(['a', 'p', 'm']);
    let groups: Vec<_> =
        digits.split(['-', '/', '.', ':', ' ', 't', 'w']).filter(|g| !g.is_empty()).collect();
    let position = |unit: &str| units.iter().position(|shown| *shown == unit);
    let order: Vec<_> = match groups[..] {
        [] => Vec::new(),
        [_] => vec![aimed_at.filter(|&part| units[part] != "ampm")?],
        [first, ..] if first.len() == 4 => UNITS.into_iter().filter_map(position).collect(),
        _ => (0..units.len()).filter(|&part| units[part] != "ampm").collect(),
    };
    let optional = order.iter().filter(|&&part| units[part].ends_with("second")).count();
    if !(order.len() - optional..=order.len()).contains(&groups.len()) {
        return None;
    }

    let (mut entries, mut half_day) = (Vec::new(), half_day);
    for (at, &part) in order.iter().enumerate() {
        let group = groups.get(at).unwrap_or(&"0");
        let mut value: u32 = group.parse().ok().filter(|_| !group.starts_with('+'))?;
        let (range, width) = match units[part] {
            "year" if group.len() == 4 => (1..=9999, 4),
            "month" => (1..=12, 2),
            "week" => (1..=53, 2),
            "day" => (1..=31, 2),
            "hour" if half_day.is_some() => (1..=12, 2),
            "hour" => (0..=23, 2),
            "minute" | "second" => (0..=59, 2),
            "millisecond" => (0..=999, 3),
            _ => return None,
        };
        if !range.contains(&value) {
            return None;
        }
        if units[part] == "hour" {
            value = half_day.map_or(value, |half| value % 12 + 12 * half as u32);
            if position("ampm").is_some() {
                half_day = half_day
                    .or((groups.len() > 1 || value > 12).then_some(usize::from(value >= 12)));
                value = (value + 11) % 12 + 1;
            }
        }
        entries.push(Entry { part, keys: format!("{value:0width$}"), value });
    }
    if let (Some(part), Some(half)) = (position("ampm"), half_day) {
        entries.push(Entry { part, keys: ["A", "P"][half].into(), value: half as u32 + 1 });
    }
    let value_of =
        |unit| entries.iter().find(|entry| units[entry.part] == unit).map(|entry| entry.value);
    if let (Some(year), Some(month), Some(day)) =
        (value_of("year"), value_of("month"), value_of("day"))
    {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let last_day = match month {
            2 => 28 + u32::from(is_leap),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        if day > last_day {
            return None;
        }
    }
    (!entries.is_empty()).then_some(entries)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::plan;

    const DATE: &[&str] = &["month", "day", "year"];
    const TIME: &[&str] = &["hour", "minute", "ampm"];

    fn keys(units: &[&str], text: &str) -> Option<String> {
        let mut entries = plan(units, Some(0), text)?;
        entries.sort_by_key(|entry| entry.part);
        Some(entries.into_iter().map(|entry| entry.keys).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn values_are_spread_over_the_parts_in_any_locale() {
        assert_eq!(keys(DATE, "2031-03-14").unwrap(), "03 14 2031");
        assert_eq!(keys(&["day", "month", "year"], "2031-03-14").unwrap(), "14 03 2031");
        assert_eq!(keys(DATE, "3/14/2031").unwrap(), "03 14 2031");
        assert_eq!(keys(DATE, "7").unwrap(), "07");
        assert_eq!(keys(TIME, "17:45").unwrap(), "05 45 P");
        assert_eq!(keys(TIME, "00:05").unwrap(), "12 05 A");
        assert_eq!(keys(&TIME[..2], "5:45 PM").unwrap(), "17 45");
        assert_eq!(keys(&["week", "year"], "2031-W11").unwrap(), "11 2031");
    }

    #[test]
    fn impossible_values_are_refused() {
        for text in
            ["2031-02-29", "2031-13-01", "14/03/2031", "3/14/31", "tomorrow", "2031-03", "pm"]
        {
            assert_eq!(keys(DATE, text), None, "{text}");
        }
        assert_eq!(keys(TIME, "24:00"), None);
    }

    proptest! {
        #![proptest_config(crate::snapshot::tests::seeded())]

        #[test]
        fn only_digits_and_half_days_are_ever_pressed(text in "[0-9:/ apmTW+é-]{0,16}") {
            for units in [DATE, TIME] {
                let pressed = keys(units, &text).unwrap_or_default();
                prop_assert!(pressed.chars().all(|c| c.is_ascii_digit() || "AP ".contains(c)));
            }
        }
    }
}
