//! Replacing the content of a field.
//!
//! agent-browser's `fill` reports success on anything, and then types into whichever field has the
//! focus. So we check the element, type as a person does, and read the result back.

use serde::Deserialize;
use serde_json::Value;

use super::target::{Target, catch};
use super::{Page, scripts};
use crate::Typed;
use crate::driver::{Command, command, eval};
use crate::error::Result;
use crate::snapshot::quote;

pub(super) const VERB: &str = "type into";

/// As [`scripts::FIELD`] reports it.
#[derive(Deserialize)]
struct Field {
    /// Whether our scripts can reach it, which they cannot in a frame.
    is_caught: bool,
    /// `contenteditable`, as opposed to an input.
    is_rich: bool,
    is_writable: bool,
    is_disabled: bool,
    is_read_only: bool,
    /// The `type` attribute.
    kind: String,
    max_length: Option<String>,
    before: String,
}

impl Field {
    fn read(&self, target: &Target) -> Command {
        command(&["get", if self.is_rich { "text" } else { "value" }, &target.selector()])
    }

    /// Why it cannot take `text`, and the way out.
    fn objection(&self, target: &Target, text: &str) -> Option<(String, &'static str)> {
        let is_numeric = matches!(self.kind.as_str(), "number" | "range");
        let max_length = self.max_length.as_ref().and_then(|max| max.parse::<usize>().ok());
        let (cause, hint) = match max_length.filter(|_| !self.is_rich && !is_numeric) {
            _ if target.element().descendants().any(|inner| inner.role == "MenuListPopup") => {
                ("it is a list", "use `browser select`")
            }
            _ if self.kind == "file" => ("it takes files", "use `browser upload`"),
            _ if self.is_disabled => ("it is disabled", "something else on the page may enable it"),
            _ if self.is_read_only => ("it is read-only", "a click on it may open a picker"),
            _ if !self.is_writable => ("it is not editable", "use the ref of a textbox"),
            _ if is_numeric && !text.is_empty() && !text.parse().is_ok_and(f64::is_finite) => {
                ("it takes only a number", "write it like 12 or 3.5")
            }
            Some(max) if text.encode_utf16().count() > max => {
                return Some((format!("it takes at most {max} characters"), "shorten the text"));
            }
            _ => return None,
        };
        Some((cause.into(), hint))
    }
}

fn content(reply: &Value) -> String {
    reply["value"].as_str().or(reply["text"].as_str()).unwrap_or_default().into()
}

impl Page<'_> {
    pub(crate) async fn type_text(&mut self, reference: u32, text: &str) -> Result<Typed> {
        let target = self.target(reference).await?;
        if target.element().ancestors().any(|outer| outer.is_date()) {
            self.type_date(&target, text).await?;
            return Ok(Typed { is_password: false, outcome: self.finish() });
        }
        let field = self.inspect(&target).await.map_err(|failure| target.explain(VERB, failure))?;
        if let Some((cause, hint)) = field.objection(&target, text) {
            return Err(target.refusal(VERB, &cause).with_hint(hint));
        }
        let is_password =
            field.kind == "password" || target.element().name.to_lowercase().contains("password");
        if is_password {
            // A form may put it into the next address, or an error message.
            self.settings.redactor.add_secret(text);
        }

        let document = self.state.document.clone();
        let typed = self.act(self.keystrokes(&target, &field, text), target.pause()).await;
        typed.map_err(|failure| target.explain(VERB, failure))?;
        if self.outcome.dialog.is_some() {
            self.outcome.notes.push("check the field once the dialog is answered".into());
        } else if self.state.document == document {
            self.read_back(&target, &field, text, is_password).await?;
        }
        Ok(Typed { is_password, outcome: self.finish() })
    }

    /// Finds out what kind of field this is, without touching the page.
    async fn inspect(&mut self, target: &Target) -> Result<Field> {
        let replies =
            self.ask(&[&catch(target.reference)[..], &[eval(scripts::FIELD)]].concat()).await?;
        let mut field = match Field::deserialize(&replies[2]["result"]) {
            Ok(field) => field,
            Err(_) => self.inspect_in_frame(target).await?,
        };
        field.kind.make_ascii_lowercase();
        Ok(field)
    }

    async fn inspect_in_frame(&mut self, target: &Target) -> Result<Field> {
        let selector = target.selector();
        let mut commands = ["type", "readonly", "aria-readonly", "maxlength"]
            .map(|name| target.attribute(name))
            .to_vec();
        commands.extend([
            command(&["is", "enabled", &selector]),
            command(&["get", "styles", &selector]),
        ]);
        let replies = self.ask(&commands).await?;
        let [kind, readonly, aria_readonly, max_length] =
            [0, 1, 2, 3].map(|at| replies[at]["value"].as_str());
        let is_rich = replies[5]["styles"]["-webkit-user-modify"]
            .as_str()
            .is_some_and(|mode| mode.starts_with("read-write"));
        let mut field = Field {
            is_caught: false,
            is_rich,
            is_writable: is_rich || target.element().is_text_field(),
            is_disabled: replies[4]["enabled"] == false,
            is_read_only: readonly.is_some() || aria_readonly == Some("true"),
            kind: kind.unwrap_or_default().into(),
            max_length: max_length.map(String::from),
            before: String::new(),
        };
        field.before = content(&self.ask(&[field.read(target)]).await?[0]);
        Ok(field)
    }

    fn keystrokes(&self, target: &Target, field: &Field, text: &str) -> Vec<Command> {
        if field.kind == "range" {
            return vec![scripts::call(scripts::SET_VALUE, text)];
        }
        let mut commands = match field.is_caught {
            true => vec![eval(scripts::FOCUS)],
            // If the element takes no focus, nothing else must have it.
            false => vec![eval(scripts::BLUR), command(&["focus", &target.selector()])],
        };
        // Editors keep a selection of their own, which follows the keys.
        if field.is_rich || !field.is_caught {
            let is_mac = cfg!(target_os = "macos") && !self.record.is_remote;
            commands.push(command(&["press", if is_mac { "Meta+a" } else { "Control+a" }]));
        }
        commands.push(match text {
            "" => command(&["press", "Backspace"]),
            text => command(&["keyboard", "inserttext", text]),
        });
        commands
    }

    async fn read_back(
        &mut self,
        target: &Target,
        field: &Field,
        text: &str,
        is_password: bool,
    ) -> Result<()> {
        let now = match self.state.typed.take() {
            Some(now) => Some(now),
            None => self.run(&[field.read(target)]).await?.values.first().map(content),
        };
        // A field that has gone by now took its text and was done with it.
        let Some(now) = now.filter(|now| !now.split_whitespace().eq(text.split_whitespace()))
        else {
            return Ok(());
        };
        // Pages reformat what is typed, so the same digits and letters count as having arrived.
        let letters = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
        if now == field.before && letters(&now) != letters(text) {
            return Err(target.refusal(VERB, "the page did not keep the text"));
        }
        self.outcome.notes.push(if is_password {
            "the page changed what was typed".into()
        } else {
            let now = self.settings.printer().redact_value(&target.element().name, &now);
            let shown: String = now.chars().take(200).collect();
            format!("the page changed what was typed to {}", quote(&shown))
        });
        Ok(())
    }
}
