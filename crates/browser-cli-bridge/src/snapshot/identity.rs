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
    // Numbers may move on, as a quantity or a clock does, unless they are what tells rows apart.
    let only_numbers_changed = around.iter().any(|texts| {
        let shapes: Vec<_> = texts.iter().map(|text| without_digits(text)).collect();
        label.iter().all(|text| shapes.contains(&without_digits(text)))
    });
    let is_own_doing = last_used.is_some_and(|used| used.index == then.index || row.contains(used));
    let is_a_twins_row = || {
        let rows = twins.iter().filter_map(|twin| Some((*twin, like(row, then, *twin)?)));
        rows.map(|(twin, row)| texts(row, twin).take(TEXTS).collect::<Vec<_>>())
            .any(|label| around.iter().any(|texts| label.iter().all(|text| texts.contains(text))))
    };
    only_numbers_changed && (twins.is_empty() || (is_own_doing && !is_a_twins_row()))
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
    // `Play` becoming `Pause`.
    let was_used = last_used.is_some_and(|used| used.index == then.index);
    // `Inbox (3)` becoming `Inbox (4)`, or `Email` becoming `Email is required`.
    let grew = twins.is_empty() && without_digits(&now.name).contains(&without_digits(&then.name));
    !took_over && (was_used || grew)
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
