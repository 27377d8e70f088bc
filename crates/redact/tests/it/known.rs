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
        ("OLDPWD", "/builds/x8a7sdq2k/app"),
        ("CACHE_KEY", "qzx7build9vk"),
        ("THEME_KEY", "dark-blue"),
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
    redactor.add_secret("admin");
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

#[test]
fn a_short_random_setting_is_learnt_under_any_telling_ending() {
    for name in ["SHOP_KEY", "shopKey", "SHOP_PAT", "shop_dsn", "shop_pw", "shopPwd", "shop-pass"] {
        let redactor = Redactor::new();
        redactor.add_setting(name, "qzx7script9vk");
        assert_eq!(redactor.hide_known("qzx7script9vk"), format!("[REDACTED:{name}]"));
    }
}

#[test]
fn a_password_that_is_a_word_goes_only_where_a_password_stands() {
    let redactor = Redactor::new();
    redactor.add_setting("DB_PASSWORD", "postgres");
    redactor.add_setting("MQ_PASSWORD", "xkqzvbnm");
    assert_eq!(
        redactor.redact("postgres://postgres:postgres@db: the password is postgres, not xkqzvbnm"),
        "postgres://postgres:[REDACTED]@db: the password is [REDACTED], not [REDACTED]"
    );
}

#[test]
fn a_secret_can_be_forgotten_unless_another_owner_has_it() {
    let (redactor, [key, address]) = (Redactor::new(), [1, 2].map(|seed| random(seed, 20)));
    let text = format!("{key} {address}");
    redactor.add_secret(&key);
    [&key, &address].iter().for_each(|secret| redactor.owned_by("browser").add_secret(secret));
    assert_eq!(redactor.redact(&text), "[REDACTED] [REDACTED]");
    redactor.forget_owner("browser");
    assert_eq!(redactor.redact(&text), format!("[REDACTED] {address}"));
    redactor.forget_secret(&key);
    assert_eq!(redactor.redact(&text), text);
}

#[test]
fn an_owner_keeps_its_latest_secrets_also_in_a_copy() {
    let (redactor, copy) = (Redactor::new(), Redactor::new());
    for seed in 1..100 {
        // An access token that changes, and a refresh token that does not.
        [seed, 0].iter().for_each(|seed| redactor.owned_by("shop").add_secret(&random(*seed, 20)));
        copy.add_secrets_of(&redactor);
        redactor.add_secrets_of(&copy);
    }
    for redactor in [redactor, copy] {
        let known = (0..100).filter(|seed| redactor.redact(&random(*seed, 20)) == "[REDACTED]");
        assert!(known.eq([0].into_iter().chain(85..100)));
    }
}
