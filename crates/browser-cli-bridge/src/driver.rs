//! The boundary between a session and whatever drives its browser.

use async_trait::async_trait;
use hermes_browser_cdp::{Chromium, Error, Reply, Request, Trace};
use hermes_browser_snapshot::Secrets;

/// Takes a typed command and gives a typed reply, which is not redacted yet.
#[async_trait(?Send)]
pub(crate) trait Driver {
    /// Runs one command, at most once and within its timeout.
    async fn run(&mut self, request: Request) -> Result<Reply, Error>;

    /// Ends the browser if it is ours, and says what that cuts off.
    async fn close(&mut self) -> Vec<String>;

    /// Returns if the browser ends by itself.
    async fn ended(&self);

    /// What has been typed as a secret.
    fn secrets(&self) -> Secrets;

    /// Records what goes over its wire.
    fn trace(&self) -> &Trace;

    /// The processes without which the session is dead.
    fn process_ids(&self) -> Vec<u32>;
}

#[async_trait(?Send)]
impl Driver for Chromium {
    async fn run(&mut self, request: Request) -> Result<Reply, Error> {
        Self::run(self, request).await
    }

    async fn close(&mut self) -> Vec<String> {
        Self::close(self).await
    }

    async fn ended(&self) {
        self.disconnected().await;
    }

    fn secrets(&self) -> Secrets {
        Self::secrets(self)
    }

    fn trace(&self) -> &Trace {
        Self::trace(self)
    }

    fn process_ids(&self) -> Vec<u32> {
        self.process_id().into_iter().collect()
    }
}
