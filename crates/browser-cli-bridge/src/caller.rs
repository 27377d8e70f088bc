//! Who is calling: the session that they mean, how long they wait, and where their warnings go.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use hermes_browser_snapshot::{Printer, Secrets};
use hermes_redact::REDACTED;

use crate::limit::{Interrupt, Limit};
use crate::settings::Settings;

#[derive(Clone)]
pub(crate) struct Caller {
    pub(crate) settings: Arc<Settings>,
    /// The session's.
    pub(crate) name: String,
    pub(crate) persist: bool,
    /// No other process will use the session, so it ends with this one.
    pub(crate) is_private: bool,
    pub(crate) deadline: Option<Instant>,
    pub(crate) interrupt: Option<Interrupt>,
    pub(crate) on_warning: Option<Arc<dyn Fn(String) + Send + Sync>>,
    /// As the holder last told them, to hide in errors and in what is echoed.
    secrets: Arc<Mutex<Secrets>>,
}

impl Caller {
    pub(crate) fn new(settings: Arc<Settings>, name: &str) -> Self {
        Self {
            settings,
            name: name.into(),
            persist: false,
            is_private: false,
            deadline: None,
            interrupt: None,
            on_warning: None,
            secrets: Arc::default(),
        }
    }

    pub(crate) fn limit(&self) -> Limit {
        let usual = || Limit::after(self.settings.command_timeout).deadline;
        let deadline = self.deadline.map_or_else(usual, Into::into);
        Limit { deadline, interrupt: self.interrupt.clone() }
    }

    pub(crate) fn warn(&self, message: String) {
        if let Some(listener) = &self.on_warning {
            listener(self.settings.redactor.redact(&message).into_owned());
        }
    }

    pub(crate) fn remember(&self, secrets: &Secrets) {
        self.secrets.lock().unwrap_or_else(PoisonError::into_inner).clone_from(secrets);
    }

    pub(crate) fn secrets(&self) -> Secrets {
        self.secrets.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The note on what redaction has taken from `shown`, which is all or part of what `print` gives.
    pub(crate) fn note_on_hidden(
        &self,
        shown: &str,
        print: impl Fn(Printer<'_>) -> String,
    ) -> Option<String> {
        let markers = |text: &str| text.matches(REDACTED).count();
        if !self.settings.redact_pages || markers(shown) == 0 {
            return None;
        }
        // Typed secrets are never shown, and a page may have the marker among its own words.
        let lasting = markers(&print(Printer::default().with_secrets(&self.secrets())));
        let hidden = markers(&self.with_printer(print)).saturating_sub(lasting);
        let what = match hidden.min(markers(shown)) {
            0 => return None,
            1 => "1 value that looks like a credential is".into(),
            count => format!("{count} values that look like credentials are"),
        };
        Some(format!("{what} hidden; {}", self.settings.unredacted_hint))
    }

    /// Lends what hides secrets in page text.
    pub(crate) fn with_printer<T>(&self, print: impl FnOnce(Printer<'_>) -> T) -> T {
        let redactor = self.settings.redact_pages.then_some(&self.settings.redactor);
        print(Printer::default().with_redactor(redactor).with_secrets(&self.secrets()))
    }
}
