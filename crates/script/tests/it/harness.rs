use std::sync::{Arc, Mutex};

use hermes_script::{Failure, Limits, Output, RunScript, Runner, Script};
use hermes_tool_registry::{
    Arguments, Attachments, CallContext, ErrorKind, JsonText, Registry, Tool, ToolError,
    ToolOutput, ToolSpec, async_trait,
};
use serde_json::{Value, json};
use tokio::sync::{Barrier, Notify};

/// What the tools have seen.
pub(crate) struct Seen {
    pub(crate) events: Mutex<Vec<String>>,
    pub(crate) hanging: Notify,
    three: Barrier,
}

struct Sample(ToolSpec, Arc<Seen>);

#[async_trait]
impl Tool for Sample {
    fn spec(&self) -> &ToolSpec {
        &self.0
    }

    async fn call(
        &self,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<ToolOutput, ToolError> {
        let (seen, arguments) = (&self.1, Value::Object(arguments));
        let note = |event: String| seen.events.lock().unwrap().push(event);
        match self.0.name() {
            "echo" => Ok(ToolOutput::text(arguments.to_string())),
            "raw" => Ok(ToolOutput::from_mcp(
                JsonText::parse(arguments["result"].as_str().unwrap()).unwrap(),
            )),
            "locked" => Err(ToolError::new(ErrorKind::Auth, "sign in").with_hint("log in first")),
            "meet" => Ok(ToolOutput::text(seen.three.wait().await.is_leader().to_string())),
            "hang" => {
                seen.hanging.notify_one();
                context.cancellation().cancelled().await;
                note("cancelled".into());
                Err(ToolError::new(ErrorKind::Interrupted, "cancelled"))
            }
            _ => {
                note(format!("+{}", arguments["n"]));
                // Long enough for the script's next request to arrive.
                tokio::time::sleep(std::time::Duration::from_millis(20)).await;
                note(format!("-{}", arguments["n"]));
                Ok(ToolOutput::report("done", arguments))
            }
        }
    }
}

pub(crate) struct Harness {
    pub(crate) registry: Registry,
    pub(crate) runner: Runner,
    pub(crate) seen: Arc<Seen>,
    _folder: tempfile::TempDir,
}

impl Harness {
    pub(crate) fn new() -> Self {
        Self::with(|_| {})
    }

    pub(crate) fn with(change: impl FnOnce(&mut Limits)) -> Self {
        let (registry, folder, mut limits) =
            (Registry::new(), tempfile::tempdir().unwrap(), Limits::default());
        change(&mut limits);
        let seen = Arc::new(Seen {
            events: Mutex::default(),
            hanging: Notify::new(),
            three: Barrier::new(3),
        });
        for name in
            ["echo", "raw", "locked", "meet", "hang", "step", "browser_click", "browser_fill"]
        {
            let spec = ToolSpec::new(name, format!("The {name} sample"), json!({"type": "object"}));
            registry.register("samples", Arc::new(Sample(spec, seen.clone())));
        }
        let runner = Runner::new(limits, Attachments::new(folder.path().join("files")));
        registry.register(
            "script",
            Arc::new(RunScript::new(runner.clone(), Arc::new(registry.clone()))),
        );
        Self { registry, runner, seen, _folder: folder }
    }

    pub(crate) async fn run(
        &self,
        source: &str,
        context: &CallContext,
    ) -> Result<Output, Box<Failure>> {
        self.runner.run(Script::new(source), &self.registry, context).await
    }

    pub(crate) async fn value(&self, source: &str) -> String {
        self.run(source, &CallContext::new()).await.unwrap().to_text()
    }

    pub(crate) async fn failure(&self, source: &str) -> Failure {
        *self.run(source, &CallContext::new()).await.unwrap_err()
    }

    pub(crate) fn events(&self) -> String {
        self.seen.events.lock().unwrap().join(" ")
    }
}
