//! Keys, scrolling and resizing, which go to the page as a whole.

use serde::Deserialize;
use serde_json::json;

use super::Page;
use super::documents::Handle;
use super::failure::{Step, unless_left};
use super::pointer::Purpose;
use super::settle::Scene;
use crate::{Chord, Data, Distance, Point, events};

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
    NoPane,
}

impl Page<'_> {
    /// Gives the action something to compare with, and finds the document that has the focus.
    async fn prepare(&mut self, is_editing: bool) -> Step<Scene> {
        let mut document = self.top().await?;
        if !self.documents.notes(&document).is_shown
            && !self.call::<bool>(&document, "isLarge", ()).await?
        {
            document = self.read_tree(&Default::default()).await?.0;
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

    pub(super) async fn press_on_element(&mut self, target: Handle, chord: &Chord) -> Step<Data> {
        self.call_when_ready::<bool>(&self.document_of(target)?, "takeFocus", json!(target))
            .await?;
        self.press(chord).await
    }

    pub(super) async fn send_key(&self, chord: &Chord) -> Step<()> {
        let send = |event| self.send("Input.dispatchKeyEvent", event);
        for sent in chord.events().into_iter().map(send).collect::<Step<Vec<_>>>()? {
            self.done(sent).await?;
        }
        Ok(())
    }

    pub(super) async fn scroll_page(&mut self, by: Distance) -> Step<Data> {
        let mut scene = self.prepare(false).await?;
        scene.document = scene.top();
        self.begin_action();
        let scrolled = self.call(&scene.document, "scrollPage", by).await?;
        self.finish_scroll(scene, scrolled, by).await
    }

    pub(super) async fn scroll_in(&mut self, target: Handle, by: Distance) -> Step<Data> {
        let document = self.document_of(target)?;
        let scrolled = self.call_when_ready(&document, "scrollIn", target.with(json!(by))).await?;
        self.begin_action();
        self.finish_scroll(Scene { document, target: Some(target), was_calm: true }, scrolled, by)
            .await
    }

    /// Goes on into a frame, or turns the wheel where nothing has a scroll bar.
    async fn finish_scroll(
        &mut self,
        mut scene: Scene,
        mut scrolled: Scrolled,
        by: Distance,
    ) -> Step<Data> {
        let aimed = scene.target.map(|target| (scene.document.clone(), target));
        while let Scrolled::Frame(number) = scrolled {
            scene.document = self.readable_frame(&scene.document, number).await?;
            scrolled = self.call(&scene.document, "scrollPage", by).await?;
        }
        if let Scrolled::AtEnd = scrolled {
            let end = match (by.right, by.down) {
                (_, ..=-1) => "top",
                (_, 1..) => "bottom",
                (..0, _) => "left edge",
                _ => "right edge",
            };
            self.note(format!(
                "{} was already at the {end}",
                if aimed.is_some() { "it" } else { "the page" }
            ));
        } else if let Scrolled::NoPane = scrolled {
            // Editors, virtual lists and canvases scroll by listening to the wheel.
            let Point { x, y } = match aimed {
                Some((document, target)) => {
                    self.aim(&document, target, Purpose::Drop).await?.unwrap_or_default().0
                }
                None => self.call(&scene.top(), "middle", ()).await?,
            };
            let params = json!({"type": "mouseWheel", "x": x, "y": y, "deltaX": by.right, "deltaY": by.down});
            self.done(self.send("Input.dispatchMouseEvent", params)?).await?;
            self.note(format!(
                "nothing there has a scroll bar, so the wheel was turned at {x},{y}"
            ));
        }
        self.conclude(&scene).await
    }

    pub(super) async fn resize(&mut self, window: (u32, u32)) -> Step<Data> {
        let scene = self.prepare(false).await?;
        self.begin_action();
        let resized: Vec<_> = {
            let state = &mut *self.browser.state();
            state.window = Some(window);
            let sessions = state.tabs.iter().filter_map(|tab| tab.session.as_ref());
            sessions.map(|session| events::resize(self.browser, session, window)).collect()
        };
        for pending in resized {
            unless_left(self.done(pending).await)?;
        }
        // A style sheet may now hide or show anything, and no mutation tells of that.
        self.call::<()>(&scene.top(), "markAllStale", ()).await?;
        self.conclude(&scene).await
    }

    pub(super) async fn scroll_to(&mut self, target: Handle) -> Step<Data> {
        let document = self.document_of(target)?;
        self.call_when_ready::<()>(&document, "scrollToRef", json!(target)).await?;
        self.begin_action();
        self.conclude(&Scene { document, target: Some(target), was_calm: true }).await
    }
}
