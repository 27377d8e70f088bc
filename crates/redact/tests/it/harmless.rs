use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use hermes_redact::Redactor;

use crate::{armour, random};

#[test]
fn ordinary_text_comes_back_borrowed() {
    let redactor = Redactor::new();
    let about_keys =
        format!("A key starts with {} and has many lines.\nKeep it safe.", armour("BEGIN PRIVATE"));
    let lines = include_str!("harmless.txt").lines().chain([about_keys.as_str()]);
    let texts = lines.map(|line| line.replace('§', &random(1, 32)).replace('␤', "\n"));
    let changed: Vec<String> = texts
        .filter_map(|text| match redactor.redact(&text) {
            Cow::Owned(changed) => Some(changed),
            Cow::Borrowed(_) => None,
        })
        .collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn encoded_data_passes() {
    let mut random = fastrand::Rng::with_seed(1);
    // Images have stretches of zeros.
    let bytes: Vec<u8> = (0..600_000)
        .map(|at| if at % 900 < 200 && random.bool() { 0 } else { random.u8(..) })
        .collect();
    for text in [STANDARD.encode(&bytes), URL_SAFE.encode(&bytes)] {
        assert!(matches!(Redactor::new().redact(&text), Cow::Borrowed(_)));
    }
}
