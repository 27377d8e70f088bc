//! A toolbox for programs without an async runtime.

use std::io;

use hermes_tool_registry::{Arguments, BlockingRegistry, CallContext, ToolError, ToolOutput};

use crate::toolbox::{Listing, Toolbox};

/// A [`Toolbox`] with one background thread that runs its tools. Share it between any number of
/// threads. Dropping it [shuts the toolbox down](Toolbox::shutdown).
#[derive(Debug)]
pub struct BlockingToolbox {
    toolbox: Toolbox,
    worker: BlockingRegistry,
}

impl Toolbox {
    /// Starts the background thread.
    pub fn blocking(self) -> io::Result<BlockingToolbox> {
        let worker = BlockingRegistry::new(self.registry().clone())?;
        let toolbox = self.clone();
        worker.on_shutdown(async move { toolbox.shutdown().await });
        Ok(BlockingToolbox { toolbox: self, worker })
    }
}

impl BlockingToolbox {
    /// The toolbox, for all that does not wait.
    pub fn toolbox(&self) -> &Toolbox {
        &self.toolbox
    }

    /// [`Toolbox::list`], blocking this thread.
    pub fn list(&self, toolsets: &[&str], context: &CallContext) -> Result<Listing, ToolError> {
        let (toolbox, context) = (self.toolbox.clone(), context.clone());
        let toolsets: Vec<_> = toolsets.iter().map(ToString::to_string).collect();
        self.run(async move {
            let toolsets: Vec<_> = toolsets.iter().map(String::as_str).collect();
            toolbox.list(&toolsets, &context).await
        })?
    }

    /// [`Toolbox::call`], blocking this thread.
    pub fn call(
        &self,
        name: &str,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<ToolOutput, ToolError> {
        let (toolbox, name, context) = (self.toolbox.clone(), name.to_owned(), context.clone());
        self.run(async move { toolbox.call(&name, arguments, &context).await })?
    }

    /// Runs other async work, such as a sign-in, on the background thread and waits for it.
    /// A tool must not call this, since it would wait for its own thread.
    pub fn run<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> Result<T, ToolError> {
        self.worker.run(work)
    }
}
