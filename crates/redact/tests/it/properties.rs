use hermes_redact::Redactor;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::{armour, contexts, random, streamed};

/// Labels, signs and secrets in any order.
fn soup() -> impl Strategy<Value = String> {
    let pieces = "password token Cookie Authorization Bearer --api-key sid curl -u mysql -p Private-Lines: \
        acme_key == setPassword( user: pw: key_ IDENTIFIED BY \
        = : :// @ \" ' ` \\ \\n , ; & ( ) [ ] { } < > </ | % %3D . 密码 é 12345 hunter2 value \x1b[1m eyJ sk-";
    let mut pieces: Vec<String> = pieces.split(' ').map(String::from).collect();
    pieces.extend([" ", " ", "Your new token", ": ", "\n", "\n  "].map(String::from));
    pieces.extend([
        random(1, 24),
        random(2, 64),
        format!("ghp_{}", random(3, 36)),
        armour("BEGIN PRIVATE"),
    ]);
    prop::collection::vec(select(pieces), 0..14).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config {
        cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn a_result_changes_only_where_a_known_secret_stands(before in soup(), after in soup()) {
        let (redactor, key) = (Redactor::new(), random(9, 20));
        redactor.add_named_secret("SHOP_KEY", &key);
        redactor.add_named_secret("DB_PASSWORD", "password");
        let text = format!("{before} {key} {after}");
        prop_assert_eq!(redactor.hide_known(&text), format!("{before} [REDACTED:SHOP_KEY] {after}"));
    }

    #[test]
    fn redacting_twice_changes_nothing(text in soup()) {
        let redactor = Redactor::new();
        let once = redactor.redact(&text);
        prop_assert_eq!(&redactor.redact(&once), &once);
    }

    #[test]
    fn json_stays_valid(key in soup(), first in soup(), second in soup()) {
        let text = json!([{key: first, "password": second}, second, 7]).to_string();
        let redacted = Redactor::new().redact(&text).into_owned();
        let parsed = serde_json::from_str::<[Value; 3]>(&redacted);
        prop_assert!(parsed.is_ok(), "{text} became {redacted}");
    }

    #[test]
    fn chunks_make_no_difference(text in soup(), size in 1..9usize) {
        let redactor = Redactor::new();
        let out = String::from_utf8(streamed(&redactor, text.as_bytes(), size)).unwrap();
        prop_assert_eq!(out, redactor.redact(&text));
    }
}

#[test]
fn text_cut_off_anywhere_is_read_without_harm() {
    let redactor = Redactor::new();
    for case in contexts::cases().map(|case| case.replace(['§', '¶'], &random(1, 24))) {
        for cut in 0..case.len() {
            for part in [&case.as_bytes()[..cut], &case.as_bytes()[cut..]] {
                let once = redactor.redact_bytes(part);
                assert_eq!(redactor.redact_bytes(&once), once, "{}", String::from_utf8_lossy(part));
            }
        }
    }
}
