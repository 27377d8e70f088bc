//! Any text is accepted as a snapshot, and none puts an escape character into ours.

#![no_main]

use hermes_browser_cli_bridge::Snapshot;
use hermes_redact::Redactor;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (snapshot, redactor) = (Snapshot::parse(text), Redactor::new());
    assert!(!snapshot.to_text(&redactor).contains('\x1b'));
    assert!(!snapshot.to_controls(&redactor).contains('\x1b'));
});
