//! Warm browser commands, beside agent-browser alone and Playwright's command line.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use hermes_testkit::{Home, HttpServer, Reply, tools_folder};
use serde_json::json;

use super::measure::{Target, race_commands, row};
use super::{Bench, node_peer};
use crate::shell::{Checked, command};

const CHAPTER: &str = "/book/ch04-01-what-is-ownership.html";
const PAGES: [&str; 4] = [
    CHAPTER,
    "/std/index.html",
    "/std/collections/struct.HashMap.html",
    "/cargo/reference/manifest.html",
];
/// The whole of the form page, and put at the start of the chapter's text to have the same to act on.
const FORM: &str = "<p><label>Nickname <input></label> <button type=button onclick='window.n = (window.n || 0) + 1'>Count</button>";
const ROUNDS: usize = 11;

/// The three browsers, which are closed when this is dropped.
struct Field {
    home: Home,
}

impl Field {
    fn ours(&self, args: &[&str]) -> Command {
        self.home.command(&[&["browser"], args].concat())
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

pub(super) fn run(bench: &Bench) -> Result<()> {
    let site = documentation()?;
    let field = Field { home: bench.home() };
    field.home.write("config.yaml", "browser: {inactivity_timeout: 3600}");
    let chromium =
        command("sh", &["-c", "command -v chromium || command -v google-chrome"]).read()?;
    let launch =
        json!({"executablePath": chromium.trim(), "headless": true, "chromiumSandbox": false});
    field.home.write(
        ".playwright/cli.config.json",
        json!({"browser": {"browserName": "chromium", "launchOptions": launch}}).to_string(),
    );
    field.playwright(&["open"])?.read()?;

    for (page, path, times_faster) in
        [("form", "/form".to_owned(), 5.0), ("chapter", format!("{CHAPTER}?form"), 3.0)]
    {
        let url = site.url(&path);
        for mut open in [
            field.ours(&["navigate", &url]),
            field.bare(&["open", &url]),
            field.playwright(&["goto", &url])?,
        ] {
            open.read()?;
        }
        let [us, them] = race_commands(
            2 * ROUNDS,
            "Nickname",
            [field.ours(&["snapshot"]), field.bare(&["snapshot"])],
        )?;
        row(
            &format!("snapshot, {page}"),
            "ms",
            us,
            "agent-browser",
            them,
            Target::AtMost(1.1, 10.0),
        );

        let (our_page, their_page) = (
            field.ours(&["snapshot", "--interactive", "--budget", "0"]).read()?,
            field.playwright(&["snapshot"])?.read()?,
        );
        let [our_button, our_box] = ["button \"Count\"", "textbox \"Nickname"]
            .map(|control| reference(&our_page, control, "@"));
        let [their_button, their_box] = ["button \"Count\"", "textbox \"Nickname"]
            .map(|control| reference(&their_page, control, "ref="));
        for (action, proof, ours, theirs) in [
            (
                "click",
                "",
                field.ours(&["click", &our_button?]),
                field.playwright(&["click", &their_button?])?,
            ),
            (
                "type",
                "",
                field.ours(&["type", &our_box?, "Ann"]),
                field.playwright(&["fill", &their_box?, "Ann"])?,
            ),
            // Proves too that every click arrived.
            (
                "console",
                &(ROUNDS + 1).to_string(),
                field.ours(&["console", "window.n"]),
                field.playwright(&["eval", "window.n"])?,
            ),
        ] {
            let [us, them] = race_commands(ROUNDS, proof, [ours, theirs])?;
            row(
                &format!("{action}, {page}"),
                "ms",
                us,
                "playwright-cli",
                them,
                Target::Faster(times_faster),
            );
        }
    }

    let (mut ours, mut theirs) = (0, 0);
    for url in PAGES.map(|path| site.url(path)) {
        ours += field.ours(&["snapshot", &url, "--budget", "0"]).read()?.chars().count();
        field.bare(&["open", &url]).read()?;
        theirs += field.bare(&["snapshot"]).read()?.chars().count();
    }
    row(
        "snapshot size, four pages",
        "kchar",
        ours as f64 / 1e3,
        "agent-browser",
        theirs as f64 / 1e3,
        Target::AtMost(0.45, 0.0),
    );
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

/// Serves the Rust toolchain's HTML documentation, and `/form`.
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
            Err(_) => Reply::status(404),
        }
    }))
}
