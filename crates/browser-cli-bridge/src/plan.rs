//! How a session's browser is to be started or reached.

use std::path::PathBuf;
use std::time::Duration;

use hermes_browser_cdp::{Launch, UrlPolicy};
use serde::{Deserialize, Serialize};

/// All that a holder needs to start. It may hold a CDP address, so it is never written to a file.
#[derive(Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(crate) runtime: PathBuf,
    pub(crate) idle: Duration,
    /// The process that the session does not outlive, if there is one.
    pub(crate) owner: Option<u32>,
    pub(crate) policy: UrlPolicy,
    pub(crate) is_remote: bool,
    pub(crate) source: Source,
    /// With the environment that it gets, if it is to be the driver.
    pub(crate) agent_browser: Option<(PathBuf, Vec<(String, String)>)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Source {
    Local(Launch),
    Running { address: String, is_shared: bool, is_here: bool },
}
