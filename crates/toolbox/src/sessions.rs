//! The browser sessions that a toolbox's tools have opened, which its shutdown closes.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use hermes_browser_cli_bridge::Browser;
use hermes_tool_registry::{
    Arguments, CallContext, Cancellation, Registry, Tool, ToolError, ToolOutput, ToolSpec,
    async_trait,
};

use crate::setup::{check_open, lock};

pub(crate) const DEFAULT_SESSION: &str = "default";

/// A session that was open before a call is somebody else's, such as the user's at a terminal.
pub(crate) struct OpenedSessions {
    browser: Browser,
    closed: Cancellation,
    names: Mutex<BTreeSet<String>>,
}

impl OpenedSessions {
    /// Wraps each tool of `registry`, which holds the browser's alone, so that it notes what it opens.
    pub(crate) fn track(browser: Browser, registry: &Registry, closed: Cancellation) -> Arc<Self> {
        let sessions = Arc::new(Self { browser, closed, names: Mutex::default() });
        for entry in registry.list() {
            let tool = TrackedTool { tool: entry.tool().clone(), sessions: sessions.clone() };
            registry.register(entry.toolset(), Arc::new(tool));
        }
        sessions
    }

    /// Gives the failures.
    pub(crate) async fn close(&self) -> Vec<ToolError> {
        let names = std::mem::take(&mut *lock(&self.names));
        let sessions: Vec<_> = names.iter().map(|name| self.browser.session(name)).collect();
        let outcomes = join_all(sessions.iter().map(|session| session.close())).await;
        outcomes.into_iter().filter_map(Result::err).map(Into::into).collect()
    }

    fn note(&self, name: &str) {
        let mut names = lock(&self.names);
        if !names.contains(name) && self.browser.sessions().iter().all(|open| open.name != name) {
            names.insert(name.to_owned());
        }
    }
}

struct TrackedTool {
    tool: Arc<dyn Tool>,
    sessions: Arc<OpenedSessions>,
}

#[async_trait]
impl Tool for TrackedTool {
    fn spec(&self) -> &ToolSpec {
        self.tool.spec()
    }

    async fn call(
        &self,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<ToolOutput, ToolError> {
        check_open(&self.sessions.closed)?;
        self.sessions.note(context.session().unwrap_or(DEFAULT_SESSION));
        self.tool.call(arguments, context).await
    }

    fn availability(&self) -> Result<(), ToolError> {
        self.tool.availability()
    }

    fn cleanup_time(&self) -> Duration {
        self.tool.cleanup_time()
    }
}
