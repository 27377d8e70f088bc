//! Splitting a snapshot into pages that fit a budget of tokens.

use crate::Line;
use crate::text::escape_start;

/// Less would leave no room for a page's own first and last line.
const MIN_BUDGET: usize = 100;
/// Tokens kept free for those two lines.
const FRAME: usize = 60;

/// In quarters of a token: Latin text takes four characters a token, Chinese and Japanese one.
fn weight(c: char) -> usize {
    match c {
        '\0'..='\u{7f}' => 1,
        '\u{80}'..='\u{2e7f}' => 2,
        _ => 4,
    }
}

/// An estimate that needs no tokenizer.
pub fn tokens(text: &str) -> usize {
    text.chars().map(weight).sum::<usize>().div_ceil(4)
}

/// At least one page. A budget of 0 means no limit. Over the budget, the main content comes first.
pub fn paginate(lines: &[Line], budget: usize) -> Vec<String> {
    let whole = crate::join(lines);
    if budget == 0 || tokens(&whole) <= budget {
        return vec![whole];
    }
    let room = (budget.max(MIN_BUDGET) - FRAME).saturating_mul(4);
    let mut ordered: Vec<_> = lines.iter().collect();
    ordered.sort_by_key(|line| line.rank);

    let (mut pages, mut page, mut used) = (Vec::new(), String::new(), 0);
    for line in ordered {
        for (index, piece) in pieces(&line.text, room).enumerate() {
            let size = piece.chars().map(weight).sum::<usize>() + 1;
            if used > 0 && used + size > room {
                pages.push(std::mem::take(&mut page));
                used = 0;
            }
            page.push_str(if used > 0 { "\n" } else { "" });
            // The rest of a split line starts a line, where it could pass for one of ours.
            page.push_str(&if index > 0 { escape_start(piece) } else { piece.into() });
            used += size;
        }
    }
    pages.push(page);
    pages
}

/// Cuts a line that is longer than a page, between words where it has any, and never inside a ref.
fn pieces(mut rest: &str, room: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut used = 0;
        let overflow = rest.char_indices().find(|&(_, c)| {
            used += weight(c);
            used >= room
        });
        let cut = overflow.map_or(rest.len(), |(at, _)| {
            let head = &rest[..at];
            let boundary = head.rfind([' ', '@']).filter(|&boundary| boundary > at / 2);
            // A piece that ended in `@e2` of `@e2open` would show a ref that the text lacks.
            boundary.unwrap_or(at)
        });
        let (piece, after) = rest.split_at(cut);
        rest = after.trim_start();
        (!piece.is_empty()).then_some(piece)
    })
}
