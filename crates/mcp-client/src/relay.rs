//! The host on whose behalf a gateway calls.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use hermes_tool_registry::async_trait;
use serde_json::{Map, Value};

use crate::RpcError;

/// An MCP host that gets a server's questions, requests for roots, and logs.
#[async_trait]
pub trait RelayTarget: Send + Sync {
    /// The same for all calls of one host, and for no other's.
    fn id(&self) -> &str;

    /// What the host says that it can do.
    fn capabilities(&self) -> &Map<String, Value>;

    /// Whether the host has asked for logs.
    fn wants_logs(&self) -> bool;

    /// Passes on a request. `key` is its name among a modern server's `inputRequests`.
    async fn ask(
        &self,
        key: Option<&str>,
        method: &'static str,
        params: Value,
    ) -> Result<Value, RpcError>;

    /// Passes on a notification, without blocking.
    fn notify(&self, method: &'static str, params: Value);
}

/// The host that a call is made for. Attach it with
/// [`CallContext::with_extension`](crate::CallContext::with_extension).
///
/// Such calls run side by side. A legacy server does not say which call a question belongs to, so
/// the question is passed on only while a single host has calls in flight there.
#[derive(Clone)]
pub struct Relay(Arc<dyn RelayTarget>);

impl Relay {
    /// Passes on to `host`.
    pub fn new(host: impl RelayTarget + 'static) -> Self {
        Self(Arc::new(host))
    }

    pub(crate) fn offers(&self, capability: &str) -> bool {
        self.capabilities().get(capability).is_some_and(Value::is_object)
    }
}

impl Deref for Relay {
    type Target = dyn RelayTarget;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl fmt::Debug for Relay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Relay").field(&self.id()).finish()
    }
}
