//! Each tool, from its arguments to the session.

use std::path::PathBuf;

use hermes_browser_snapshot::quote;
use hermes_tool_registry::CallContext;
use serde_json::json;

use super::args::Args;
use super::report::Report;
use super::specs::Action;
use crate::error::Result;
use crate::session::parse_ref;
use crate::{DialogAnswer, Error, Outcome, ScreenshotOptions, Session, SnapshotOptions};

/// Larger pictures are given by path only; model vendors refuse them.
const MAX_INLINE_PNG: u64 = 3 << 20;

pub(super) struct Call<'a> {
    pub(super) session: Session,
    pub(super) context: &'a CallContext,
    pub(super) args: Args,
}

impl Call<'_> {
    pub(super) async fn run(&self, action: Action) -> Result<Report> {
        let (session, args) = (&self.session, &self.args);
        let target = || Ok::<_, Error>(format!("@e{}", parse_ref(args.text("ref")?)?));
        Ok(match action {
            Action::Navigate if args.flag("snapshot")? == Some(false) => {
                Report::action("", json!({}), &session.navigate(args.text("url")?).await?)
            }
            Action::Navigate => self.snapshot(Some(args.text("url")?)).await?,
            Action::Snapshot => self.snapshot(args.optional_text("url")?).await?,
            Action::Find => Report::view(session.find(args.text("text")?).await?),
            Action::Click => {
                let target = target()?;
                let outcome = session.click(&target).await?;
                Report::action(&format!("Clicked {target}"), json!({"clicked": target}), &outcome)
            }
            Action::Hover => {
                let target = target()?;
                let outcome = session.hover(&target).await?;
                Report::action(
                    &format!("Hovering over {target}"),
                    json!({"hovered": target}),
                    &outcome,
                )
            }
            Action::Type => self.type_text(target()?).await?,
            Action::Select => {
                let (target, values) = (target()?, args.texts("values")?);
                let outcome = session.select(&target, &values).await?;
                let values: Vec<_> = values.iter().map(|value| session.echo(value)).collect();
                let shown: Vec<_> = values.iter().map(|value| quote(value)).collect();
                let done = format!("Selected {} in {target}", shown.join(", "));
                Report::action(&done, json!({"selected": values, "element": target}), &outcome)
            }
            Action::Upload => {
                let (target, names) = (target()?, args.texts("files")?);
                let files =
                    names.iter().map(|name| self.uploadable(name)).collect::<Result<Vec<_>>>()?;
                let outcome = session.upload(&target, &files).await?;
                let done = format!("Put {} into {target}", names.join(", "));
                Report::action(&done, json!({"uploaded": names, "element": target}), &outcome)
            }
            Action::Scroll => {
                let to = args
                    .optional_text("ref")?
                    .or(args.optional_text("direction")?)
                    .unwrap_or_default();
                let outcome = session.scroll(to.parse()?).await?;
                let preposition = if parse_ref(to).is_ok() { "to " } else { "" };
                Report::action(
                    &format!("Scrolled {preposition}{to}"),
                    json!({"scrolled": to}),
                    &outcome,
                )
            }
            Action::Back => Report::action("Went back", json!({}), &session.back().await?),
            Action::Press => {
                let key = args.text("key")?;
                Report::action(
                    &format!("Pressed {key}"),
                    json!({"pressed": key}),
                    &session.press(key).await?,
                )
            }
            Action::Wait => {
                let text = args.text("text")?;
                let outcome = session.wait_for(text).await?;
                let text = session.echo(text);
                Report::action(
                    &format!("The page shows {}", quote(&text)),
                    json!({"found": text}),
                    &outcome,
                )
            }
            Action::Dialog => {
                let answer = match (args.text("action")?, args.optional_text("prompt_text")?) {
                    ("accept", Some(text)) => DialogAnswer::Reply(text.into()),
                    ("accept", None) => DialogAnswer::Accept,
                    ("dismiss", _) => DialogAnswer::Dismiss,
                    _ => return Err(Error::usage("'action' must be accept or dismiss")),
                };
                Report::action("", json!({}), &session.answer_dialog(&answer).await?)
            }
            Action::Tabs => Report::tabs(&session.tabs(args.optional_text("id")?).await?),
            Action::Images => Report::images(&session.images().await?),
            Action::Console => match args.optional_text("expression")? {
                Some(script) => Report::evaluated(&session.evaluate(script).await?),
                None => Report::log(&session.console(args.is_set("clear")?).await?),
            },
            Action::Screenshot => self.screenshot().await?,
            Action::Vision => {
                let options = ScreenshotOptions { full: true, annotate: args.is_set("annotate")? };
                Report::vision(&session.vision(args.text("question")?, &options).await?)
            }
        })
    }

    async fn snapshot(&self, url: Option<&str>) -> Result<Report> {
        let args = &self.args;
        let options = SnapshotOptions {
            interactive: args.is_set("interactive")? && !args.is_set("full")?,
            diff: args.is_set("diff")?,
            budget: args.count("budget")?,
            page: args.count("page")?,
            task: args.optional_text("task")?.or(self.context.task()).map(String::from),
        };
        let arrival = match url {
            Some(url) => self.session.navigate(url).await?,
            None => Outcome::default(),
        };
        if arrival.dialog.is_some() {
            return Ok(Report::action("", json!({"snapshot": "", "element_count": 0}), &arrival));
        }
        let mut view = self.session.snapshot(&options).await?;
        view.outcome.prepend(arrival);
        Ok(Report::view(view))
    }

    async fn type_text(&self, target: String) -> Result<Report> {
        let (text, is_secret) = (self.args.text("text")?, self.args.is_set("secret")?);
        let typed = match is_secret {
            true => self.session.type_secret(&target, text).await?,
            false => self.session.type_text(&target, text).await?,
        };
        let shown = match is_secret || typed.is_password {
            true => hermes_redact::REDACTED.into(),
            false => self.session.echo(text),
        };
        let fields = json!({"typed": shown, "element": target});
        Ok(Report::action(&format!("Typed into {target}"), fields, &typed.outcome))
    }

    /// A remote caller could otherwise send any of the user's files to any site.
    fn uploadable(&self, name: &str) -> Result<PathBuf> {
        let settings = &self.session.settings;
        if !self.context.is_remote() {
            return Ok(name.into());
        }
        let is_allowed = |path: &PathBuf| {
            settings
                .upload_dirs
                .iter()
                .filter_map(|dir| dir.canonicalize().ok())
                .any(|dir| path.starts_with(dir))
        };
        // One answer for a missing file and a forbidden one, so that none can be probed for.
        settings.current_dir.join(name).canonicalize().ok().filter(is_allowed).ok_or_else(|| {
            Error::usage(format!("{name} is not a file in a folder from which uploads are allowed"))
                .with_hint("the user can list such folders in browser.upload_dirs")
        })
    }

    async fn screenshot(&self) -> Result<Report> {
        let options = ScreenshotOptions {
            full: self.args.is_set("full")?,
            annotate: self.args.is_set("annotate")?,
        };
        let picture = self.session.screenshot(&options).await?;
        // A remote caller cannot open the path.
        let is_wanted = self.context.is_remote()
            && picture.path.metadata().is_ok_and(|file| file.len() <= MAX_INLINE_PNG);
        let png = is_wanted.then(|| std::fs::read(&picture.path).ok()).flatten();
        Ok(Report { png, ..Report::picture("", &picture) })
    }
}
