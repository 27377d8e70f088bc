//! The revisions and transports of MCP.

use serde_json::Value;

pub(crate) const MODERN: &str = "2026-07-28";
/// Newest first.
pub(crate) const LEGACY: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

/// The two families of revisions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Era {
    /// Up to 2025-11-25: a handshake, sessions, and requests from the server.
    Legacy,
    /// From 2026-07-28: every request stands alone.
    Modern,
}

impl Era {
    /// `legacy` or `modern`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Legacy => "legacy",
            Self::Modern => "modern",
        }
    }
}

/// How messages travel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wire {
    /// A child's stdin and stdout.
    Stdio,
    /// Streamable HTTP.
    Http,
    /// HTTP+SSE, of 2024-11-05.
    Sse,
}

impl Wire {
    /// `stdio`, `http` or `sse`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stdio => "stdio",
            Self::Http => "http",
            Self::Sse => "sse",
        }
    }
}

/// A revision to speak, in place of detecting one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Protocol(pub(crate) &'static str);

impl Protocol {
    /// Reads `legacy`, `modern`, or the date of a revision that this crate speaks.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "legacy" => Some(Self(LEGACY[0])),
            "modern" | MODERN => Some(Self(MODERN)),
            _ => LEGACY.into_iter().find(|revision| *revision == name).map(Self),
        }
    }
}

/// The newest revision that we speak among those that a server lists.
pub(crate) fn best_of(offered: &Value) -> Option<&'static str> {
    let offered = offered.as_array()?;
    [MODERN].into_iter().chain(LEGACY).find(|ours| offered.iter().any(|theirs| theirs == ours))
}
