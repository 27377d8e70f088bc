//! Keys and scrolling, which go to the page as a whole.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;

use super::Page;
use super::documents::Document;
use super::failure::{Step, unless_left};
use super::pointer::Point;
use super::settle::Scene;
use crate::{Chord, Data, Target};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Prepared {
    /// The frame that has the focus.
    frame: Option<i64>,
    is_calm: bool,
}

/// As in `js/isolated/scroll.js`.
#[derive(Deserialize)]
enum Scrolled {
    Moved,
    AtEnd,
    Frame(i64),
    Wheel(Point),
}

impl Page<'_> {
    /// Gives the action something to compare with, and finds the document that has the focus.
    async fn prepare(&mut self, is_editing: bool) -> Step<Scene> {
        let mut document = self.top().await?;
        if !self.documents.notes(&document).is_shown
            && !self.call::<bool>(&document, "isLarge", ()).await?
        {
            document = self.read_tree(true).await?.0;
        }
        loop {
            let prepared: Prepared =
                self.call(&document, "prepare", json!({"isEditing": is_editing})).await?;
            let inner = match prepared.frame {
                Some(number) => self.enter(&document, number, false).await?.ok(),
                None => None,
            };
            match inner {
                Some(inner) => document = inner,
                None => return Ok(Scene { document, target: None, was_calm: prepared.is_calm }),
            }
        }
    }

    pub(super) async fn press(&mut self, chord: &Chord) -> Step<Data> {
        let scene = self.prepare(chord.is_editing()).await?;
        self.begin_action();
        unless_left(self.send_key(chord).await)?;
        self.conclude(&scene).await
    }

    pub(super) async fn send_key(&self, chord: &Chord) -> Step<()> {
        let send = |event| self.send("Input.dispatchKeyEvent", event);
        for sent in chord.events().into_iter().map(send).collect::<Step<Vec<_>>>()? {
            self.done(sent).await?;
        }
        Ok(())
    }

    pub(super) async fn scroll_by(&mut self, pixels: i32) -> Step<Data> {
        let mut scene = self.prepare(false).await?;
        scene.document = scene.top();
        self.begin_action();
        let scrolled = self.scroll_in(&mut scene.document, pixels).await?;
        match scrolled {
            Scrolled::AtEnd => self.note(format!(
                "the page was already at the {}",
                if pixels < 0 { "top" } else { "bottom" }
            )),
            Scrolled::Wheel(Point { x, y }) if scene.document.parent.is_none() => {
                let params =
                    json!({"type": "mouseWheel", "x": x, "y": y, "deltaX": 0, "deltaY": pixels});
                self.done(self.send("Input.dispatchMouseEvent", params)?).await?;
                self.note("nothing here has a scroll bar; the wheel was turned over the middle of the window");
            }
            Scrolled::Wheel(_) => self.note("nothing here has a scroll bar"),
            _ => {}
        }
        self.conclude(&scene).await
    }

    /// Moves `document` on into the frame that scrolls, if it is one.
    async fn scroll_in(&mut self, document: &mut Arc<Document>, pixels: i32) -> Step<Scrolled> {
        loop {
            match self.call(document, "scrollBy", json!({"pixels": pixels})).await? {
                Scrolled::Frame(number) => match self.enter(document, number, false).await? {
                    Ok(inner) => *document = inner,
                    Err(_) => return Ok(Scrolled::AtEnd),
                },
                scrolled => return Ok(scrolled),
            }
        }
    }

    pub(super) async fn scroll_to(&mut self, target: Target) -> Step<Data> {
        let document = self.document_of(target)?;
        self.call_when_ready::<()>(&document, "scrollToRef", json!(target)).await?;
        self.begin_action();
        self.conclude(&Scene { document, target: Some(target), was_calm: true }).await
    }
}
