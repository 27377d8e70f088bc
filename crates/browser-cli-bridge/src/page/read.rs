//! Reading the page: snapshots, searches, and waiting for text.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::target::{Capture, SNAPSHOT};
use super::{Page, State, forget_snapshots, scripts};
use crate::driver::eval;
use crate::error::Result;
use crate::snapshot::{self, Line, Tree, quote};
use crate::{Error, ErrorKind, Image, Outcome, View, store};

const DEFAULT_BUDGET: usize = 8000;

/// What a snapshot shows. The default is the whole page, in pages of 8,000 tokens.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct SnapshotOptions {
    /// Only the controls.
    pub interactive: bool,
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

#[derive(Serialize, Deserialize)]
struct Stored {
    capture: Capture,
    /// For a diff, the snapshot before.
    baseline: Option<Capture>,
    interactive: bool,
    budget: usize,
    url: String,
    title: String,
    status: u16,
}

impl Page<'_> {
    pub(crate) async fn snapshot(&mut self, options: &SnapshotOptions) -> Result<(View, Tree)> {
        let (path, page) = (self.slot.path(SNAPSHOT), options.page.unwrap_or(1));
        if page == 0 {
            return Err(Error::usage("pages are counted from 1"));
        }
        let last = if page > 1 || options.diff { store::read::<Stored>(&path) } else { None };
        let stored = match last {
            Some(mut last) if page > 1 => {
                let (url, title) = (last.url.clone(), last.title.clone());
                self.state = State { url, title, status: last.status, ..State::default() };
                last.interactive |= options.interactive;
                last.budget = options.budget.unwrap_or(last.budget);
                last
            }
            last => {
                let capture = self.capture().await?;
                let baseline =
                    last.map(|last| last.capture).filter(|old| old.document == capture.document);
                if options.diff && baseline.is_none() {
                    self.outcome
                        .notes
                        .push("this page has no earlier snapshot, so here is all of it".into());
                }
                let State { url, title, status, .. } = self.state.clone();
                let (interactive, budget) =
                    (options.interactive, options.budget.unwrap_or(DEFAULT_BUDGET));
                let stored = Stored { capture, baseline, interactive, budget, url, title, status };
                forget_snapshots(&self.slot);
                store::write(&path, &stored)?;
                stored
            }
        };

        let printer = self.settings.printer();
        let lines_of = |tree: &Tree| {
            if stored.interactive { tree.controls(printer) } else { tree.lines(printer) }
        };
        let tree = stored.capture.tree();
        let (lines, if_empty) = match &stored.baseline {
            Some(old) => {
                (snapshot::diff(&lines_of(&old.tree()), &lines_of(&tree)), "-- nothing has changed")
            }
            None if stored.interactive => (lines_of(&tree), "-- the page has no controls"),
            None => (lines_of(&tree), "-- the page is empty"),
        };
        let mut view = self.view(&tree, &lines, (stored.budget, page), if_empty)?;
        if view.pages > 1 {
            view.text += &format!("\n-- page {page} of {}", view.pages);
        }
        if page < view.pages {
            view.text +=
                &format!("; for the next, take the snapshot with --page {0} (page={0})", page + 1);
        }
        Ok((view, tree))
    }

    fn view(
        &mut self,
        tree: &Tree,
        lines: &[Line],
        (budget, page): (usize, usize),
        if_empty: &str,
    ) -> Result<View> {
        let mut texts = snapshot::paginate(lines, budget);
        let pages = texts.len();
        if page > pages {
            return Err(Error::usage(format!(
                "there is no page {page}: the snapshot ends with page {pages}"
            )));
        }
        let text = if lines.is_empty() { if_empty.into() } else { texts.swap_remove(page - 1) };
        Ok(View {
            text,
            element_count: tree.references().count(),
            page,
            pages,
            matches: None,
            is_summary: false,
            outcome: self.finish(),
        })
    }

    pub(crate) async fn find(&mut self, text: &str) -> Result<View> {
        require_text(text)?;
        let capture = self.capture().await?;
        let tree = capture.tree();
        let (lines, count) = snapshot::find(&tree.lines(self.settings.printer()), text);
        let if_empty = format!("-- no line holds {}", quote(&self.redact(text)));
        let mut view = self.view(&tree, &lines, (DEFAULT_BUDGET, 1), &if_empty)?;
        view.matches = Some(count);
        if std::mem::replace(&mut view.pages, 1) > 1 {
            view.text +=
                &format!("\n-- these are the first of {count} lines; search for a longer text");
        }
        self.keep_glimpse(capture, snapshot::refs_in(&view.text).collect())?;
        Ok(view)
    }

    pub(crate) async fn wait_for(&mut self, text: &str) -> Result<Outcome> {
        let wanted = require_text(text)?;
        let missing = format!("the page did not show {} in time", quote(text));
        self.poll_for(&wanted).await.map_err(|error| match error.kind() {
            ErrorKind::Timeout => Error::new(ErrorKind::Timeout, missing)
                .with_hint("take a snapshot to see what it shows, or allow more with --timeout"),
            _ => error,
        })?;
        Ok(self.finish())
    }

    async fn poll_for(&mut self, wanted: &str) -> Result<()> {
        let mut next_snapshot = Instant::now();
        loop {
            let shows =
                self.look(vec![scripts::call(scripts::SHOWS_TEXT, wanted)]).await?.into_values()?;
            if shows[0]["result"] == true {
                return Ok(());
            }
            // Only a snapshot sees into frames and shadow roots, but on a large page it is slow.
            let now = Instant::now();
            if now >= next_snapshot {
                let lines = self.capture().await?.tree().lines(snapshot::Printer(None));
                if snapshot::find(&lines, wanted).1 > 0 {
                    return Ok(());
                }
                next_snapshot =
                    Instant::now() + (now.elapsed() * 4).max(Duration::from_millis(300));
            }
            self.limit.sleep(Duration::from_millis(80)).await?;
        }
    }

    pub(crate) async fn images(&mut self) -> Result<Vec<Image>> {
        let values = self.look(vec![eval(scripts::IMAGES)]).await?.into_values()?;
        let image = |found: &serde_json::Value| {
            let text = |field: &str| self.redact(found[field].as_str().unwrap_or_default());
            let size = |field: &str| found[field].as_u64().unwrap_or_default();
            Image {
                src: text("src"),
                alt: text("alt"),
                width: size("width"),
                height: size("height"),
            }
        };
        Ok(values[0]["result"].as_array().into_iter().flatten().map(image).collect())
    }
}

/// The text in lower case, with single spaces.
fn require_text(text: &str) -> Result<String> {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    if text.is_empty() { Err(Error::usage("the text to look for is empty")) } else { Ok(text) }
}
