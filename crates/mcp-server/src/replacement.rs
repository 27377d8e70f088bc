//! Changing what is served while clients stay connected.

use std::borrow::Cow;

use tokio::sync::watch;

use crate::{Server, ToolError};

/// The server that answers in place of the first, once there is one. All clones share it.
pub(crate) type Replacement = watch::Sender<Option<Box<Server>>>;

impl Server {
    /// From now on, new requests to this server and its clones are answered as `next` would answer
    /// them, and clients hear that the lists have changed. Requests in flight go on.
    pub fn replace_with(&self, mut next: Server) {
        next.replacement = Replacement::default();
        next.instance.clone_from(&self.instance);
        self.replacement.send_replace(Some(Box::new(next)));
    }

    /// Refuses every call with `error`, until the server is [replaced](Self::replace_with).
    pub fn refuse_calls(&self, error: ToolError) {
        let mut next = self.current().into_owned();
        next.tools.refusal = Some(error);
        self.replace_with(next);
    }

    /// The server that answers a request which arrives now.
    pub(crate) fn current(&self) -> Cow<'_, Self> {
        match self.replacement.borrow().as_deref() {
            Some(next) => Cow::Owned(Self { replacement: self.replacement.clone(), ..next.clone() }),
            None => Cow::Borrowed(self),
        }
    }
}

/// Notice of changes to the tools, of whichever server answers.
pub(crate) struct Changes {
    replacements: watch::Receiver<Option<Box<Server>>>,
    tools: hermes_tool_registry::Changes,
}

impl Changes {
    pub(crate) fn of(server: &Server) -> Self {
        let replacements = server.replacement.subscribe();
        Self { replacements, tools: server.current().tools.registry.changes() }
    }

    /// Waits for a change that has not been seen. Gives `false` once none can come.
    pub(crate) async fn next(&mut self) -> bool {
        tokio::select! {
            biased;
            Ok(()) = self.replacements.changed() => {}
            true = self.tools.next() => return true,
            else => return false,
        }
        if let Some(next) = &*self.replacements.borrow_and_update() {
            self.tools = next.tools.registry.changes();
        }
        true
    }
}
