//! What the program decides, beside what its user has configured.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hermes_mcp_client::{Approver, Elicitor, Pool};
use hermes_tool_registry::{Cancellation, Event};

use crate::roster::Roster;

/// Hears warnings, notices and progress. It must not block.
pub type Listener = Arc<dyn Fn(Event) + Send + Sync>;

/// Given a server's name or URL, says how the user signs in to it.
pub type LoginHint = Arc<dyn Fn(&str) -> String + Send + Sync>;

/// How much is hidden in results. Errors are always redacted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Redaction {
    /// Nothing, and a call's arguments may hold `[REDACTED:NAME]`.
    Off,
    /// The user's own secrets everywhere, and in page text all that looks like a credential.
    #[default]
    Standard,
    /// All that looks like a credential, in servers' results too.
    Strict,
}

/// How a [`Toolbox`](crate::Toolbox) fits into its program. Start from the default and change fields.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// Hears what is wrong with a setting when that is first used, and the events of each call.
    pub listener: Option<Listener>,
    /// Whether the listener gets the logs of servers too.
    pub logs: bool,
    /// Bounds each call, connecting included. Without it, the configuration's timeouts apply.
    pub timeout: Option<Duration>,
    /// Ends every call.
    pub cancellation: Cancellation,
    /// How much is hidden in results.
    pub redaction: Redaction,
    /// Answers a server's questions. Without it they are declined.
    pub elicitor: Option<Elicitor>,
    /// Approves calls on untrusted servers. Without it only their read-only tools run.
    pub approver: Option<Approver>,
    /// Words the hint of an error that a sign-in would cure.
    pub login_hint: Option<LoginHint>,
    /// Says how to see what redaction has taken from a page.
    pub unredacted_hint: Option<String>,
    /// Servers to share with other toolboxes. Whoever owns the pool shuts it down.
    pub pool: Option<Arc<Pool>>,
    /// Goes with a shared pool whose servers are to [follow edits](Roster::follow_edits). The
    /// listener then hears why a server needs a second copy.
    pub roster: Option<Arc<Roster>>,
    /// A program and its first arguments, which calls [`hold_session`](crate::hold_session). Browser
    /// sessions then outlive this process and the toolbox's shutdown.
    pub session_holder: Option<(PathBuf, Vec<String>)>,
    /// A program and its first arguments, which calls [`run_script_engine`](crate::run_script_engine).
    /// Each script then has a process, which can be killed whatever it does. Without this it has a thread.
    pub script_engine: Option<(PathBuf, Vec<String>)>,
    /// How long a server runs before it gets the watchdog that ends it if this process is killed. A
    /// program that makes one quick call saves starting one.
    pub watchdog_delay: Duration,
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("timeout", &self.timeout)
            .field("redaction", &self.redaction)
            .finish_non_exhaustive()
    }
}
