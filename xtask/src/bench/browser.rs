//! Warm browser commands, beside agent-browser alone, release 0.1.0 and Playwright's command line.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use hermes_testkit::{Home, HttpServer, Reply, tools_folder};
use serde_json::{Value, json};

use super::chart::Comparison;
use super::measure::{Target, cost, race_commands, row};
use super::{Bench, node_peer};
use crate::shell::{Checked, command};

const CHAPTER: &str = "/book/ch04-01-what-is-ownership.html";
const VEC: &str = "/std/vec/struct.Vec.html";
const PAGES: [&str; 4] = [
    CHAPTER,
    "/std/index.html",
    "/std/collections/struct.HashMap.html",
    "/cargo/reference/manifest.html",
];
/// The whole of the form page, and put at the start of a page's text to have the same to act on.
const FORM: &str = "<p><label>Nickname <input></label> <button type=button onclick='window.n = (window.n || 0) + 1'>Count</button>";
const CONTROLS: [&str; 4] = ["snapshot", "--interactive", "--budget", "0"];
const ROUNDS: usize = 11;

/// The four browsers, which are closed when this is dropped.
struct Field {
    home: Home,
    released: Home,
}

impl Field {
    fn ours(&self, args: &[&str]) -> Command {
        self.home.command(&[&["browser"], args].concat())
    }

    fn released(&self, args: &[&str]) -> Command {
        self.released.command(&[&["browser"], args].concat())
    }

    /// The native program, without its launcher on Node.
    fn bare(&self, args: &[&str]) -> Command {
        let system = std::env::consts::OS.replace("macos", "darwin");
        let processor = std::env::consts::ARCH.replace("x86_64", "x64").replace("aarch64", "arm64");
        let mut bare =
            self.home.other_command(tools_folder().join(format!(
                "node_modules/agent-browser/bin/agent-browser-{system}-{processor}"
            )));
        bare.env("AGENT_BROWSER_NO_VERSION_CHECK", "1").args(args);
        bare
    }

    fn playwright(&self, args: &[&str]) -> Result<Command> {
        node_peer(&self.home, "peers", "playwright-cli", args)
    }
}

impl Drop for Field {
    fn drop(&mut self) {
        let _ = self.bare(&["close"]).read();
        let _ = self.playwright(&["close"]).and_then(|mut close| close.read());
    }
}

pub(super) fn run(bench: &Bench) -> Result<Vec<Comparison>> {
    let site = documentation()?;
    let field = Field { home: bench.home(), released: Home::new(&bench.first_release) };
    for home in [&field.home, &field.released] {
        home.write("config.yaml", "browser: {inactivity_timeout: 3600, command_timeout: 120}");
    }
    let chromium =
        command("sh", &["-c", "command -v chromium || command -v google-chrome"]).read()?;
    let launch =
        json!({"executablePath": chromium.trim(), "headless": true, "chromiumSandbox": false});
    field.home.write(
        ".playwright/cli.config.json",
        json!({"browser": {"browserName": "chromium", "launchOptions": launch}}).to_string(),
    );
    field.playwright(&["open"])?.read()?;

    let mut headlines = Vec::new();
    for (page, path, target) in [
        ("form", "/form", Target::AtMost(1.1, 10.0)),
        ("chapter", CHAPTER, Target::Faster(2.5)),
        ("Vec", VEC, Target::Faster(3.0)),
    ] {
        let url = site.url(&format!("{path}?form"));
        let [ours, theirs] = snapshots(&field, (page, &url), ROUNDS, target)?;
        if path == CHAPTER {
            headlines.push(Comparison {
                work: "Read a long web page",
                ours,
                peer: "agent-browser",
                theirs,
            });
        }
        actions(&field, page, &url)?;
    }
    let [ours, theirs] = against_playwright(&field, &site.url(&format!("{CHAPTER}?form")))?;
    headlines.push(Comparison { work: "Click on it", ours, peer: "playwright-cli", theirs });
    sizes(&field, &site)?;
    snapshots(&field, ("100,000 elements", &site.url("/huge")), 3, Target::Faster(3.0))?;
    memory(&field)?;
    Ok(headlines)
}

fn snapshots(
    field: &Field,
    (page, url): (&str, &str),
    rounds: usize,
    goal: Target,
) -> Result<[f64; 2]> {
    field.ours(&["navigate", url]).read()?;
    field.bare(&["open", url]).read()?;
    let commands = [field.ours(&["snapshot"]), field.bare(&["snapshot"])];
    let [us, them] = race_commands(rounds, "Nickname", commands)?;
    row(&format!("snapshot, {page}"), "ms", us, "agent-browser", them, goal);
    Ok([us, them])
}

/// The refs of the form's button and its field.
fn controls(mut snapshot: Command, mark: &str) -> Result<[String; 2]> {
    let page = snapshot.read()?;
    Ok([reference(&page, "button \"Count\"", mark)?, reference(&page, "textbox \"Nickname", mark)?])
}

fn actions(field: &Field, page: &str, url: &str) -> Result<()> {
    field.released(&["navigate", url]).read()?;
    let [button, input] = controls(field.ours(&CONTROLS), "@")?;
    let [old_button, old_input] = controls(field.released(&CONTROLS), "@")?;
    for (action, ours, old) in [
        ("click", &["click", &button][..], &["click", &old_button][..]),
        ("type", &["type", &input, "Ann"], &["type", &old_input, "Ann"]),
    ] {
        let [us, before] = race_commands(ROUNDS, "", [field.ours(ours), field.released(old)])?;
        row(&format!("{action}, {page}"), "ms", us, "0.1.0", before, Target::AtMost(1.0, 0.0));
    }
    let clicks = field.ours(&["console", "window.n"]).read()?;
    anyhow::ensure!(clicks.trim() == (ROUNDS + 1).to_string(), "only {clicks} clicks arrived");
    Ok(())
}

/// Gives the times of a click.
fn against_playwright(field: &Field, url: &str) -> Result<[f64; 2]> {
    field.ours(&["navigate", url]).read()?;
    field.playwright(&["goto", url])?.read()?;
    let [button, input] = controls(field.ours(&CONTROLS), "@")?;
    let [their_button, their_input] = controls(field.playwright(&["snapshot"])?, "ref=")?;
    let clicks = (ROUNDS + 1).to_string();
    let mut times = Vec::new();
    for (action, proof, ours, theirs) in [
        ("click", "", &["click", &button][..], &["click", &their_button][..]),
        ("type", "", &["type", &input, "Ann"], &["fill", &their_input, "Ann"]),
        // Proves too that every click arrived.
        ("console", &clicks, &["console", "window.n"], &["eval", "window.n"]),
    ] {
        let [us, them] =
            race_commands(ROUNDS, proof, [field.ours(ours), field.playwright(theirs)?])?;
        row(&format!("{action}, chapter"), "ms", us, "playwright-cli", them, Target::Faster(3.0));
        times.push([us, them]);
    }
    Ok(times[0])
}

fn sizes(field: &Field, site: &HttpServer) -> Result<()> {
    let (mut ours, mut theirs) = (0, 0);
    for url in PAGES.map(|path| site.url(path)) {
        ours += field.ours(&["snapshot", &url, "--budget", "0"]).read()?.chars().count();
        field.bare(&["open", &url]).read()?;
        theirs += field.bare(&["snapshot"]).read()?.chars().count();
    }
    let [ours, theirs] = [ours, theirs].map(|characters| characters as f64 / 1e3);
    row(
        "snapshot size, four pages",
        "kchar",
        ours,
        "agent-browser",
        theirs,
        Target::AtMost(0.45, 0.0),
    );
    Ok(())
}

/// The peak of the command and of the session's holder together, on the page that is open.
fn memory(field: &Field) -> Result<()> {
    let (_, command) = cost(&field.ours(&["snapshot"]), Stdio::null())?;
    let record =
        std::fs::read(field.home.path().join("hermes-tools/browser/sessions/default.json"))?;
    let holder = &serde_json::from_slice::<Value>(&record)?["data"]["pids"][0];
    let status = std::fs::read_to_string(format!("/proc/{holder}/status"))?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no peak")?;
    let holder = peak.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0;
    row("its memory", "MB", command + holder, "the limit", 200.0, Target::AtMost(0.0, 200.0));
    Ok(())
}

/// The ref that follows `mark` on the line of `control`.
fn reference(snapshot: &str, control: &str, mark: &str) -> Result<String> {
    let found =
        snapshot.split_once(control).and_then(|(_, rest)| rest.lines().next()?.split_once(mark));
    Ok(found
        .with_context(|| format!("no {control} in:\n{snapshot}"))?
        .1
        .chars()
        .take_while(char::is_ascii_alphanumeric)
        .collect())
}

/// Serves the Rust toolchain's HTML documentation, `/form` and `/huge`.
fn documentation() -> Result<HttpServer> {
    let root = PathBuf::from(command("rustc", &["--print", "sysroot"]).read()?.trim())
        .join("share/doc/rust/html");
    anyhow::ensure!(
        root.exists(),
        "the Rust documentation is missing; run `rustup component add rust-docs`"
    );
    Ok(HttpServer::start(move |request| {
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        let kind = match path.rsplit('.').next() {
            Some("css") => "text/css",
            Some("js") => "text/javascript",
            Some("svg") => "image/svg+xml",
            _ => "text/html; charset=utf-8",
        };
        match std::fs::read(root.join(&path[1..])) {
            Ok(page) if query == "form" => Reply::new(
                200,
                kind,
                String::from_utf8_lossy(&page).replace("<main>", &format!("<main>{FORM}")),
            ),
            Ok(file) => Reply::new(200, kind, file),
            Err(_) if path == "/form" => Reply::new(200, kind, FORM),
            Err(_) if path == "/huge" => {
                let row = |n| format!("<tr><td>{n}<td><a href=/{n}>Item {n}</a><td>In stock");
                let rows: String = (0..20_000).map(row).collect();
                Reply::new(200, kind, format!("{FORM}<table>{rows}</table>"))
            }
            Err(_) => Reply::status(404),
        }
    }))
}
