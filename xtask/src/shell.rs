//! Running other programs.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use hermes_testkit::workspace;
use serde_json::Value;

/// `program` with `args`, to be run in the root of the checkout.
pub(crate) fn command(program: impl AsRef<OsStr>, args: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(args).current_dir(workspace()).stdin(Stdio::null());
    // `cargo run` sets these for xtask. Build scripts watch them, and would run again each time.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| {
            name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
        }) {
            command.env_remove(name);
        }
    }
    command
}

pub(crate) fn cargo(args: &[&str]) -> Command {
    command(env!("CARGO"), args)
}

pub(crate) trait Checked {
    /// Runs the command with our own stdout and stderr, and fails if it does.
    fn run(&mut self) -> Result<()>;
    /// Runs the command and gives its stdout.
    fn read(&mut self) -> Result<String>;
}

impl Checked for Command {
    fn run(&mut self) -> Result<()> {
        let status =
            self.status().with_context(|| format!("cannot run {:?}", self.get_program()))?;
        ensure!(status.success(), "{} failed ({status})", describe(self));
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let output =
            self.output().with_context(|| format!("cannot run {:?}", self.get_program()))?;
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        ensure!(
            output.status.success(),
            "{} failed ({})\n{stdout}{stderr}",
            describe(self),
            output.status
        );
        Ok(stdout)
    }
}

fn describe(command: &Command) -> String {
    shell_words::join(
        [command.get_program()].into_iter().chain(command.get_args()).map(OsStr::to_string_lossy),
    )
}

pub(crate) fn is_on_path(program: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .any(|folder| folder.join(program).is_file())
}

/// Runs `cargo build` with `args`, and gives the path of the program `name`.
pub(crate) fn build(name: &str, args: &[&str]) -> Result<PathBuf> {
    build_with(cargo(&["build"]), name, args)
}

/// Like [`build`], with a command that stands in for `cargo build`.
pub(crate) fn build_with(mut cargo: Command, name: &str, args: &[&str]) -> Result<PathBuf> {
    cargo.args(["--locked", "--message-format=json-render-diagnostics"]);
    let messages = cargo.args(args).stderr(Stdio::inherit()).read()?;
    (messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()))
        .filter(|message| message["target"]["name"] == name && message["profile"]["test"] == false)
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .with_context(|| format!("cargo did not build {name}"))
}

/// The program `name`, built with the same features as the tests so that nothing is built twice.
pub(crate) fn test_build(name: &str) -> Result<PathBuf> {
    build(name, &["--workspace", "--all-features", "--bins", "--examples"])
}

pub(crate) fn heading(title: &str) {
    println!("\n== {title}");
}
