//! The tools that move between pages and tabs, or wait.

use async_trait::async_trait;
use hermes_browser_cdp::{DialogAnswer, Outcome};
use hermes_tool_registry::CallContext;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::reading::Snapshot;
use super::report::Report;
use super::verb::Verb;
use crate::error::{Error, Result};
use crate::session::Session;
use crate::waiting::Condition;

/// Open a URL in the browser. Gives the final address, the title, the HTTP status and a snapshot.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Navigate {
    /// An http or https address
    url: String,
    /// Whether to include a snapshot (default true)
    snapshot: Option<bool>,
}

#[async_trait]
impl Verb for Navigate {
    const NAME: &str = "navigate";

    async fn run(self, session: &Session, context: &CallContext) -> Result<Report> {
        match self.snapshot {
            Some(false) => Ok(Report::action("", json!({}), &session.navigate(&self.url).await?)),
            _ => Snapshot::of(self.url).run(session, context).await,
        }
    }
}

/// Go back to the previous web page, or forward again, or reload.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Back {
    action: Option<Step>,
    /// Reload even if that sends a form again
    #[serde(default, rename = "force")]
    _force: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Step {
    Back,
    Forward,
    Reload,
}

#[async_trait]
impl Verb for Back {
    const NAME: &str = "back";

    async fn run(self, session: &Session, _: &CallContext) -> Result<Report> {
        let (done, outcome) = match self.action {
            None | Some(Step::Back) => ("Went back", session.back().await?),
            Some(Step::Forward) => ("Went forward", session.forward().await?),
            Some(Step::Reload) => ("Reloaded", session.reload().await?),
        };
        Ok(Report::action(done, json!({}), &outcome))
    }
}

/// List the browser's tabs; or switch, open or close one; or resize them.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Tabs {
    /// The tab to switch to, such as t2
    id: Option<String>,
    /// The URL for a new tab
    new: Option<String>,
    /// The tab to close
    close: Option<String>,
    /// Such as 1280x720
    size: Option<String>,
}

#[async_trait]
impl Verb for Tabs {
    const NAME: &str = "tabs";

    async fn run(self, session: &Session, _: &CallContext) -> Result<Report> {
        let tabs = match (self.id, self.new, self.close, self.size) {
            (id, None, None, None) => session.tabs(id.as_deref()).await?,
            (None, Some(url), None, None) => session.open_tab(&url).await?,
            (None, None, Some(id), None) => session.close_tab(&id).await?,
            (None, None, None, Some(size)) => {
                let sides = size.split_once(['x', 'X', '×']);
                let sides =
                    sides.and_then(|(x, y)| x.trim().parse().ok().zip(y.trim().parse().ok()));
                let (width, height) =
                    sides.ok_or_else(|| Error::usage("a size looks like 1280x720"))?;
                let (outcome, fields) = (
                    session.resize(width, height).await?,
                    json!({"width": width, "height": height}),
                );
                return Ok(Report::action(
                    &format!("Resized to {width}x{height}"),
                    fields,
                    &outcome,
                ));
            }
            _ => return Err(Error::usage("give only one of id, new, close and size")),
        };
        Ok(Report::tabs(&tabs))
    }
}

/// Wait until the web page shows some text, or for the other conditions that are given.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Wait {
    /// The text to wait for, in any case
    text: Option<String>,
    /// Text that must go away
    gone: Option<String>,
    /// A part of the address, or all of it with * for any text
    url: Option<String>,
    /// A target that must appear
    #[serde(rename = "for")]
    element: Option<String>,
    /// A target that must appear and not be disabled
    enabled: Option<String>,
    /// No request is under way
    #[serde(default)]
    idle: bool,
    /// Do not wait; say whether they hold now
    #[serde(default)]
    check: bool,
}

#[async_trait]
impl Verb for Wait {
    const NAME: &str = "wait";
    const ONLY_READS: bool = true;

    async fn run(self, session: &Session, _: &CallContext) -> Result<Report> {
        let text = self.text.filter(|text| !text.trim().is_empty());
        let fields = text.as_ref().map_or(json!({}), |text| json!({"found": session.echo(text)}));
        let conditions = [
            self.url.map(Condition::Url),
            self.element.map(|target| target.parse()).transpose()?.map(Condition::Element),
            self.enabled.map(|target| target.parse()).transpose()?.map(Condition::Enabled),
            text.map(Condition::Text),
            self.gone.map(Condition::Gone),
            self.idle.then_some(Condition::Idle),
        ];
        // One deadline for them all.
        let session = session.clone().with_deadline(session.caller.limit().deadline.into_std());
        let (mut done, mut outcome, mut all_hold) = (Vec::new(), Outcome::default(), true);
        for condition in conditions.into_iter().flatten() {
            let (holds, news) = match self.check {
                true => session.holds(&condition).await?,
                false => (true, session.wait_until(&condition).await?),
            };
            let earlier = std::mem::replace(&mut outcome, news);
            outcome.prepend(earlier);
            all_hold &= holds;
            done.push(session.echo(&format!("{}{condition}", if holds { "" } else { "Not so: " })));
        }
        if done.is_empty() {
            return Err(Error::usage("say what to wait for"));
        }
        if self.check {
            return Ok(Report::bare(done.join("\n"), json!({"holds": all_hold}), &outcome));
        }
        Ok(Report::action(&done.join("\n"), fields, &outcome))
    }
}

/// Answer the confirm or prompt dialog that is open in the browser.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Dialog {
    action: Answer,
    /// The text for a prompt
    prompt_text: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Answer {
    Accept,
    Dismiss,
}

#[async_trait]
impl Verb for Dialog {
    const NAME: &str = "dialog";

    async fn run(self, session: &Session, _: &CallContext) -> Result<Report> {
        let answer = match self.action {
            Answer::Accept => self.prompt_text.map_or(DialogAnswer::Accept, DialogAnswer::Reply),
            Answer::Dismiss => DialogAnswer::Dismiss,
        };
        Ok(Report::action("", json!({}), &session.answer_dialog(&answer).await?))
    }
}
