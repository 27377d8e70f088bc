//! Prints the redactor's speed on prose, source and logs, or on the files and folders that are named.
//!
//! Where `FILTER_NOW` and `FILTER_FIRST` name today's `hermes-tools` and that of release 0.1.0, it
//! also compares their `redact` commands.
#![expect(clippy::print_stdout, reason = "a benchmark reports on stdout")]

use std::ffi::OsStr;
use std::fmt::Write as _;
use std::fs::File;
use std::hint::black_box;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use hermes_redact::Redactor;

/// The least share of release 0.1.0's speed.
const TARGET: f64 = 0.5;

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

/// Passes the file `input` through the `redact` command of `program`.
fn filter(program: &OsStr, input: &Path) {
    let input = File::open(input).expect("the text was written");
    let mut command = Command::new(program);
    command.arg("redact").env_clear().env("HOME", env!("CARGO_TARGET_TMPDIR"));
    let status = command.stdin(input).stdout(Stdio::null()).status();
    assert!(status.expect("the command starts").success());
}

/// The best speed of each contender, from rounds in which they take turns.
fn speeds<const N: usize>(text: &str, contenders: [&dyn Fn(); N]) -> [f64; N] {
    let mut best = [0.0f64; N];
    for _ in 0..25 {
        for (work, best) in contenders.iter().zip(&mut best) {
            let start = Instant::now();
            work();
            *best = best.max(text.len() as f64 / 1e6 / start.elapsed().as_secs_f64());
        }
    }
    best
}

fn print_row(name: &str, text: &str, informed: &Redactor) {
    if text.is_empty() {
        return println!("{name:<8} no text found");
    }
    let text = text.repeat(SIZE.div_ceil(text.len()));
    let plain = Redactor::new();
    let contenders: [&dyn Fn(); 3] = [
        &|| drop(black_box(plain.redact(&text))),
        &|| drop(black_box(informed.redact(&text))),
        &|| plain.writer(io::sink()).write_all(text.as_bytes()).expect("a sink takes all"),
    ];
    let mut row: String = speeds(&text, contenders).map(|speed| format!("{speed:>10.0}")).concat();
    if let [Some(now), Some(first)] = ["FILTER_NOW", "FILTER_FIRST"].map(std::env::var_os) {
        let input = Path::new(env!("CARGO_TARGET_TMPDIR")).join("redaction-input");
        std::fs::write(&input, &text).expect("the target folder can be written");
        let [now, first] = speeds(&text, [&|| filter(&now, &input), &|| filter(&first, &input)]);
        let (share, verdict) = (now / first, if now / first >= TARGET { "met" } else { "missed" });
        let _ = write!(row, "{now:>10.0}{first:>10.0}{share:>10.2}   {TARGET}, {verdict}");
    }
    println!("{name:<8}{row}");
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

    println!("MB/s        redact  10 known    writer   command     0.1.0     share   target");
    let named: Vec<String> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    for name in &named {
        print_row(name, &gather(Path::new(name), &["rs", "md"]), &informed);
    }
    if named.is_empty() {
        print_row("prose", &prose(), &informed);
        print_row("source", &gather(Path::new(".."), &["rs"]), &informed);
        print_row("logs", &logs(&mut random), &informed);
    }
}
