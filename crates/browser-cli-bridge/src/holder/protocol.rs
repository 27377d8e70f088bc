//! What goes over a session's socket: one order and one answer a connection, as JSON.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use hermes_browser_cdp::{Error, Outcome, Reply, Request, WireMessage};
use hermes_browser_snapshot::{Secrets, Tree};
use hermes_os::socket::Stream;
use serde::{Deserialize, Serialize};

/// Stands in a session's record. A session that speaks another is closed. Raise the last number
/// with any change of these types between releases.
pub(crate) const PROTOCOL: &str = concat!("holder ", env!("CARGO_PKG_VERSION"), " 2");

#[derive(Serialize, Deserialize)]
pub(crate) enum Order {
    Run(Request),
    /// Reads the page with this request and keeps the result, or gives what was kept.
    Snapshot(Request, Paging),
    Close,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Paging {
    pub(crate) is_later_page: bool,
    pub(crate) diff: bool,
    pub(crate) interactive: bool,
    pub(crate) budget: Option<usize>,
}

/// The last snapshot, for its later pages and for the next difference.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Stored {
    pub(crate) tree: Tree,
    /// The document, and how it was read.
    pub(crate) source: String,
    /// For a difference, the snapshot before.
    pub(crate) baseline: Option<Tree>,
    pub(crate) paging: Paging,
    pub(crate) outcome: Outcome,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Answer<'a> {
    pub(crate) result: Result<Reply, Error>,
    pub(crate) snapshot: Option<Cow<'a, Stored>>,
    /// For the caller to hide, since only that has the redactor and prints the result.
    pub(crate) secrets: Secrets,
    /// If the request asked for them.
    pub(crate) wire: Vec<WireMessage>,
}

pub(super) fn socket(runtime: &Path) -> PathBuf {
    runtime.join("session.sock")
}

/// Sends an order to the holder. Dropping the future cancels the order.
pub(crate) async fn ask(runtime: &Path, order: &Order) -> Result<Answer<'static>, Error> {
    const GONE: &str = "the browser crashed or was closed";
    let message = serde_json::to_vec(order).map_err(|cause| Error::usage(cause.to_string()))?;
    let mut stream = Stream::connect(&socket(runtime)).await.map_err(|_| Error::lost(GONE))?;
    stream.send(&message).await.map_err(|_| Error::lost(GONE))?;
    let answer = stream.receive().await.ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    answer.ok_or_else(|| match order {
        Order::Run(request) if request.command.is_action() => Error::outcome_unknown(GONE),
        _ => Error::lost(GONE),
    })
}
