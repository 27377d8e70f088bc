//! Replacing the content of a field, and comparing what it then holds with what was given.

use std::sync::Arc;
use std::time::Duration;

use hermes_browser_snapshot::{excerpt, quote};
use serde::Deserialize;
use serde_json::json;

use super::Page;
use super::documents::{Document, with_target};
use super::failure::{Failure, Step, unless_left};
use super::settle::Scene;
use crate::reformatting::{is_reformatted, number};
use crate::{Chord, Data, Error, Target};

/// Longer text is inserted at once, but for its last character.
const MAX_KEYS: usize = 100;
const MAX_SLIDER_STEPS: usize = 2000;
/// An editor learns of a new selection with the next frame.
const A_FRAME: Duration = Duration::from_millis(30);

/// As in `js/isolated/typing.js`.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Input,
    Editor,
    Value,
    Range,
    Slider,
    Keys,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Field {
    kind: Kind,
    is_password: bool,
    #[serde(skip)]
    is_secret: bool,
    is_empty: bool,
    is_calm: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ending {
    /// `None` if the field is gone.
    content: Option<String>,
    was_diverted: bool,
    is_echoed: bool,
    is_unchanged: bool,
    is_partial: bool,
}

impl Page<'_> {
    pub(super) async fn type_text(
        &mut self,
        target: Target,
        text: &str,
        is_secret: bool,
    ) -> Step<Data> {
        let text = &text.replace("\r\n", "\n");
        if is_secret && !text.contains('\n') {
            self.browser.state().secrets.add(text);
        }
        let document = self.document_of(target)?;
        let request = with_target(target, json!({"text": text}));
        let mut field: Field = self.call_when_ready(&document, "startTyping", request).await?;
        field.is_secret = is_secret || field.is_password;
        if field.is_password {
            self.browser.state().secrets.add(text);
        }
        let scene = Scene { document, target: Some(target), was_calm: field.is_calm };
        let typed = async {
            let is_whole =
                unless_left(self.enter_text(&scene.document, &field, text, target.force).await)?
                    .is_some();
            self.settle(Some(&scene)).await?;
            let mut ending = self.ending(&scene, field.kind, text).await?;
            let is_ignored = |own: &Ending| {
                own.is_unchanged && !own.is_echoed && own.content.as_ref() != Some(text)
            };
            // Some fields turn down every key, and still take what a person pastes.
            if field.kind == Kind::Input && ending.as_ref().is_some_and(is_ignored) {
                unless_left(self.call::<()>(&scene.document, "insertText", ()).await)?;
                self.settle(Some(&scene)).await?;
                ending = self.ending(&scene, field.kind, text).await?;
            }
            match ending {
                Some(ending) => self.compare(&ending, field.kind, text, field.is_secret)?,
                None if is_whole => {}
                None => {
                    return Err(Error::outcome_unknown(
                        "the page was left before all of the text was typed",
                    )
                    .into());
                }
            }
            self.changes_in(&scene).await
        };
        let difference = match typed.await {
            Err(Failure::Dialog) if self.acted_at.is_some() => {
                self.note("check the field once the dialog is answered");
                None
            }
            typed => typed?,
        };
        Ok(Data::Typed { is_password: field.is_password, difference })
    }

    async fn enter_text(
        &mut self,
        document: &Arc<Document>,
        field: &Field,
        text: &str,
        force: bool,
    ) -> Step<()> {
        if field.kind == Kind::Editor {
            self.select_all(document).await?;
            self.call::<()>(document, "checkSelection", json!({"force": force})).await?;
        }
        self.begin_action();
        match field.kind {
            Kind::Value => {
                self.call(document, "setValue", json!({"value": text, "isFinal": true})).await
            }
            Kind::Range => self.move_range(document, text).await,
            Kind::Slider => self.move_slider(document, text).await,
            Kind::Keys => self.send_keys(text).await,
            _ if text.is_empty() && field.is_empty => Ok(()),
            _ if text.is_empty() => self.send_key(&Chord::named("Backspace")).await,
            // A key that changes nothing, for pages that look at the text when one comes up.
            Kind::Editor if self.call(document, "pasteText", ()).await? => {
                self.send_key(&Chord::named("Shift")).await
            }
            Kind::Editor => self.insert(text).await,
            // Key by key, a page that logs or sends each change would give away all but the end.
            Kind::Input if field.is_secret => {
                self.call::<()>(document, "insertText", ()).await?;
                self.send_key(&Chord::named("Shift")).await
            }
            Kind::Input if text.chars().count() <= MAX_KEYS && !text.contains(char::is_control) => {
                self.send_keys(text).await
            }
            Kind::Input => self.insert(text).await,
        }
    }

    async fn select_all(&mut self, document: &Arc<Document>) -> Step<()> {
        let is_mac = self.call(document, "isMac", ()).await?;
        self.send_key(&Chord::select_all(is_mac)).await?;
        self.pause(A_FRAME).await
    }

    async fn send_keys(&self, text: &str) -> Step<()> {
        for c in text.chars() {
            match c {
                '\n' => self.send_key(&Chord::named("Enter")).await?,
                '\t' => self.send_key(&Chord::named("Tab")).await?,
                _ => self.send_key(&Chord::typing(c)).await?,
            }
        }
        Ok(())
    }

    /// Inserts the text as an input method does. The last character is a real key, if it can be.
    async fn insert(&self, text: &str) -> Step<()> {
        let last = text.chars().next_back().filter(|c| c.is_alphanumeric() || *c == '.');
        let head = &text[..text.len() - last.map_or(0, char::len_utf8)];
        if !head.is_empty() {
            self.done(self.send("Input.insertText", json!({"text": head}))?).await?;
        }
        self.send_key(&last.map_or(Chord::named("Shift"), Chord::typing)).await
    }

    async fn move_range(&mut self, document: &Arc<Document>, text: &str) -> Step<()> {
        if let Some(key) = self.call::<Option<String>>(document, "approachValue", ()).await? {
            self.send_key(&Chord::named(&key)).await?;
        }
        if number(&self.call::<String>(document, "typedSoFar", ()).await?) != number(text) {
            self.call::<()>(document, "setValue", json!({"value": text, "isFinal": true})).await?;
            self.send_key(&Chord::named("Shift")).await?;
        }
        self.call(document, "releaseSlider", ()).await
    }

    /// Steps a slider that the page draws itself towards the value, for as long as it gets nearer.
    async fn move_slider(&mut self, document: &Arc<Document>, text: &str) -> Step<()> {
        let (goal, mut distance) = (number(text).unwrap_or_default(), f64::INFINITY);
        for _ in 0..MAX_SLIDER_STEPS {
            let mut now = number(&self.call::<String>(document, "typedSoFar", ()).await?);
            if now.is_some_and(|now| (goal - now).abs() == distance) {
                self.pause(A_FRAME).await?;
                now = number(&self.call::<String>(document, "typedSoFar", ()).await?);
            }
            let Some(now) = now.filter(|now| *now != goal && (goal - now).abs() < distance) else {
                break;
            };
            distance = (goal - now).abs();
            self.send_key(&Chord::named(if now < goal { "ArrowUp" } else { "ArrowDown" })).await?;
        }
        Ok(())
    }

    /// `None` if the page was left.
    async fn ending(&mut self, scene: &Scene, kind: Kind, text: &str) -> Step<Option<Ending>> {
        match self.shows(&scene.top()) {
            true => unless_left(self.read_back(&scene.document, kind, text).await),
            false => Ok(None),
        }
    }

    /// What the field holds. An editor that has not rendered the text is asked for all of it.
    async fn read_back(
        &mut self,
        document: &Arc<Document>,
        kind: Kind,
        text: &str,
    ) -> Step<Ending> {
        let mut ending: Ending = self.call(document, "endTyping", ()).await?;
        let differs =
            ending.content.as_ref().is_some_and(|content| content != text || ending.is_partial);
        if kind == Kind::Editor
            && differs
            && !ending.was_diverted
            && self.call(document, "keepsFocus", ()).await?
        {
            self.select_all(document).await?;
            let whole: Option<String> = self.call(document, "selectedText", ()).await?;
            self.send_key(&Chord::named("ArrowRight")).await?;
            // Rich editors put more line ends on the clipboard than they show.
            if whole.as_ref().is_some_and(|whole| whole == text || ending.is_partial) {
                ending.content = whole;
            }
        }
        Ok(ending)
    }

    fn compare(&mut self, ending: &Ending, kind: Kind, text: &str, is_secret: bool) -> Step<()> {
        let content = match &ending.content {
            Some(content) if is_same(content, text, kind) => return Ok(()),
            _ if ending.was_diverted => {
                let cause =
                    "the page moved the focus while the text was typed, and the rest was held back";
                return Err(Failure::unfit(cause, Some("take a snapshot to see what arrived")));
            }
            Some(content) => content,
            None => {
                self.note("the field went away after it took the text");
                return Ok(());
            }
        };
        let shown = if is_secret {
            String::new()
        } else {
            format!(" to {}", quote(&excerpt(content, 200)))
        };
        if is_reformatted(content, text) {
            self.note(format!("the page changed what was typed{shown}"));
        } else if ending.is_echoed && (content.chars().count() <= 1 || kind == Kind::Keys) {
            self.note("the page took the keys as they came, as a terminal does");
        } else if ending.is_unchanged {
            return Err(Failure::unfit("the page did not keep the text", None));
        } else {
            let hint = "the field keeps that; type again, or correct it with `browser press`";
            return Err(Failure::unfit(
                format!("the page changed what was typed{shown}"),
                Some(hint),
            ));
        }
        Ok(())
    }
}

fn is_same(content: &str, text: &str, kind: Kind) -> bool {
    match kind {
        Kind::Range | Kind::Slider => number(content) == number(text),
        // An editor cannot tell a space from one that does not break.
        Kind::Editor => content == text.replace('\u{a0}', " "),
        _ => content == text,
    }
}
