//! Clicking and hovering.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Page;
use super::documents::{Document, Handle};
use super::failure::{Failure, Refusal, Step, unless_left};
use super::settle::Scene;
use crate::connection::Pending;
use crate::{Button, Click, Data, Error, Point};

/// Tried in turn, until the target is clear of fixed bars.
const ALIGNMENTS: [&str; 3] = ["center", "end", "start"];
const TWO_FRAMES: Duration = Duration::from_millis(35);

/// What the pointer is aimed for.
#[derive(Clone, Copy, Serialize)]
pub(super) enum Purpose {
    Press,
    Hover,
    Drop,
}

/// The numbers count the clicks in a row.
#[derive(Clone, Copy)]
pub(super) enum Mouse {
    Move,
    Drag,
    Press(u8),
    Release(u8),
}

/// A button that is down on the target.
pub(super) struct Press {
    pub(super) point: Point,
    /// Where that spot of the target is by now.
    moved_to: Point,
    pub(super) was_calm: bool,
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
    pub(super) async fn click(&mut self, target: Handle, click: &Click) -> Step<Data> {
        let document = self.document_of(target)?;
        self.intercept_choosers(true);
        let clicked = async {
            match self.send_click(&document, target, click).await? {
                Some(scene) => self.conclude(&scene).await,
                None if *click == Click::default() => self.select(target, &[]).await,
                None => {
                    Err(Failure::unfit("it takes only a plain click", Some("use `browser select`")))
                }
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
        target: Handle,
        click: &Click,
    ) -> Step<Option<Scene>> {
        let [downs, ups] = click.hold.events();
        let send_keys = |page: &Self, events: Vec<Value>| {
            events.into_iter().for_each(|event| drop(page.send("Input.dispatchKeyEvent", event)));
        };
        send_keys(self, downs);
        let clicked = async {
            let Some(press) = self.press_on(document, target, click).await? else {
                return Ok(None);
            };
            let again = click.double.then_some([Mouse::Press(2), Mouse::Release(2)]);
            for step in [Mouse::Release(1)].into_iter().chain(again.into_iter().flatten()) {
                if let Ok(sent) = self.mouse(step, press.moved_to, click) {
                    unless_left(self.done(sent).await)?;
                }
            }
            self.disarm_around(document, false).await?;
            Ok(Some(Scene {
                document: document.clone(),
                target: Some(target),
                was_calm: press.was_calm,
            }))
        };
        let clicked = clicked.await;
        send_keys(self, ups);
        clicked
    }

    /// Presses the button on the target, and leaves it down. A press that would reach something else
    /// is stopped in the page, and tried again. `None` for an option of a `<select>`.
    pub(super) async fn press_on(
        &mut self,
        document: &Arc<Document>,
        target: Handle,
        click: &Click,
    ) -> Step<Option<Press>> {
        let (start, acted_before) = (Instant::now(), self.acted_at);
        loop {
            let Some((point, was_calm)) = self.aim(document, target, Purpose::Press).await? else {
                return Ok(None);
            };
            self.begin_action();
            self.documents.last_target = Some(target);
            self.mouse(Mouse::Move, point, click)?;
            let pressed = self.mouse(Mouse::Press(1), point, click)?;
            unless_left(self.done(pressed).await)?;
            // A press that starts a navigation holds this answer back.
            let asked =
                tokio::time::timeout(Duration::from_secs(1), self.call(document, "afterPress", ()))
                    .await;
            let pressed = asked.map_or(Ok(None), unless_left)?;
            let Pressed { verdict, shift } =
                pressed.unwrap_or(Pressed { verdict: Verdict::Passed, shift: Point::default() });
            let moved_to = Point { x: point.x + shift.x, y: point.y + shift.y };
            if verdict == Verdict::Passed {
                return Ok(Some(Press { point, moved_to, was_calm }));
            }
            unless_left(self.done(self.mouse(Mouse::Release(1), moved_to, click)?).await)?;
            let is_unseen = verdict == Verdict::Unseen;
            if !self.disarm_around(document, is_unseen).await? && is_unseen {
                return Err(Error::outcome_unknown("the click went to another frame").into());
            }
            // No listener of the page has heard of it.
            self.acted_at = acted_before;
            if !self.may_wait(start) {
                self.aim(document, target, Purpose::Hover).await?;
                return Err(Failure::unfit(
                    "something else gets in the way as the pointer comes",
                    None,
                ));
            }
            self.pause(TWO_FRAMES).await?;
        }
    }

    /// Takes down the guards of the documents around a frame, and says whether one stopped the click.
    pub(super) async fn disarm_around(
        &mut self,
        document: &Arc<Document>,
        wants_answer: bool,
    ) -> Step<bool> {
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

    pub(super) async fn hover(&mut self, target: Handle) -> Step<Data> {
        let document = self.document_of(target)?;
        let Some((point, was_calm)) = self.aim(&document, target, Purpose::Hover).await? else {
            return Ok(Data::None);
        };
        self.begin_action();
        let moved = self.mouse(Mouse::Move, point, &Click::default())?;
        unless_left(self.done(moved).await)?;
        self.conclude(&Scene { document, target: Some(target), was_calm }).await
    }

    pub(super) fn mouse(&self, step: Mouse, Point { x, y }: Point, click: &Click) -> Step<Pending> {
        let bit = match click.button {
            Button::Left => 1,
            Button::Right => 2,
            Button::Middle => 4,
        };
        let (kind, held, count) = match step {
            Mouse::Move => ("mouseMoved", 0, 0),
            Mouse::Drag => ("mouseMoved", bit, 0),
            Mouse::Press(count) => ("mousePressed", bit, count),
            Mouse::Release(count) => ("mouseReleased", 0, count),
        };
        let mut params = json!({"type": kind, "x": x, "y": y, "buttons": held, "clickCount": count, "modifiers": click.hold.0});
        if !matches!(step, Mouse::Move) {
            params["button"] = json!(click.button);
        }
        self.send("Input.dispatchMouseEvent", params)
    }

    /// Where a point of a document lies in the window.
    pub(super) async fn in_window(
        &mut self,
        document: &Arc<Document>,
        mut point: Point,
    ) -> Step<Point> {
        let mut inner = document;
        while let Some((outer, frame)) = &inner.parent {
            point = self.call(outer, "outOfFrame", json!({"frame": frame, "point": point})).await?;
            inner = outer;
        }
        Ok(point)
    }

    /// Waits until a point of the window reaches the target and stays there, scrolling if need be.
    /// Also gives whether the page was calm.
    pub(super) async fn aim(
        &mut self,
        document: &Arc<Document>,
        target: Handle,
        purpose: Purpose,
    ) -> Step<Option<(Point, bool)>> {
        let start = Instant::now();
        let (mut alignments, mut alignment) = (ALIGNMENTS.into_iter().cycle(), None);
        let (mut last, mut was_calm) = (None, None);
        loop {
            let has_scrolled = alignment.is_some();
            match self.try_aim(document, target, alignment.take(), purpose).await {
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
    async fn try_aim(
        &mut self,
        document: &Arc<Document>,
        target: Handle,
        alignment: Option<&str>,
        purpose: Purpose,
    ) -> Step<Option<Aim>> {
        let request = target.with(json!({"alignment": alignment, "purpose": purpose}));
        let Some(mut aim) = self.call::<Option<Aim>>(document, "aim", request).await? else {
            return Ok(None);
        };
        let mut inner = document;
        while let Some((outer, frame)) = &inner.parent {
            let request = json!({"frame": frame, "point": aim.point, "purpose": purpose});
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
