//! The calls that one tool makes of others, under the same rules and on the same record.

use std::sync::Arc;

use hermes_tool_registry::{Arguments, Dispatcher, Entry, async_trait};
use serde_json::Value;

use crate::record::Recording;
use crate::{CallContext, Server, ToolError, ToolOutput};

impl Server {
    /// Names a tool that does nothing but call others, through the `Arc<dyn Dispatcher>` in its
    /// context. Each of those calls is checked and recorded, so a read-only server offers the tool
    /// too. A lazy list has it beside its own, if its toolset is served.
    #[must_use]
    pub fn with_script_tool(mut self, name: &str) -> Self {
        self.tools.script_tool = Some(name.into());
        self
    }

    /// Makes a client's call, which has this `recording`.
    pub(crate) async fn call_entry(
        &self,
        entry: &Entry,
        arguments: Arguments,
        context: &CallContext,
        recording: &Recording,
    ) -> Result<ToolOutput, ToolError> {
        let nested = self.tools.is_script(entry.name()).then(|| {
            let calls = NestedCalls { server: self.clone(), host: recording.host().to_owned() };
            context.clone().with_extension(Arc::new(calls) as Arc<dyn Dispatcher>)
        });
        self.tools.call(entry, arguments, nested.as_ref().unwrap_or(context)).await
    }
}

/// Each call goes to the server that answers by then, so an edit holds for a script that is running.
struct NestedCalls {
    server: Server,
    host: String,
}

#[async_trait]
impl Dispatcher for NestedCalls {
    async fn search(&self, query: &str, context: &CallContext) -> Result<Vec<Entry>, ToolError> {
        let server = self.server.current();
        let found = server.tools.search(query).await;
        for cause in server.tools.host.missing() {
            context.warn(format!("not searched: {cause}"));
        }
        Ok(found)
    }

    async fn describe(&self, name: &str, context: &CallContext) -> Result<Value, ToolError> {
        let server = self.server.current();
        Ok(server.tools.definition(&server.tools.find_listed(name, context).await?))
    }

    async fn call(
        &self,
        name: &str,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<ToolOutput, ToolError> {
        let server = self.server.current();
        let mut recording = server.begin_nested_record(&self.host, name, &arguments);
        let outcome = async {
            let entry = server.tools.find(name, context).await?;
            server.tools.call(&entry, arguments, context).await
        };
        let outcome = outcome.await;
        recording.set_outcome(outcome.as_ref());
        let mut output = outcome?;
        server.tools.host.after_call(&mut output);
        recording.set_size(output.size());
        Ok(output)
    }
}
