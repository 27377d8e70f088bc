//! One call's hold on a session: opening it if need be, asking its holder, and redacting the answer.

use std::time::{Duration, SystemTime};

use hermes_browser_cdp::{self as cdp, Command, Data, Difference, Reply, Request};
use hermes_browser_snapshot::{Changes, Printer, Secrets, excerpt};
use url::Url;

use crate::error::Result;
use crate::holder::{self, Order, Paging, Stored};
use crate::limit::Limit;
use crate::store::{LockedSession, Record};
use crate::{Backend, Error, ErrorKind, Outcome, Session, lifecycle, shutdown};

/// The holder keeps the deadline itself, and can then say what it was doing.
const GRACE: Duration = Duration::from_secs(3);

/// When a call may start the session's browser.
#[derive(Clone, Copy)]
pub(crate) enum Start<'a> {
    /// It needs a page. Only a browser that the user runs has one already.
    Never,
    /// A blank page will do, if that costs no money and hides no loss.
    IfFree,
    /// It is about to open this address.
    For(&'a Url),
}

pub(crate) struct Call<'a> {
    session: &'a Session,
    pub(crate) limit: Limit,
    locked: LockedSession<'a>,
    record: Record,
    pub(crate) secrets: Secrets,
}

impl<'a> Call<'a> {
    pub(crate) async fn begin(session: &'a Session, start: Start<'_>) -> Result<Self> {
        let (settings, limit) = (&*session.settings, session.limit());
        let locked = LockedSession::take(settings, &session.name, &limit).await?;
        session.sweep().await;
        let mut record = locked.load();
        if let Some(refusal) = &settings.refusal {
            return Err(refusal.clone());
        }
        if let Some(dead) = &mut record
            && let Some(cause) = shutdown::cause_of_death(dead)
        {
            if let Err(unreleased) = shutdown::mark_lost(&locked, dead, cause).await {
                session.warn(unreleased.to_string());
            }
            let cause = shutdown::cause_of_death(dead).unwrap_or_default();
            if !matches!(start, Start::For(_)) {
                return Err(cdp::Error::lost(&cause).into());
            }
            session.warn(format!("starting a new browser: {cause}"));
            record = None;
        }
        let record = match record {
            Some(record) => check_options(session, &record, start).map(|()| record)?,
            None => {
                let url = match (start, settings.backends.choose()?.backend) {
                    (Start::For(url), _) => Some(url),
                    (_, Backend::Cdp(_)) | (Start::IfFree, Backend::Local) => None,
                    _ => return Err(no_page(&session.name)),
                };
                lifecycle::open((session, &limit), &locked, url).await?
            }
        };
        Ok(Self { session, limit, locked, record, secrets: Secrets::default() })
    }

    /// The reply's outcome is redacted, and has the changes. Its data is not.
    pub(crate) async fn run(&mut self, command: Command) -> Result<Reply> {
        let (mut reply, _) = self.ask(Order::Run(self.request(command))).await?;
        let difference = match &mut reply.data {
            Data::Acted(difference) | Data::Typed { difference: Some(difference), .. } => {
                Some(std::mem::take(difference))
            }
            _ => None,
        };
        reply.outcome.changes = difference.map(|Difference { trees, target, .. }| match trees {
            Some([before, after]) => Changes::between(before, after, target, self.printer()),
            None => Changes::too_many(),
        });
        Ok(reply)
    }

    pub(crate) async fn snapshot(&mut self, paging: Paging) -> Result<(Outcome, Stored)> {
        let order = Order::Snapshot(self.request(Command::Read { is_shown: true }), paging);
        let (reply, stored) = self.ask(order).await?;
        Ok((reply.outcome, stored.ok_or_else(unexpected)?))
    }

    fn request(&self, command: Command) -> Request {
        let settings = &self.session.settings;
        let mut request = Request::new(command);
        (request.timeout, request.dialogs) = (self.limit.remaining(), settings.dialogs);
        request.policy = Some(settings.policy.clone());
        request
    }

    async fn ask(&mut self, order: Order) -> Result<(Reply, Option<Stored>)> {
        self.limit.sleep(Duration::ZERO).await?;
        let limit = Limit { deadline: self.limit.deadline + GRACE, ..self.limit.clone() };
        let answer = match limit.bound(holder::ask(&self.record.runtime, &order)).await? {
            Ok(answer) => answer,
            Err(error) => {
                // A release that fails is kept, and the next command reports it.
                let _ = shutdown::mark_lost(
                    &self.locked,
                    &mut self.record,
                    "the browser crashed or was closed".into(),
                )
                .await;
                return Err(error.into());
            }
        };
        self.secrets = answer.secrets;
        self.session.remember(&self.secrets);
        let mut reply = answer.result?;
        self.redact(&mut reply.outcome);
        Ok((reply, answer.snapshot.map(|stored| stored.into_owned())))
    }

    pub(crate) fn printer(&self) -> Printer<'_> {
        let settings = &self.session.settings;
        Printer::default()
            .with_redactor(settings.redact_pages.then_some(&settings.redactor))
            .with_secrets(&self.secrets)
    }

    fn redact(&self, outcome: &mut Outcome) {
        let printer = self.printer();
        outcome.url = printer.redact_address(&outcome.url).chars().take(2000).collect();
        let dialogs = outcome.closed_dialogs.iter_mut().chain(&mut outcome.dialog);
        let texts = dialogs
            .map(|dialog| &mut dialog.message)
            .chain(&mut outcome.notes)
            .chain([&mut outcome.title]);
        for text in texts {
            *text = excerpt(&printer.redact(text), 2000).into();
        }
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        self.record.last_used = SystemTime::now();
        // At worst the session expires early.
        let _ = self.locked.save(&self.record);
    }
}

/// For a reply that is not of the kind that its command has.
pub(crate) fn unexpected() -> Error {
    Error::new(ErrorKind::OutcomeUnknown, "the driver's answer does not fit the command")
}

/// Options that apply when a session opens cannot be ignored in silence later.
fn check_options(session: &Session, record: &Record, start: Start<'_>) -> Result<()> {
    let name = &session.name;
    if session.persist && !record.persist {
        return Err(Error::usage(format!("session '{name}' is already open without --persist"))
            .with_hint("run `browser close` first"));
    }
    if let Start::For(_) = start {
        let (backend, driver) =
            (session.settings.backends.choose()?.backend, session.settings.driver().name());
        if backend.name() != record.chosen {
            let (running, wanted) = (&record.backend, backend.name());
            session.warn(format!(
                "session '{name}' still runs on {running}; close it to use {wanted}"
            ));
        }
        if driver != record.driver {
            session.warn(format!(
                "session '{name}' still has the driver {}; close it to use {driver}",
                record.driver
            ));
        }
    }
    Ok(())
}

fn no_page(name: &str) -> Error {
    Error::failed(format!("no page is open in browser session '{name}'"))
        .with_hint("open one with `browser navigate URL`")
}
