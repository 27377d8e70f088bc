//! The revisions and transports of MCP.

use hermes_mcp_transport::protocol::{MODERN, NEWEST_LEGACY, revisions};
use serde::{Deserialize, Serialize};

/// The two families of revisions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Wire {
    /// A child's stdin and stdout.
    Stdio,
    /// Streamable HTTP.
    Http,
    /// HTTP+SSE, of 2024-11-05.
    Sse,
    /// What a [`Connector`](crate::Connector) of the program's own opens.
    Custom,
}

impl Wire {
    /// `stdio`, `http`, `sse` or `custom`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stdio => "stdio",
            Self::Http => "http",
            Self::Sse => "sse",
            Self::Custom => "custom",
        }
    }

    pub(crate) fn has_headers(self) -> bool {
        matches!(self, Self::Http | Self::Sse)
    }
}

/// A revision to speak, in place of detecting one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Protocol(pub(crate) &'static str);

impl Protocol {
    /// Reads `legacy`, `modern`, or the date of a revision that this crate speaks.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "legacy" => Some(Self(NEWEST_LEGACY)),
            "modern" => Some(Self(MODERN)),
            _ => revisions().find(|revision| *revision == name).map(Self),
        }
    }
}
