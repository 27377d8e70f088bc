//! The holder's loop: one order at a time, until it is closed, idle, orphaned or without a browser.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use hermes_browser_cdp::{
    Chromium, Command, Data, Error, ErrorKind, Guard, Outcome, Remote, Reply, Request,
};
use hermes_os::socket::{Listener, Stream};
use hermes_redact::Secret;

use super::protocol::{self, Answer, Order, Paging, Stored};
use crate::Runner;
use crate::agent_browser::AgentBrowser;
use crate::driver::Driver;
use crate::plan::{Plan, Source};

/// Callers count a session as expired first, so that none finds it gone without a reason.
const IDLE_SLACK: Duration = Duration::from_secs(2);
const TIME_TO_TALK: Duration = Duration::from_secs(30);
const OWNER_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Holder {
    plan: Plan,
    listener: Listener,
    driver: Box<dyn Driver>,
    last: Option<Stored>,
}

impl Holder {
    pub(super) async fn start(plan: Plan, runner: Option<Arc<dyn Runner>>) -> Result<Self, Error> {
        let listener = Listener::bind(&protocol::socket(&plan.runtime)).map_err(|cause| {
            Error::new(ErrorKind::Connection, format!("cannot make the session's socket: {cause}"))
        })?;
        let guard = Guard::new(plan.policy.clone(), plan.is_remote);
        let driver: Box<dyn Driver> = match (&plan.agent_browser, &plan.source) {
            (Some(program), _) => {
                Box::new(AgentBrowser::start(&plan, program.clone(), runner, guard).await?)
            }
            (None, Source::Local(launch)) => Box::new(Chromium::launch(launch, guard).await?),
            (None, Source::Running { address, is_shared, is_here }) => {
                let mut remote = Remote::new(Secret::new(address));
                (remote.is_shared, remote.is_here) = (*is_shared, *is_here);
                Box::new(Chromium::connect(&remote, guard).await?)
            }
        };
        Ok(Self { plan, listener, driver, last: None })
    }

    /// The processes without which the session is dead, this one first.
    pub(super) fn process_ids(&self) -> Vec<u32> {
        [vec![std::process::id()], self.driver.process_ids()].concat()
    }

    pub(super) async fn serve(mut self) {
        let idle =
            self.plan.idle.saturating_add(IDLE_SLACK).min(Duration::from_secs(365 * 24 * 3600));
        let closer = loop {
            let accepted = tokio::select! {
                biased;
                accepted = self.listener.accept() => accepted,
                () = self.driver.ended() => break None,
                () = tokio::time::sleep(idle) => break None,
                () = exit_of(self.plan.owner) => break None,
            };
            let Ok(mut stream) = accepted else { break None };
            let Ok(Ok(message)) = tokio::time::timeout(TIME_TO_TALK, stream.receive()).await else {
                continue;
            };
            let (result, is_snapshot) = match serde_json::from_slice(&message) {
                Ok(Order::Close) => break Some(stream),
                Ok(order) => tokio::select! {
                    done = self.obey(order) => done,
                    () = stream.closed() => {
                        self.driver.trace().finish();
                        continue;
                    }
                },
                Err(cause) => {
                    let error =
                        Error::usage(format!("the session does not know this command: {cause}"));
                    (Err(error.with_hint("run `browser close`")), false)
                }
            };
            self.answer(&mut stream, result, is_snapshot).await;
        };
        let mut outcome = Outcome::default();
        outcome.notes = self.end().await;
        if let Some(mut stream) = closer {
            self.answer(&mut stream, Ok(Reply::new(outcome, Data::None)), false).await;
        }
    }

    /// Gives what that cut off.
    pub(super) async fn end(&mut self) -> Vec<String> {
        let notes = self.driver.close().await;
        let _ = std::fs::remove_dir_all(&self.plan.runtime);
        notes
    }

    async fn answer(&self, stream: &mut Stream, result: Result<Reply, Error>, is_snapshot: bool) {
        let snapshot =
            self.last.as_ref().filter(|_| is_snapshot && result.is_ok()).map(Cow::Borrowed);
        let answer = Answer {
            result,
            snapshot,
            secrets: self.driver.secrets(),
            wire: self.driver.trace().finish(),
        };
        if let Ok(message) = serde_json::to_vec(&answer) {
            // A caller that has gone needs no answer.
            let _ = tokio::time::timeout(TIME_TO_TALK, stream.send(&message)).await;
        }
    }

    /// Also says whether the kept snapshot goes with the answer.
    async fn obey(&mut self, order: Order) -> (Result<Reply, Error>, bool) {
        if let Order::Run(request) | Order::Snapshot(request, _) = &order
            && request.trace
        {
            self.driver.trace().start(request.command.is_private());
        }
        match order {
            Order::Run(request) => (self.run(request).await, false),
            Order::Snapshot(request, paging) => (self.snapshot(request, paging).await, true),
            Order::Close => (Ok(Reply::default()), false),
        }
    }

    async fn run(&mut self, request: Request) -> Result<Reply, Error> {
        let is_leaving = matches!(
            request.command,
            Command::Navigate(_) | Command::Reload { .. } | Command::Tabs(Some(_))
        );
        let result = self.driver.run(request).await;
        // Later pages of a snapshot would pass for those of the page that is open now.
        self.last.take_if(|last| match &result {
            Ok(Reply { outcome, .. }) => {
                is_leaving || !(outcome.url.is_empty() || outcome.url == last.outcome.url)
            }
            Err(error) => is_leaving || matches!(error.kind, ErrorKind::Usage | ErrorKind::Lost),
        });
        result
    }

    async fn snapshot(&mut self, request: Request, paging: Paging) -> Result<Reply, Error> {
        if let Some(last) = self.last.as_mut().filter(|_| paging.is_later_page) {
            last.paging.interactive |= paging.interactive;
            last.paging.budget = paging.budget.or(last.paging.budget);
            return Ok(Reply::new(last.outcome.clone(), Data::None));
        }
        let (before, how) =
            (self.last.take().filter(|_| paging.diff), format!("{:?}", request.command));
        let Reply { outcome, data, .. } = match self.driver.run(request).await {
            Ok(reply) => reply,
            Err(error) => {
                self.last = before.filter(|_| error.kind == ErrorKind::Failed);
                return Err(error);
            }
        };
        let Data::Page { tree, document } = data else {
            return Err(Error::failed("the page cannot be read"));
        };
        let source = document + &how;
        let baseline = before.filter(|before| before.source == source).map(|before| before.tree);
        let mut place = Outcome::default();
        (place.url, place.title, place.status) =
            (outcome.url.clone(), outcome.title.clone(), outcome.status);
        self.last = Some(Stored { tree, source, baseline, paging, outcome: place });
        Ok(Reply::new(outcome, Data::None))
    }
}

async fn exit_of(owner: Option<u32>) {
    let Some(owner) = owner else { return std::future::pending().await };
    while hermes_os::process::is_running(owner) {
        tokio::time::sleep(OWNER_INTERVAL).await;
    }
}
