//! Prints the redactor's speed beside that of one regex of the five classic patterns, on prose,
//! source and logs, or on the files and folders that are named.
#![expect(clippy::print_stdout, reason = "a benchmark reports on stdout")]

use std::fmt::Write as _;
use std::hint::black_box;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use hermes_redact::Redactor;
use regex::Regex;

const CLASSIC: &str = r#"ghp_[A-Za-z0-9_]{1,255}|sk-[A-Za-z0-9_]{1,255}|Bearer\s+\S+|token=[^\s&,;"']{1,255}|password=[^\s&,;"']{1,255}"#;

/// Shorter text is repeated up to this size.
const SIZE: usize = 8_000_000;

/// The file at `path`, or the files under it with one of these `endings`.
fn gather(path: &Path, endings: &[&str]) -> String {
    let Ok(entries) = path.read_dir() else {
        return String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned();
    };
    let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    // This crate is all about secrets, which is not ordinary.
    paths.retain(|path| match path.extension() {
        _ if path.is_dir() => !path.ends_with("redact"),
        ending => ending.is_some_and(|ending| endings.iter().any(|wanted| ending == *wanted)),
    });
    paths.iter().map(|path| gather(path, endings)).collect()
}

/// The Rust book as the toolchain ships it, without its markup.
fn prose() -> String {
    let sysroot = Command::new("rustc").args(["--print", "sysroot"]).output().expect("rustc runs");
    let sysroot = PathBuf::from(String::from_utf8_lossy(&sysroot.stdout).trim());
    let page = gather(&sysroot.join("share/doc/rust/html/book/print.html"), &[]);
    page.split('<').filter_map(|tag| Some(tag.split_once('>')?.1)).collect()
}

/// A service's log as key-value pairs, JSON and access lines. One line in 1,000 leaks a token.
fn logs(random: &mut fastrand::Rng) -> String {
    let paths = ["/v1/items", "/v1/users/me", "/auth/login", "/search?q=green+tea&page=2"];
    let events = ["request finished", "cache miss", "session refreshed", "upstream timed out"];
    let mut text = String::new();
    while text.len() < SIZE {
        let (path, event) = (paths[random.usize(..4)], events[random.usize(..4)]);
        let time = format!("2026-01-05T10:{:02}:{:06.3}Z", random.u8(..60), random.f32() * 59.0);
        let (id, size, host) = (random.u128(..), random.u16(..), random.u8(..));
        let _ = match random.u16(..1000) {
            0 => writeln!(text, "{time} DEBUG retrying with token={id:032x}"),
            1..334 => writeln!(
                text,
                "{time} INFO http::server: {event} method=GET path={path} status=200 bytes={size} trace_id={id:032x}"
            ),
            334..667 => writeln!(
                text,
                r#"{{"time":"{time}","level":"info","msg":"{event}","url":"https://api.example.com{path}","request_id":"{id:032x}","elapsed_ms":{host}}}"#
            ),
            _ => writeln!(
                text,
                r#"10.0.3.{host} - - [{time}] "GET {path} HTTP/1.1" 200 {size} "-" "Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/140.0""#
            ),
        };
    }
    text
}

/// Prints a row: the best speed of each contender, from rounds in which they take turns.
fn compare(name: &str, text: &str, informed: &Redactor) {
    if text.is_empty() {
        return println!("{name:<8} no text found");
    }
    let text = text.repeat(SIZE.div_ceil(text.len()));
    let plain = Redactor::new();
    // As written, the regex is a vectorised search for five literals. Hermes Agent ignores case.
    let [exact, folded] = ["", "(?i)"]
        .map(|flags| Regex::new(&format!("{flags}{CLASSIC}")).expect("a valid pattern"));
    let contenders: [&dyn Fn(); 5] = [
        &|| drop(black_box(exact.replace_all(&text, "[REDACTED]"))),
        &|| drop(black_box(folded.replace_all(&text, "[REDACTED]"))),
        &|| drop(black_box(plain.redact(&text))),
        &|| drop(black_box(informed.redact(&text))),
        &|| plain.writer(io::sink()).write_all(text.as_bytes()).expect("a sink takes all"),
    ];
    let mut best = [0.0f64; 5];
    for _ in 0..25 {
        for (work, best) in contenders.iter().zip(&mut best) {
            let start = Instant::now();
            work();
            *best = best.max(text.len() as f64 / 1e6 / start.elapsed().as_secs_f64());
        }
    }
    let speeds: String = best.iter().map(|speed| format!("{speed:>10.0}")).collect();
    println!("{name:<8}{speeds}{:>15.2}{:>18.2}", best[2] / best[0], best[2] / best[1]);
}

fn main() {
    let mut random = fastrand::Rng::with_seed(1);
    let secrets: Vec<String> =
        (0..10).map(|_| (0..40).map(|_| random.alphanumeric()).collect()).collect();

    let start = Instant::now();
    let informed = Redactor::new();
    secrets.iter().for_each(|secret| informed.add_setting("SERVICE_API_KEY", secret));
    black_box(informed.redact("ERROR request failed method=GET path=/v1/items status=502"));
    println!("first use, with 10 known secrets: {:?}", start.elapsed());

    println!(
        "MB/s         regex  any case    redact  10 known    writer   redact/regex   redact/any case"
    );
    let named: Vec<String> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    for name in &named {
        compare(name, &gather(Path::new(name), &["rs", "md"]), &informed);
    }
    if named.is_empty() {
        compare("prose", &prose(), &informed);
        compare("source", &gather(Path::new(".."), &["rs"]), &informed);
        compare("logs", &logs(&mut random), &informed);
    }
}
