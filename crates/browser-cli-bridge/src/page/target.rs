//! Making sure that a ref still names the element that the caller saw.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::settle::Pause;
use super::{Page, scripts};
use crate::driver::{Command, command};
use crate::error::Result;
use crate::snapshot::{self, Element, Tree};
use crate::store::{self, Slot};
use crate::{Error, ErrorKind};

/// The last snapshot, for later pages, differences and checks of refs.
pub(super) const SNAPSHOT: &str = "snapshot";
/// What a search or an annotated screenshot saw since, which speaks only for the refs it showed.
const GLIMPSE: &str = "glimpse";
/// Below this size of snapshot, taking another costs no more than proving that none is needed.
const SMALL_PAGE: usize = 8000;

/// A snapshot as agent-browser gave it.
#[derive(Serialize, Deserialize)]
pub(super) struct Capture {
    pub(super) document: String,
    /// Names the observer that has watched the page since.
    token: String,
    text: String,
    refs: Map<String, Value>,
}

impl Capture {
    fn new(mut reply: Value, document: &str, token: String) -> Self {
        let text =
            if let Value::String(text) = reply["snapshot"].take() { text } else { String::new() };
        let refs = if let Value::Object(refs) = reply["refs"].take() { refs } else { Map::new() };
        Self { document: document.into(), token, text, refs }
    }

    pub(super) fn tree(&self) -> Tree {
        Tree::parse(&self.text, Some(&self.refs))
    }

    fn has(&self, reference: u32) -> bool {
        self.refs.contains_key(&format!("e{reference}"))
    }
}

#[derive(Serialize, Deserialize)]
struct Glimpse {
    capture: Capture,
    shown: Vec<u32>,
}

/// The part of the stored snapshot that matters here.
#[derive(Deserialize)]
struct Stored {
    capture: Capture,
}

/// An element that has been checked.
pub(super) struct Target {
    tree: Tree,
    index: usize,
    pub(super) reference: u32,
}

impl Target {
    pub(super) fn element(&self) -> Element<'_> {
        self.tree.at(self.index)
    }

    /// The ref, as agent-browser takes it.
    pub(super) fn selector(&self) -> String {
        format!("@e{}", self.reference)
    }

    pub(super) fn attribute(&self, name: &str) -> Command {
        command(&["get", "attr", &self.selector(), name])
    }

    pub(super) fn pause(&self) -> Pause {
        let in_frame = self.element().ancestors().any(|outer| outer.role == "Iframe");
        if in_frame { Pause::Long } else { Pause::Short }
    }

    pub(super) fn refusal(&self, verb: &str, cause: &str) -> Error {
        Error::failed(format!(
            "cannot {verb} {} {}: {cause}",
            self.element().kind(),
            self.selector()
        ))
    }

    /// agent-browser's complaint about this element, in our terms.
    pub(super) fn explain(&self, verb: &str, failure: Error) -> Error {
        let text = failure.to_string();
        let is_stale =
            ["Unknown ref", "Could not locate", "mbiguous"].iter().any(|s| text.contains(s));
        match failure.kind() {
            ErrorKind::Failed if is_stale => Error::stale(self.reference, GONE),
            ErrorKind::Failed if failure.hint().is_none() => {
                let cause = text.lines().next().unwrap_or_default();
                let cause = cause.trim_start_matches("Evaluation error: Error: ");
                self.refusal(verb, &cause.replace(&format!("Element '{}'", self.selector()), "it"))
            }
            _ => failure,
        }
    }
}

const GONE: &str = "is no longer on the page";

pub(crate) fn parse_ref(text: &str) -> Result<u32> {
    let number = text.trim().trim_start_matches('@').strip_prefix('e');
    let digits = number.filter(|number| number.bytes().all(|byte| byte.is_ascii_digit()));
    digits.and_then(|digits| digits.parse().ok()).ok_or_else(|| {
        Error::usage(format!("{text:?} is not a ref"))
            .with_hint("a ref looks like @e4; a snapshot shows them")
    })
}

pub(crate) fn forget_snapshots(slot: &Slot<'_>) {
    for file in [SNAPSHOT, GLIMPSE] {
        let _ = std::fs::remove_file(slot.path(file));
    }
}

/// Commands that catch the element's DOM node for the scripts that follow.
pub(super) fn catch(reference: u32) -> [Command; 2] {
    const PROBE: &str = "data-hermes-probe";
    [
        scripts::call(scripts::CAPTURE, PROBE),
        command(&["get", "attr", &format!("@e{reference}"), PROBE]),
    ]
}

impl Page<'_> {
    /// Takes a snapshot that the caller will see.
    pub(super) async fn capture(&mut self) -> Result<Capture> {
        let token = store::random_hex();
        let state = scripts::call_then_state(scripts::OBSERVE, &*token);
        let replies = self.look_with(state, vec![command(&["snapshot"])]).await?;
        let reply = replies.into_values()?.swap_remove(0);
        // The page may have moved on since `look` checked its address.
        self.approve(reply["origin"].as_str().unwrap_or_default()).await?;
        Ok(Capture::new(reply, &self.state.document, token))
    }

    pub(super) fn keep_glimpse(&self, capture: Capture, shown: Vec<u32>) -> Result<()> {
        store::write(&self.slot.path(GLIMPSE), &Glimpse { capture, shown })
    }

    /// The snapshot in which the caller last saw the ref.
    fn seen_in(&self, reference: u32) -> Option<Capture> {
        let snapshot = || store::read(&self.slot.path(SNAPSHOT)).map(|Stored { capture }| capture);
        let found = match store::read(&self.slot.path(GLIMPSE)) {
            Some(Glimpse { capture, shown }) if shown.contains(&reference) => Some(capture),
            glimpse => snapshot().filter(|seen| seen.has(reference)).or(glimpse.map(|g| g.capture)),
        };
        found.filter(|seen| seen.has(reference))
    }

    /// Like [`Self::target`], for an action that does not excuse a later change of the element.
    pub(super) async fn target_to_look_at(&mut self, reference: u32) -> Result<Target> {
        let last_used = self.record.last_ref;
        let target = self.target(reference).await?;
        self.record.last_ref = last_used;
        Ok(target)
    }

    /// Refuses the ref unless its element is still there, and still means the same.
    pub(super) async fn target(&mut self, reference: u32) -> Result<Target> {
        let Some(seen) = self.seen_in(reference) else {
            self.look(Vec::new()).await?;
            return Err(Error::stale(reference, "is not in the latest snapshot of this page"));
        };
        let tree = seen.tree();
        let then = tree.element(reference).ok_or_else(|| Error::stale(reference, GONE))?;
        let take_snapshot = command(&["snapshot"]);
        let is_small = seen.text.len() < SMALL_PAGE;
        let commands = if is_small {
            vec![take_snapshot.clone()]
        } else {
            [&catch(reference)[..], &[scripts::call(scripts::UNCHANGED, &*seen.token)]].concat()
        };
        let replies = self.look(commands).await?;
        if self.state.document != seen.document {
            return Err(Error::stale(
                reference,
                "belongs to a page that has been left or reloaded",
            ));
        }
        let last_used = self.record.last_ref.and_then(|used| tree.element(used));
        let target = if !is_small
            && replies.values.get(2).is_some_and(|reply| reply["result"] == true)
        {
            Target { index: then.index(), reference, tree }
        } else {
            let mut values =
                if is_small { replies.into_values()? } else { self.ask(&[take_snapshot]).await? };
            let fresh = Capture::new(values.swap_remove(0), "", String::new()).tree();
            let now = fresh.element(reference).ok_or_else(|| Error::stale(reference, GONE))?;
            if !snapshot::is_same_element(then, now, last_used) {
                return Err(Error::stale(
                    reference,
                    "may mean something else now: its name or its row has changed",
                ));
            }
            Target { index: now.index(), reference, tree: fresh }
        };
        self.record.last_ref = Some(reference);
        Ok(target)
    }
}
