//! Telling the program of each call, for its record.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use hermes_tool_registry::{Arguments, ErrorKind};
use serde_json::Value;

use crate::caller::Caller;
use crate::request::{Method, Request};
use crate::{Server, ToolError, ToolOutput, lazy};

/// Hears of each call of a tool when it has ended, also of one that was refused.
pub trait Recorder: Send + Sync {
    /// Whether a record should have the arguments, which costs a copy of them.
    fn wants_arguments(&self) -> bool;

    /// Called before the answer is sent.
    fn record(&self, call: &CallRecord);
}

/// One call. Its names and arguments are the client's own, and are not redacted.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CallRecord {
    /// When it began.
    pub time: SystemTime,
    /// The name that the client gave itself, if any.
    pub host: String,
    /// The tool. In a lazy list, that which the call was passed on to.
    pub tool: String,
    /// Its arguments, if they are wanted.
    pub arguments: Option<Value>,
    /// Why it failed, if it did.
    pub failure: Option<ErrorKind>,
    /// How long it took.
    pub duration: Duration,
    /// The size of the result, as JSON.
    pub result_bytes: usize,
}

/// A call that is recorded when this is dropped, however it ends.
#[derive(Default)]
pub(crate) struct Recording(Option<(Arc<dyn Recorder>, CallRecord, Instant)>);

impl Server {
    /// Tells `recorder` of each call.
    #[must_use]
    pub fn with_recorder(mut self, recorder: Arc<dyn Recorder>) -> Self {
        self.recorder = Some(recorder);
        self
    }

    /// Begins the record of a call. Of a handshake, notes who the client is.
    pub(crate) fn begin_record(&self, request: &Request, caller: &Caller) -> Recording {
        let name_in = |info: &Value| info["name"].as_str().map(String::from);
        if request.method == Method::Initialize {
            let _ = caller.name.set(name_in(&request.params["clientInfo"]).unwrap_or_default());
        }
        let (Some(recorder), Method::CallTool) = (&self.recorder, request.method) else {
            return Recording(None);
        };
        let outer = &request.params;
        let is_passed_on = self.is_lazy && request.tool_name().is_some_and(lazy::is_call);
        let call = if is_passed_on { &outer["arguments"] } else { outer };
        let host = name_in(&outer["_meta"]["io.modelcontextprotocol/clientInfo"]);
        let record = CallRecord {
            time: SystemTime::now(),
            host: host.or_else(|| caller.name.get().cloned()).unwrap_or_default(),
            tool: name_in(call).or_else(|| name_in(outer)).unwrap_or_default(),
            arguments: recorder.wants_arguments().then(|| match &call["arguments"] {
                // A call accepts that too, and the recorder must be able to tell the names.
                Value::String(text) => serde_json::from_str(text).unwrap_or_default(),
                Value::Null => Arguments::new().into(),
                arguments => arguments.clone(),
            }),
            // What ends without an outcome was not a valid request.
            failure: Some(ErrorKind::Usage),
            duration: Duration::ZERO,
            result_bytes: 0,
        };
        Recording(Some((recorder.clone(), record, Instant::now())))
    }

    /// Begins the record of a call that a tool makes for `host`.
    pub(crate) fn begin_nested_record(
        &self,
        host: &str,
        tool: &str,
        arguments: &Arguments,
    ) -> Recording {
        Recording(self.recorder.clone().map(|recorder| {
            let record = CallRecord {
                time: SystemTime::now(),
                host: host.into(),
                tool: tool.into(),
                arguments: recorder.wants_arguments().then(|| arguments.clone().into()),
                // What ends without an outcome was dropped while it ran.
                failure: Some(ErrorKind::OutcomeUnknown),
                duration: Duration::ZERO,
                result_bytes: 0,
            };
            (recorder, record, Instant::now())
        }))
    }
}

impl Recording {
    pub(crate) fn host(&self) -> &str {
        self.0.as_ref().map_or("", |(_, record, _)| &record.host)
    }

    pub(crate) fn set_outcome(&mut self, outcome: Result<&ToolOutput, &ToolError>) {
        if let Some((_, record, _)) = &mut self.0 {
            record.failure = match outcome {
                Ok(output) => output.is_error().then_some(ErrorKind::Failed),
                Err(error) => Some(error.kind()),
            };
        }
    }

    pub(crate) fn set_size(&mut self, result_bytes: usize) {
        if let Some((_, record, _)) = &mut self.0 {
            record.result_bytes = result_bytes;
        }
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        if let Some((recorder, record, begun)) = &mut self.0 {
            record.duration = begun.elapsed();
            recorder.record(record);
        }
    }
}
