//! The tools that look at the page.

use async_trait::async_trait;
use hermes_browser_cdp::{Outcome, Shape};
use hermes_browser_snapshot::Content;
use hermes_tool_registry::CallContext;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::report::Report;
use super::verb::Verb;
use crate::error::{Error, Result};
use crate::reading::SnapshotOptions;
use crate::screenshot::ScreenshotOptions;
use crate::session::Session;

/// Larger pictures are given by path only; model vendors refuse them.
const MAX_INLINE_PNG: u64 = 3 << 20;

/// Read the current web page as text. Controls carry refs such as `@e4`, and links read `[text](@e7)`; pass a ref to the other browser tools. A long page comes in pages.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Snapshot {
    /// Open this address first
    url: Option<String>,
    /// Text as well as controls, which is the default
    full: bool,
    /// Only the controls
    interactive: bool,
    /// Only this target
    #[serde(rename = "in")]
    within: Option<String>,
    /// With the addresses of links
    urls: bool,
    /// With x, y, width and height of each ref
    boxes: bool,
    /// Only what changed since the last snapshot
    diff: bool,
    /// Tokens a page (default 8000; 0 for everything at once)
    budget: Option<usize>,
    /// A later page of the last snapshot
    page: Option<usize>,
    /// What you are trying to do; a long page may be condensed for it
    task: Option<String>,
}

impl Snapshot {
    pub(super) fn of(url: String) -> Self {
        Self { url: Some(url), ..Self::default() }
    }
}

#[async_trait]
impl Verb for Snapshot {
    const NAME: &str = "snapshot";

    async fn run(self, session: &Session, context: &CallContext) -> Result<Report> {
        let Self { url, full, interactive, within, urls, boxes, diff, budget, page, task } = self;
        let (interactive, task) = (interactive && !full, task.or(context.task().map(String::from)));
        let options =
            SnapshotOptions { interactive, within, urls, boxes, diff, budget, page, task };
        let arrival = match url {
            Some(url) => session.navigate(&url).await?,
            None => Outcome::default(),
        };
        if arrival.dialog.is_some() {
            return Ok(Report::action("", json!({"snapshot": "", "element_count": 0}), &arrival));
        }
        let mut view = session.snapshot(&options).await?;
        view.outcome.prepend(arrival);
        Ok(Report::view(view))
    }
}

/// Search the web page for text. Gives the matching lines with their refs and their place.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Find {
    /// The text to look for, in any case
    text: String,
}

#[async_trait]
impl Verb for Find {
    const NAME: &str = "find";
    const ONLY_READS: bool = true;

    async fn run(self, session: &Session, _: &CallContext) -> Result<Report> {
        Ok(Report::view(session.find(&self.text).await?))
    }
}

/// Get the bare content of the web page or a part of it: an article, a field's value, an editor's whole text, or a table as json or csv.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Read {
    /// A target, as for `browser_click`
    #[serde(rename = "ref")]
    target: Option<String>,
    format: Option<Format>,
    /// Give what there is of content that is marked partial
    #[serde(default, rename = "force")]
    _force: bool,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Text,
    Json,
    Csv,
    Html,
}

#[async_trait]
impl Verb for Read {
    const NAME: &str = "read";
    const ONLY_READS: bool = true;

    async fn run(self, session: &Session, _: &CallContext) -> Result<Report> {
        let format = self.format.unwrap_or(Format::Text);
        let shape = match format {
            Format::Text => Shape::Text,
            Format::Json | Format::Csv => Shape::Data,
            Format::Html => Shape::Html,
        };
        let (content, outcome) = session.read(self.target.as_deref(), shape).await?;
        let text = match format {
            Format::Json => content.to_json(),
            Format::Csv => content.to_csv().ok_or_else(|| {
                Error::failed("that is no table or list, so it has no CSV")
                    .with_hint("name one, as with css=table")
            })?,
            Format::Text | Format::Html => content.to_text(),
        };
        let value = match format {
            Format::Json => serde_json::from_str(&text).unwrap_or_default(),
            _ => Value::from(text.as_str()),
        };
        let fields =
            json!({"content": value, "is_value": matches!(content, Content::Value { .. })});
        Ok(Report::bare(text, fields, &outcome))
    }
}

/// List the images on the web page, with address, alternative text and size.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Images {}

#[async_trait]
impl Verb for Images {
    const NAME: &str = "get_images";
    const ONLY_READS: bool = true;

    async fn run(self, session: &Session, _: &CallContext) -> Result<Report> {
        Ok(Report::images(&session.images().await?))
    }
}

/// Read the browser's console log, uncaught errors and failed requests, or run JavaScript in the web page.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Console {
    /// JavaScript to run instead; its last value is returned
    expression: Option<String>,
    /// Run it in the frame of this target
    #[serde(rename = "in")]
    within: Option<String>,
    /// Empty the log after reading it
    #[serde(default)]
    clear: bool,
}

#[async_trait]
impl Verb for Console {
    const NAME: &str = "console";

    async fn run(self, session: &Session, _: &CallContext) -> Result<Report> {
        match (self.expression, self.within.as_deref()) {
            (Some(script), within) => {
                Ok(Report::evaluated(&session.evaluate_in(&script, within).await?))
            }
            (None, None) => Ok(Report::log(&session.console(self.clear).await?)),
            (None, Some(_)) => {
                Err(Error::usage("a frame goes with a script; the log is that of all frames"))
            }
        }
    }
}

/// List the browser's network requests with method, status, address and time; or give one's headers and bodies.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Requests {
    /// A number from the list
    id: Option<u32>,
    /// Only those that failed
    #[serde(default)]
    failed: bool,
}

#[async_trait]
impl Verb for Requests {
    const NAME: &str = "requests";
    const ONLY_READS: bool = true;

    async fn run(self, session: &Session, _: &CallContext) -> Result<Report> {
        let mut log = session.requests(self.id).await?;
        let forgotten = if self.id.is_some() { 0 } else { log.total as usize - log.latest.len() };
        log.latest.retain(|own| !self.failed || self.id.is_some() || own.has_failed());
        Ok(Report::requests(&log.latest, forgotten))
    }
}

/// Take a picture of the web page, or save it as a PDF.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Screenshot {
    /// The whole page, not only what is in the window
    #[serde(default)]
    full: bool,
    /// Only this target
    #[serde(rename = "in")]
    within: Option<String>,
    /// Number the controls in the picture; 7 stands for `@e7`
    #[serde(default)]
    annotate: bool,
    #[serde(default)]
    pdf: bool,
}

#[async_trait]
impl Verb for Screenshot {
    const NAME: &str = "screenshot";
    const ONLY_READS: bool = true;

    async fn run(self, session: &Session, context: &CallContext) -> Result<Report> {
        let Self { full, within, annotate, pdf } = self;
        if pdf && (within.is_some() || annotate) {
            return Err(Error::usage("a PDF is of the whole page, as it is"));
        } else if pdf {
            let (path, outcome) = session.pdf().await?;
            let path = path.to_string_lossy();
            return Ok(Report::bare(path.to_string(), json!({"pdf_path": path}), &outcome));
        }
        let picture = session.screenshot(&ScreenshotOptions { full, annotate, within }).await?;
        // A remote caller cannot open the path.
        let is_wanted = context.is_remote()
            && picture.path.metadata().is_ok_and(|file| file.len() <= MAX_INLINE_PNG);
        let png = is_wanted.then(|| std::fs::read(&picture.path).ok()).flatten();
        Ok(Report { png, ..Report::picture("", &picture) })
    }
}

/// Ask a vision model a question about a screenshot of the web page. Also gives the picture's path.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Vision {
    /// What you want to know about how the page looks
    question: String,
    /// Number the controls in the picture; 7 stands for `@e7`
    #[serde(default)]
    annotate: bool,
}

#[async_trait]
impl Verb for Vision {
    const NAME: &str = "vision";
    const ONLY_READS: bool = true;

    async fn run(self, session: &Session, _: &CallContext) -> Result<Report> {
        let options = ScreenshotOptions { full: true, annotate: self.annotate, within: None };
        Ok(Report::vision(&session.vision(&self.question, &options).await?))
    }
}
