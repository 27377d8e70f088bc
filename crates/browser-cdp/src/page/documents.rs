//! The documents that we have met, the refs that each has given out, and calling our code in one.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::failure::{Failure, Refusal, Step};
use super::{Page, TIME_TO_BE_READY};
use crate::connection::{Pending, replace_lone_surrogates};
use crate::console::{Exception, RemoteObject};
use crate::state::{Context, State};
use crate::{Error, Point, scripts};

/// One document in one frame. A frame that navigates gets another.
pub(super) struct Document {
    pub(super) context: Context,
    pub(super) frame: String,
    tab: u32,
    /// The document around it, and the number that its frame has there.
    pub(super) parent: Option<(Arc<Document>, i64)>,
}

/// An element that a document has given a number.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Handle {
    pub(super) reference: u32,
    pub(super) force: bool,
    pub(super) checks: Checks,
    pub(super) offset: Option<Point>,
}

/// What must not have changed between finding an element and acting on it.
#[derive(Clone, Copy, Serialize)]
pub(super) enum Checks {
    /// All that a ref stands for.
    Meaning,
    /// What a selector has matched.
    Name,
    Nothing,
}

impl Handle {
    /// For an element that our code has just come upon.
    pub(super) fn found(reference: u32) -> Self {
        Self { reference, force: false, checks: Checks::Nothing, offset: None }
    }

    /// Itself and some more fields, as one request.
    pub(super) fn with(self, mut fields: Value) -> Value {
        if let (Value::Object(own), Some(fields)) = (json!(self), fields.as_object_mut()) {
            fields.extend(own);
        }
        fields
    }
}

/// What we remember of a document.
#[derive(Default)]
pub(super) struct Notes {
    /// Its refs below this number have reached us.
    acknowledged: u32,
    /// Whether the caller has been given a reading of it.
    pub(super) is_shown: bool,
    /// The elements with listeners that it has been told of.
    pub(super) listening: HashSet<i64>,
    /// Whether a search of all of it, once it was parsed, found no closed shadow root.
    pub(super) has_no_closed_roots: bool,
    /// The protocol's id for each of its frames.
    frames: HashMap<i64, String>,
}

#[derive(Default)]
pub(crate) struct Documents {
    /// By the unique id of their context.
    notes: HashMap<String, Notes>,
    refs: Vec<(Range<u32>, Arc<Document>)>,
    /// Numbers rise through the session, so that none is ever given twice.
    last_ref: u32,
    /// Counts the commands.
    pub(super) command: u32,
    /// What was clicked last, which may have opened a dialog.
    pub(super) last_target: Option<Handle>,
}

impl Documents {
    pub(super) fn notes(&mut self, document: &Document) -> &mut Notes {
        self.notes.entry(document.context.unique_id.clone()).or_default()
    }

    pub(super) fn drop_those_gone(&mut self, state: &State) {
        let contexts = state.frames.values().filter_map(|frame| frame.context.as_ref());
        let alive: HashSet<_> = contexts.map(|context| &context.unique_id).collect();
        self.notes.retain(|id, _| alive.contains(id));
        self.refs.retain(|(_, document)| alive.contains(&document.context.unique_id));
    }

    pub(super) fn holding(&self, reference: u32) -> Option<Arc<Document>> {
        let found = self.refs.iter().rfind(|(numbers, _)| numbers.contains(&reference));
        found.map(|(_, document)| document.clone())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Evaluation {
    pub(super) result: RemoteObject,
    pub(super) exception_details: Option<Exception>,
}

#[derive(Deserialize)]
struct Envelope<T> {
    next: u32,
    role: Option<String>,
    result: Result<T, Refusal>,
}

impl Page<'_> {
    /// The document of the tab's main frame.
    pub(super) async fn top(&mut self) -> Step<Arc<Document>> {
        let (frame, session) = self.look(|tab| (tab.target.clone(), tab.session.clone()))?;
        self.document_in(frame, &session.ok_or(Failure::Left)?, None).await
    }

    /// The document in one of `parent`'s frames.
    pub(super) async fn child(
        &mut self,
        parent: &Arc<Document>,
        number: i64,
    ) -> Step<Arc<Document>> {
        #[derive(Deserialize)]
        struct Described {
            node: FrameOwner,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct FrameOwner {
            frame_id: Option<String>,
        }
        let known = self.documents.notes(parent).frames.get(&number).cloned();
        // An element that is moved gets a new frame.
        let frame = match known.filter(|frame| self.browser.state().frames.contains_key(frame)) {
            Some(frame) => frame,
            None => {
                let element =
                    self.object(parent, "frameElement", json!([{"value": number}])).await?;
                let params = json!({"objectId": element.object_id.ok_or(Failure::Left)?});
                let asked = self.browser.send(&parent.context.session, "DOM.describeNode", params);
                self.reply::<Described>(asked).await?.node.frame_id.ok_or(Failure::Left)?
            }
        };
        self.documents.notes(parent).frames.insert(number, frame.clone());
        self.document_in(frame, &parent.context.session, Some((parent.clone(), number))).await
    }

    /// `session` is that of the frame around it, which also serves a frame in the same process.
    pub(super) async fn document_in(
        &mut self,
        frame: String,
        session: &str,
        parent: Option<(Arc<Document>, i64)>,
    ) -> Step<Arc<Document>> {
        let context = || self.browser.state().frames.get(&frame)?.context.clone();
        if context().is_none() {
            let own = self
                .browser
                .state()
                .sessions
                .iter()
                .find(|(_, own)| own.target == frame)
                .map(|(id, _)| id.clone());
            let params = json!({"frameId": frame, "worldName": scripts::WORLD});
            self.done(self.browser.send(
                own.as_deref().unwrap_or(session),
                "Page.createIsolatedWorld",
                params,
            ))
            .await?;
        }
        let context = context().ok_or(Failure::Left)?;
        Ok(Arc::new(Document { context, frame, tab: self.tab, parent }))
    }

    /// The document that gave out the target's ref.
    pub(super) fn document_of(&self, target: Handle) -> Step<Arc<Document>> {
        let Handle { reference, .. } = target;
        match self.documents.holding(reference) {
            Some(document) if document.tab == self.tab => Ok(document),
            Some(document) => Err(Error::stale(
                reference,
                &format!("is in tab t{}, not in this one", document.tab),
            )
            .with_hint("switch with `browser tabs ID`, or take a new snapshot")
            .into()),
            None => Err(Error::unknown_ref(reference).into()),
        }
    }

    fn send_function(&self, document: &Document, name: &str, arguments: &Value) -> Pending {
        let Context { session, unique_id, .. } = &document.context;
        let function =
            format!("(...all) => globalThis.hermes ? hermes.{name}(...all) ?? null : undefined");
        let params = json!({"functionDeclaration": function, "uniqueContextId": unique_id, "arguments": arguments});
        self.browser.send(session, "Runtime.callFunctionOn", params)
    }

    /// Calls one of the functions on `hermes` in `js/isolated/api.js`, with the protocol's arguments.
    pub(super) async fn object(
        &self,
        document: &Document,
        name: &str,
        arguments: Value,
    ) -> Step<RemoteObject> {
        let mut evaluation: Evaluation =
            self.reply(self.send_function(document, name, &arguments)).await?;
        // A document that was there before we attached, or whose scripts are off, lacks our code.
        if evaluation.result.is_undefined() {
            let Context { session, unique_id, .. } = &document.context;
            let params = json!({"expression": *scripts::ISOLATED, "uniqueContextId": unique_id});
            evaluation = self.reply(self.browser.send(session, "Runtime.evaluate", params)).await?;
            if evaluation.exception_details.is_none() {
                evaluation = self.reply(self.send_function(document, name, &arguments)).await?;
            }
        }
        match evaluation.exception_details {
            Some(thrown) => Err(Failure::Protocol(thrown.describe())),
            None => Ok(evaluation.result),
        }
    }

    /// Runs one of the commands in `js/isolated/api.js`.
    pub(super) async fn call<T: DeserializeOwned>(
        &mut self,
        document: &Arc<Document>,
        name: &str,
        request: impl Serialize,
    ) -> Step<T> {
        let (next, acknowledged) =
            (self.documents.last_ref + 1, self.documents.notes(document).acknowledged);
        let arguments = json!([{"value": name}, {"value": request}, {"value": next}, {"value": acknowledged}, {"value": self.documents.command}]);
        let Some(Value::String(text)) = self.object(document, "call", arguments).await?.value
        else {
            return Err(Failure::Protocol(format!("{name} gave nothing")));
        };
        let mut json = text.into_bytes();
        replace_lone_surrogates(&mut json);
        let envelope: Envelope<T> = serde_json::from_slice(&json).map_err(|cause| {
            Failure::Protocol(format!("the result of {name} cannot be read: {cause}"))
        })?;
        self.documents.notes(document).acknowledged = envelope.next;
        if envelope.next > next {
            self.documents.refs.push((next..envelope.next, document.clone()));
            self.documents.last_ref = envelope.next - 1;
        }
        envelope.result.map_err(|refusal| Failure::Refused(refusal, envelope.role))
    }

    /// Like [`call`](Self::call), but tries again for a moment while the target is not ready.
    pub(super) async fn call_when_ready<T: DeserializeOwned>(
        &mut self,
        document: &Arc<Document>,
        name: &str,
        request: Value,
    ) -> Step<T> {
        let start = Instant::now();
        loop {
            match self.call(document, name, &request).await {
                Err(Failure::Refused(Refusal::NotReady(_), _)) if self.may_wait(start) => {
                    self.pause(Duration::from_millis(50)).await?;
                }
                result => return result,
            }
        }
    }

    /// Whether a target that has not been ready since `start` is worth another try.
    pub(super) fn may_wait(&self, start: Instant) -> bool {
        start.elapsed() < TIME_TO_BE_READY && self.remaining() > Duration::from_millis(400)
    }
}
