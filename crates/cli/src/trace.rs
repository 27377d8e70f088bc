//! `--trace`: the libraries' `tracing` events about messages, as lines on stderr.
//!
//! The daemon's servers run in tasks that belong to no one command. So there is one subscriber for
//! the process, which writes to each command that is tracing.

use std::fmt;
use std::sync::{Arc, Mutex, Once};
use std::time::SystemTime;

use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::Interest;
use tracing::{Event, Metadata, Subscriber};

use crate::console::Console;
use crate::sync::lock;

const TARGET: &str = "hermes_wire";

static CONSOLES: Mutex<Vec<Arc<Console>>> = Mutex::new(Vec::new());

/// Messages are printed for as long as this is kept.
pub(crate) struct TraceGuard(Arc<Console>);

pub(crate) fn start(console: &Arc<Console>) -> TraceGuard {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| drop(tracing::subscriber::set_global_default(WireSubscriber)));
    lock(&CONSOLES).push(console.clone());
    TraceGuard(console.clone())
}

impl Drop for TraceGuard {
    fn drop(&mut self) {
        lock(&CONSOLES).retain(|console| !Arc::ptr_eq(console, &self.0));
    }
}

struct WireSubscriber;

impl Subscriber for WireSubscriber {
    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        if metadata.target() == TARGET { Interest::sometimes() } else { Interest::never() }
    }

    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target() == TARGET && !lock(&CONSOLES).is_empty()
    }

    fn event(&self, event: &Event<'_>) {
        let mut fields = WireFields::default();
        event.record(&mut fields);
        let WireFields { peer, direction, message } = fields;
        let time = humantime::format_rfc3339_millis(SystemTime::now());
        // One line a message, so that no peer can write a line that passes for ours.
        let line = format!("trace: {time} {direction} {peer}: {}", message.trim_end());
        let line = line.replace('\n', "\\n");
        lock(&CONSOLES).iter().for_each(|console| console.trace(line.clone()));
    }

    // The wire has no spans.
    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}

#[derive(Default)]
struct WireFields {
    peer: String,
    direction: String,
    message: String,
}

impl Visit for WireFields {
    fn record_str(&mut self, field: &Field, value: &str) {
        match field.name() {
            "peer" => self.peer = value.into(),
            "direction" => self.direction = value.into(),
            "message" => self.message = value.into(),
            _ => {}
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}
