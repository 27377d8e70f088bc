use base64::Engine;
use hermes_browser_snapshot::Secrets;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::prelude::*;
use serde_json::json;

use crate::seeded;

fn knowing(secret: &str) -> Secrets {
    let mut secrets = Secrets::default();
    secrets.add(secret);
    secrets
}

#[test]
fn an_ordinary_word_is_hidden_in_fields_and_addresses_but_not_in_running_text() {
    let secrets = knowing("admin");
    assert_eq!(secrets.hide_in_text("The admin page"), "The admin page");
    assert_eq!(
        secrets.hide_in_text("GET http://a.test/?p=admin"),
        "GET http://a.test/?p=[REDACTED]"
    );
    assert_eq!(secrets.hide_in_field("admin"), "[REDACTED]");
    assert_eq!(secrets.hide_in_field("administrator"), "administrator");
}

#[test]
fn a_scripts_value_loses_secrets_in_keys_texts_and_numbers() {
    let mut value = json!({"48151623": [48_151_623, "pin 48151623", 4]});
    knowing("48151623").hide_in_json(&mut value);
    assert_eq!(value, json!({"[REDACTED]": ["[REDACTED]", "pin [REDACTED]", 4]}));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_secret_is_hidden_as_forms_addresses_and_headers_spell_it(
        secret in "Q7[a-z]{3}[ -~é]{0,6}Zx9k", before in "[a-z]{0,3}:"
    ) {
        let secrets = knowing(&secret);
        let encoded = utf8_percent_encode(&secret, NON_ALPHANUMERIC).to_string();
        let twice = utf8_percent_encode(&encoded, NON_ALPHANUMERIC).to_string();
        for form in [secret.clone(), encoded.replace("%20", "+"), encoded, twice, json!(secret).to_string()] {
            let shown = secrets.hide_in_text(&format!("at /next?v={form}&page=2")).into_owned();
            prop_assert!(!shown.contains("Q7") && !shown.contains("Zx9k"), "{shown}");
        }
        let header = base64::engine::general_purpose::STANDARD.encode(before + &secret);
        prop_assert!(secrets.hide_in_text(&header).contains("[REDACTED]"));
    }
}
