//! Acting through agent-browser, which reports success for much that it has not done.

use std::time::Duration;

use hermes_browser_cdp::{Data, DialogAnswer, Error, ErrorKind, evaluation, parse_url};
use hermes_browser_snapshot::{Node, excerpt, quote};
use serde_json::Value;

use super::batch::{Command, command, eval};
use super::refs::{self, Ref};
use super::{AgentBrowser, Result, text, unsupported};

/// Where the focus is; null unless it is in a plain field of the top document.
const FOCUSED_PLACE: &str = "(e => e?.matches('input, textarea') ? [e.getBoundingClientRect().x, e.getBoundingClientRect().y] : null)(document.activeElement)";

/// An element that has been checked.
struct Checked {
    node: Node,
    /// As agent-browser takes it.
    selector: String,
    reference: u32,
    is_in_frame: bool,
}

impl Checked {
    fn refusal(&self, verb: &str, cause: &str) -> Error {
        Error::failed(format!("cannot {verb} {} @e{}: {cause}", self.node.role, self.reference))
    }
}

fn pixels(value: &Value) -> f64 {
    value
        .as_f64()
        .or_else(|| value.as_str()?.trim_end_matches("px").parse().ok())
        .unwrap_or_default()
}

impl AgentBrowser {
    /// Runs commands that change the page, once, and then finds out where the page is.
    pub(super) async fn act(&mut self, action: Vec<Command>) -> Result<Vec<Value>> {
        let results = self.batches.run_all(&action).await?;
        // It returns before what it starts.
        tokio::time::sleep(Duration::from_millis(100)).await;
        self.look().await.map_err(|error| match error.kind {
            ErrorKind::Usage => error,
            _ => Error::outcome_unknown(&error.message),
        })?;
        if results.iter().any(|own| own["dialogOpened"] == true)
            && self.outcome.dialog.is_none()
            && self.outcome.closed_dialogs.is_empty()
        {
            self.outcome
                .notes
                .push("an alert was dismissed; the default driver would give its text".into());
        }
        self.collect_downloads();
        if self.is_downloading() {
            self.outcome
                .notes
                .push("a download is under way; a later command gives its path".into());
        }
        Ok(results)
    }

    pub(super) async fn navigate(&mut self, url: &str) -> Result<Data> {
        let url = parse_url(url)?;
        self.guard.check(&url).await?;
        if let Some(open) = self.open_dialog().await? {
            self.send_answer(&open, &DialogAnswer::Dismiss).await?;
        }
        let Err(error) = self.act(vec![command(&["open", url.as_str()])]).await else {
            return Ok(Data::None);
        };
        if error.kind != ErrorKind::Failed {
            return Err(error);
        }
        // A download, and an HTTP error without a body, fail in its eyes.
        self.act(Vec::new()).await?;
        let is_download = self.is_downloading() || !self.outcome.downloads.is_empty();
        if is_download || error.message.contains("ERR_HTTP_RESPONSE_CODE") {
            return Ok(Data::None);
        }
        Err(Error::failed(format!(
            "cannot open {url}: {}",
            error.message.trim_start_matches("Navigation failed: ")
        )))
    }

    pub(super) async fn answer(&mut self, answer: &DialogAnswer) -> Result<Data> {
        let open = self.open_dialog().await?.ok_or_else(|| Error::failed("no dialog is open"))?;
        if matches!(answer, DialogAnswer::Reply(_)) && open["type"] != "prompt" {
            return Err(Error::usage(format!("{} takes no text", super::describe(&open, None))));
        }
        self.send_answer(&open, answer).await?;
        self.act(Vec::new()).await.map(|_| Data::None)
    }

    pub(super) async fn back(&mut self) -> Result<Data> {
        let before = (self.document.clone(), self.outcome.url.clone());
        self.act(vec![command(&["back"])]).await?;
        if before == (self.document.clone(), self.outcome.url.clone())
            && self.outcome.dialog.is_none()
        {
            return Err(Error::failed("this tab has no earlier page"));
        }
        Ok(Data::None)
    }

    /// Takes a snapshot, and refuses the ref unless its element is there and still means the same.
    async fn check(&mut self, target: Ref) -> Result<Checked> {
        let tree = self.read(false, None).await?;
        let current = self.refs.check(target)?;
        let element = tree.elements().find(|element| element.reference == Some(current));
        let element = element.ok_or_else(|| Error::unknown_ref(target.reference))?;
        if element
            .ancestors()
            .any(|outer| outer.is_field() && matches!(&*outer.role, "date" | "datetime" | "time"))
        {
            return Err(unsupported("set a date or a time"));
        }
        if element.role == "option" && element.ancestors().any(|outer| outer.role == "combobox") {
            return Err(unsupported("choose options"));
        }
        Ok(Checked {
            node: element.node().clone(),
            selector: format!("@e{}", refs::theirs(current)),
            reference: target.reference,
            is_in_frame: element.ancestors().any(|outer| outer.role == "frame"),
        })
    }

    pub(super) async fn click(&mut self, target: Ref) -> Result<Data> {
        let checked = self.check(target).await?;
        let get = |what| command(&["get", what, &checked.selector]);
        let [area, styles] = self.batches.run([get("box"), get("styles")]).await?;
        // It clicks the middle of the box, which for text over two lines is beside the text.
        if styles["styles"]["display"] == "inline"
            && pixels(&area["height"]) > 1.9 * pixels(&styles["styles"]["font-size"])
        {
            return Err(unsupported("click text that runs over two lines"));
        }
        self.act(vec![command(&["click", &checked.selector])]).await.map_err(
            |error| match error.kind {
                ErrorKind::Failed => checked.refusal(
                    "click",
                    &error.message.replace(&format!("Element '{}'", checked.selector), "it"),
                ),
                _ => error,
            },
        )?;
        Ok(Data::None)
    }

    /// Its `fill` reports success on anything, and then types into whichever field has the focus.
    pub(super) async fn type_text(
        &mut self,
        target: Ref,
        typed: &str,
        is_secret: bool,
    ) -> Result<Data> {
        const VERB: &str = "type into";
        if is_secret && !typed.contains('\n') {
            self.secrets.add(typed);
        }
        let checked = self.check(target).await?;
        let selector = &checked.selector;
        let attribute = |name| command(&["get", "attr", selector, name]);
        let asks = [
            attribute("type"),
            attribute("readonly"),
            attribute("maxlength"),
            command(&["get", "styles", selector]),
        ];
        let [kind, read_only, max_length, styles] = self.batches.run(asks).await?;
        let is_password = text(&kind["value"]).eq_ignore_ascii_case("password");
        if is_password {
            self.secrets.add(typed);
        }
        let is_drawn = styles["styles"]["position"] == "absolute"
            && kind["value"].is_null()
            && checked.node.role == "textbox";
        let max_length = text(&max_length["value"]).parse::<usize>().ok();
        match &*checked.node.role {
            "editable" | "slider" => {
                return Err(unsupported("type into an editor or set a slider"));
            }
            "textbox" | "searchbox" | "spinbutton" | "combobox" => {}
            _ => return Err(checked.refusal(VERB, "it is not editable")),
        }
        if checked.node.is("disabled") || !read_only["value"].is_null() {
            return Err(checked.refusal(VERB, "it is disabled or read-only"));
        }
        if let Some(max) = max_length.filter(|max| typed.encode_utf16().count() > *max) {
            return Err(checked.refusal(VERB, &format!("it takes at most {max} characters")));
        }
        if is_drawn || checked.is_in_frame {
            return Err(unsupported("type into an editor or a frame"));
        }
        let [_, area, focused] = self
            .batches
            .run([
                command(&["focus", selector]),
                command(&["get", "box", selector]),
                eval(FOCUSED_PLACE),
            ])
            .await?;
        let is_near = |at: usize, side: &str| {
            (pixels(&focused["result"][at]) - pixels(&area[side])).abs() < 1.0
        };
        if focused["result"].is_null() || !is_near(0, "x") || !is_near(1, "y") {
            return Err(unsupported("type into anything but a plain field that keeps the focus"));
        }

        let document = self.document.clone();
        let entry = if typed.is_empty() {
            command(&["press", "Backspace"])
        } else {
            command(&["keyboard", "inserttext", typed])
        };
        self.act(vec![eval("document.activeElement.select()"), entry]).await?;
        if self.outcome.dialog.is_none() && self.document == document {
            let read = self.batches.run([command(&["get", "value", selector])]).await;
            let [now] = read.map_err(|error| Error::outcome_unknown(&error.message))?;
            let now = text(&now["value"]);
            self.read(false, Some(target.reference))
                .await
                .map_err(|error| Error::outcome_unknown(&error.message))?;
            if now != typed.replace("\r\n", "\n") {
                let shown = if is_secret || is_password {
                    String::new()
                } else {
                    format!(" to {}", quote(&excerpt(&now, 200)))
                };
                let change = format!("the page changed what was typed{shown}");
                if !hermes_browser_cdp::is_reformatted(&now, typed) {
                    return Err(checked.refusal(VERB, &change));
                }
                self.outcome.notes.push(change);
            }
        }
        Ok(Data::Typed { is_password, difference: None })
    }

    pub(super) async fn scroll_by(&mut self, pixels: i32) -> Result<Data> {
        let (direction, end) = if pixels < 0 { ("up", "top") } else { ("down", "bottom") };
        let scroll = command(&["scroll", direction, &pixels.unsigned_abs().to_string()]);
        let [before] = self.batches.run([eval("scrollY")]).await?;
        self.act(vec![scroll]).await?;
        let [after] = self.batches.run([eval("scrollY")]).await?;
        if before["result"] == after["result"] {
            self.outcome.notes.push(format!("the page was already at the {end}; only the default driver scrolls a pane within it"));
        }
        Ok(Data::None)
    }

    pub(super) async fn scroll_to(&mut self, target: Ref) -> Result<Data> {
        let checked = self.check(target).await?;
        self.act(vec![command(&["scrollintoview", &checked.selector])]).await.map(|_| Data::None)
    }

    pub(super) async fn evaluate(&mut self, source: &str) -> Result<Data> {
        let before = (self.document.clone(), self.outcome.url.clone());
        let results = self.act(vec![eval(&evaluation(source))]).await.map_err(|error| {
            match error.message.strip_prefix("Evaluation error: ") {
                // The stack is mostly that of our wrapper.
                Some(cause) => Error::failed(format!(
                    "the script failed: {}",
                    cause.split("\n    at ").next().unwrap_or(cause)
                )),
                None if error.kind == ErrorKind::Failed => Error::outcome_unknown(&error.message),
                None => error,
            }
        })?;
        let json = results.first().and_then(|own| own["result"].as_str()).map(String::from);
        Ok(Data::Value {
            json,
            navigated: before != (self.document.clone(), self.outcome.url.clone()),
        })
    }
}
