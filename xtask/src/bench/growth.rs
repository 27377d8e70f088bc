//! Time and memory at the usual size and at ten times that.

use std::fs::File;
use std::process::Stdio;

use anyhow::Result;
use hermes_testkit::{Home, HttpServer, Reply};
use serde_json::{Map, Value, json};

use super::Bench;
use super::measure::{cost, race};
use crate::shell::Checked;

pub(super) fn run(bench: &Bench) -> Result<()> {
    let servers = |count: usize, entry: Value| {
        Value::Object((0..count).map(|n| (format!("s{n}"), entry.clone())).collect::<Map<_, _>>())
    };
    let (echo, list) =
        (json!({"command": bench.echo}), ["tools", "list", "--strict", "--format", "openai"]);
    let words = |words: &[&str]| words.iter().map(ToString::to_string).collect::<Vec<_>>();

    compare(bench, "servers", 10, |home, count| {
        home.set_servers(servers(count, echo.clone()));
        Ok(words(&list))
    })?;
    compare(bench, "servers that take 0.3 s", 10, |home, count| {
        home.set_servers(servers(
            count,
            json!({"command": "sh", "args": ["-c", "sleep 0.3; exec \"$0\"", bench.echo]}),
        ));
        Ok(words(&list))
    })?;
    compare(bench, "tools", 500, |home, count| {
        home.set_servers(servers(1, json!({"command": bench.echo, "args": ["--tools", count]})));
        Ok(words(&list))
    })?;
    compare(bench, "MB in a result", 5, |home, megabytes| {
        home.set_servers(servers(1, echo.clone()));
        Ok(words(&["mcp", "call", "s0", "big", &format!("bytes={megabytes}000000")]))
    })?;
    compare(bench, "lines of a batch", 10_000, |home, count| {
        home.set_servers(servers(1, echo.clone()));
        let line = |id| {
            format!(
                "{}\n",
                json!({"id": id, "name": "mcp_s0_echo", "arguments": {"text": "hello"}})
            )
        };
        home.write("stdin", (0..count).map(line).collect::<String>());
        Ok(words(&["tools", "batch", "--jobs", "32"]))
    })?;
    // Each paragraph makes about 1 kB of a snapshot.
    let site = HttpServer::start(|request| {
        let paragraph =
            |n| format!("<p>{} <a href='#{n}'>link {n}</a>", "Some running text. ".repeat(50));
        Reply::new(
            200,
            "text/html",
            (0..request.path[1..].parse().unwrap_or(0)).map(paragraph).collect::<String>(),
        )
    });
    compare(bench, "kB in a snapshot", 200, |home, kilobytes| {
        home.command(&["browser", "navigate", &site.url(&format!("/{kilobytes}"))]).read()?;
        Ok(words(&["browser", "snapshot", "--budget", "0"]))
    })
}

/// `prepare` sets up a home for a size, perhaps with a file `stdin`, and gives the command's words.
fn compare(
    bench: &Bench,
    what: &str,
    size: usize,
    prepare: impl Fn(&Home, usize) -> Result<Vec<String>>,
) -> Result<()> {
    let homes = [bench.home(), bench.home()];
    let lines = [prepare(&homes[0], size)?, prepare(&homes[1], 10 * size)?];
    let mut memory = [0.0; 2];
    let time: [f64; 2] = race(5, |which| {
        let words: Vec<_> = lines[which].iter().map(String::as_str).collect();
        let stdin =
            File::open(homes[which].path().join("stdin")).map_or(Stdio::null(), Stdio::from);
        let (time, megabytes) = cost(&homes[which].command(&words), stdin)?;
        memory[which] = megabytes;
        Ok(time)
    })?;
    let grown = |[small, large]: [f64; 2], unit: &str| {
        format!("{small:>7.1} to {large:>7.1} {unit} ({:>4.1} times)", large / small)
    };
    println!(
        "{:<40}{}{}",
        format!("{size} and {} {what}", 10 * size),
        grown(time, "ms"),
        grown(memory, "MB")
    );
    Ok(())
}
