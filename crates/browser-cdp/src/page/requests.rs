//! Looking at the log of requests, and waiting until there are none.

use std::time::{Duration, Instant};

use super::Page;
use super::failure::Step;
use crate::{Data, Error, ErrorKind, events};

/// How long no request may be under way for a page to count as idle.
const QUIET_TIME: Duration = Duration::from_millis(500);

impl Page<'_> {
    pub(super) async fn requests(&mut self, id: Option<u32>) -> Step<Data> {
        let Some(id) = id else {
            let log = &self.browser.state().requests;
            return Ok(Data::Requests { latest: log.list(), total: log.total });
        };
        // A page that is busy holds this answer back.
        let fetching = events::fetch_body(self.browser.clone(), id);
        let _ = tokio::time::timeout(Duration::from_secs(2), fetching).await;
        let log = &mut self.browser.state().requests;
        let Some(logged) = log.with_id(id) else {
            let error = Error::new(ErrorKind::NotFound, format!("the log has no request {id}"));
            return Err(error.with_hint("list them with `browser requests`").into());
        };
        Ok(Data::Requests { latest: vec![logged.exchange.clone()], total: log.total })
    }

    pub(super) async fn await_idle(&mut self) -> Step<Data> {
        let mut quiet_since = Instant::now();
        while quiet_since.elapsed() < QUIET_TIME {
            self.pause(Duration::from_millis(25)).await?;
            let (open, last) = self.look(|tab| {
                let open = tab.requests.values().find(|own| own.answered.is_none());
                (
                    open.map(|own| own.line.clone()),
                    tab.requests.values().filter_map(|own| own.answered).max(),
                )
            })?;
            quiet_since = if open.is_some() {
                Instant::now()
            } else {
                quiet_since.max(last.unwrap_or(quiet_since))
            };
            if let Some(line) = open.filter(|_| self.remaining() < Duration::from_millis(100)) {
                let message = format!("the page did not become idle in time; it waits for {line}");
                return Err(Error::new(ErrorKind::Timeout, message).into());
            }
        }
        self.settle(None).await.map(|()| Data::None)
    }
}
