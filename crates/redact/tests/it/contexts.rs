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
    let wrappings: [fn(&str) -> String; 3] = [
        |case| case.into(),
        |case| format!("before\n{case}\r\nafter"),
        |case| json!({"log": format!("a\n{case}\nb")}).to_string(),
    ];
    let mut wrong = Vec::new();
    for (seed, case) in cases().enumerate() {
        for (wrapping, chosen) in wrappings.iter().zip(["hunter22", "Tr0ub4dor!3", "Summer2024"]) {
            let text = wrapping(&case.replace('§', &random(seed as u64, 32)).replace('¶', chosen));
            let expected = wrapping(&case.replace(['§', '¶'], REDACTED));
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
fn a_passphrase_without_quotes_goes_whole_and_a_command_stays() {
    for (text, expected) in [
        ("db:\n  password: blue river stone\n  port: 1", "db:\n  password: [REDACTED]\n  port: 1"),
        ("passphrase: correct horse battery staple # old", "passphrase: [REDACTED] # old"),
        ("A=1\nGPG_PASSPHRASE=my dog has 2 fleas\r\n", "A=1\nGPG_PASSPHRASE=[REDACTED]\r\n"),
        ("export JWT_SECRET=Blue River Stone", "export JWT_SECRET=[REDACTED]"),
        ("db.password=blue river stone", "db.password=[REDACTED]"),
        ("PGPASSWORD=swordfish psql shop", "PGPASSWORD=[REDACTED] psql shop"),
        ("DB_PASSWORD=hunter2 migrate up", "DB_PASSWORD=[REDACTED] migrate up"),
        ("PASSWORD=swordfish is what we ship", "PASSWORD=[REDACTED] is what we ship"),
        ("sent password=swordfish over plain http", "sent password=[REDACTED] over plain http"),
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
    for gap in ["\n> ", "\n// ", "\n# ", "\n * ", "\" +\n\"", "\n12:00:01 INFO ", "\\n\" +\n  \""] {
        let key = |body: String| format!("{begin}{gap}{body}{gap}{end}");
        check(key(lines.join(gap)), key([REDACTED; 3].join(gap)));
    }
    check(format!("{begin}\n{}\nq7Zx\n{end}", lines[0]), format!("{begin}\n{REDACTED}\n{end}"));
    check(format!("{begin}\n{}\ndone\n", lines[0]), format!("{begin}\n{REDACTED}\ndone\n"));
    check(format!("{begin}\n{}\\n\n{}\n", lines[0], lines[1]), format!("{begin}\n{REDACTED}\n"));
    check(
        format!("Private-Lines: 1\n{}", lines[0]).repeat(2),
        format!("Private-Lines: 1\n{REDACTED}-Lines: 1\n{REDACTED}"),
    );
    let headers = "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n";
    check(
        format!("{begin}\n{headers}\n{}\n", lines[0]),
        format!("{begin}\n{headers}\n{REDACTED}\n"),
    );
    check(format!("{begin}\n{}", &lines[0][..20]), format!("{begin}\n{REDACTED}"));
    check(format!("Private-Lines: 1\n{}\n", lines[0]), format!("Private-Lines: 1\n{REDACTED}\n"));
    let comment = |body: &str| format!("# {begin}\n# Proc-Type: 4,ENCRYPTED\n#\n# {body}\n");
    check(comment(&lines[0]), comment(REDACTED));
    for lead in ["", "{", "{ ", "{\"private_key\": \""] {
        let file = STANDARD.encode(format!("{lead}{begin}\n{}", lines[0]));
        check(format!("data: {file}"), format!("data: {REDACTED}"));
    }
    let bare = STANDARD.encode(format!("openssh-key-v1\0{}", lines[0]));
    check(format!("got {bare}\n{}\nok", lines[1]), format!("got {REDACTED}\nok"));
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
fn what_a_marker_lays_bare_goes_in_the_same_call() {
    let redactor = Redactor::new();
    let hex = |length: usize| "3f9a1c7e".repeat(length / 8);
    // The first has a fixed length, and the second counts only at the start of a word.
    let (fixed, bare) = (format!("pat{}.{}", random(1, 14), hex(64)), format!("SK{}", hex(32)));
    // Each is too long for its kind until the next one is hidden.
    let chain = format!("1234567890:AA{}", random(2, 33)).repeat(40);
    let far = "a line\n".repeat(400);
    for secrets in [format!("{fixed}{bare}"), chain] {
        let [text, expected] = [&secrets, REDACTED].map(|it| format!("{far}a\\n{it} b\n{far}{it}"));
        assert_eq!(redactor.redact(&text), expected);
        assert_eq!(streamed(&redactor, text.as_bytes(), 5), expected.as_bytes());
    }
}

#[test]
fn a_token_within_a_label_goes_too() {
    let text = format!("secret-ghp_{}-password=hunter22", random(1, 36));
    assert_eq!(Redactor::new().redact(&text), "secret-[REDACTED]-password=[REDACTED]");
}

#[test]
fn plain_hexadecimal_goes_under_a_caption_and_in_a_dsn() {
    let (redactor, hex) = (Redactor::new(), "3f9a1c7e".repeat(4));
    for text in ["Your new token\n@", "acme_key: @"] {
        assert_eq!(redactor.redact(&text.replace('@', &hex)), text.replace('@', REDACTED));
    }
    let dsn = format!("https://{hex}@o1.ingest.sentry.io/42 failed");
    assert_eq!(redactor.redact(&dsn), "https://[REDACTED] failed");
}

#[test]
fn a_date_or_a_version_stays_under_any_heading() {
    for heading in ["Password", "Token", "API_key"] {
        for cell in ["2024-01-15", "15 Jan 2024", "v2.1"] {
            assert_eq!(Redactor::new().redact_cell(heading, cell), cell);
        }
        assert_eq!(Redactor::new().redact_cell(heading, &random(1, 24)), REDACTED);
    }
}
