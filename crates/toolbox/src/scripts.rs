//! Scripts on a toolbox's tools.

use std::sync::Arc;

use hermes_script::{Failure, Limits, Output, RunScript, Runner, Script, TOOLSET};
use hermes_tool_registry::{
    Arguments, CallContext, Dialect, Dispatcher, Entry, ErrorKind, Tool, ToolError, ToolOutput,
    async_trait,
};
use serde_json::Value;

use crate::errors::config_error;
use crate::toolbox::{Toolbox, WeakToolbox};

impl Toolbox {
    /// Runs `script` on the tools of this toolbox, within the configured limits. The outer error
    /// says why no script may run.
    pub async fn run_script(
        &self,
        script: Script,
        context: &CallContext,
    ) -> Result<Result<Output, Box<Failure>>, ToolError> {
        Ok(self.script_runner()?.run(script, &self.downgrade(), context).await)
    }

    /// The tool `run_script`, unless scripts are switched off or their settings are wrong.
    pub(crate) fn script_tool(&self) -> Result<Arc<dyn Tool>, ToolError> {
        Ok(Arc::new(RunScript::new(self.script_runner()?.clone(), Arc::new(self.downgrade()))))
    }

    pub(crate) fn new_script_runner(&self) -> Result<Runner, ToolError> {
        self.setup().check_toolset(TOOLSET)?;
        let (given, mut limits) =
            (self.config().script().map_err(|error| config_error(&error))?, Limits::default());
        given.warnings.iter().for_each(|warning| self.setup().warn(warning));
        limits.time = given.timeout.unwrap_or(limits.time);
        limits.memory = given.max_memory.unwrap_or(limits.memory);
        limits.stack = given.max_stack.unwrap_or(limits.stack);
        limits.calls = given.max_calls.unwrap_or(limits.calls);
        limits.parallel_calls = given.max_parallel_calls.unwrap_or(limits.parallel_calls);
        limits.output = given.max_output.unwrap_or(limits.output);
        if limits.stack > Limits::MAX_STACK {
            let message = format!("script.max_stack_mb can be at most {}", Limits::MAX_STACK >> 20);
            return Err(ToolError::new(ErrorKind::Config, message));
        }
        let runner = Runner::new(limits, self.attachments().clone());
        Ok(match self.setup().options.script_engine.clone() {
            Some((program, arguments)) => runner.with_engine_program(program, arguments),
            None => runner,
        })
    }
}

#[async_trait]
impl Dispatcher for WeakToolbox {
    async fn search(&self, query: &str, context: &CallContext) -> Result<Vec<Entry>, ToolError> {
        let toolbox = self.upgrade()?;
        let listing = toolbox.list_known(&["all"], false, context).await?;
        listing.failures.iter().for_each(|cause| context.warn(format!("not searched: {cause}")));
        Dispatcher::search(toolbox.registry(), query, context).await
    }

    async fn describe(&self, name: &str, context: &CallContext) -> Result<Value, ToolError> {
        Ok(self.upgrade()?.find(name, context).await?.definition(Dialect::Mcp))
    }

    async fn call(
        &self,
        name: &str,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<ToolOutput, ToolError> {
        self.upgrade()?.call(name, arguments, context).await
    }
}
