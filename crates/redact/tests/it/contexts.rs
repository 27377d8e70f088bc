use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hermes_redact::{REDACTED, Redactor};
use serde_json::json;

use crate::{armour, random, streamed};

pub(crate) fn cases() -> impl Iterator<Item = String> {
    let lines = include_str!("labelled.txt").lines().skip(1);
    lines.map(|line| line.replace('␤', "\n").replace('␛', "\x1b"))
}

#[test]
fn the_secret_goes_and_nothing_else() {
    let redactor = Redactor::new();
    let places: [fn(&str) -> String; 3] = [
        |case| case.into(),
        |case| format!("before\n{case}\r\nafter"),
        |case| json!({"log": format!("a\n{case}\nb")}).to_string(),
    ];
    let mut wrong = Vec::new();
    for (seed, case) in cases().enumerate() {
        for (place, chosen) in places.iter().zip(["hunter22", "Tr0ub4dor!3", "Summer2024"]) {
            let text = place(&case.replace('§', &random(seed as u64, 32)).replace('¶', chosen));
            let expected = place(&case.replace(['§', '¶'], REDACTED));
            let twice = redactor.redact(&expected);
            let bytewise = String::from_utf8(streamed(&redactor, text.as_bytes(), 1)).unwrap();
            let results = [redactor.redact(&text).into_owned(), twice.into_owned(), bytewise];
            wrong.extend(results.into_iter().find(|result| *result != expected));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn awkward_passwords_go_whole() {
    for (text, expected) in [
        (r#"{"password": "a\"b\\", "n": 1}"#, r#"{"password": "[REDACTED]", "n": 1}"#),
        (r#"{"password": 48151623, "n": 1}"#, r#"{"password": "[REDACTED]", "n": 1}"#),
        (r#""{\"password\":48151623}""#, r#""{\"password\":\"[REDACTED]\"}""#),
        (r#"passphrase = "correct horse battery staple""#, r#"passphrase = "[REDACTED]""#),
        ("password: swordfish", "password: [REDACTED]"),
        ("password=secret token=abc", "password=[REDACTED] token=[REDACTED]"),
        ("password=pässwörd1 ok", "password=[REDACTED] ok"),
        ("password=aQ(7x&Z;k]9$ ok", "password=[REDACTED] ok"),
        ("db://ann:p@s#s?1@host/db", "db://ann:[REDACTED]@host/db"),
    ] {
        assert_eq!(Redactor::new().redact(text), expected);
    }
}

#[test]
fn private_keys_go_in_every_form() {
    let (begin, end) = (armour("BEGIN RSA PRIVATE"), armour("END RSA PRIVATE"));
    let lines = [random(1, 64), random(2, 64), format!("{}==", random(3, 6))];
    let redactor = Redactor::new();
    let check = |text: String, expected: String| {
        assert_eq!(redactor.redact(&text), expected);
        assert_eq!(redactor.redact(&expected), expected);
        assert_eq!(String::from_utf8(streamed(&redactor, text.as_bytes(), 1)).unwrap(), expected);
    };
    for gap in ["\n", "\r\n", "\n    ", "\\n", "\\\\n", " "] {
        let key = |body: &str, end: &str| format!("KEY=\"{begin}{gap}{body}{gap}{end}\" ok");
        check(key(&lines.join(gap), &end), key(REDACTED, &end));
        check(key(&lines[..2].join(gap), "output cut"), key(REDACTED, "output cut"));
    }
    for gap in ["\n> ", "\n12:00:01 INFO ", "\\n\" +\n  \""] {
        let key = |body: String| format!("{begin}{gap}{body}{gap}{end}");
        check(key(lines.join(gap)), key([REDACTED; 3].join(gap)));
    }
    let headers = "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n";
    check(
        format!("{begin}\n{headers}\n{}\n", lines[0]),
        format!("{begin}\n{headers}\n{REDACTED}\n"),
    );
    check(format!("{begin}\n{}", &lines[0][..20]), format!("{begin}\n{REDACTED}"));
    check(format!("Private-Lines: 1\n{}\n", lines[0]), format!("Private-Lines: 1\n{REDACTED}\n"));
    check(
        format!("data: {}", STANDARD.encode(format!("{begin}\n{}", lines[0]))),
        format!("data: {REDACTED}"),
    );
}

#[test]
fn json_values_are_labelled_by_keys_and_neighbours() {
    let document = |secret: &str, token: &str, pin| {
        json!({
            "apiKey": secret, "headers": {"Authorization": [format!("Bearer {secret}")]},
            "args": ["--token", secret, "plain"], "env": [{"name": "DB_PASSWORD", "value": secret}],
            "password": pin, "max_tokens": 4096, "key": "Enter", "seen": {token: true},
        })
    };
    let mut value = document(&random(1, 24), &format!("ghp_{}", random(2, 36)), json!(481516));
    Redactor::new().redact_json(&mut value);
    assert_eq!(value, document(REDACTED, REDACTED, json!(REDACTED)));
}

#[test]
fn a_token_within_a_label_goes_too() {
    let text = format!("secret-ghp_{}-password=hunter22", random(1, 36));
    assert_eq!(Redactor::new().redact(&text), "secret-[REDACTED]-password=[REDACTED]");
}
