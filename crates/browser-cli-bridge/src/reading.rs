//! Reading the page: snapshots and searches.

use hermes_browser_cdp::{Command, Data, Reading, Target};
use hermes_browser_snapshot::{self as snapshot, Line, Printer, Tree, quote};

use crate::call::{Call, unexpected};
use crate::error::Result;
use crate::holder::{Paging, Stored};
use crate::{Error, Outcome, View};

const DEFAULT_BUDGET: usize = 8000;

/// What a snapshot shows. The default is the whole page, in pages of 8,000 tokens.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct SnapshotOptions {
    /// Only the controls.
    pub interactive: bool,
    /// Only the element that this target names.
    pub within: Option<String>,
    /// With the addresses of links.
    pub urls: bool,
    /// With the place and the size of each element that has a ref.
    pub boxes: bool,
    /// Only what has changed since the last snapshot.
    pub diff: bool,
    /// Tokens a page; 0 for no limit.
    pub budget: Option<usize>,
    /// Which page, from 1. Later pages come from the last snapshot, with its options.
    pub page: Option<usize>,
    /// What the caller is trying to do. Unless a page is asked for, a snapshot of over 8,000 tokens
    /// is then condensed by [`Settings::summary_model`](crate::Settings::summary_model).
    #[cfg(feature = "model")]
    pub task: Option<String>,
}

impl Call<'_> {
    pub(crate) async fn view(
        &mut self,
        options: &SnapshotOptions,
        within: Option<Target>,
    ) -> Result<(View, Tree)> {
        let SnapshotOptions { interactive, diff, budget, .. } = *options;
        let page = options.page.unwrap_or(1);
        if page == 0 {
            return Err(Error::usage("pages are counted from 1"));
        }
        let mut reading = Reading::default();
        (reading.within, reading.urls, reading.boxes) = (within, options.urls, options.boxes);
        let (mut outcome, stored) = self
            .snapshot(reading, Paging { is_later_page: page > 1, diff, interactive, budget })
            .await?;
        let Stored { tree, baseline, paging, .. } = stored;
        if diff && baseline.is_none() {
            outcome.notes.push("this page has no earlier snapshot, so here is all of it".into());
        }
        let printer = self.printer();
        let print = |tree: &Tree, printer: Printer<'_>| {
            if paging.interactive { tree.controls(printer) } else { tree.lines(printer) }
        };
        let lines_of = |tree: &Tree| print(tree, printer);
        let (lines, if_empty) = match &baseline {
            Some(old) => {
                (snapshot::diff(&lines_of(old), &lines_of(&tree)), "-- nothing has changed")
            }
            None if paging.interactive => (lines_of(&tree), "-- the page has no controls"),
            None => (lines_of(&tree), "-- the page is empty"),
        };
        let budget = paging.budget.unwrap_or(DEFAULT_BUDGET);
        let mut view = paged(&tree, &lines, (budget, page), if_empty, outcome)?;
        let whole = |printer: Printer<'_>| snapshot::join(&print(&tree, printer));
        view.outcome.notes.extend(self.caller.note_on_hidden(&view.text, whole));
        if view.pages > 1 {
            view.text += &format!("\n-- page {page} of {}", view.pages);
        }
        if page < view.pages {
            view.text +=
                &format!("; for the next, take the snapshot with --page {0} (page={0})", page + 1);
        }
        Ok((view, tree))
    }

    pub(crate) async fn read(&mut self, reading: Reading) -> Result<(Tree, Outcome)> {
        let reply = self.run(Command::Read(reading)).await?;
        let Data::Page { tree, .. } = reply.data else { return Err(unexpected()) };
        Ok((tree, reply.outcome))
    }

    pub(crate) async fn find(&mut self, text: &str) -> Result<View> {
        require_text(text)?;
        let (tree, mut outcome) = self.read(Reading::default()).await?;
        outcome.notes.extend(unsearched(&tree));
        let found = tree.find(self.printer(), text);
        let if_empty = format!("-- no line holds {}", quote(&self.printer().redact(text)));
        let mut view = paged(&tree, &found.lines, (DEFAULT_BUDGET, 1), &if_empty, outcome)?;
        let whole = |printer: Printer<'_>| snapshot::join(&tree.lines(printer));
        view.outcome.notes.extend(self.caller.note_on_hidden(&view.text, whole));
        view.matches = Some(found.count);
        if std::mem::replace(&mut view.pages, 1) > 1 {
            view.text += &format!(
                "\n-- these are the first of {} lines; search for a longer text",
                found.count
            );
        }
        Ok(view)
    }
}

fn paged(
    tree: &Tree,
    lines: &[Line],
    (budget, page): (usize, usize),
    if_empty: &str,
    outcome: Outcome,
) -> Result<View> {
    let mut texts = snapshot::paginate(lines, budget);
    let pages = texts.len();
    if page > pages {
        return Err(Error::usage(format!(
            "there is no page {page}: the snapshot ends with page {pages}"
        )));
    }
    let text = if lines.is_empty() { if_empty.into() } else { texts.swap_remove(page - 1) };
    let element_count = tree.references().count();
    Ok(View { text, element_count, page, pages, matches: None, is_summary: false, outcome })
}

/// What a search must say if there is more to the page than it has seen.
pub(crate) fn unsearched(tree: &Tree) -> Option<String> {
    let part = tree.elements().find(|element| element.is("partial"))?;
    let reference = part.reference.map(|number| format!(" @e{number}")).unwrap_or_default();
    Some(format!("only the rendered part of the {}{reference} was searched", part.role))
}

pub(crate) fn require_text(text: &str) -> Result<()> {
    if text.trim().is_empty() { Err(Error::usage("the text to look for is empty")) } else { Ok(()) }
}
