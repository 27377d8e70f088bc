//! Clicking and hovering.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Page;
use super::documents::{Document, with_target};
use super::failure::{Failure, Refusal, Step, unless_left};
use super::settle::Scene;
use crate::connection::Pending;
use crate::{Data, Error, Target};

/// Tried in turn, until the target is clear of fixed bars.
const ALIGNMENTS: [&str; 3] = ["center", "end", "start"];
const TWO_FRAMES: Duration = Duration::from_millis(35);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Point {
    pub(super) x: i64,
    pub(super) y: i64,
}

/// As in `js/isolated/pointer.js`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Aim {
    point: Point,
    is_calm: bool,
    is_moving: bool,
}

#[derive(Deserialize)]
struct Pressed {
    verdict: Verdict,
    shift: Point,
}

/// As in `js/isolated/guard.js`.
#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Unseen,
    Passed,
    Stopped,
}

impl Page<'_> {
    pub(super) async fn click(&mut self, target: Target) -> Step<Data> {
        let document = self.document_of(target)?;
        self.intercept_choosers(true);
        let clicked = async {
            match self.send_click(&document, target).await? {
                Some(scene) => self.conclude(&scene).await,
                None => self.select(target, &[]).await,
            }
        };
        let clicked = clicked.await;
        self.intercept_choosers(false);
        if self.browser.state().chooser.take().is_some() {
            self.note("it asks for files; give them with `browser upload REF FILE`");
        }
        clicked
    }

    /// `None` for an option of a `<select>`, which has no place on the screen.
    pub(super) async fn send_click(
        &mut self,
        document: &Arc<Document>,
        target: Target,
    ) -> Step<Option<Scene>> {
        let start = Instant::now();
        loop {
            let Some((point, was_calm)) = self.aim(document, target, true).await? else {
                return Ok(None);
            };
            self.begin_action();
            self.documents.last_target = Some(target);
            self.mouse("mouseMoved", point)?;
            let pressed = self.mouse("mousePressed", point)?;
            unless_left(self.done(pressed).await)?;
            // A press that starts a navigation holds this answer back.
            let asked =
                tokio::time::timeout(Duration::from_secs(1), self.call(document, "afterPress", ()))
                    .await;
            let pressed = asked.map_or(Ok(None), unless_left)?;
            let Pressed { verdict, shift } = pressed
                .unwrap_or(Pressed { verdict: Verdict::Passed, shift: Point { x: 0, y: 0 } });
            if let Ok(released) =
                self.mouse("mouseReleased", Point { x: point.x + shift.x, y: point.y + shift.y })
            {
                unless_left(self.done(released).await)?;
            }
            let was_stopped = self.disarm_around(document, verdict == Verdict::Unseen).await?;
            match verdict {
                Verdict::Passed => {
                    return Ok(Some(Scene {
                        document: document.clone(),
                        target: Some(target),
                        was_calm,
                    }));
                }
                Verdict::Unseen if !was_stopped => {
                    return Err(Error::outcome_unknown("the click went to another frame").into());
                }
                // No listener of the page has heard of it, so it can be tried again.
                _ => self.acted_at = None,
            }
            if !self.may_wait(start) {
                self.aim(document, target, false).await?;
                return Err(Failure::unfit(
                    "something else gets in the way as the pointer comes",
                    None,
                ));
            }
            self.pause(TWO_FRAMES).await?;
        }
    }

    /// Takes down the guards of the documents around a frame, and says whether one stopped the click.
    async fn disarm_around(&mut self, document: &Arc<Document>, wants_answer: bool) -> Step<bool> {
        let (mut was_stopped, mut inner) = (false, document);
        while let Some((outer, _)) = &inner.parent {
            let time =
                if wants_answer { Duration::from_secs(2) } else { Duration::from_millis(200) };
            let asked = tokio::time::timeout(time, self.call::<Verdict>(outer, "disarm", ())).await;
            was_stopped |= asked.map_or(Ok(None), unless_left)? == Some(Verdict::Stopped);
            inner = outer;
        }
        Ok(was_stopped)
    }

    pub(super) async fn hover(&mut self, target: Target) -> Step<Data> {
        let document = self.document_of(target)?;
        let Some((point, was_calm)) = self.aim(&document, target, false).await? else {
            return Ok(Data::None);
        };
        self.begin_action();
        let moved = self.mouse("mouseMoved", point)?;
        unless_left(self.done(moved).await)?;
        self.conclude(&Scene { document, target: Some(target), was_calm }).await
    }

    fn mouse(&self, kind: &str, Point { x, y }: Point) -> Step<Pending> {
        let params = match kind {
            "mouseMoved" => json!({"type": kind, "x": x, "y": y}),
            _ => {
                let held = u8::from(kind == "mousePressed");
                json!({"type": kind, "x": x, "y": y, "button": "left", "buttons": held, "clickCount": 1})
            }
        };
        self.send("Input.dispatchMouseEvent", params)
    }

    /// Waits until a point of the window reaches the target and stays there, scrolling if need be.
    /// Also gives whether the page was calm.
    async fn aim(
        &mut self,
        document: &Arc<Document>,
        target: Target,
        is_click: bool,
    ) -> Step<Option<(Point, bool)>> {
        let start = Instant::now();
        let (mut alignments, mut alignment) = (ALIGNMENTS.into_iter().cycle(), None);
        let (mut last, mut was_calm) = (None, None);
        loop {
            let has_scrolled = alignment.is_some();
            match self.locate(document, target, alignment.take(), is_click).await {
                Ok(None) => return Ok(None),
                Ok(Some(Aim { point, is_calm, is_moving })) => {
                    let was_calm = *was_calm.get_or_insert(is_calm || has_scrolled);
                    let is_still = !is_moving && (is_calm || last == Some(point));
                    // Something that never stops is aimed at as it is, since the hit is checked anyway.
                    if is_still || !self.may_wait(start) {
                        return Ok(Some((point, was_calm)));
                    }
                    last = Some(point);
                }
                Err(Failure::Refused(Refusal::NotReady(_), _)) if self.may_wait(start) => {
                    // A frame in another process scrolls its parent a moment later, so each
                    // alignment gets a second look.
                    if !has_scrolled {
                        alignment = alignments.next();
                        continue;
                    }
                    last = None;
                }
                Err(failure) => return Err(failure),
            }
            self.pause(TWO_FRAMES).await?;
        }
    }

    /// One try, from the target's own document out to the top one.
    async fn locate(
        &mut self,
        document: &Arc<Document>,
        target: Target,
        alignment: Option<&str>,
        is_click: bool,
    ) -> Step<Option<Aim>> {
        let request = with_target(target, json!({"alignment": alignment, "isClick": is_click}));
        let Some(mut aim) = self.call::<Option<Aim>>(document, "aim", request).await? else {
            return Ok(None);
        };
        let mut inner = document;
        while let Some((outer, frame)) = &inner.parent {
            let request = json!({"frame": frame, "point": aim.point, "isClick": is_click});
            let through: Aim = self.call(outer, "throughFrame", request).await?;
            aim = Aim {
                point: through.point,
                is_calm: aim.is_calm && through.is_calm,
                is_moving: aim.is_moving || through.is_moving,
            };
            inner = outer;
        }
        Ok(Some(aim))
    }
}
