//! A registry for programs without an async runtime.

use std::io;
use std::pin::Pin;
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread::JoinHandle;

use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

use crate::{Arguments, CallContext, ErrorKind, Registry, ToolError, ToolOutput};

type Cleanup = Pin<Box<dyn Future<Output = ()> + Send>>;

/// A [`Registry`] with one background thread that runs its tools. Share it between any number of
/// threads. Dropping it runs the shutdown steps and ends the thread.
pub struct BlockingRegistry {
    registry: Registry,
    runtime: Handle,
    cleanups: Mutex<Vec<Cleanup>>,
    worker: Option<(oneshot::Sender<Vec<Cleanup>>, JoinHandle<()>)>,
}

impl BlockingRegistry {
    /// Starts the background thread.
    pub fn new(registry: Registry) -> io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let handle = runtime.handle().clone();
        let (stop, stopped) = oneshot::channel::<Vec<Cleanup>>();
        let thread = std::thread::Builder::new().name("tool-registry".into()).spawn(move || {
            runtime.block_on(async {
                for cleanup in stopped.await.unwrap_or_default() {
                    // As a task, so that a panic in one step does not skip the others.
                    let _ = tokio::spawn(cleanup).await;
                }
            });
        })?;
        Ok(Self {
            registry,
            runtime: handle,
            cleanups: Mutex::default(),
            worker: Some((stop, thread)),
        })
    }

    /// The registry, for listing and registering.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// [`Registry::call`], blocking this thread until the result is there.
    pub fn call(
        &self,
        name: &str,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<ToolOutput, ToolError> {
        let (registry, name, context) = (self.registry.clone(), name.to_owned(), context.clone());
        self.run(async move { registry.call(&name, arguments, &context).await })?
    }

    /// Runs async work, such as connecting a server, on the background thread and waits for it.
    /// A tool must not call this, since it would wait for its own thread.
    pub fn run<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> Result<T, ToolError> {
        let (done, result) = mpsc::sync_channel(1);
        self.runtime.spawn(async move { done.send(work.await).is_ok() });
        result.recv().map_err(|_| {
            ToolError::new(ErrorKind::Failed, "the work on the background thread crashed")
        })
    }

    /// Adds a step to the shutdown, such as stopping a server. Steps run in the order given.
    pub fn on_shutdown(&self, step: impl Future<Output = ()> + Send + 'static) {
        self.cleanups.lock().unwrap_or_else(PoisonError::into_inner).push(Box::pin(step));
    }
}

impl Drop for BlockingRegistry {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.worker.take() {
            let _ = stop.send(std::mem::take(
                self.cleanups.get_mut().unwrap_or_else(PoisonError::into_inner),
            ));
            let _ = thread.join();
        }
    }
}

impl std::fmt::Debug for BlockingRegistry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("BlockingRegistry").field(&self.registry).finish()
    }
}
