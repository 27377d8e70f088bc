//! What a command and the daemon say to each other, as JSON.
//!
//! A build that is replacing another uses its greeting and its answer to `stop`, so those only grow.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;

use hermes_os::daemon::Connection;
use serde::{Deserialize, Serialize};

use crate::output::ErrorFields;

/// What the daemon says first.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Greeting {
    pub(super) build: String,
    pub(super) pid: u32,
}

impl Greeting {
    pub(super) fn of(connection: &Connection) -> io::Result<Self> {
        Ok(serde_json::from_slice(connection.greeting())?)
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "order", rename_all = "snake_case")]
pub(super) enum Request {
    /// Answered with [`Finished`].
    Run(Caller),
    /// Answered with [`Status`].
    Status,
    /// Answered with [`Status`], once the server is up again or has failed.
    Restart { server: String },
    /// Answered with [`Status`], before the daemon stops.
    Stop,
}

/// The process whose command the daemon is to run.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Caller {
    pub(super) words: Vec<String>,
    pub(super) env: BTreeMap<String, String>,
    /// The variables that are not UTF-8.
    pub(super) other_env: Vec<(OsString, OsString)>,
    pub(super) folder: String,
    pub(super) pid: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Finished {
    /// The exit code, unless the command crashed.
    pub(super) code: Option<u8>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Status {
    pub(super) pid: u32,
    pub(super) version: String,
    pub(super) uptime_seconds: u64,
    pub(super) servers: Vec<ServerStatus>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct ServerStatus {
    pub(super) name: String,
    pub(super) folder: Option<String>,
    pub(super) state: String,
    pub(super) restarts: u64,
    pub(super) calls: u64,
    pub(super) sampling: Option<hermes_toolbox::SamplingCounters>,
    #[serde(flatten)]
    pub(super) failure: ErrorFields,
}

pub(super) fn encode(message: &impl Serialize) -> Vec<u8> {
    // Cannot fail: all keys are text, and no type here holds a path.
    serde_json::to_vec(message).unwrap_or_default()
}
