//! Whether an element still means what it meant.
//!
//! A ref follows its DOM node, but frameworks reuse nodes: after a row is deleted, its Delete button
//! may belong to the next row. Only the name and the text around the node can tell.

use super::tree::Element;

/// How many enclosing elements may hold the text that tells a control from its twins.
const LEVELS: usize = 6;
/// A row is known by its first few texts; further on come counters and expanded details.
const TEXTS: usize = 4;

/// `then` and `now` have the same ref in two snapshots. `last_used` is the element of the first
/// that the caller acted on last: a change next to it is likely the caller's own doing.
pub(crate) fn is_same_element(
    then: Element<'_>,
    now: Element<'_>,
    last_used: Option<Element<'_>>,
) -> bool {
    let shape = without_digits(&then.name);
    let twins: Vec<_> = (then.tree.elements())
        .filter(|other| other.role == then.role && other.index != then.index)
        .filter(|other| without_digits(&other.name) == shape)
        .collect();
    if then.role != now.role || !name_still_fits(then, now, &twins, last_used) {
        return false;
    }

    let Some(row) = row_of(then, &twins) else { return true };
    let label: Vec<_> = texts(row, then).take(TEXTS).collect();
    let around: Vec<Vec<_>> = (neighbour(now).into_iter().chain(now.ancestors().take(LEVELS)))
        .take_while(|outer| !outer.contains(now) || !holds_more_than(*outer, now, row))
        .map(|outer| texts(outer, now).collect())
        .collect();
    if around.iter().any(|texts| label.iter().all(|text| texts.contains(text))) {
        return true;
    }
    // A clock may move on, and so may a quantity that the caller is changing. `Order 1` may not.
    let is_own_doing = last_used.is_some_and(|used| used.index == then.index || row.contains(used));
    let moved_on = |at: usize, old: &str, new: &str| {
        without_digits(old) == without_digits(new)
            && (changed_numbers(old, new).all(|n| n.is_time() || (is_own_doing && n.is_count()))
                || (is_own_doing && at > 0 && changed_numbers(old, new).all(|n| !n.is_serial())))
    };
    let only_numbers_moved_on = around.iter().any(|texts| {
        label.iter().enumerate().all(|(at, old)| texts.iter().any(|new| moved_on(at, old, new)))
    });
    let is_a_twins_row = || {
        let rows = twins.iter().filter_map(|twin| Some((*twin, like(row, then, *twin)?)));
        rows.map(|(twin, row)| texts(row, twin).take(TEXTS).collect::<Vec<_>>())
            .any(|label| around.iter().any(|texts| label.iter().all(|text| texts.contains(text))))
    };
    only_numbers_moved_on && (twins.is_empty() || (is_own_doing && !is_a_twins_row()))
}

fn name_still_fits(
    then: Element<'_>,
    now: Element<'_>,
    twins: &[Element<'_>],
    last_used: Option<Element<'_>>,
) -> bool {
    if then.name == now.name {
        return true;
    }
    // `Delete A` becoming `Delete B`, where B had a button of its own.
    let took_over =
        then.tree.elements().any(|other| other.role == now.role && other.name == now.name);
    let was_used = last_used.is_some_and(|used| used.index == then.index);
    let (old, new) = (then.name.trim(), now.name.trim());
    let fits = if without_digits(old) == without_digits(new) {
        // `Count: 0` going up when clicked, or `Inbox (3)` by itself.
        changed_numbers(old, new)
            .all(|n| (was_used && n.is_count()) || (twins.is_empty() && n.is_badge()))
    } else if then.is_text_field() {
        // `Email` becoming `Email is required`.
        let added = new.strip_prefix(old).filter(|_| !old.is_empty());
        (twins.is_empty() || was_used)
            && added.is_some_and(|s| !s.starts_with(char::is_alphanumeric))
    } else {
        // `Play` becoming `Pause`.
        was_used && is_one_word(old) && is_one_word(&without_digits(new))
    };
    fits && !took_over
}

/// Only in a script with upper and lower case: others may write a whole sentence without a space.
fn is_one_word(text: &str) -> bool {
    let word = text.trim_matches(|c: char| !c.is_alphanumeric());
    word.chars().all(|c| c.is_lowercase() || c.is_uppercase())
}

/// A number in a text, with what stands on either side.
struct Number<'a> {
    before: &'a str,
    digits: &'a str,
    after: &'a str,
}

impl Number<'_> {
    /// `12:00`, `5 minutes ago`.
    fn is_time(&self) -> bool {
        let is_digit = |c: char| c.is_ascii_digit();
        self.before.strip_suffix(':').is_some_and(|hours| hours.ends_with(is_digit))
            || self.after.strip_prefix(':').is_some_and(|minutes| minutes.starts_with(is_digit))
            || self.after.split_whitespace().take(2).any(|word| word == "ago")
    }

    /// `Inbox (3)`.
    fn is_badge(&self) -> bool {
        self.before.ends_with('(') && self.after.starts_with(')')
    }

    /// `Count: 2`, `Liked (2)`, `2 likes`, `Clicked 2 times`, and whatever starts from nothing.
    fn is_count(&self) -> bool {
        self.digits == "0"
            || self.is_badge()
            || self.before.trim_end().ends_with(':')
            || (self.before.is_empty() && self.after.starts_with(' '))
            || self.after.starts_with(" time")
    }

    /// `#7`.
    fn is_serial(&self) -> bool {
        self.before.ends_with('#')
    }
}

/// The numbers of `old` that `new`, which has the same words, has changed, dropped or added.
fn changed_numbers<'a>(old: &'a str, new: &'a str) -> impl Iterator<Item = Number<'a>> {
    // Before each other character, and at the end, stands one run of digits, mostly empty.
    let runs = |text: &'a str| text.split(|c: char| !c.is_ascii_digit());
    let ends = old.match_indices(|c: char| !c.is_ascii_digit()).map(|(at, _)| at);
    let changed =
        runs(old).zip(runs(new)).zip(ends.chain([old.len()])).filter(|((a, b), _)| a != b);
    changed.map(move |((digits, _), end)| Number {
        before: &old[..end - digits.len()],
        digits,
        after: &old[end..],
    })
}

/// The element whose text says which of several alike this one is.
fn row_of<'a>(element: Element<'a>, twins: &[Element<'a>]) -> Option<Element<'a>> {
    let has_text = |outer: &Element<'_>| texts(*outer, element).next().is_some();
    let mut own = (element.ancestors().take(LEVELS))
        .take_while(|outer| !twins.iter().any(|twin| outer.contains(*twin)));
    if twins.is_empty() {
        return own
            .find(|outer| matches!(outer.role.as_str(), "row" | "listitem"))
            .filter(has_text);
    }
    // A link that is the whole of its item speaks for itself.
    let is_item = |outer: &Element<'_>| outer.role == "listitem";
    let own: Vec<_> = own.collect();
    let row = own.iter().find(|outer| outer.role == "row").or(own.iter().find(|o| has_text(o)));
    row.copied().or_else(|| neighbour(element).filter(|_| !own.iter().any(is_item)))
}

/// What `row` is to `element`, for `twin`.
fn like<'a>(row: Element<'a>, element: Element<'a>, twin: Element<'a>) -> Option<Element<'a>> {
    match element.ancestors().position(|outer| outer.index == row.index) {
        Some(level) => twin.ancestors().nth(level),
        None => neighbour(twin),
    }
}

/// Whether `outer` has more controls like `element` than `row` had, and so spans several rows.
fn holds_more_than(outer: Element<'_>, element: Element<'_>, row: Element<'_>) -> bool {
    let shape = without_digits(&element.name);
    let alike =
        |inner: &Element<'_>| inner.role == element.role && without_digits(&inner.name) == shape;
    outer.descendants().filter(alike).nth(row.descendants().filter(alike).count().max(1)).is_some()
}

/// The text just before the element, for rows that have no element of their own.
fn neighbour(element: Element<'_>) -> Option<Element<'_>> {
    let before = (0..element.index).rev().take(8).map(|index| Element { index, ..element });
    before
        .filter(|other| other.parent == element.parent)
        .find(|other| texts(*other, element).next().is_some())
}

/// The texts in `outer`, without those of `element` and of other controls, which change with use.
fn texts<'a>(outer: Element<'a>, element: Element<'a>) -> impl Iterator<Item = &'a str> {
    let is_volatile = |other: Element<'_>| other.is_control() && other.role != "link";
    std::iter::once(outer)
        .chain(outer.descendants())
        .filter(move |inner| inner.is_leaf() && inner.role != "ListMarker")
        .filter(move |inner| !element.contains(*inner) && !is_volatile(*inner))
        .filter(move |inner| {
            !inner.ancestors().take_while(|above| !above.contains(element)).any(is_volatile)
        })
        .map(|inner| inner.node().name.trim())
        .filter(|text| text.contains(char::is_alphanumeric))
}

fn without_digits(text: &str) -> String {
    text.replace(|c: char| c.is_ascii_digit(), "")
}
