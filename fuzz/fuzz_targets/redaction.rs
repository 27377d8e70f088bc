//! Redacting twice changes nothing, and the streaming writer agrees with one call.

#![no_main]

use std::io::Write;

use hermes_redact::Redactor;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let redactor = Redactor::new();
    let once = redactor.redact_bytes(bytes);
    assert_eq!(
        String::from_utf8_lossy(&redactor.redact_bytes(&once)),
        String::from_utf8_lossy(&once)
    );

    let mut writer = redactor.writer(Vec::new());
    bytes.chunks(5).for_each(|chunk| writer.write_all(chunk).expect("a Vec takes all"));
    assert_eq!(
        String::from_utf8_lossy(&writer.finish().expect("a Vec takes all")),
        String::from_utf8_lossy(&once)
    );
});
