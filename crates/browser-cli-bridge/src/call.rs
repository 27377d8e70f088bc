//! One call's hold on a session: opening it if need be, asking its holder, and redacting the answer.

use std::time::{Duration, SystemTime};

use hermes_browser_cdp::{
    self as cdp, Command, Data, Difference, Reading, Reply, Request, WireMessage,
};
use hermes_browser_snapshot::{Changes, Printer, Secrets, excerpt};
use url::Url;

use crate::caller::Caller;
use crate::error::Result;
use crate::holder::{self, Order, Paging, Stored};
use crate::limit::Limit;
use crate::store::{LockedSession, Record};
use crate::{Backend, Error, ErrorKind, Outcome, Settings, lifecycle, shutdown};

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
    pub(crate) caller: &'a Caller,
    pub(crate) limit: Limit,
    locked: LockedSession<'a>,
    record: Record,
    pub(crate) secrets: Secrets,
    /// That of the last reply, not redacted.
    pub(crate) address: String,
}

impl<'a> Call<'a> {
    pub(crate) async fn begin(caller: &'a Caller, start: Start<'_>) -> Result<Self> {
        let (settings, limit) = (&*caller.settings, caller.limit());
        let locked = LockedSession::take(settings, &caller.name, &limit).await?;
        shutdown::sweep_for(caller).await;
        let mut record = locked.load();
        if let Some(refusal) = &settings.refusal {
            return Err(refusal.clone());
        }
        if let Some(dead) = &mut record
            && let Some(cause) = shutdown::cause_of_death(dead)
        {
            if let Err(unreleased) = shutdown::mark_lost(&locked, dead, cause).await {
                caller.warn(unreleased.to_string());
            }
            let cause = shutdown::cause_of_death(dead).unwrap_or_default();
            if !matches!(start, Start::For(_)) {
                return Err(cdp::Error::lost(&cause).into());
            }
            caller.warn(format!("starting a new browser: {cause}"));
            record = None;
        }
        let record = match record {
            Some(record) => check_options(caller, &record, start).map(|()| record)?,
            None => {
                let url = match (start, settings.backends.choose()?.backend) {
                    (Start::For(url), _) => Some(url),
                    (_, Backend::Cdp(_)) | (Start::IfFree, Backend::Local) => None,
                    _ => return Err(no_page(&caller.name)),
                };
                lifecycle::open((caller, &limit), &locked, url).await?
            }
        };
        Ok(Self {
            caller,
            limit,
            locked,
            record,
            secrets: Secrets::default(),
            address: String::new(),
        })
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

    pub(crate) async fn snapshot(
        &mut self,
        reading: Reading,
        paging: Paging,
    ) -> Result<(Outcome, Stored)> {
        let order = Order::Snapshot(self.request(Command::Read(reading)), paging);
        let (reply, stored) = self.ask(order).await?;
        Ok((reply.outcome, stored.ok_or_else(unexpected)?))
    }

    fn request(&self, command: Command) -> Request {
        let settings = &self.caller.settings;
        let mut request = Request::new(command);
        (request.timeout, request.dialogs) = (self.limit.remaining(), settings.dialogs);
        request.policy = Some(settings.policy.clone());
        request.logins = settings.secrets.values().cloned().collect();
        request.trace = tracing::enabled!(target: "hermes_wire", tracing::Level::TRACE);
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
        self.caller.remember(&self.secrets);
        self.report_wire(&answer.wire);
        let mut reply = answer.result?;
        self.address.clone_from(&reply.outcome.url);
        self.redact(&mut reply.outcome);
        Ok((reply, answer.snapshot.map(|stored| stored.into_owned())))
    }

    /// The holder has no redactor and no stderr, so its messages are reported here.
    fn report_wire(&self, messages: &[WireMessage]) {
        let redactor = &self.caller.settings.redactor;
        for message in messages {
            tracing::trace!(
                target: "hermes_wire",
                peer = format!("browser ({}, at {:.1} ms)", self.record.driver, message.milliseconds),
                direction = if message.is_sent { "sent" } else { "received" },
                message = &*redactor.redact(&self.secrets.hide_in_field(&message.text)),
            );
        }
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.caller.settings
    }

    pub(crate) fn printer(&self) -> Printer<'_> {
        let settings = &self.caller.settings;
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
fn check_options(caller: &Caller, record: &Record, start: Start<'_>) -> Result<()> {
    let name = &caller.name;
    if caller.persist && !record.persist {
        return Err(Error::usage(format!(
            "session '{name}' is already open, and does not keep its logins"
        ))
        .with_hint("run `browser close` first"));
    }
    if let Start::For(_) = start {
        let (backend, driver) =
            (caller.settings.backends.choose()?.backend, caller.settings.driver().name());
        if backend.name() != record.chosen {
            let (running, wanted) = (&record.backend, backend.name());
            caller.warn(format!(
                "session '{name}' still runs on {running}; close it to use {wanted}"
            ));
        }
        if driver != record.driver {
            caller.warn(format!(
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
