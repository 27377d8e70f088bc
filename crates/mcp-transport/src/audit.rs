//! What a strict client would refuse in the bytes that a server sends.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hermes_redact::Redactor;
use serde_json::Value;

use crate::error::shorten;
use crate::message::request_number;
use crate::protocol::newest_of;

const MAX_FAULTS: usize = 200;

/// Collects the faults that a connection's decoder mends or passes over. Clones share them.
#[derive(Debug, Clone)]
pub struct Audit {
    state: Arc<Mutex<State>>,
    redactor: Redactor,
}

#[derive(Debug, Default)]
struct State {
    /// The requests that have had no answer, by id.
    open: Vec<(u64, String)>,
    faults: Vec<String>,
}

impl Audit {
    /// The faults quote the server, through `redactor`.
    pub fn new(redactor: Redactor) -> Self {
        Self { state: Arc::default(), redactor }
    }

    /// Adds a fault, unless it is there already.
    pub fn report(&self, fault: impl AsRef<str>) {
        let (fault, faults) =
            (self.redactor.redact(fault.as_ref()).into_owned(), &mut self.state().faults);
        if !faults.contains(&fault) && faults.len() < MAX_FAULTS {
            faults.push(fault);
        }
    }

    /// A sentence for each fault.
    pub fn faults(&self) -> Vec<String> {
        self.state().faults.clone()
    }

    /// The methods of the requests that have had no answer.
    pub fn unanswered(&self) -> Vec<String> {
        self.state().open.iter().map(|(_, method)| method.clone()).collect()
    }

    pub(crate) fn sent(&self, message: &[u8]) {
        let message: Value = serde_json::from_slice(message).unwrap_or_default();
        let request = message["id"].as_u64().zip(message["method"].as_str().map(String::from));
        self.state().open.extend(request);
    }

    /// Takes what should be exactly one message: a line, an event or a body.
    pub(crate) fn received(&self, bytes: &[u8]) {
        let quoted =
            || shorten(&self.redactor.redact(&String::from_utf8_lossy(bytes.trim_ascii())), 80);
        match serde_json::from_slice(bytes) {
            _ if bytes.trim_ascii().is_empty() => {}
            Ok(message @ Value::Object(_))
                if message.get("id").or(message.get("method")).is_some() =>
            {
                self.message(&message)
            }
            Ok(Value::Array(batch)) if batch.iter().all(Value::is_object) => {
                self.report("it sends a batch, which MCP does not allow");
                batch.iter().for_each(|message| self.message(message));
            }
            Err(cause) if bytes.contains(&b'{') => {
                self.report(format!("it sends what is not valid JSON ({cause}): {:?}", quoted()));
            }
            _ => self.report(format!("it sends text that is no message: {:?}", quoted())),
        }
    }

    fn message(&self, message: &Value) {
        if message["jsonrpc"] != "2.0" {
            self.report("a message lacks \"jsonrpc\": \"2.0\"");
        }
        let (id, result, error) = (&message["id"], message.get("result"), message.get("error"));
        if message.get("method").is_some() && result.or(error).is_none() {
            return;
        }
        let method = {
            // Ids start over with each connection, so the latest is meant.
            let open = &mut self.state().open;
            let at = open.iter().rposition(|(own, _)| Some(*own) == request_number(id));
            at.map(|at| open.remove(at).1)
        };
        let Some(method) = method else {
            return self
                .report(format!("it sends an answer with the id {id}, which no open request has"));
        };
        let mut faults = match (result, error) {
            (Some(result), None) => faults_of_result(&method, result),
            (None, Some(error)) if error["code"].is_i64() && error["message"].is_string() => {
                Vec::new()
            }
            (None, Some(_)) => vec!["has an error without an integer code and a message".into()],
            (Some(_), Some(_)) => vec!["has both \"result\" and \"error\"".into()],
            (None, None) => vec!["has neither \"result\" nor \"error\"".into()],
        };
        faults.extend((!id.is_u64()).then(|| "has the id in another type than the request".into()));
        faults.iter().for_each(|fault| self.report(format!("its answer to {method} {fault}")));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Clone, Copy)]
enum Kind {
    Text,
    Flag,
    Object,
    List,
}

/// A member by its JSON pointer, its kind, and whether it must be there.
type Member = (&'static str, Kind, bool);

const NAME: Member = ("/name", Kind::Text, true);
const DESCRIPTION: Member = ("/description", Kind::Text, false);
const TITLE: Member = ("/title", Kind::Text, false);
const INITIALIZE: &[Member] = &[
    ("/protocolVersion", Kind::Text, true),
    ("/capabilities", Kind::Object, true),
    ("/capabilities/tools", Kind::Object, false),
    ("/capabilities/resources", Kind::Object, false),
    ("/capabilities/prompts", Kind::Object, false),
    ("/capabilities/logging", Kind::Object, false),
    ("/serverInfo/name", Kind::Text, true),
    ("/serverInfo/version", Kind::Text, true),
    ("/instructions", Kind::Text, false),
];
const TOOL: &[Member] = &[
    NAME,
    TITLE,
    DESCRIPTION,
    ("/inputSchema", Kind::Object, true),
    ("/outputSchema", Kind::Object, false),
    ("/annotations", Kind::Object, false),
    ("/annotations/readOnlyHint", Kind::Flag, false),
    ("/annotations/destructiveHint", Kind::Flag, false),
    ("/annotations/idempotentHint", Kind::Flag, false),
    ("/annotations/openWorldHint", Kind::Flag, false),
];

fn faults_of_result(method: &str, result: &Value) -> Vec<String> {
    let (list, members): (_, &[Member]) = match method {
        _ if !result.is_object() => return vec!["is not an object".into()],
        "initialize" => {
            let named = result["protocolVersion"].as_str().map(String::from);
            let unknown = named.filter(|named| newest_of(std::slice::from_ref(named)).is_none());
            let unknown = unknown.map(|named| format!("names the unknown revision {named:?}"));
            return misfits(result, INITIALIZE).chain(unknown).collect();
        }
        "tools/list" => ("/tools", TOOL),
        "prompts/list" => {
            ("/prompts", &[NAME, TITLE, DESCRIPTION, ("/arguments", Kind::List, false)])
        }
        "resources/list" => ("/resources", &[NAME, TITLE, DESCRIPTION, ("/uri", Kind::Text, true)]),
        "resources/templates/list" => {
            ("/resourceTemplates", &[NAME, TITLE, DESCRIPTION, ("/uriTemplate", Kind::Text, true)])
        }
        _ => return Vec::new(),
    };
    let mut faults: Vec<_> =
        misfits(result, &[(list, Kind::List, true), ("/nextCursor", Kind::Text, false)]).collect();
    for (at, item) in
        result.pointer(list).and_then(Value::as_array).into_iter().flatten().enumerate()
    {
        let name =
            item["name"].as_str().map_or(format!("item {}", at + 1), |name| format!("'{name}'"));
        faults.extend(misfits(item, members).map(|fault| format!("{fault} in {name}")));
    }
    faults
}

fn misfits<'a>(object: &'a Value, members: &'a [Member]) -> impl Iterator<Item = String> + 'a {
    members.iter().filter_map(|&(pointer, kind, is_required)| {
        let name = pointer[1..].replace('/', ".");
        let Some(value) = object.pointer(pointer) else {
            return is_required.then(|| format!("lacks {name}"));
        };
        let (fits, wanted) = match kind {
            Kind::Text => (value.is_string(), "text"),
            Kind::Flag => (value.is_boolean(), "true or false"),
            Kind::Object => (value.is_object(), "an object"),
            Kind::List => (value.is_array(), "a list"),
        };
        (!fits).then(|| format!("has {name} that is not {wanted}"))
    })
}
