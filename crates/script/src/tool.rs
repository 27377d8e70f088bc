//! Scripts as a tool for models.

use std::sync::Arc;
use std::time::Duration;

use hermes_tool_registry::{
    Arguments, CallContext, Content, Dispatcher, ErrorKind, Tool, ToolError, ToolOutput, ToolSpec,
    async_trait,
};
use serde_json::{Value, json};

use crate::run::TIME_TO_CLEAN_UP;
use crate::{Output, Runner, Script};

/// The name of [`RunScript`].
pub const RUN_SCRIPT: &str = "run_script";
/// The toolset that it belongs in.
pub const TOOLSET: &str = "script";

const DESCRIPTION: &str = "\
Run JavaScript that uses the browser and the other tools, to do many steps in one call. It may use top-level await and return. \
You see only what it returns and logs with console.log. It has no files, network or modules. Await every call.
tools.NAME({...}) gives a tool's structured content, else its text. A failure throws, with .code and .hint. Promise.all runs calls at once. \
tools.search('words') and tools.describe(NAME) find tools.
page: goto(url), click(t), fill(t, value), press(key), selectOption(t, label), waitFor(t or {text, gone, url, idle}), has(t) (visible and enabled now), \
read(t?, 'text'|'json'|'csv'|'html'), snapshot(), find(text), evaluate(fn, arg), screenshot(). \
A target t is a ref such as @e4 from a snapshot, text=Whole Text, label=Email, role=button:Save or css=SELECTOR, and must match one element. \
Actions wait for the page. read(t, 'json') gives a table as objects keyed by its headers.
Also sleep(ms). Calls that ran before an error are not undone. Example:
const rows = [];
await page.goto('https://example.com/orders');
do rows.push(...await page.read('css=table', 'json'));
while (await page.has('text=Next') && await page.click('text=Next'));
return rows.filter(row => row.Status == 'late');";

/// The tool `run_script`.
///
/// A script's calls go to the [`Dispatcher`] of the call's context if it has one, so that a server's
/// rules hold for them too.
pub struct RunScript {
    runner: Runner,
    tools: Arc<dyn Dispatcher>,
    spec: ToolSpec,
}

impl RunScript {
    /// Runs scripts on `tools`.
    pub fn new(runner: Runner, tools: Arc<dyn Dispatcher>) -> Self {
        let schema = json!({
            "type": "object",
            "properties": {
                "code": {"type": "string", "description": "The script"},
                "args": {"type": "object", "description": "Its variable args"},
            },
            "required": ["code"],
        });
        let spec = ToolSpec::new(RUN_SCRIPT, DESCRIPTION, schema)
            .with_metadata("annotations", json!({"readOnlyHint": false, "openWorldHint": true}));
        Self { runner, tools, spec }
    }
}

impl std::fmt::Debug for RunScript {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RunScript").field("runner", &self.runner).finish_non_exhaustive()
    }
}

#[async_trait]
impl Tool for RunScript {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(
        &self,
        mut arguments: Arguments,
        context: &CallContext,
    ) -> Result<ToolOutput, ToolError> {
        let Some(Value::String(code)) = arguments.remove("code") else {
            return Err(ToolError::new(ErrorKind::Usage, "give the script as 'code'"));
        };
        let mut script = Script::new(code);
        if let Some(Value::Object(args)) = arguments.remove("args") {
            script = script.with_args(args);
        }
        let tools = context.extension::<Arc<dyn Dispatcher>>().unwrap_or(&self.tools);
        match self.runner.run(script, &**tools, context).await {
            Ok(output) => Ok(for_model(output)),
            Err(failure) => Err(failure.to_error()),
        }
    }

    fn cleanup_time(&self) -> Duration {
        TIME_TO_CLEAN_UP + Duration::from_secs(1)
    }
}

/// The value, and then the log. Text alone, since a host would show structured content a second time.
fn for_model(output: Output) -> ToolOutput {
    let mut result = match output.value {
        Some(_) => ToolOutput::text(output.to_text()),
        None => ToolOutput::text("(the script returned nothing)"),
    };
    if !output.logs.is_empty() {
        result = result.with_content(Content::text(format!("logged:\n{}", output.logs.join("\n"))));
    }
    output.warnings.into_iter().fold(result, ToolOutput::with_warning)
}
