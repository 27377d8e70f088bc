//! What one server has asked for so far.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use crate::Error;

const WINDOW: Duration = Duration::from_secs(60);

/// What a [`Sampler`](crate::Sampler) has counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Requests received.
    pub requests: u64,
    /// Those of them that were refused or failed.
    pub errors: u64,
    /// Tokens sent to the model.
    pub input_tokens: u64,
    /// Tokens that it wrote.
    pub output_tokens: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Ledger {
    /// When the model was asked within the window, oldest first.
    recent: VecDeque<Instant>,
    pub(crate) counters: Counters,
}

impl Ledger {
    pub(crate) fn take_slot(&mut self, max_rpm: u32) -> Result<(), Error> {
        while self.recent.pop_front_if(|time| time.elapsed() >= WINDOW).is_some() {}
        if self.recent.len() >= max_rpm as usize {
            return Err(Error::RateLimited(max_rpm));
        }
        self.recent.push_back(Instant::now());
        Ok(())
    }
}
