//! The three main commands, on a real server and a real browser, in a home of their own.

use anyhow::{Result, ensure};
use hermes_testkit::{Home, npm_program};
use serde_json::json;

use crate::setup;
use crate::shell::{build, heading};

pub(crate) fn run() -> Result<()> {
    setup::for_demo()?;
    let home = Home::new(build("hermes-tools", &["--package", "hermes-tools"])?);
    home.set_servers(json!({"everything": {"command": npm_program("mcp-server-everything")}}));

    heading("one list of tools");
    show(&home, &["tools", "list"])?;

    heading("a call to a real MCP server");
    show(&home, &["mcp", "call", "everything", "get-sum", "a=40", "b=2"])?;
    Ok(())
}

/// Runs a command as a transcript, and gives its stdout.
fn show(home: &Home, args: &[&str]) -> Result<String> {
    println!("$ hermes-tools {}", shell_words::join(args));
    let run = home.run(args);
    print!("{}{}", run.stderr, run.stdout);
    ensure!(run.code == 0, "the command failed with exit code {}", run.code);
    Ok(run.stdout)
}
