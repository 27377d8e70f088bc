use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hermes_redact::{Redactor, Secret};

use crate::random;

#[test]
fn a_known_value_is_found_in_each_encoding_and_by_clones() {
    let redactor = Redactor::new();
    redactor.clone().add_secret("sé/sa \"me\"+1");
    let long_text = "-".repeat(40_000);
    for form in [
        "sé/sa \"me\"+1",
        r#"sé/sa \"me\"+1"#,
        r#"s\u00e9/sa \"me\"+1"#,
        r#"sé/sa \\\"me\\\"+1"#,
        "s%C3%A9%2Fsa%20%22me%22%2B1",
        "s%C3%A9%2Fsa+%22me%22%2B1",
        &STANDARD.encode("sé/sa \"me\"+1"),
    ] {
        assert_eq!(redactor.redact(&format!("<{form}>")), "<[REDACTED]>");
        assert!(redactor.clone().redact(&format!("{long_text}{form}")).ends_with("-[REDACTED]"));
    }
}

#[test]
fn known_values_are_found_at_any_offset_in_a_long_text() {
    for length in [4, 9, 40] {
        let (redactor, secrets) = (Redactor::new(), [random(1, length), random(2, 70)]);
        secrets.iter().for_each(|secret| redactor.add_secret(secret));
        let text = |values: [&str; 2]| -> String {
            (1..300).map(|gap| format!("{}{}", " ".repeat(gap), values[gap % 2])).collect()
        };
        assert!(redactor.redact(&text([&secrets[0], &secrets[1]])) == text(["[REDACTED]"; 2]));
    }
}

#[test]
fn a_known_value_is_found_at_any_offset_in_base64() {
    let (redactor, secret) = (Redactor::new(), random(1, 20));
    redactor.add_secret(&secret);
    for (user, kept) in [("an:", "YW46"), ("ann:", "YW5uO"), ("anna:", "YW5uYT")] {
        assert_eq!(
            redactor.redact(&STANDARD.encode(format!("{user}{secret}"))),
            format!("{kept}[REDACTED]")
        );
    }
}

#[test]
fn only_the_secret_part_of_a_setting_is_learnt() {
    let secret = random(1, 20);
    for (name, value) in [
        ("SERVICE_TOKEN", "@"),
        ("MAPS_KEY", "@"),
        ("--api-key", "@"),
        ("", "--password=@"),
        ("Authorization", "Bearer @"),
        ("Cookie", "theme=dark; sid=@"),
        ("url", "wss://example.com/?token=@&a=1"),
    ] {
        let redactor = Redactor::new();
        redactor.add_setting(name, &value.replace('@', &secret));
        assert_eq!(
            redactor.redact(&format!("dark Bearer, {secret}")),
            "dark Bearer, [REDACTED]",
            "{name}"
        );
    }
    for (name, value) in [
        ("DEBUG", "true"),
        ("AUTH_TOKEN", "false"),
        ("MAX_TOKENS", "4096"),
        ("TOKEN_FILE", "/run/token"),
        ("PRIVATE_KEY", "/home/ann/key.pem"),
        ("PWD", "/tmp/.tmpX8a7sdQ2"),
        ("key_env", "OPENAI_API_KEY"),
        ("auth", "oauth"),
        ("api_key", "ollama"),
    ] {
        let redactor = Redactor::new();
        redactor.add_setting(name, value);
        assert_eq!(redactor.redact(value), value);
    }
}

#[test]
fn a_short_secret_is_hidden_only_as_a_word() {
    let redactor = Redactor::new();
    redactor.add_setting("DB_PASSWORD", "admin");
    redactor.add_secret("ACTED");
    assert_eq!(
        redactor.redact("admin, administrator, [REDACTED]"),
        "[REDACTED], administrator, [REDACTED]"
    );
}

#[test]
fn custom_patterns_hide_their_group() {
    let redactor = Redactor::new();
    redactor.add_pattern(r"PIN (?<secret>\S+)").unwrap();
    redactor.add_pattern(r"[A-Z]{6,}").unwrap();
    let redacted = redactor.redact("PIN 1234 for ABCDEF");
    assert_eq!(redacted, "PIN [REDACTED] for [REDACTED]");
    assert_eq!(redactor.redact(&redacted), redacted);
    assert_eq!(
        redactor.add_pattern("(abc").unwrap_err().to_string(),
        "invalid redaction pattern: unclosed group"
    );
}

#[test]
fn a_secret_masks_itself() {
    let secret: Secret = serde_json::from_str("\"sesame\"").unwrap();
    assert_eq!(secret.expose(), "sesame");
    let shown = format!("{secret} {secret:?} {}", serde_json::to_string(&secret).unwrap());
    assert_eq!(shown, "[REDACTED] [REDACTED] \"[REDACTED]\"");
}
