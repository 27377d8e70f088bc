//! Replacing the content of a field.
//!
//! agent-browser's `fill` reports success on anything, and then types into whichever field has the
//! focus. So we check the element, type as a person does, and read the result back.

use serde_json::Value;

use super::target::{Target, catch};
use super::{Page, scripts};
use crate::driver::{Command, command, eval};
use crate::error::Result;
use crate::snapshot::quote;
use crate::{Error, Typed};

pub(super) const VERB: &str = "type into";

struct Field {
    /// Whether our scripts can reach it, which they cannot in a frame.
    is_caught: bool,
    /// `contenteditable`, as opposed to an input.
    is_rich: bool,
    /// The `type` attribute.
    kind: String,
    before: String,
}

impl Field {
    fn read(&self, target: &Target) -> Command {
        command(&["get", if self.is_rich { "text" } else { "value" }, &target.selector()])
    }
}

fn content(reply: &Value) -> &str {
    reply["value"].as_str().or(reply["text"].as_str()).unwrap_or_default()
}

impl Page<'_> {
    pub(crate) async fn type_text(&mut self, reference: u32, text: &str) -> Result<Typed> {
        let target = self.target(reference).await?;
        if target.element().ancestors().any(|outer| outer.is_date()) {
            self.type_date(&target, text).await?;
            return Ok(Typed { is_password: false, outcome: self.finish() });
        }
        let field =
            self.inspect(&target, text).await.map_err(|failure| target.explain(VERB, failure))?;
        let name = target.element().name.to_lowercase();
        let is_password = field.kind == "password" || name.contains("password");
        if is_password {
            // A form may put it into the next address, or an error message.
            self.settings.redactor.add_secret(text);
        }

        let action = if field.kind == "range" {
            vec![scripts::call(scripts::SET_VALUE, text)]
        } else {
            let focus = command(&["focus", &target.selector()]);
            let mut action = if field.is_caught {
                vec![focus, eval(scripts::REQUIRE_FOCUS)]
            } else {
                vec![eval(scripts::BLUR), focus]
            };
            let is_mac = cfg!(target_os = "macos") && !self.record.is_remote;
            action.push(command(&["press", if is_mac { "Meta+a" } else { "Control+a" }]));
            action.push(command(&match text {
                "" => vec!["press", "Backspace"],
                text => vec!["keyboard", "inserttext", text],
            }));
            action
        };
        let document = self.state.document.clone();
        let typed = self.act(action, target.pause()).await;
        typed.map_err(|failure| target.explain(VERB, failure))?;
        if self.outcome.dialog.is_some() {
            self.outcome.notes.push("check the field once the dialog is answered".into());
        } else if self.state.document == document {
            self.read_back(&target, &field, text, is_password).await?;
        }
        Ok(Typed { is_password, outcome: self.finish() })
    }

    /// Refuses what cannot take `text`, without touching the page.
    async fn inspect(&mut self, target: &Target, text: &str) -> Result<Field> {
        let selector = target.selector();
        let mut commands = catch(target.reference).to_vec();
        commands.extend([eval(scripts::FIELD), command(&["is", "enabled", &selector])]);
        commands.extend(
            ["type", "readonly", "aria-readonly", "maxlength"].map(|name| target.attribute(name)),
        );
        let replies = self.ask(&commands).await?;
        let (caught, enabled) = (&replies[2]["result"], &replies[3]["enabled"]);
        let [kind, readonly, aria_readonly, max_length] =
            [4, 5, 6, 7].map(|at| replies[at]["value"].as_str());
        let kind = kind.unwrap_or_default().to_ascii_lowercase();

        let element = target.element();
        let is_select = element.descendants().any(|inner| inner.role == "MenuListPopup");
        let (is_rich, is_writable) = if caught.is_object() {
            (caught["rich"] == true, caught["writable"] == true || kind == "range")
        } else {
            let styles = self.ask(&[command(&["get", "styles", &selector])]).await?;
            let mode = styles[0]["styles"]["-webkit-user-modify"].as_str().unwrap_or_default();
            let is_rich = mode.starts_with("read-write");
            (is_rich, is_rich || (element.is_text_field() && !is_select))
        };
        let refuse = |cause: &str, hint: &str| Err(target.refusal(VERB, cause).with_hint(hint));
        let is_numeric = matches!(kind.as_str(), "number" | "range");
        let max_length = max_length
            .and_then(|max| max.parse::<usize>().ok())
            .filter(|_| !is_rich && !is_numeric);
        match max_length {
            _ if is_select => return refuse("it is a list", "use `browser select`"),
            _ if kind == "file" => return refuse("it takes files", "use `browser upload`"),
            _ if *enabled == false => {
                return refuse("it is disabled", "something else on the page may enable it");
            }
            _ if readonly.is_some() || aria_readonly == Some("true") => {
                return refuse("it is read-only", "a click on it may open a picker");
            }
            _ if !is_writable => return refuse("it is not editable", "use the ref of a textbox"),
            _ if is_numeric && !text.is_empty() && !text.parse().is_ok_and(f64::is_finite) => {
                return refuse("it takes only a number", "write it like 12 or 3.5");
            }
            Some(max) if text.encode_utf16().count() > max => {
                return refuse(&format!("it takes at most {max} characters"), "shorten the text");
            }
            _ => {}
        }
        let mut field =
            Field { is_caught: caught.is_object(), is_rich, kind, before: String::new() };
        field.before = content(&self.ask(&[field.read(target)]).await?[0]).into();
        Ok(field)
    }

    async fn read_back(
        &mut self,
        target: &Target,
        field: &Field,
        text: &str,
        is_password: bool,
    ) -> Result<(), Error> {
        // A field that has gone by now took its text and was done with it.
        let replies = self.run(&[field.read(target)]).await?;
        let Some(now) = replies.values.first().map(content) else { return Ok(()) };
        if now.split_whitespace().eq(text.split_whitespace()) {
            return Ok(());
        }
        // Pages reformat what is typed, so the same digits and letters count as having arrived.
        let letters = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
        if now == field.before && letters(now) != letters(text) {
            return Err(target.refusal(VERB, "the page did not keep the text"));
        }
        self.outcome.notes.push(if is_password {
            "the page changed what was typed".into()
        } else {
            let shown: String = self.redact(now).chars().take(200).collect();
            format!("the page changed what was typed to {}", quote(&shown))
        });
        Ok(())
    }
}
