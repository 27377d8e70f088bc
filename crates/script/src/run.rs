//! One run of a script: its requests are queued, performed and answered until it ends or is stopped.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::{FuturesUnordered, StreamExt};
use hermes_tool_registry::{
    CallContext, Cancellation, Dispatcher, ErrorKind, Event, JsonText, ToolError,
};
use serde_json::Value;
use tokio::time::{Instant, sleep_until, timeout};

use crate::limits::Limit;
use crate::link::Link;
use crate::protocol::{Message, STOP, Start, Thrown};
use crate::requests::{MARKER, Request};
use crate::script::{LogListener, MAX_SCRIPTS};
use crate::{Call, Failure, Output, Runner, Script};

/// How long a stopped engine has to say where it was.
const TIME_TO_STOP: Duration = Duration::from_millis(300);
/// How long cancelled calls have to release what they hold.
pub(crate) const TIME_TO_CLEAN_UP: Duration = Duration::from_secs(30);
const MAX_WARNINGS: usize = 20;
/// What we keep for a request, beside its text.
const BYTES_PER_REQUEST: usize = 256;

/// In the context of each call that a script makes.
struct InScript;

/// A request that has not been answered.
struct Pending {
    line: Option<u32>,
    bytes: usize,
    /// Its place in the list of calls, once it has begun.
    call: Option<usize>,
    /// Whether it is the browser's call that the others wait for.
    holds_browser: bool,
}

/// An error, and the script's line.
type LineError = (ToolError, Option<u32>);

pub(crate) struct Run<'a> {
    runner: &'a Runner,
    tools: &'a dyn Dispatcher,
    caller: &'a CallContext,
    /// For the script's calls.
    context: CallContext,
    pending: BTreeMap<u64, Pending>,
    pending_bytes: usize,
    queue: VecDeque<(u64, Request)>,
    running: FuturesUnordered<BoxFuture<'a, (u64, Result<JsonText, ToolError>)>>,
    is_browser_busy: bool,
    timers: BTreeSet<(Instant, u64)>,
    requests: usize,
    /// Whether a result has had something hidden in it.
    has_marker: bool,
    calls: Vec<Call>,
    errors: HashMap<u64, ToolError>,
    logs: Vec<String>,
    on_log: Option<LogListener>,
    output_bytes: usize,
    warnings: Arc<Mutex<Vec<String>>>,
}

impl<'a> Run<'a> {
    pub(crate) fn new(
        runner: &'a Runner,
        tools: &'a dyn Dispatcher,
        caller: &'a CallContext,
    ) -> Self {
        let warnings = Arc::new(Mutex::new(Vec::new()));
        let (heard, outer) = (warnings.clone(), caller.clone());
        let listener = move |event| {
            if let Event::Warning(text) = &event {
                let mut heard = heard.lock().unwrap_or_else(PoisonError::into_inner);
                if heard.contains(text) {
                    return;
                } else if heard.len() < MAX_WARNINGS {
                    heard.push(text.clone());
                }
            }
            // The progress of one call is not that of the script.
            if !matches!(event, Event::Progress(_)) {
                outer.emit(event);
            }
        };
        let context = (caller.clone().without_deadline())
            .with_cancellation(Cancellation::new())
            .with_listener(listener)
            .with_extension(InScript);
        Self {
            runner,
            tools,
            caller,
            context,
            pending: BTreeMap::new(),
            pending_bytes: 0,
            queue: VecDeque::new(),
            running: FuturesUnordered::new(),
            is_browser_busy: false,
            timers: BTreeSet::new(),
            requests: 0,
            has_marker: false,
            calls: Vec::new(),
            errors: HashMap::new(),
            logs: Vec::new(),
            on_log: None,
            output_bytes: 0,
            warnings,
        }
    }

    pub(crate) async fn perform(mut self, script: Script) -> Result<Output, Box<Failure>> {
        let last_line = u32::try_from(script.source.lines().count()).unwrap_or(u32::MAX);
        let has_function = script.source.contains("=>") || script.source.contains("function");
        let mut end = match self.start(script) {
            Ok(mut link) => {
                let end = self.serve(&mut link).await;
                link.close().await;
                end
            }
            Err(error) => Err((error, None)),
        };
        self.cancel_calls().await;
        if matches!(end, Ok(None)) && has_function && self.requests == 0 && self.logs.is_empty() {
            let error = ToolError::new(
                ErrorKind::Usage,
                "the script called no tool, logged nothing and returned nothing",
            );
            end = Err((error.with_hint("a script is the body of a function; if it defines one, end with `return await main()`"), None));
        }
        let Self { logs, calls, warnings, .. } = self;
        let warnings =
            std::mem::take(&mut *warnings.lock().unwrap_or_else(PoisonError::into_inner));
        match end {
            Ok(value) => Ok(Output { value, logs, warnings }),
            // An unclosed bracket is found on the line that the engine adds.
            Err((cause, line)) => Err(Box::new(Failure {
                cause,
                line: line.map(|line| line.min(last_line)),
                logs,
                calls,
            })),
        }
    }

    fn start(&mut self, script: Script) -> Result<Link, ToolError> {
        let refuse = |kind, message: String| Err(ToolError::new(kind, message));
        let Script { source, args, on_log } = script;
        if self.caller.extension::<InScript>().is_some() {
            return refuse(ErrorKind::Usage, "a script cannot start another".into());
        } else if source.contains('\0') {
            return refuse(
                ErrorKind::Usage,
                "the script holds a zero byte, so it is not text".into(),
            );
        }
        let Ok(slot) = self.runner.slots.clone().try_acquire_owned() else {
            return refuse(
                ErrorKind::Connection,
                format!("{MAX_SCRIPTS} scripts are running already"),
            );
        };
        self.on_log = on_log;
        let limits = &self.runner.limits;
        let args = Value::Object(args).to_string();
        let start = Start { source, args, memory: limits.memory, stack: limits.stack };
        Link::open(start, self.runner.program.as_ref(), slot).map_err(|cause| {
            ToolError::new(
                ErrorKind::Connection,
                format!("cannot start the script's engine: {cause}"),
            )
        })
    }

    async fn serve(&mut self, link: &mut Link) -> Result<Option<JsonText>, LineError> {
        let (caller, begun) = (self.caller, Instant::now());
        let deadline =
            caller.deadline().map(Instant::from_std).or(begun.checked_add(self.runner.limits.time));
        let cause = loop {
            self.begin_requests();
            let timer = self.timers.first().copied();
            tokio::select! {
                biased;
                () = caller.cancellation().cancelled() => {
                    break ToolError::new(ErrorKind::Interrupted, "the script was cancelled");
                }
                () = until(deadline) => {
                    let error = ToolError::new(ErrorKind::Timeout, "the script did not finish in time");
                    break match caller.deadline() {
                        Some(_) => error,
                        None => error.with_hint(format!("it has {:?}; the user can raise script.timeout", self.runner.limits.time)),
                    };
                }
                Some((id, outcome)) = self.running.next() => link.send(self.answer(id, outcome)),
                message = link.messages.recv() => {
                    if let ControlFlow::Break(value) = self.receive(message)? {
                        return Ok(value);
                    }
                }
                () = until(timer.map(|(time, _)| time)) => {
                    if let Some((_, id)) = self.timers.pop_first() {
                        link.send(self.answer(id, Ok(Value::Null.into())));
                    }
                }
            }
        };
        self.context.cancellation().cancel();
        let waiting_at = self.pending.values().find_map(|pending| pending.line);
        Err((cause, stop(link).await.or(waiting_at)))
    }

    fn receive(
        &mut self,
        text: Option<String>,
    ) -> Result<ControlFlow<Option<JsonText>>, LineError> {
        let broken = |cause: String| {
            (ToolError::new(ErrorKind::Failed, format!("the script's engine {cause}")), None)
        };
        let text = text.ok_or_else(|| broken("crashed".into()))?;
        let message = serde_json::from_str(&text)
            .map_err(|cause| broken(format!("cannot be understood: {cause}")))?;
        let (id, line, request) = match message {
            Message::Call { id, line, name, arguments, timeout } => (
                id,
                line,
                Some(Request::Call {
                    name,
                    arguments,
                    timeout: timeout.map(Duration::from_millis),
                }),
            ),
            Message::Search { id, line, query, limit } => {
                (id, line, Some(Request::Search { query, limit }))
            }
            Message::Describe { id, line, name } => (id, line, Some(Request::Describe { name })),
            Message::Sleep { id, line, milliseconds } => {
                let time = Instant::now().checked_add(Duration::from_millis(milliseconds));
                self.timers.extend(time.map(|time| (time, id)));
                (id, line, None)
            }
            Message::Forget(id) => {
                if let Some(timer) = self.timers.iter().find(|(_, own)| *own == id).copied() {
                    self.timers.remove(&timer);
                    self.settle(id, None);
                }
                return Ok(ControlFlow::Continue(()));
            }
            Message::Log(entry) => {
                self.count_output(&entry)?;
                self.on_log.iter().for_each(|listener| listener(&entry));
                self.logs.push(entry);
                return Ok(ControlFlow::Continue(()));
            }
            Message::Returned(None) => return Ok(ControlFlow::Break(None)),
            Message::Returned(Some(json)) => {
                self.count_output(&json)?;
                let unreadable =
                    || ToolError::new(ErrorKind::Failed, "the script's value is nested too deeply");
                let value = JsonText::parse(&json).ok_or_else(|| (unreadable(), None))?;
                return Ok(ControlFlow::Break(Some(value)));
            }
            Message::Failed(thrown) => return Err(self.uncaught(thrown)),
        };
        let limits = &self.runner.limits;
        let bytes = text.len() + BYTES_PER_REQUEST;
        self.pending_bytes += bytes;
        self.requests += usize::from(request.is_some());
        if self.pending_bytes > limits.memory {
            return Err((limits.exceeded(Limit::Memory), line));
        } else if self.requests > limits.calls {
            return Err((limits.exceeded(Limit::Calls), line));
        }
        self.pending.insert(id, Pending { line, bytes, call: None, holds_browser: false });
        self.queue.extend(request.map(|request| (id, request)));
        Ok(ControlFlow::Continue(()))
    }

    fn count_output(&mut self, text: &str) -> Result<(), LineError> {
        self.output_bytes += text.len() + 1;
        match self.output_bytes > self.runner.limits.output {
            true => Err((self.runner.limits.exceeded(Limit::Output), None)),
            false => Ok(()),
        }
    }

    fn uncaught(&mut self, thrown: Thrown) -> LineError {
        let Thrown { mut message, hint, line, origin, is_usage, limit } = thrown;
        message.truncate(message.floor_char_boundary(self.runner.limits.output));
        let error = match (origin.and_then(|id| self.errors.remove(&id)), limit) {
            (Some(error), _) => error.with_message(message),
            (None, Some(limit)) => return (self.runner.limits.exceeded(limit), line),
            (None, None) if is_usage => ToolError::new(ErrorKind::Usage, message),
            (None, None) => ToolError::new(ErrorKind::Failed, message),
        };
        match hint {
            Some(hint) => (error.with_hint(hint), line),
            None => (error, line),
        }
    }

    /// Begins what the bound on parallel calls and the browser's order allow.
    fn begin_requests(&mut self) {
        while self.running.len() < self.runner.limits.parallel_calls.max(1) {
            let is_free =
                |(_, request): &(u64, Request)| !(self.is_browser_busy && request.is_ordered());
            let next = self.queue.iter().position(is_free).and_then(|at| self.queue.remove(at));
            let Some((id, request)) = next else { return };
            if let Some((pending, name)) = self.pending.get_mut(&id).zip(request.tool()) {
                (pending.call, pending.holds_browser) =
                    (Some(self.calls.len()), request.is_ordered());
                self.is_browser_busy |= pending.holds_browser;
                // Until it says otherwise.
                let failure = Some(ErrorKind::OutcomeUnknown);
                self.calls.push(Call { name: name.into(), line: pending.line, failure });
            }
            let refusal = request
                .refuse_marker()
                .filter(|_| self.has_marker && !self.context.allows_markers());
            let work = request.perform(self.tools, &self.runner.attachments, self.context.clone());
            self.running.push(Box::pin(async move {
                (id, if let Some(refusal) = refusal { Err(refusal) } else { work.await })
            }));
        }
    }

    fn settle(&mut self, id: u64, failure: Option<ErrorKind>) {
        let Some(pending) = self.pending.remove(&id) else { return };
        self.pending_bytes -= pending.bytes;
        self.is_browser_busy &= !pending.holds_browser;
        if let Some(at) = pending.call {
            self.calls[at].failure = failure;
        }
    }

    fn answer(&mut self, id: u64, outcome: Result<JsonText, ToolError>) -> String {
        self.settle(id, outcome.as_ref().err().map(ToolError::kind));
        self.has_marker |= outcome.as_ref().is_ok_and(|value| value.as_str().contains(MARKER));
        match outcome {
            Ok(value) => format!(r#"{{"id":{id},"value":{}}}"#, value.as_str()),
            Err(error) => {
                let answer = format!(r#"{{"id":{id},"error":{}}}"#, error.to_json());
                self.errors.insert(id, error);
                answer
            }
        }
    }

    async fn cancel_calls(&mut self) {
        self.context.cancellation().cancel();
        let ending = async {
            while let Some((id, outcome)) = self.running.next().await {
                self.settle(id, outcome.err().as_ref().map(ToolError::kind));
            }
        };
        let _ = timeout(TIME_TO_CLEAN_UP, ending).await;
    }
}

async fn until(time: Option<Instant>) {
    match time {
        Some(time) => sleep_until(time).await,
        None => std::future::pending().await,
    }
}

/// Gives the line at which the script was computing, if it was.
async fn stop(link: &mut Link) -> Option<u32> {
    link.send(STOP.into());
    let last_words = async {
        loop {
            match serde_json::from_str(&link.messages.recv().await?) {
                Ok(Message::Failed(thrown)) => return thrown.line,
                Ok(Message::Returned(_)) => return None,
                _ => {}
            }
        }
    };
    timeout(TIME_TO_STOP, last_words).await.ok()?
}
