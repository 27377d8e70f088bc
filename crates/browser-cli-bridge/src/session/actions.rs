//! Acting on the page.

use std::fmt;
use std::path::{Path, PathBuf};

use hermes_browser_cdp::{Click, Command, Data, DialogAnswer, Distance, Outcome, Reply, Typing};

use super::handle::Session;
use crate::error::{Error, ErrorKind, Result};
use crate::outcome::Typed;

/// Most of a window's height.
const SCROLL_PIXELS: u16 = 500;

/// Where to scroll. It parses from `up`, `down`, `left`, `right` or a target.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scroll {
    /// Towards the top.
    Up,
    /// Towards the bottom.
    Down,
    /// Towards the left edge.
    Left,
    /// Towards the right edge.
    Right,
    /// Until this target is in view.
    To(String),
}

impl std::str::FromStr for Scroll {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "up" => Ok(Self::Up),
            "down" => Ok(Self::Down),
            "left" => Ok(Self::Left),
            "right" => Ok(Self::Right),
            _ if text.parse::<hermes_browser_cdp::Target>().is_ok() => Ok(Self::To(text.into())),
            _ => Err(Error::usage("cannot scroll that way")
                .with_hint("give up, down, left, right, or a target such as @e4")),
        }
    }
}

impl Session {
    /// Clicks an element.
    pub async fn click(&self, target: &str) -> Result<Outcome, Error> {
        self.click_with(target, Click::default()).await
    }

    /// Clicks with another button, twice, or with keys held.
    pub async fn click_with(&self, target: &str, click: Click) -> Result<Outcome, Error> {
        self.act(self.target(target).map(|target| Command::Click(target, click))).await
    }

    /// Moves the pointer over an element.
    pub async fn hover(&self, target: &str) -> Result<Outcome, Error> {
        self.act(self.target(target).map(Command::Hover)).await
    }

    /// Drags one element to another. Between two points it also draws, and selects text.
    pub async fn drag(&self, from: &str, to: &str) -> Result<Outcome, Error> {
        self.act(self.target(from).and_then(|from| Ok(Command::Drag(from, self.target(to)?)))).await
    }

    /// Replaces the content of an editable element. Dates and times are given as in ISO 8601.
    pub async fn type_text(&self, target: &str, text: &str) -> Result<Typed, Error> {
        self.type_with(target, Typing::new(text)).await
    }

    /// Types as `typing` says: at the caret, key by key, as a secret, or with Enter afterwards.
    pub async fn type_with(&self, target: &str, typing: Typing) -> Result<Typed, Error> {
        let command =
            self.entry(target, typing).map(|(target, typing)| Command::Type(target, typing));
        let Reply { outcome, data, .. } = self.run(command).await?;
        Ok(Typed { is_password: matches!(data, Data::Typed { is_password: true, .. }), outcome })
    }

    /// Gives each field its value: text, an option's label, `true` or `false`, a number or a date.
    /// It stops at the first that fails, and the error says which were set.
    pub async fn fill(&self, fields: Vec<(&str, Typing)>) -> Result<Outcome, Error> {
        if fields.is_empty() {
            return Err(Error::usage("name at least one field to fill"));
        }
        let entries = fields.into_iter().map(|(target, typing)| self.entry(target, typing));
        self.act(entries.collect::<Result<_>>().map(Command::Fill)).await
    }

    /// One of [`Settings::secrets`](crate::Settings::secrets), to be typed into a frame of its hosts.
    pub fn secret(&self, name: &str) -> Result<Typing, Error> {
        let secrets = &self.caller.settings.secrets;
        let Some(secret) = secrets.get(name) else {
            let names: Vec<_> = secrets.keys().map(String::as_str).collect();
            let known = if names.is_empty() { "none".into() } else { names.join(", ") };
            let error = Error::new(ErrorKind::NotFound, "no secret has that name");
            return Err(error.with_hint(format!("browser.secrets has: {known}")));
        };
        let mut typing = Typing::new(secret.value.expose());
        (typing.is_secret, typing.hosts) = (true, Some(secret.hosts.clone()));
        Ok(typing)
    }

    /// Reading a text and typing it again must not destroy what was hidden in it.
    fn entry(&self, target: &str, typing: Typing) -> Result<(hermes_browser_cdp::Target, Typing)> {
        if self.caller.settings.redact_pages
            && typing.text.expose().contains(hermes_redact::REDACTED.trim_end_matches(']'))
        {
            return Err(Error::usage(
                "the text holds the marker of something that was hidden, and would overwrite that",
            )
            .with_hint(
                "insert only what is new, or turn redaction off for reading and for typing",
            ));
        }
        Ok((self.target(target)?, typing))
    }

    /// Chooses options of a `<select>`, by label or value.
    pub async fn select(&self, target: &str, options: &[String]) -> Result<Outcome, Error> {
        if options.is_empty() {
            return Err(Error::usage("name at least one option to select"));
        }
        self.act(self.target(target).map(|target| Command::Select(target, options.into()))).await
    }

    /// Puts files into a file input, or into the chooser that the element opens.
    pub async fn upload(&self, target: &str, files: &[PathBuf]) -> Result<Outcome, Error> {
        if files.is_empty() {
            return Err(Error::usage("name at least one file to upload"));
        }
        let files = files.iter().map(|path| readable(&self.caller.settings.current_dir.join(path)));
        let command = |target| Ok(Command::Upload(target, files.collect::<Result<_>>()?));
        self.act(self.target(target).and_then(command)).await
    }

    /// Presses a key, such as `Enter`, `a` or `Control+a`.
    pub async fn press(&self, key: &str) -> Result<Outcome, Error> {
        self.act(key.parse().map(Command::Press).map_err(Error)).await
    }

    /// Scrolls what a wheel would by 500 pixels, or to an element.
    pub async fn scroll(&self, to: Scroll) -> Result<Outcome, Error> {
        self.scroll_with(to, None, None).await
    }

    /// Scrolls the pane, list or canvas that `within` names, by so many pixels.
    pub async fn scroll_with(
        &self,
        to: Scroll,
        within: Option<&str>,
        pixels: Option<u32>,
    ) -> Result<Outcome, Error> {
        let far = i32::try_from(pixels.unwrap_or(SCROLL_PIXELS.into())).unwrap_or(i32::MAX);
        let (right, down) = match to {
            _ if far == 0 => return Err(Error::usage("scroll by at least one pixel")),
            Scroll::Up => (0, -far),
            Scroll::Down => (0, far),
            Scroll::Left => (-far, 0),
            Scroll::Right => (far, 0),
            Scroll::To(target) if within.is_none() && pixels.is_none() => {
                return self.act(self.target(&target).map(Command::ScrollTo)).await;
            }
            Scroll::To(_) => return Err(Error::usage("a pane and a distance go with a direction")),
        };
        self.act(
            self.optional(within).map(|pane| Command::ScrollBy(pane, Distance { right, down })),
        )
        .await
    }

    /// Answers the open dialog.
    pub async fn answer_dialog(&self, answer: &DialogAnswer) -> Result<Outcome, Error> {
        self.act(Ok(Command::Answer(answer.clone()))).await
    }
}

/// The browser takes a path that leads nowhere, and sends an empty file.
fn readable(path: &Path) -> Result<PathBuf> {
    let unusable = |cause: &dyn fmt::Display| {
        Error::usage(format!("cannot upload {}: {cause}", path.display()))
    };
    if !path.metadata().map_err(|cause| unusable(&cause))?.is_file() {
        return Err(unusable(&"it is not a file"));
    }
    std::fs::File::open(path)
        .and_then(|_| std::path::absolute(path))
        .map_err(|cause| unusable(&cause))
}
