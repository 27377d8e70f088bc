//! Dragging. The pointer moves in steps, as libraries that follow it expect. If the page starts a
//! native drag, the browser hands that to us, and the steps go on as drag events.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::Page;
use super::documents::{Document, Handle};
use super::failure::{Failure, Step, unless_left};
use super::pointer::{Mouse, Purpose};
use super::settle::Scene;
use crate::{Click, Data, Locator, Point, Target};

const STEPS: u32 = 12;
/// Past the distance at which browsers and libraries take a press for a drag.
const NUDGE: f64 = 12.0;
const A_FRAME: Duration = Duration::from_millis(20);
/// Sortable lists ignore the pointer while they make room, so it rests this often over the goal.
const RESTS: u32 = 6;
const A_REST: Duration = Duration::from_millis(60);

struct Goal {
    document: Arc<Document>,
    /// `None` for a point of the window, which stays where it is.
    reference: Option<u32>,
    point: Point,
}

impl Page<'_> {
    pub(super) async fn drag(&mut self, from: &Target, to: &Target) -> Step<Data> {
        let find_goal = async |page: &mut Self, handle: Handle| {
            let document = page.document_of(handle)?;
            let point = page.aim(&document, handle, Purpose::Drop).await?.unwrap_or_default().0;
            let reference = (!matches!(to.locator, Locator::Point(_))).then_some(handle.reference);
            Ok(Goal { document, reference, point })
        };
        let goal = self.on("drop on", to, find_goal).await?;
        self.send("Input.setInterceptDrags", json!({"enabled": true}))?;
        let dragged =
            self.on("drag", from, async |page, handle| page.drag_to(handle, &goal).await).await;
        drop(self.send("Input.setInterceptDrags", json!({"enabled": false})));
        self.conclude(&dragged?).await
    }

    async fn drag_to(&mut self, handle: Handle, goal: &Goal) -> Step<Scene> {
        let (document, click) = (self.document_of(handle)?, Click::default());
        self.browser.state().drag = None;
        let Some(press) = self.press_on(&document, handle, &click).await? else {
            return Err(Failure::unfit("it is an option of a list", None));
        };
        self.disarm_around(&document, false).await?;
        let (start, mut native) = (press.point, None);
        let distance = (goal.point.x - start.x).hypot(goal.point.y - start.y);
        let nudged = between(start, goal.point, (NUDGE / distance).min(0.5));
        for share in [0.5, 1.0] {
            self.drag_over(between(start, nudged, share), &mut native).await?;
            self.pause(A_REST).await?;
        }
        let end = self.place_of(goal).await?;
        for step in 1..=STEPS {
            self.drag_over(between(nudged, end, f64::from(step) / f64::from(STEPS)), &mut native)
                .await?;
            self.pause(A_FRAME).await?;
        }
        for _ in 0..RESTS {
            self.pause(A_REST).await?;
            self.drag_over(end, &mut native).await?;
        }
        if let Some(data) = &native {
            self.drag_event("drop", end, data).await?;
        }
        unless_left(self.done(self.mouse(Mouse::Release(1), end, &click)?).await)?;
        Ok(Scene { document, target: Some(handle), was_calm: press.was_calm })
    }

    /// Aiming at what is dragged may have scrolled the goal away.
    async fn place_of(&mut self, goal: &Goal) -> Step<Point> {
        let Some(reference) = goal.reference else { return Ok(goal.point) };
        match self.call(&goal.document, "dropPoint", reference).await? {
            Some(point) => self.in_window(&goal.document, point).await,
            None => Ok(goal.point),
        }
    }

    /// `native` is what a native drag carries, once one has begun.
    async fn drag_over(&mut self, point: Point, native: &mut Option<Value>) -> Step<()> {
        let begun = self.browser.state().drag.take();
        if let Some(data) = begun {
            self.drag_event("dragEnter", point, native.insert(data)).await?;
        }
        match native {
            Some(data) => self.drag_event("dragOver", point, data).await,
            None => self.done(self.mouse(Mouse::Drag, point, &Click::default())?).await,
        }
    }

    async fn drag_event(&self, kind: &str, Point { x, y }: Point, data: &Value) -> Step<()> {
        let params = json!({"type": kind, "x": x, "y": y, "data": data});
        self.done(self.send("Input.dispatchDragEvent", params)?).await
    }
}

fn between(from: Point, to: Point, share: f64) -> Point {
    Point { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share }
}
