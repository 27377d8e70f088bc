//! The pointer and the keys.

use super::settle::Pause;
use super::target::Target;
use super::{Page, parse_ref, scripts};
use crate::driver::{Command, command};
use crate::error::Result;
use crate::{Error, Outcome};

const SCROLL_PIXELS: i32 = 500;

/// Where to scroll. It parses from `up`, `down` or a ref.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scroll {
    /// Most of a screen up.
    Up,
    /// Most of a screen down.
    Down,
    /// To the element with this number in its ref.
    To(u32),
}

impl std::str::FromStr for Scroll {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "up" => Ok(Self::Up),
            "down" => Ok(Self::Down),
            other => parse_ref(other).map(Self::To).map_err(|_| {
                Error::usage("cannot scroll that way")
                    .with_hint("give up, down, or a ref such as @e4")
            }),
        }
    }
}

impl Page<'_> {
    /// Runs commands on an element that has been checked, and reports where the page then is.
    pub(super) async fn act_on(
        &mut self,
        target: &Target,
        verb: &str,
        action: Vec<Command>,
    ) -> Result<Outcome> {
        self.act(action, target.pause()).await.map_err(|failure| target.explain(verb, failure))?;
        Ok(self.finish())
    }

    pub(crate) async fn click(&mut self, reference: u32) -> Result<Outcome> {
        let target = self.target(reference).await?;
        // The options of a closed `<select>` have no place on the screen.
        if target.element().ancestors().any(|outer| outer.role == "MenuListPopup") {
            return self.select_option(target).await;
        }
        self.act_on(&target, "click", vec![command(&["click", &target.selector()])]).await
    }

    pub(crate) async fn hover(&mut self, reference: u32) -> Result<Outcome> {
        let target = self.target_to_look_at(reference).await?;
        self.act_on(&target, "hover over", vec![command(&["hover", &target.selector()])]).await
    }

    pub(crate) async fn press(&mut self, key: &str) -> Result<Outcome> {
        self.look(Vec::new()).await?;
        let pause = if self.state.focus_in_frame { Pause::Long } else { Pause::Short };
        self.act(vec![command(&["press", key])], pause).await?;
        Ok(self.finish())
    }

    pub(crate) async fn scroll(&mut self, to: Scroll) -> Result<Outcome> {
        let (pixels, end) = match to {
            Scroll::Up => (-SCROLL_PIXELS, "top"),
            Scroll::Down => (SCROLL_PIXELS, "bottom"),
            Scroll::To(reference) => {
                let target = self.target_to_look_at(reference).await?;
                let action = vec![command(&["scrollintoview", &target.selector()])];
                return self.act_on(&target, "scroll to", action).await;
            }
        };
        self.look(Vec::new()).await?;
        let moved = self.act(vec![scripts::call(scripts::SCROLL, pixels)], Pause::Short).await?;
        if moved.is_some_and(|replies| replies[0]["result"] == false) {
            self.outcome.notes.push(format!("the page was already at the {end}"));
        }
        Ok(self.finish())
    }
}
