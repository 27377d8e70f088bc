//! The requests during which a client may be asked something: a tool call, a read, a prompt.

use hermes_mcp_transport::RpcError;
use hermes_mcp_transport::protocol::RequestMeta;
use hermes_mcp_transport::rpc::Ticket;
use hermes_tool_registry::{Entry, ErrorKind, JsonText, ToolOutput};
use serde_json::{Value, json};

use crate::caller::Caller;
use crate::line::Outbox;
use crate::record::Recording;
use crate::request::{Method, Request, explain, invalid};
use crate::rounds::{Outcome, Work};
use crate::{CallContext, Cancellation, Requester, Server, lazy, long_results};

impl Server {
    /// The context in which the program works on a request.
    pub(crate) fn context(&self, requester: &Requester) -> CallContext {
        let (host, reporter) = (&self.tools.host, requester.clone());
        let context = host.context().with_remote_caller();
        host.with_requester(
            context.with_progress(move |progress| reporter.report(progress)),
            requester,
        )
    }

    /// Works on `request` until it has a result, or a modern client must answer something.
    pub(crate) async fn work_on(
        &self,
        mut request: Request,
        requester: Requester,
        caller: &Caller,
        ticket: &Ticket,
        outbox: &Outbox,
        recording: Recording,
    ) -> Result<Outcome, RpcError> {
        // Only tools have sessions, and the host need not clean up after a client that called none.
        let session =
            &if request.is_tool_call() { caller.session(&request)? } else { String::new() };
        if request.is_modern {
            let answers = request.take_answers()?;
            if let Some(work) = caller.rounds.resume(&request)? {
                work.requester.resume(&request, outbox);
                return caller.rounds.run(work, answers, ticket).await;
            }
            if let Some(questions) = requester.questions() {
                let (server, session) = (self.clone(), session.to_owned());
                let perform = |request, requester, cancellation| async move {
                    server.perform(request, &requester, &session, &cancellation, recording).await
                };
                let work = Work::start(request, requester, questions, perform);
                return caller.rounds.run(work, answers, ticket).await;
            }
        }
        let cancellation = Cancellation::new();
        let mut work =
            std::pin::pin!(self.perform(request, &requester, session, &cancellation, recording));
        // A call is told of its cancellation and not dropped, so that its tool can clean up.
        let result = tokio::select! {
            biased;
            () = ticket.cancelled() => {
                cancellation.cancel();
                work.await
            }
            result = &mut work => result,
        };
        result.map(Outcome::Complete)
    }

    async fn perform(
        &self,
        request: Request,
        requester: &Requester,
        session: &str,
        cancellation: &Cancellation,
        recording: Recording,
    ) -> Result<JsonText, RpcError> {
        let context = self.context(requester).with_session(session);
        let context = context.with_cancellation(cancellation.clone());
        match request.method {
            Method::CallTool => self.call(request, &context, recording).await,
            _ => Box::pin(self.provide(request, &context)).await,
        }
    }

    async fn call(
        &self,
        mut request: Request,
        context: &CallContext,
        mut recording: Recording,
    ) -> Result<JsonText, RpcError> {
        let target = self.target_of(&request).map(str::to_owned);
        let (name, arguments) = request.take_name_and_arguments("tool")?;
        let outcome = if self.is_lazy && !self.tools.is_script(&name) {
            lazy::call(self, &name, arguments, context, &recording)
                .await
                .ok_or_else(|| invalid(format!("unknown tool '{name}'; use tool_call")))?
        } else {
            match self.tools.find(&name, context).await {
                Ok(entry) => {
                    check_capabilities(&entry, &request.meta)?;
                    self.call_entry(&entry, arguments, context, &recording).await
                }
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    recording.set_outcome(Err(&error));
                    return Err(invalid(explain(&error)));
                }
                Err(error) => Err(error),
            }
        };
        recording.set_outcome(outcome.as_ref());
        // A failure is a result, so that the model reads it and can do better.
        let failure = |error| json!({"content": [{"type": "text", "text": explain(&error)}], "isError": true});
        let mut output = outcome.unwrap_or_else(|error| ToolOutput::from_mcp(failure(error)));
        self.tools.host.after_call(&mut output);
        let mut result = output.into_mcp_text();
        let entry = target.and_then(|name| self.tools.registry.get(&name).ok());
        let toolset = entry.as_ref().map(Entry::toolset);
        if let Some((provider, toolset)) = self.provider.as_ref().zip(toolset) {
            result = provider.link(toolset, result);
        }
        if let Some(long) =
            self.long_results.as_ref().filter(|_| toolset != Some(long_results::TOOLSET))
        {
            result = long.cut(result);
        }
        recording.set_size(result.as_str().len());
        Ok(if request.is_modern { result } else { in_legacy_form(result) })
    }
}

/// The legacy era takes only an object as structured content.
fn in_legacy_form(result: JsonText) -> JsonText {
    let structured = result.as_slice().get("structuredContent");
    if structured.is_null() || structured.is_object() {
        return result;
    }
    let wrapped = JsonText::object([("result", structured)]);
    result.as_slice().with(&[("structuredContent", wrapped.as_slice())])
}

/// Only a modern request says what its client can do.
fn check_capabilities(entry: &Entry, meta: &RequestMeta) -> Result<(), RpcError> {
    let required = entry.spec().metadata().get("requiredCapabilities").and_then(Value::as_object);
    let Some((required, declared)) = required.zip(meta.client_capabilities.as_ref()) else {
        return Ok(());
    };
    if required.keys().all(|name| declared.get(name).is_some_and(|it| !it.is_null())) {
        return Ok(());
    }
    let error = RpcError::new(RpcError::MISSING_CAPABILITY, "Missing required client capability");
    Err(error.with_data(json!({"requiredCapabilities": required})))
}
