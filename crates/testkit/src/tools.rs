//! The real programs that tests run, as `cargo xtask setup` installs them.

use std::path::{Path, PathBuf};

/// The root of the checkout.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this crate is in crates/")
}

/// Where `cargo xtask setup` installs.
pub fn tools_folder() -> PathBuf {
    workspace().join("target/tools")
}

fn installed(path: &str) -> String {
    let path = tools_folder().join(path);
    assert!(path.exists(), "{} is missing; run `cargo xtask setup`", path.display());
    path.display().to_string()
}

/// The path of a program from npm, such as `mcp-server-everything`.
pub fn npm_program(name: &str) -> String {
    installed(&format!("node_modules/.bin/{name}"))
}

/// The command line of a modern-era server on the Python SDK. A port as further argument selects HTTP.
pub fn modern_server() -> [String; 2] {
    [
        installed("python/bin/python"),
        workspace().join("crates/testkit/servers/modern.py").display().to_string(),
    ]
}

/// The command line of a modern-era server on the Python SDK whose tools ask for completions.
pub fn sampling_server() -> [String; 2] {
    [
        installed("python/bin/python"),
        workspace().join("crates/testkit/servers/sampling.py").display().to_string(),
    ]
}

/// The installed Chromium or Chrome, if there is one.
pub fn chromium_program() -> Option<String> {
    let commands = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
    let apps = ["Google Chrome", "Chromium"]
        .map(|name| format!("/Applications/{name}.app/Contents/MacOS/{name}"));
    let runs = |name: &String| std::process::Command::new(name).arg("--version").output().is_ok();
    commands.map(String::from).into_iter().chain(apps).find(runs)
}
