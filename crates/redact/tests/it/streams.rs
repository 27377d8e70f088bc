use std::io::Write;

use hermes_redact::Redactor;

use crate::{armour, random, streamed};

#[test]
fn a_finished_line_is_passed_on_at_once() {
    let mut out = Vec::new();
    let mut writer = Redactor::new().writer(&mut out);
    writer.write_all(b"\xff\xfe password=hunter2\ntoken=ab").unwrap();
    // Dropping would pass on the rest.
    std::mem::forget(writer);
    assert_eq!(out, b"\xff\xfe password=[REDACTED]\n");
}

#[test]
fn a_carriage_return_ends_a_line_for_one_call_too() {
    let (redactor, text) = (Redactor::new(), "<password>a\rhunter2</password>");
    assert_eq!(streamed(&redactor, text.as_bytes(), 1), redactor.redact(text).as_bytes());
}

#[test]
fn secrets_are_found_all_along_one_long_line() {
    let piece = |secret: &str| format!("{} token={secret} ", "word ".repeat(197));
    let text: String = (0..900).map(|seed| piece(&random(seed, 40))).collect();
    assert!(
        streamed(&Redactor::new(), text.as_bytes(), 70_001)
            == piece("[REDACTED]").repeat(900).as_bytes()
    );
}

#[test]
fn a_secret_longer_than_the_buffer_goes_whole() {
    let (long, begin) = (random(1, 900_000), armour("BEGIN PRIVATE"));
    let lines = long
        .as_bytes()
        .chunks(64)
        .map(|line| str::from_utf8(line).unwrap())
        .collect::<Vec<_>>()
        .join("\n");
    for (form, secret) in [
        ("a token=@ b", &long),
        ("{\"password\":\"@\"}", &long),
        (&format!("{begin}\n@\n-----END"), &lines),
    ] {
        let out = streamed(&Redactor::new(), form.replace('@', secret).as_bytes(), 50_000);
        assert!(out == form.replace('@', "[REDACTED]").as_bytes(), "{form}");
    }
}
