//! Feeds the redactor text and compares text. Every credential is drawn at run time.

mod contexts;
mod harmless;
mod known;
mod properties;
mod streams;

use std::io::Write;

use hermes_redact::Redactor;

/// `length` random letters and digits.
fn random(seed: u64, length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..length).map(|_| random.alphanumeric()).collect()
}

/// A line of armour, such as the one that opens a private key.
fn armour(label: &str) -> String {
    format!("-----{label} KEY-----")
}

/// What a writer makes of `text` when it arrives `size` bytes at a time.
fn streamed(redactor: &Redactor, text: &[u8], size: usize) -> Vec<u8> {
    let mut writer = redactor.writer(Vec::new());
    for chunk in text.chunks(size) {
        writer.write_all(chunk).unwrap();
        writer.flush().unwrap();
    }
    writer.finish().unwrap()
}
