//! The record of the calls that gateways have served.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once};

use hermes_config::Redactor;
use hermes_mcp_server::{CallRecord, Recorder};
use hermes_os::journal;
use hermes_tool_registry::{ErrorKind, Event, ToolError};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::options::Listener;
use crate::setup::{Setup, lock};

const VERSION: u32 = 1;
/// Of one file. The one before it is kept too.
const MAX_BYTES: u64 = 4 << 20;
const MAX_NAME_CHARS: usize = 128;
const MAX_ARGUMENT_CHARS: usize = 4096;

/// One call that a gateway has served, or refused.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LoggedCall {
    /// The version of this format.
    pub version: u32,
    /// When it began, in RFC 3339 and UTC.
    pub time: String,
    /// The name that the host gave itself, if any.
    pub host: String,
    /// The tool, as the host named it.
    pub tool: String,
    /// `ok`, or the [code](ErrorKind::code) of the failure.
    pub outcome: String,
    /// How long it took.
    pub duration_ms: u64,
    /// The size of the result, as JSON.
    pub result_bytes: u64,
    /// Redacted, and only with `log.arguments`. Of long ones, the start of their JSON as text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Value>,
}

/// Reads the record, oldest call first. It needs no configuration.
#[derive(Debug)]
pub struct CallLog {
    path: PathBuf,
    lines: journal::Reader,
    skipped: usize,
}

impl CallLog {
    /// The record in this [home](hermes_config::Loader::home), which is empty if there is none yet.
    pub fn open(home: &Path) -> Result<Self, ToolError> {
        let path = path_in(home);
        let lines = journal::Reader::open(&path).map_err(|cause| unreadable(&path, &cause))?;
        Ok(Self { path, lines, skipped: 0 })
    }

    /// The next call, or `None` until there is another.
    pub fn read(&mut self) -> Result<Option<LoggedCall>, ToolError> {
        while let Some(line) = self.lines.line().map_err(|cause| unreadable(&self.path, &cause))? {
            match serde_json::from_slice::<LoggedCall>(&line) {
                Ok(call) if call.version == VERSION => return Ok(Some(call)),
                _ => self.skipped += 1,
            }
        }
        Ok(None)
    }

    /// How many lines were damaged or of a later version, since this was last asked.
    pub fn take_skipped(&mut self) -> usize {
        std::mem::take(&mut self.skipped)
    }
}

fn path_in(home: &Path) -> PathBuf {
    home.join("hermes-tools/log/calls.jsonl")
}

fn unreadable(path: &Path, cause: &io::Error) -> ToolError {
    ToolError::new(ErrorKind::Failed, format!("cannot read {}: {cause}", path.display()))
}

pub(crate) struct LogWriter {
    journal: Mutex<journal::Writer>,
    redactor: Redactor,
    has_arguments: bool,
    listener: Option<Listener>,
    warning: Once,
}

impl LogWriter {
    pub(crate) fn new(setup: &Setup) -> Self {
        let has_arguments = setup.config.logs_arguments().unwrap_or_else(|error| {
            setup.warn(error.to_string());
            false
        });
        Self {
            journal: Mutex::new(journal::Writer::new(path_in(setup.config.home()), MAX_BYTES)),
            redactor: setup.config.redactor().clone(),
            has_arguments,
            listener: setup.options.listener.clone(),
            warning: Once::new(),
        }
    }

    fn name(&self, name: &str) -> String {
        self.redactor.redact(name).chars().take(MAX_NAME_CHARS).collect()
    }

    fn arguments(&self, tool: &str, mut arguments: Value) -> Value {
        // What is typed into a page may be a password, which looks like any other text. A script
        // may hold one too, and its calls have records of their own.
        if matches!(
            tool,
            "browser_type" | "browser_fill" | "browser_dialog" | hermes_script::RUN_SCRIPT
        ) {
            hide_typed(&mut arguments);
        }
        self.redactor.redact_json(&mut arguments);
        let text = arguments.to_string();
        match text.char_indices().nth(MAX_ARGUMENT_CHARS) {
            Some((end, _)) => format!("{}…", &text[..end]).into(),
            None => arguments,
        }
    }
}

/// Leaves only the targets and the switches.
fn hide_typed(value: &mut Value) {
    match value {
        Value::Object(fields) => fields
            .iter_mut()
            .filter(|(key, _)| !matches!(key.as_str(), "ref" | "action" | "secret"))
            .for_each(|(_, value)| hide_typed(value)),
        Value::Array(items) => items.iter_mut().for_each(hide_typed),
        Value::String(_) | Value::Number(_) => *value = "[REDACTED]".into(),
        Value::Bool(_) | Value::Null => {}
    }
}

impl Recorder for LogWriter {
    fn wants_arguments(&self) -> bool {
        self.has_arguments
    }

    fn record(&self, call: &CallRecord) {
        let logged = LoggedCall {
            version: VERSION,
            time: humantime::format_rfc3339_millis(call.time.max(std::time::UNIX_EPOCH))
                .to_string(),
            host: self.name(&call.host),
            tool: self.name(&call.tool),
            outcome: call.failure.map_or("ok", ErrorKind::code).into(),
            duration_ms: call.duration.as_millis() as u64,
            result_bytes: call.result_bytes as u64,
            arguments: call.arguments.clone().map(|given| self.arguments(&call.tool, given)),
        };
        let (line, mut journal) =
            (serde_json::to_vec(&logged).map_err(io::Error::from), lock(&self.journal));
        if let Err(cause) = line.and_then(|line| journal.append(line))
            && let Some(listener) = &self.listener
        {
            let message = format!("cannot record calls in {}: {cause}", journal.path().display());
            self.warning.call_once(|| listener(Event::Warning(message)));
        }
    }
}
