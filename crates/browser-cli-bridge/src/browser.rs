//! All the sessions under one state folder.

use std::sync::Arc;
use std::time::Duration;

use hermes_browser_providers::Choice;

use crate::store::{self, Phase};
use crate::{Error, Session, Settings, shutdown};

/// The sessions under one state folder. Cheap to make and to clone: it holds only settings.
#[derive(Debug, Clone)]
pub struct Browser {
    pub(crate) settings: Arc<Settings>,
}

/// A session that is open.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SessionInfo {
    /// Its name.
    pub name: String,
    /// `local`, `cdp`, or the provider's name.
    pub backend: String,
    /// The time since it opened.
    pub age: Duration,
    /// The time since its last command.
    pub idle: Duration,
    /// Whether its logins outlast it.
    pub persist: bool,
    /// Where a person can watch a cloud browser. Whoever has this address can also control it.
    pub live_view: Option<String>,
}

impl Browser {
    /// Reads no file and starts nothing.
    pub fn new(mut settings: Settings) -> Self {
        // The browser runs in another folder.
        if let Ok(absolute) = std::path::absolute(&settings.state_dir) {
            settings.state_dir = absolute;
        }
        Self { settings: Arc::new(settings) }
    }

    /// A handle on the session called `name`. Its browser starts with its first navigation.
    pub fn session(&self, name: &str) -> Session {
        Session::new(self.settings.clone(), name)
    }

    /// The backend that a new session would get, and why. Asks no server.
    pub fn backend(&self) -> Result<Choice, Error> {
        Ok(self.settings.backends.choose()?)
    }

    /// The driver that a new session would get.
    pub fn driver(&self) -> crate::DriverKind {
        self.settings.driver()
    }

    /// Why every call fails, if [`Settings::refusal`] is set.
    pub fn refusal(&self) -> Option<&Error> {
        self.settings.refusal.as_ref()
    }

    /// The open sessions, by name.
    pub fn sessions(&self) -> Vec<SessionInfo> {
        let records = store::records(&self.settings).into_iter();
        (records.filter(|(_, record)| !matches!(record.phase, Phase::Lost(_))))
            .map(|(name, record)| SessionInfo {
                name,
                backend: record.backend,
                age: store::since(record.started),
                idle: store::since(record.last_used),
                persist: record.persist,
                live_view: record.lease.and_then(|lease| lease.live_view),
            })
            .collect()
    }

    /// Ends idle and orphaned sessions, and tries failed releases again. Gives what still fails.
    ///
    /// Every call on a session does this first. A long-running program calls it now and then.
    pub async fn release_idle(&self) -> Vec<Error> {
        let failures = shutdown::sweep(&self.settings).await.into_iter();
        failures.map(|error| error.redacted(&self.settings.redactor)).collect()
    }

    /// Closes every session, and gives the names of those that were open. One failure does not stop
    /// the rest.
    pub async fn close_all(&self) -> Result<Vec<String>, Error> {
        self.close_all_with_warnings(drop).await
    }

    /// Like [`close_all`](Self::close_all), and tells `listener` of each download that was cut off.
    pub async fn close_all_with_warnings(
        &self,
        listener: impl Fn(String) + Clone + Send + Sync + 'static,
    ) -> Result<Vec<String>, Error> {
        let mut failures = crate::cloud::release_overdue(&self.settings).await;
        let mut closed = Vec::new();
        for (name, _) in store::records(&self.settings) {
            match self.session(&name).with_warnings(listener.clone()).close_alone().await {
                Ok(was_open) => closed.extend(was_open.then_some(name)),
                Err(error) => failures.push(error),
            }
        }
        failures.pop().map_or(Ok(closed), |error| Err(error.redacted(&self.settings.redactor)))
    }
}
