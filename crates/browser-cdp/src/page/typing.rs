//! Typing into a field, and comparing what it then holds with what was given.

use std::sync::Arc;
use std::time::Duration;

use hermes_browser_snapshot::{excerpt, quote};
use serde::Deserialize;
use serde_json::json;

use super::Page;
use super::documents::{Document, Handle};
use super::failure::{Failure, Step, unless_left};
use super::settle::Scene;
use crate::reformatting::{is_reformatted, number};
use crate::{Chord, Data, Error, Typing};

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
    Boxes,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Field {
    kind: Kind,
    is_password: bool,
    #[serde(skip)]
    is_secret: bool,
    /// Its content, if the text is to be inserted into that.
    before: Option<String>,
    has_selection: bool,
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
    /// The frame's address comes from the browser's events, which a page cannot feign.
    pub(super) fn check_site(&self, document: &Document, typing: &Typing) -> Step<()> {
        let Some(hosts) = &typing.hosts else { return Ok(()) };
        let url = self.browser.state().frames.get(&document.frame).map(|own| own.url.clone());
        let url = url.unwrap_or_default();
        if hosts.allow(&url) {
            return Ok(());
        }
        let origin =
            url::Url::parse(&url).ok().map(|url| url.origin()).filter(url::Origin::is_tuple);
        let place = origin.map_or("no host".into(), |origin| origin.ascii_serialization());
        let message =
            format!("the secret is only for {hosts}, and the field is in a frame of {place}");
        Err(Error::usage(message).with_hint("only the user can add to the secret's hosts").into())
    }

    pub(super) async fn type_text(&mut self, target: Handle, typing: &Typing) -> Step<Data> {
        let text = &typing.text.expose().replace("\r\n", "\n");
        let is_secret = typing.hosts.is_some() || (typing.is_secret && !text.contains('\n'));
        if is_secret {
            self.browser.state().secrets.add(text);
        }
        let document = self.document_of(target)?;
        self.check_site(&document, typing)?;
        let request = target.with(json!({"text": text, "inserts": typing.insert}));
        let mut field: Field = self.call_when_ready(&document, "startTyping", request).await?;
        field.is_secret = typing.is_secret || is_secret || field.is_password;
        if field.is_password {
            self.browser.state().secrets.add(text);
        }
        let scene = Scene { document, target: Some(target), was_calm: field.is_calm };
        let typed = async {
            let entered =
                self.enter_text(&scene.document, &field, (text, typing.keys), target.force).await;
            let is_whole = unless_left(entered)?.is_some();
            self.settle(Some(&scene)).await?;
            let mut ending = self.ending(&scene, &field, text).await?;
            let is_ignored = |own: &Ending| {
                own.is_unchanged && !own.is_echoed && !own.was_diverted && !field.holds(own, text)
            };
            // Some fields turn down every key, and still take what a person pastes.
            if field.kind == Kind::Input && !typing.keys && ending.as_ref().is_some_and(is_ignored)
            {
                unless_left(self.call::<()>(&scene.document, "insertText", text).await)?;
                self.settle(Some(&scene)).await?;
                ending = self.ending(&scene, &field, text).await?;
            }
            match &ending {
                Some(ending) => self.compare(ending, &field, text)?,
                None if is_whole => {}
                None => {
                    let cause = "the page was left before all of the text was typed";
                    return Err(Error::outcome_unknown(cause).into());
                }
            }
            if typing.submit && ending.is_some() {
                self.submit(&scene).await?;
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

    async fn submit(&mut self, scene: &Scene) -> Step<()> {
        if !self.call::<bool>(&scene.document, "keepsFocus", ()).await? {
            let cause = "it took the text, but then lost the focus, so Enter was not pressed";
            return Err(Failure::unfit(cause, None));
        }
        unless_left(self.send_key(&Chord::named("Enter")).await)?;
        self.settle(Some(scene)).await
    }

    async fn enter_text(
        &mut self,
        document: &Arc<Document>,
        field: &Field,
        (text, by_keys): (&str, bool),
        force: bool,
    ) -> Step<()> {
        let inserts = field.before.is_some();
        if field.kind == Kind::Editor && !inserts {
            self.select_all(document).await?;
            self.call::<()>(document, "checkSelection", json!({"force": force})).await?;
        }
        self.begin_action();
        let is_short = text.chars().count() <= MAX_KEYS && !text.contains(char::is_control);
        match field.kind {
            Kind::Value => {
                self.call(document, "setValue", json!({"value": text, "isFinal": true})).await
            }
            Kind::Range => self.move_range(document, text).await,
            Kind::Slider => self.move_slider(document, text).await,
            Kind::Keys | Kind::Boxes => self.send_keys(text).await,
            _ if text.is_empty() && (field.is_empty || inserts) => Ok(()),
            _ if text.is_empty() => self.send_key(&Chord::named("Backspace")).await,
            // Key by key, a page that logs or sends each change would give away all but the end.
            Kind::Input if field.is_secret => self.paste(document, text).await,
            _ if by_keys && !field.is_secret => self.send_words(document, field.kind, text).await,
            Kind::Editor => self.paste(document, text).await,
            Kind::Input if is_short => self.send_keys(text).await,
            Kind::Input => self.insert(text).await,
        }
    }

    /// Then a key that changes nothing, for pages that look at the text when one comes up.
    async fn paste(&mut self, document: &Arc<Document>, text: &str) -> Step<()> {
        self.call::<()>(document, "pasteText", text).await?;
        self.send_key(&Chord::named("Shift")).await
    }

    /// Keys for all that arrives as typed. An editor would close a bracket, and indent after Enter
    /// or a line's first letter, and Tab would leave a plain field. So those are pasted.
    async fn send_words(&mut self, document: &Arc<Document>, kind: Kind, text: &str) -> Step<()> {
        let mut is_indent = true;
        let with_way = |c: char| {
            let is_key =
                if kind == Kind::Input { c != '\t' } else { c.is_alphanumeric() && !is_indent };
            is_indent = c == '\n' || (is_indent && c.is_whitespace());
            (c, is_key)
        };
        let characters: Vec<_> = text.chars().map(with_way).collect();
        for run in characters.chunk_by(|a, b| a.1 == b.1) {
            let part: String = run.iter().map(|(c, _)| c).collect();
            match run[0].1 {
                true => self.send_keys(&part).await?,
                false => self.call(document, "pasteText", part).await?,
            }
        }
        Ok(())
    }

    pub(super) async fn select_all(&mut self, document: &Arc<Document>) -> Step<()> {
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
    async fn ending(&mut self, scene: &Scene, field: &Field, text: &str) -> Step<Option<Ending>> {
        match self.shows(&scene.top()) {
            true => unless_left(self.read_back(&scene.document, field, text).await),
            false => Ok(None),
        }
    }

    /// What the field holds. An editor that has not rendered the text is asked for all of it.
    async fn read_back(
        &mut self,
        document: &Arc<Document>,
        field: &Field,
        text: &str,
    ) -> Step<Ending> {
        let mut ending: Ending = self.call(document, "endTyping", ()).await?;
        let differs =
            ending.content.as_ref().is_some_and(|content| content != text || ending.is_partial);
        if field.kind == Kind::Editor
            && field.before.is_none()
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

    fn compare(&mut self, ending: &Ending, field: &Field, text: &str) -> Step<()> {
        let content = match &ending.content {
            _ if field.holds(ending, text) => return Ok(()),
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
        let shown = if field.is_secret {
            String::new()
        } else {
            format!(" to {}", quote(&excerpt(content, 200)))
        };
        let whole = format!("{}{text}", field.before.as_deref().unwrap_or_default());
        // In an editor, a dash or a space is no separator but a part of the text.
        if field.kind != Kind::Editor && is_reformatted(content, &whole) {
            self.note(format!("the page changed what was typed{shown}"));
        } else if ending.is_echoed && (content.chars().count() <= 1 || field.kind == Kind::Keys) {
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

impl Field {
    fn holds(&self, ending: &Ending, text: &str) -> bool {
        // After an insertion we see only what an editor draws, which for a tab may be some spaces.
        let draws_tabs = self.before.is_some()
            && text.contains('\t')
            && ending.content.as_ref().is_some_and(|content| !content.contains('\t'));
        let plain = |text: &str| match self.kind {
            Kind::Editor if draws_tabs => text.replace(['\t', ' ', '\u{a0}'], ""),
            // An editor cannot tell a space from one that does not break.
            Kind::Editor => text.replace('\u{a0}', " "),
            _ => text.into(),
        };
        let (Some(content), text) = (ending.content.as_deref().map(plain), plain(text)) else {
            return false;
        };
        match (&self.before, self.kind) {
            (_, Kind::Range | Kind::Slider) => number(&content) == number(&text),
            (Some(_), _) if ending.is_partial => {
                !ending.is_unchanged
                    && content.contains(text.trim_end().rsplit('\n').next().unwrap_or_default())
            }
            (Some(before), _) => {
                is_insertion(&plain(before), &content, &text)
                    && (!ending.is_unchanged || text.is_empty() || self.has_selection)
            }
            (None, _) => content == text,
        }
    }
}

/// Whether `after` is `before` with `text` at one place, in place of whatever was selected there.
fn is_insertion(before: &str, after: &str, text: &str) -> bool {
    let (before, after) = (before.as_bytes(), after.as_bytes());
    let Some(kept) = after.len().checked_sub(text.len()).filter(|kept| *kept <= before.len())
    else {
        return false;
    };
    let head = before.iter().zip(after).take_while(|(a, b)| a == b).count().min(kept);
    let tail = before.iter().rev().zip(after.iter().rev()).take_while(|(a, b)| a == b).count();
    (kept.saturating_sub(tail)..=head).any(|at| after[at..].starts_with(text.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::is_insertion;

    #[test]
    fn an_insertion_leaves_both_ends_alone() {
        for (after, text, expected) in [
            ("a\nXb", "X", true),
            ("aXX", "XX", true),
            ("a\n\nb", "\n", true),
            ("a\n  Xb", "X", false),
            ("a\n(X)b", "(X", false),
            ("a\nb", "X", false),
        ] {
            assert_eq!(is_insertion("a\nb", after, text), expected, "{after:?}");
        }
    }
}
