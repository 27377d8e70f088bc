//! Redacting twice changes nothing, and the streaming writer agrees with one call.

#![no_main]

use std::io::Write;
use std::sync::LazyLock;

use hermes_redact::Redactor;

static REDACTOR: LazyLock<Redactor> = LazyLock::new(|| {
    let redactor = Redactor::new();
    redactor.add_secret("sesame");
    redactor.add_secret("open/the door");
    redactor.add_setting("DB_PASSWORD", "postgres");
    redactor
});

fn assert_same(left: &[u8], right: &[u8], what: &str) {
    assert!(left == right, "{what}:\n{}\n{}", left.escape_ascii(), right.escape_ascii());
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let once = REDACTOR.redact_bytes(bytes);
    assert_same(&once, &REDACTOR.redact_bytes(&once), "once, then twice");

    let mut writer = REDACTOR.writer(Vec::new());
    bytes.chunks(5).for_each(|chunk| writer.write_all(chunk).expect("a Vec takes all"));
    assert_same(&once, &writer.finish().expect("a Vec takes all"), "one call, then the writer");
});
