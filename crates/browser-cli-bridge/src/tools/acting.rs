//! The tools that act on elements.

use std::path::PathBuf;

use async_trait::async_trait;
use hermes_browser_cdp::{self as cdp, Target, Typing};
use hermes_browser_snapshot::quote;
use hermes_tool_registry::CallContext;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::report::Report;
use super::verb::{Force, Verb};
use crate::error::{Error, Result};
use crate::session::{self, Session};

/// The target as a result names it.
fn shown(session: &Session, target: &str) -> String {
    session.echo(&target.parse::<Target>().map_or(target.into(), |parsed| parsed.to_string()))
}

/// Click an element of the web page. Reports what changed, with new refs, and any navigation, dialog, new tab or download.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Click {
    /// The target: a ref from a snapshot such as `@e4`, `text=Sign Up`, `label=Email`, `role=button:Save`, `css=SELECTOR`, or a point `X,Y` or `@e4:X,Y`
    #[serde(rename = "ref")]
    target: String,
    button: Option<Button>,
    #[serde(default)]
    double: bool,
    /// Keys to hold, such as Shift
    hold: Option<String>,
    #[serde(flatten)]
    _force: Force,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Button {
    Left,
    Right,
    Middle,
}

#[async_trait]
impl Verb for Click {
    const NAME: &str = "click";

    async fn run(self, session: &Session, _: &CallContext) -> Result<Report> {
        let mut click = cdp::Click::default();
        click.double = self.double;
        click.hold = self.hold.map(|keys| keys.parse()).transpose()?.unwrap_or_default();
        click.button = match self.button {
            None | Some(Button::Left) => cdp::Button::Left,
            Some(Button::Right) => cdp::Button::Right,
            Some(Button::Middle) => cdp::Button::Middle,
        };
        let outcome = session.click_with(&self.target, click).await?;
        let target = shown(session, &self.target);
        Ok(Report::action(&format!("Clicked {target}"), json!({"clicked": target}), &outcome))
    }
}

/// Move the pointer over an element of the web page, to open a menu or a tooltip.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Hover {
    /// A target, as for `browser_click`
    #[serde(rename = "ref")]
    target: String,
    #[serde(flatten)]
    _force: Force,
}

#[async_trait]
impl Verb for Hover {
    const NAME: &str = "hover";

    async fn run(self, session: &Session, _: &CallContext) -> Result<Report> {
        let outcome = session.hover(&self.target).await?;
        let target = shown(session, &self.target);
        Ok(Report::action(&format!("Hovering over {target}"), json!({"hovered": target}), &outcome))
    }
}

/// Drag an element of the web page and drop it on another. Between two points it also draws, and selects text.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Drag {
    /// A target, as for `browser_click`
    from: String,
    to: String,
    #[serde(flatten)]
    _force: Force,
}

#[async_trait]
impl Verb for Drag {
    const NAME: &str = "drag";

    async fn run(self, session: &Session, _: &CallContext) -> Result<Report> {
        let outcome = session.drag(&self.from, &self.to).await?;
        let [from, to] = [self.from, self.to].map(|target| shown(session, &target));
        Ok(Report::action(
            &format!("Dragged {from} to {to}"),
            json!({"dragged": from, "to": to}),
            &outcome,
        ))
    }
}

/// The text, or else the configured secret of this name.
fn typing(session: &Session, text: Option<&str>, secret: Option<&str>) -> Result<Typing> {
    match (text, secret.filter(|name| !name.trim().is_empty())) {
        (None | Some(""), Some(name)) => session.secret(name),
        (Some(text), None) => Ok(Typing::new(text)),
        _ => Err(Error::usage("give either the text or the name of a secret")),
    }
}

/// Type into a field or an editor of the web page, replacing its content. Give dates as 2031-03-14 and times as 17:45.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Type {
    /// A target, as for `browser_click`
    #[serde(rename = "ref")]
    target: String,
    /// The new content; empty to clear the field
    text: Option<String>,
    /// In place of text, the name of a secret that the user has configured
    secret: Option<String>,
    /// Keep the text out of all later results, as is done for passwords
    #[serde(default)]
    hide: bool,
    /// Type at the caret, and keep the content
    #[serde(default)]
    insert: bool,
    /// Key by key, however long the text
    #[serde(default)]
    keys: bool,
    /// Then press Enter
    #[serde(default)]
    submit: bool,
    /// Act even if the element's text has changed, or replace a value that is marked partial
    #[serde(default, rename = "force")]
    _force: bool,
}

#[async_trait]
impl Verb for Type {
    const NAME: &str = "type";

    async fn run(self, session: &Session, _: &CallContext) -> Result<Report> {
        let mut typing = typing(session, self.text.as_deref(), self.secret.as_deref())?;
        (typing.insert, typing.keys, typing.submit) = (self.insert, self.keys, self.submit);
        typing.is_secret |= self.hide;
        let is_secret = typing.is_secret;
        let typed = session.type_with(&self.target, typing).await?;
        let text = match self.text.filter(|_| !is_secret && !typed.is_password) {
            Some(text) => session.echo(&text),
            None => hermes_redact::REDACTED.into(),
        };
        let target = shown(session, &self.target);
        Ok(Report::action(
            &format!("Typed into {target}"),
            json!({"typed": text, "element": target}),
            &typed.outcome,
        ))
    }
}

/// Fill in a form of the web page: text, lists, comboboxes, checkboxes (true or false), radio buttons, sliders and dates. Stops at the first failure.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Fill {
    fields: Vec<Field>,
    #[serde(flatten)]
    _force: Force,
}

#[derive(Deserialize, JsonSchema)]
struct Field {
    /// A target, as for `browser_click`
    #[serde(rename = "ref")]
    target: String,
    #[serde(default, deserialize_with = "scalar")]
    value: Option<String>,
    /// In place of a value, as for `browser_type`
    secret: Option<String>,
}

/// Callers write `true` and `3` for a checkbox and a slider.
fn scalar<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    use serde_json::Value;
    match Value::deserialize(from)? {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text)),
        other @ (Value::Bool(_) | Value::Number(_)) => Ok(Some(other.to_string())),
        _ => Err(serde::de::Error::custom("a value must be text")),
    }
}

#[async_trait]
impl Verb for Fill {
    const NAME: &str = "fill";

    async fn run(self, session: &Session, _: &CallContext) -> Result<Report> {
        let fields = self.fields.iter().map(|Field { target, value, secret }| {
            Ok((target.as_str(), typing(session, value.as_deref(), secret.as_deref())?))
        });
        let outcome = session.fill(fields.collect::<Result<_>>()?).await?;
        let targets: Vec<_> =
            self.fields.iter().map(|field| shown(session, &field.target)).collect();
        Ok(Report::action(
            &format!("Filled {}", targets.join(", ")),
            json!({"filled": targets}),
            &outcome,
        ))
    }
}

/// Choose options in a drop-down list of the web page.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Select {
    /// A target, as for `browser_click`
    #[serde(rename = "ref")]
    target: String,
    /// The labels or values of the options
    values: Vec<String>,
    #[serde(flatten)]
    _force: Force,
}

#[async_trait]
impl Verb for Select {
    const NAME: &str = "select";

    async fn run(self, session: &Session, _: &CallContext) -> Result<Report> {
        let outcome = session.select(&self.target, &self.values).await?;
        let values: Vec<_> = self.values.iter().map(|value| session.echo(value)).collect();
        let (quoted, target) =
            (values.iter().map(|value| quote(value)), shown(session, &self.target));
        let done = format!("Selected {} in {target}", quoted.collect::<Vec<_>>().join(", "));
        Ok(Report::action(&done, json!({"selected": values, "element": target}), &outcome))
    }
}

/// Upload files through a file input of the web page, or a button that opens a file chooser.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Upload {
    /// A target, as for `browser_click`
    #[serde(rename = "ref")]
    target: String,
    /// The paths of the files
    files: Vec<String>,
    #[serde(flatten)]
    _force: Force,
}

#[async_trait]
impl Verb for Upload {
    const NAME: &str = "upload";

    async fn run(self, session: &Session, context: &CallContext) -> Result<Report> {
        let path = |name: &String| {
            if context.is_remote() { shared_file(session, name) } else { Ok(name.into()) }
        };
        let files = self.files.iter().map(path).collect::<Result<Vec<_>>>()?;
        let outcome = session.upload(&self.target, &files).await?;
        let target = shown(session, &self.target);
        let done = format!("Put {} into {target}", self.files.join(", "));
        Ok(Report::action(&done, json!({"uploaded": self.files, "element": target}), &outcome))
    }
}

/// A remote caller could otherwise send any of the user's files to any site.
fn shared_file(session: &Session, name: &str) -> Result<PathBuf> {
    let settings = &session.caller.settings;
    let is_allowed = |path: &PathBuf| {
        let mut folders = settings.upload_dirs.iter().filter_map(|dir| dir.canonicalize().ok());
        folders.any(|dir| path.starts_with(dir))
    };
    // One answer for a missing file and a forbidden one, so that none can be probed for.
    settings.current_dir.join(name).canonicalize().ok().filter(is_allowed).ok_or_else(|| {
        Error::usage(format!("{name} is not a file in a folder from which uploads are allowed"))
            .with_hint("the user can list such folders in browser.upload_dirs")
    })
}

/// Press a key in the browser, for instance Enter to send a form.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Press {
    /// Such as Enter, Tab, Escape, ArrowDown or Control+a
    key: String,
    /// A target to focus first
    #[serde(rename = "ref")]
    target: Option<String>,
}

#[async_trait]
impl Verb for Press {
    const NAME: &str = "press";

    async fn run(self, session: &Session, _: &CallContext) -> Result<Report> {
        let outcome = match &self.target {
            Some(target) => session.press_on(target, &self.key).await?,
            None => session.press(&self.key).await?,
        };
        Ok(Report::action(&format!("Pressed {}", self.key), json!({"pressed": self.key}), &outcome))
    }
}

/// Scroll the web page or a part of it, or to an element. Snapshots cover the whole page without it.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Scroll {
    /// up, down, left or right
    direction: Option<String>,
    /// A target to bring into view, in place of a direction
    #[serde(rename = "ref")]
    target: Option<String>,
    /// The target of a pane, list or canvas to scroll
    #[serde(rename = "in")]
    within: Option<String>,
    /// Pixels (default 500)
    by: Option<u32>,
    #[serde(flatten)]
    _force: Force,
}

#[async_trait]
impl Verb for Scroll {
    const NAME: &str = "scroll";

    async fn run(self, session: &Session, _: &CallContext) -> Result<Report> {
        let given = self.target.or(self.direction).unwrap_or_default();
        let to: session::Scroll = given.parse()?;
        let preposition = if matches!(to, session::Scroll::To(_)) { "to " } else { "" };
        let outcome = session.scroll_with(to, self.within.as_deref(), self.by).await?;
        let given = session.echo(&given);
        Ok(Report::action(
            &format!("Scrolled {preposition}{given}"),
            json!({"scrolled": given}),
            &outcome,
        ))
    }
}
