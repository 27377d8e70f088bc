//! The server in memory: against wire transcripts, and against our own client.

mod client;
mod trace;
mod transcripts;

use std::sync::{Arc, Mutex};

use hermes_mcp_server::{CallContext, Host, Registry, Server, ToolError, ToolOutput, async_trait};
use hermes_tool_registry::{Arguments, ErrorKind, Event, Progress, Tool, ToolSpec};
use serde_json::{Value, json};

/// What the tools and the host have done that the wire does not show.
#[derive(Clone, Default)]
struct Journal(Arc<Mutex<Vec<&'static str>>>);

impl Journal {
    fn add(&self, entry: &'static str) {
        self.0.lock().unwrap().push(entry);
    }

    fn entries(&self) -> Vec<&'static str> {
        self.0.lock().unwrap().clone()
    }
}

#[async_trait]
impl Host for Journal {
    async fn session_ended(&self, _: &str) {
        self.add("session ended");
    }
}

struct TestTool {
    spec: ToolSpec,
    journal: Journal,
}

#[async_trait]
impl Tool for TestTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(
        &self,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<ToolOutput, ToolError> {
        let report = |done| context.emit(Event::Progress(Progress::new(done, Some(2.0), None)));
        match self.spec.name() {
            "echo" => Ok(ToolOutput::text(arguments["text"].as_str().unwrap())),
            "count" => {
                [1.0, 2.0].into_iter().for_each(report);
                Ok(ToolOutput::from_mcp(
                    json!({"content": [], "structuredContent": [1, 2], "x-own": true}),
                ))
            }
            "hang" => {
                report(0.0);
                context.cancellation().cancelled().await;
                self.journal.add("cleaned up");
                Err(ToolError::new(ErrorKind::Interrupted, "cancelled"))
            }
            _ => Err(ToolError::new(ErrorKind::Failed, "it broke").with_hint("mend it")),
        }
    }
}

/// `echo` is in the toolset `main`; `count`, `hang` and `fail` are in `more`.
fn server() -> (Server, Registry, Journal) {
    let (registry, journal) = (Registry::new(), Journal::default());
    let register = |toolset, name: &str, schema: Value| {
        let spec = ToolSpec::new(name, format!("The tool {name}"), schema);
        registry.register(toolset, Arc::new(TestTool { spec, journal: journal.clone() }));
    };
    let text =
        json!({"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]});
    register("main", "echo", text);
    for name in ["count", "hang", "fail"] {
        register("more", name, json!({"type": "object"}));
    }
    (Server::new(registry.clone()).with_host(Arc::new(journal.clone())), registry, journal)
}
