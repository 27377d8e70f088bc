//! Snapshots, logs, images and pictures through agent-browser.

use base64::Engine;
use hermes_browser_cdp::{ConsoleLog, ConsoleMessage, Data, Error};
use hermes_browser_snapshot::{Tree, excerpt};
use serde_json::Value;

use super::batch::{command, eval};
use super::normalise::normalise;
use super::parse::parse;
use super::{AgentBrowser, Result, text, unsupported};

const MAX_ENTRIES: usize = 200;
const MAX_ENTRY_CHARS: usize = 4000;
const IMAGES: &str = "[...document.images].map(i => ({src: i.currentSrc || i.src, alt: i.alt, width: i.naturalWidth, height: i.naturalHeight})).filter(i => i.src && !i.src.startsWith('data:'))";

impl AgentBrowser {
    /// `edited` is a field that the caller has just typed into.
    pub(super) async fn read(&mut self, is_shown: bool, edited: Option<u32>) -> Result<Tree> {
        let [reply] = self.batches.run([command(&["snapshot"])]).await?;
        self.guard.check_request(&text(&reply["origin"])).await?;
        let mut nodes =
            normalise(&parse(&text(&reply["snapshot"]), reply["refs"].as_object())).into_nodes();
        // Its tree has a number field's value as a 32-bit float, in which 123456789 is 123456792.
        let is_number = |role: &str, value: &Option<String>| {
            is_shown && value.is_some() && matches!(role, "spinbutton" | "slider")
        };
        let fields: Vec<_> = nodes
            .iter_mut()
            .filter(|node| node.reference.is_some() && is_number(&node.role, &node.value))
            .collect();
        if !fields.is_empty() {
            let asks: Vec<_> = fields
                .iter()
                .map(|field| {
                    command(&["get", "value", &format!("@e{}", field.reference.unwrap_or(0))])
                })
                .collect();
            for (field, exact) in fields.into_iter().zip(self.batches.run_all(&asks).await?) {
                field.value = Some(text(&exact["value"]))
                    .filter(|value| !value.is_empty())
                    .or(field.value.take());
            }
        }
        Ok(self.refs.update(Tree::new(nodes), is_shown, edited))
    }

    pub(super) async fn console(&mut self, clear: bool) -> Result<Data> {
        let [messages, errors] =
            self.batches.run([command(&["console"]), command(&["errors"])]).await?;
        // `--clear` gives nothing back, so each log is read first.
        if clear {
            self.batches
                .run([command(&["console", "--clear"]), command(&["errors", "--clear"])])
                .await?;
        }
        let [messages, errors] = [&messages["messages"], &errors["errors"]]
            .map(|all| all.as_array().map_or(&[][..], Vec::as_slice));
        let latest = |all: &[Value]| all[all.len().saturating_sub(MAX_ENTRIES)..].to_vec();
        let line = |entry: &Value| excerpt(&text(&entry["text"]), MAX_ENTRY_CHARS).into_owned();
        let message = |entry: &Value| {
            let mut message = ConsoleMessage::default();
            (message.level, message.text) = (text(&entry["type"]), line(entry));
            message
        };
        let mut log = ConsoleLog::default();
        (log.messages, log.errors) = (
            latest(messages).iter().map(message).collect(),
            latest(errors).iter().map(line).collect(),
        );
        (log.total_messages, log.total_errors) = (messages.len(), errors.len());
        Ok(Data::Log(log))
    }

    pub(super) async fn images(&mut self) -> Result<Data> {
        let [mut reply] = self.batches.run([eval(IMAGES)]).await?;
        let images = serde_json::from_value(reply["result"].take());
        Ok(Data::Images(
            images
                .map_err(|cause| Error::failed(format!("the images cannot be listed: {cause}")))?,
        ))
    }

    pub(super) async fn screenshot(&mut self, full: bool, annotate: bool) -> Result<Data> {
        let tree = if annotate || !self.secrets.is_empty() {
            self.read(annotate, None).await?
        } else {
            Tree::default()
        };
        let shows_secret = tree.elements().any(|node| {
            let value = node.value.as_deref().unwrap_or_default();
            self.secrets.hide_in_text(&node.name) != node.name
                || self.secrets.hide_in_field(value) != value
        });
        if shows_secret {
            return Err(unsupported("keep a typed secret out of a picture"));
        }
        let file = self.runtime.join("picture.png");
        let mut take = command(&["screenshot", &file.to_string_lossy()]);
        take.extend(full.then(|| "--full".into()));
        let batches = if annotate {
            self.batches.clone().with_flag("--annotate")
        } else {
            self.batches.clone()
        };
        let [scrolled, taken] =
            batches.run([eval("Math.round(scrollY * devicePixelRatio)"), take]).await?;
        let png = std::fs::read(&file)
            .map_err(|cause| Error::failed(format!("the picture is missing: {cause}")))?;
        let _ = std::fs::remove_file(file);
        let number = |value: &Value| value.as_u64().and_then(|number| number.try_into().ok());
        Ok(Data::Picture {
            png: base64::engine::general_purpose::STANDARD.encode(png),
            scrolled: number(&scrolled["result"]).unwrap_or(0),
            numbers: taken["annotations"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|own| number(&own["number"]))
                .collect(),
            tree,
        })
    }
}
