//! Changing what is served while clients stay connected.

use std::borrow::Cow;

use tokio::sync::watch;

use crate::{Announcer, Server, ToolError, long_results};

/// The server that answers in place of the first, once there is one. All clones share it.
pub(crate) type Replacement = watch::Sender<Option<Box<Server>>>;

impl Server {
    /// From now on, new requests to this server and its clones are answered as `next` would answer
    /// them, and clients hear that the lists have changed. Requests in flight go on.
    pub fn replace_with(&self, mut next: Server) {
        next.replacement = Replacement::default();
        next.instance.clone_from(&self.instance);
        // The results that were cut can still be read.
        if let Some((new, old)) = next.long_results.as_mut().zip(self.long_results.as_ref()) {
            new.clone_from(old);
            next.tools.registry.register(long_results::TOOLSET, old.clone());
        }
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
            Some(next) => {
                Cow::Owned(Self { replacement: self.replacement.clone(), ..next.clone() })
            }
            None => Cow::Borrowed(self),
        }
    }
}

/// Where a server's notices about one list come from.
pub(crate) enum Notices {
    Tools(hermes_tool_registry::Changes),
    Provided(watch::Receiver<()>),
}

impl Notices {
    pub(crate) fn tools(server: &Server) -> Self {
        Self::Tools(server.tools.registry.changes())
    }

    pub(crate) fn resources(
        Server { announcer: Announcer { resources, .. }, .. }: &Server,
    ) -> Self {
        Self::Provided(resources.subscribe())
    }

    pub(crate) fn prompts(Server { announcer: Announcer { prompts, .. }, .. }: &Server) -> Self {
        Self::Provided(prompts.subscribe())
    }

    async fn next(&mut self) -> bool {
        match self {
            Self::Tools(changes) => changes.next().await,
            Self::Provided(changes) => changes.changed().await.is_ok(),
        }
    }
}

/// Notice of changes to one list, of whichever server answers.
pub(crate) struct Changes {
    replacements: watch::Receiver<Option<Box<Server>>>,
    notices: Notices,
    source: fn(&Server) -> Notices,
}

impl Changes {
    pub(crate) fn of(server: &Server, source: fn(&Server) -> Notices) -> Self {
        let replacements = server.replacement.subscribe();
        Self { replacements, notices: source(&server.current()), source }
    }

    /// Waits for a change that has not been seen. Gives `false` once none can come.
    pub(crate) async fn next(&mut self) -> bool {
        tokio::select! {
            biased;
            Ok(()) = self.replacements.changed() => {}
            true = self.notices.next() => return true,
            else => return false,
        }
        if let Some(next) = &*self.replacements.borrow_and_update() {
            self.notices = (self.source)(next);
        }
        true
    }
}
