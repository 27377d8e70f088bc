//! From a target to the one element that it names.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hermes_browser_snapshot::{excerpt, quote};
use serde::Deserialize;
use serde_json::json;

use super::documents::{Checks, Document, Handle};
use super::failure::{Failure, Refusal, Step, Subject, unless_left};
use super::{Page, SELECT, UPLOAD};
use crate::{Error, ErrorKind, Locator, Point, Target};

const TIME_TO_APPEAR: Duration = Duration::from_secs(3);
/// While one view fades into the next, both are there.
const TIME_TO_BE_ALONE: Duration = Duration::from_millis(700);
const MAX_LISTED: usize = 10;

/// As in `js/isolated/locate.js`.
#[derive(Default, Deserialize)]
struct Matches {
    count: usize,
    enabled: usize,
    /// The first matches; or without any, what is similar.
    listed: Vec<Candidate>,
    frames: Vec<i64>,
}

#[derive(Deserialize)]
struct Candidate {
    reference: u32,
    role: String,
    name: String,
    context: String,
}

#[derive(Deserialize)]
enum AtPoint {
    Element(u32, Point),
    Frame(i64, Point),
    Outside(u32, u32),
}

impl Page<'_> {
    /// Runs `action` on the target. If a selector's element is replaced before any input has gone to
    /// it, the selector is tried again.
    pub(super) async fn on<T>(
        &mut self,
        verb: &'static str,
        target: &Target,
        mut action: impl AsyncFnMut(&mut Self, Handle) -> Step<T>,
    ) -> Step<T> {
        let is_ref = matches!(target.locator, Locator::Ref(_));
        self.subject = Some(Subject { verb, target: target.clone() });
        let may_be_hidden =
            verb == UPLOAD || (verb == SELECT && matches!(target.locator, Locator::Label(_)));
        let mut found_at = None;
        loop {
            let handle = self.locate(target, may_be_hidden).await?;
            let start = *found_at.get_or_insert_with(Instant::now);
            match Box::pin(action(self, handle)).await {
                Err(
                    Failure::Left | Failure::Refused(Refusal::Gone | Refusal::Changed { .. }, _),
                ) if !is_ref && self.acted_at.is_none() && self.may_wait(start) => {}
                result => return result,
            }
        }
    }

    async fn locate(&mut self, target: &Target, may_be_hidden: bool) -> Step<Handle> {
        let (reference, checks, offset) = match &target.locator {
            Locator::Ref(reference) => (*reference, Checks::Meaning, target.offset),
            Locator::Point(point) => {
                let (reference, offset) = self.element_at(*point).await?;
                (reference, Checks::Nothing, Some(offset))
            }
            Locator::Css(_) => {
                (self.only_match(target, may_be_hidden).await?, Checks::Nothing, target.offset)
            }
            _ => (self.only_match(target, may_be_hidden).await?, Checks::Name, None),
        };
        Ok(Handle { reference, force: target.force, checks, offset })
    }

    /// Whether anything that can be seen matches the target now.
    pub(super) async fn has(&mut self, target: &Target, only_enabled: bool) -> Step<bool> {
        self.subject = Some(Subject { verb: "look for", target: target.clone() });
        if !matches!(target.locator, Locator::Ref(_) | Locator::Point(_)) {
            let Matches { count, enabled, listed, .. } =
                self.matches(&target.locator, false).await?;
            if let (0, true, Locator::Text(_), Some(near)) =
                (count, only_enabled, &target.locator, listed.first())
            {
                let name = quote(&excerpt(&near.name, 80));
                self.note(format!(
                    "text must match whole, so {target} is not the {} {name}",
                    near.role
                ));
            }
            return Ok(if only_enabled { enabled } else { count } > 0);
        }
        let handle = self.locate(target, false).await?;
        match self.call::<bool>(&self.document_of(handle)?, "isEnabled", handle).await {
            Err(Failure::Refused(Refusal::NotReady(_), _)) => Ok(false),
            found => found.map(|is_enabled| is_enabled || !only_enabled),
        }
    }

    async fn only_match(&mut self, target: &Target, may_be_hidden: bool) -> Step<u32> {
        let (start, mut first_seen) = (Instant::now(), None);
        loop {
            let Matches { count, listed, .. } =
                self.matches(&target.locator, may_be_hidden).await?;
            let is_worth_waiting = match (count, listed.first()) {
                (1, Some(only)) => return Ok(only.reference),
                (0, _) => start.elapsed() < TIME_TO_APPEAR,
                _ => first_seen.get_or_insert_with(Instant::now).elapsed() < TIME_TO_BE_ALONE,
            };
            if !is_worth_waiting || self.remaining() < Duration::from_millis(600) {
                return Err(not_one(target, count, &listed).into());
            }
            self.pause(Duration::from_millis(80)).await?;
        }
    }

    /// In all the documents of the tab. A page that is being replaced has none.
    async fn matches(&mut self, locator: &Locator, may_be_hidden: bool) -> Step<Matches> {
        let request = json!({"locator": locator, "mayBeHidden": may_be_hidden});
        let searching = async {
            let top = self.top().await?;
            self.discover(&top, true).await?;
            let (mut unread, mut all) = (vec![top], Matches::default());
            while let Some(document) = unread.pop() {
                let own: Matches = self.call(&document, "findAll", &request).await?;
                self.documents.notes(&document).is_shown = true;
                if all.count == 0 && own.count > 0 {
                    all.listed.clear();
                }
                if all.count == 0 || own.count > 0 {
                    all.listed.extend(own.listed);
                }
                all.count += own.count;
                all.enabled += own.enabled;
                for &number in own.frames.iter().rev() {
                    unread.extend(self.enter(&document, number, true).await?);
                }
            }
            Ok(all)
        };
        let found = unless_left(searching.await)?.unwrap_or_default();
        self.leave_if_refused().await?;
        Ok(found)
    }

    async fn element_at(&mut self, mut point: Point) -> Step<(u32, Point)> {
        let mut document = self.top().await?;
        self.discover(&document, true).await?;
        loop {
            let found = self.call(&document, "findAt", point).await?;
            self.documents.notes(&document).is_shown = true;
            match found {
                AtPoint::Element(reference, offset) => return Ok((reference, offset)),
                AtPoint::Frame(number, inner) => {
                    document = self.readable_frame(&document, number).await?;
                    point = inner;
                }
                AtPoint::Outside(width, height) => {
                    let cause = format!("nothing is there, in a window of {width}x{height}");
                    return Err(Failure::unfit(cause, None));
                }
            }
        }
    }

    pub(super) async fn readable_frame(
        &mut self,
        outer: &Arc<Document>,
        number: i64,
    ) -> Step<Arc<Document>> {
        let entered = self.enter(outer, number, true).await?;
        entered.map_err(|state| Failure::unfit(format!("its frame is marked [{state}]"), None))
    }
}

fn not_one(target: &Target, count: usize, listed: &[Candidate]) -> Error {
    let line = |Candidate { reference, role, name, context }: &Candidate| {
        let short = |text: &str| quote(&excerpt(text, 80));
        let name = if name.is_empty() { String::new() } else { format!(" {}", short(name)) };
        let place =
            if context.is_empty() { String::new() } else { format!(" in {}", short(context)) };
        format!("\n- {role}{name} @e{reference}{place}")
    };
    let lines: String = listed.iter().take(MAX_LISTED).map(line).collect();
    let (message, hint) = match count {
        0 if lines.is_empty() => (
            format!("nothing visible matches {target}"),
            "text must match whole; a snapshot shows what is there",
        ),
        0 => (
            format!("nothing visible matches {target}; these come close:{lines}"),
            "use the ref of the one that you mean",
        ),
        _ => (
            format!("{count} elements match {target}:{lines}"),
            "use the ref of the one that you mean, or a narrower selector",
        ),
    };
    Error::new(ErrorKind::NotFound, message).with_hint(hint)
}
