//! Any text is accepted as a snapshot, and none puts a control character into ours.

#![no_main]

use hermes_browser_cli_bridge::Snapshot;
use hermes_redact::Redactor;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (snapshot, redactor) = (Snapshot::parse(text), Redactor::new());
    for printed in [snapshot.to_text(&redactor), snapshot.to_controls(&redactor)] {
        assert!(
            !printed.contains(|c: char| c.is_control() && c != '\n' && c != '\t'),
            "{printed:?}"
        );
    }
});
