//! The messages between a script's engine and its host, each one line of JSON.
//!
//! The host sends a [`Start`], then `{"id", "value"}` or `{"id", "error"}` for each request, and
//! [`STOP`]. The engine's messages are written in `js/host.js`. A script can tamper with that code,
//! so the host enforces every limit that the engine's C code does not.

use serde::{Deserialize, Serialize};

use crate::limits::Limit;

/// Ends the script wherever it is.
pub(crate) const STOP: &str = "stop";

#[derive(Serialize, Deserialize)]
pub(crate) struct Start {
    pub(crate) source: String,
    /// A JSON object.
    pub(crate) args: String,
    pub(crate) memory: usize,
    pub(crate) stack: usize,
}

#[derive(Deserialize)]
pub(crate) enum Message {
    Call {
        id: u64,
        line: Option<u32>,
        name: String,
        arguments: String,
        timeout: Option<u64>,
    },
    Search {
        id: u64,
        line: Option<u32>,
        query: String,
        limit: usize,
    },
    Describe {
        id: u64,
        line: Option<u32>,
        name: String,
    },
    Sleep {
        id: u64,
        line: Option<u32>,
        milliseconds: u64,
    },
    /// The end of this sleep is no longer wanted.
    Forget(u64),
    Log(String),
    /// As JSON, unless the value is `undefined`.
    Returned(Option<String>),
    Failed(Thrown),
}

#[derive(Deserialize)]
pub(crate) struct Thrown {
    pub(crate) message: String,
    pub(crate) hint: Option<String>,
    pub(crate) line: Option<u32>,
    /// The request whose error this is.
    pub(crate) origin: Option<u64>,
    #[serde(default)]
    pub(crate) is_usage: bool,
    pub(crate) limit: Option<Limit>,
}
