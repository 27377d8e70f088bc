//! A record of what went over a driver's wire during one command.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::requests::start_of;

const MAX_MESSAGES: usize = 2000;
const MAX_MESSAGE_BYTES: usize = 4000;

/// One message. It is not redacted: only the caller, in another process, knows all that is secret.
#[derive(Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WireMessage {
    /// Whether we sent it.
    pub is_sent: bool,
    /// Since the command began.
    pub milliseconds: f64,
    /// Its start.
    pub text: String,
}

impl std::fmt::Debug for WireMessage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("WireMessage").field("is_sent", &self.is_sent).finish_non_exhaustive()
    }
}

/// Records messages between [`start`](Self::start) and [`finish`](Self::finish). Clones share them.
#[derive(Debug, Clone, Default)]
pub struct Trace(Arc<Mutex<Option<Recording>>>);

#[derive(Debug)]
struct Recording {
    started: Instant,
    is_private: bool,
    messages: Vec<WireMessage>,
}

impl Trace {
    /// If `is_private`, only the kind of each message is kept.
    pub fn start(&self, is_private: bool) {
        let recording = Recording { started: Instant::now(), is_private, messages: Vec::new() };
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(recording);
    }

    /// Notes a message of this `kind`. `text` is `None` for one that must not be shown.
    pub fn record(&self, is_sent: bool, kind: &str, text: Option<&str>) {
        let mut recording = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(recording) = recording.as_mut().filter(|own| own.messages.len() < MAX_MESSAGES)
        else {
            return;
        };
        let text = match text.filter(|_| !recording.is_private).map(str::trim) {
            Some(text) if text.len() <= MAX_MESSAGE_BYTES => text.into(),
            Some(text) => format!("{}… ({} bytes)", start_of(text, MAX_MESSAGE_BYTES), text.len()),
            None => format!("{kind} (its content is left out)"),
        };
        let milliseconds = recording.started.elapsed().as_secs_f64() * 1000.0;
        recording.messages.push(WireMessage { is_sent, milliseconds, text });
    }

    /// Ends the recording, and gives it.
    pub fn finish(&self) -> Vec<WireMessage> {
        let recording = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        recording.map(|own| own.messages).unwrap_or_default()
    }
}
