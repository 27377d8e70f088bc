//! The deadline and the interruption that bound every wait of one call.

use std::time::Duration;

use futures_util::future::{BoxFuture, Shared};
use tokio::time::Instant;

use crate::error::Result;
use crate::{Error, ErrorKind};

pub(crate) type Interrupt = Shared<BoxFuture<'static, ()>>;

#[derive(Clone)]
pub(crate) struct Limit {
    pub(crate) deadline: Instant,
    pub(crate) interrupt: Option<Interrupt>,
}

impl Limit {
    /// For clean-up, which has to go on after the caller's own limit.
    pub(crate) fn after(time: Duration) -> Self {
        const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
        Self { deadline: Instant::now() + time.min(YEAR), interrupt: None }
    }

    pub(crate) fn remaining(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// Waits until the limit is reached, and says which part of it.
    pub(crate) async fn reached(&self) -> Error {
        let interrupted = async {
            match self.interrupt.clone() {
                Some(interrupt) => interrupt.await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            biased;
            () = interrupted => Error::new(ErrorKind::Interrupted, "the browser action was cancelled"),
            () = tokio::time::sleep_until(self.deadline) => hermes_browser_cdp::Error::timeout().into(),
        }
    }

    /// Does not start `work` once the limit is reached.
    pub(crate) async fn bound<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        tokio::select! {
            biased;
            error = self.reached() => Err(error),
            done = work => Ok(done),
        }
    }

    pub(crate) async fn sleep(&self, time: Duration) -> Result<()> {
        self.bound(tokio::time::sleep(time)).await
    }
}
