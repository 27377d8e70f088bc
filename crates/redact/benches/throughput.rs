//! Prints the redactor's speed beside that of one regex of the five classic patterns.
#![expect(clippy::print_stdout, reason = "a benchmark reports on stdout")]

use std::hint::black_box;
use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

use hermes_redact::Redactor;
use regex::Regex;

const CLASSIC: &str = r#"ghp_[A-Za-z0-9_]{1,255}|sk-[A-Za-z0-9_]{1,255}|Bearer\s+\S+|token=[^\s&,;"']{1,255}|password=[^\s&,;"']{1,255}"#;

const LINE: &str = "2026-01-05T10:00:00Z ERROR request failed method=GET path=/v1/items status=502";

/// Appends the code and prose under `path`, without this crate, which is all about secrets.
fn gather(path: &Path, text: &mut String) {
    let Ok(entries) = path.read_dir() else {
        return text
            .push_str(&String::from_utf8_lossy(&std::fs::read(path).expect("a readable file")));
    };
    for path in entries.flatten().map(|entry| entry.path()) {
        let is_text = path.extension().is_some_and(|ending| ending == "rs" || ending == "md");
        if is_text || path.is_dir() && !path.ends_with("redact") {
            gather(&path, text);
        }
    }
}

fn megabytes_per_second(size: usize, mut work: impl FnMut()) -> f64 {
    let seconds = (0..7).map(|_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    });
    size as f64 / 1e6 / seconds.fold(f64::MAX, f64::min)
}

fn main() {
    let mut random = fastrand::Rng::with_seed(1);
    let secrets: Vec<String> =
        (0..10).map(|_| (0..40).map(|_| random.alphanumeric()).collect()).collect();

    let start = Instant::now();
    let informed = Redactor::new();
    secrets.iter().for_each(|secret| informed.add_setting("SERVICE_API_KEY", secret));
    black_box(informed.redact(LINE));
    println!("first use, with 10 known secrets: {:?}", start.elapsed());

    // Name a file or folder to measure that instead of the sibling crates.
    let source = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let mut text = String::new();
    gather(Path::new(source.as_deref().unwrap_or("..")), &mut text);
    let text = text.repeat(8_000_000 / text.len().max(1) + 1);
    let plain = Redactor::new();
    let regex = |name: &str, pattern: &str| {
        let regex = Regex::new(pattern).expect("a valid pattern");
        let speed = megabytes_per_second(text.len(), || {
            drop(black_box(regex.replace_all(&text, "[REDACTED]")))
        });
        println!("{name:<32}{speed:>6.0} MB/s");
        speed
    };
    // Hermes Agent ignores case. Without that, the regex is a search for five literals.
    let folded = regex("five patterns, any case", &format!("(?i){CLASSIC}"));
    let exact = regex("five patterns, exact case", CLASSIC);
    let report = |name: &str, work: &dyn Fn()| {
        let speed = megabytes_per_second(text.len(), work);
        println!(
            "{name:<32}{speed:>6.0} MB/s  ({:.2} and {:.2} of those)",
            speed / folded,
            speed / exact
        );
    };
    report("redact", &|| drop(black_box(plain.redact(&text))));
    report("redact, with 10 known secrets", &|| drop(black_box(informed.redact(&text))));
    report("writer", &|| {
        plain.writer(io::sink()).write_all(text.as_bytes()).expect("a sink takes all")
    });
}
